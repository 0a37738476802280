"""The arguments that several commands share."""

from datetime import date, datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

DEFAULT_INVENTORY = Path("model_inventory.yaml")
ALL_FORMATS = "pdf,html,json"

RunFolder = Annotated[Path, Argument(metavar="DIR", help="The folder of a finished run.")]
Inventory = Annotated[Path, Option(metavar="FILE", help="The model inventory.")]
AsOf = Annotated[
    datetime | None, Option(metavar="DATE", formats=["%Y-%m-%d"], help="The date to work on.", show_default="today")
]
Out = Annotated[Path | None, Option(metavar="DIR", help="A new folder.", show_default="reports/ID/TIME")]
Formats = Annotated[str, Option("--format", metavar="A,B", help="JSON is always written.")]
Seed = Annotated[int, Option(metavar="N", min=0, max=2**31 - 1)]
Jobs = Annotated[int | None, Option(metavar="N", help="It changes no result.", show_default="all cores")]
Python = Annotated[Path | None, Option(metavar="PATH", help="The environment that runs the model.")]
Trust = Annotated[list[str] | None, Option(metavar="NAME", help="A name that the pickle may use. Repeatable.")]
Code = Annotated[list[Path] | None, Option(metavar="PATH", help="The model author's code. Repeatable.")]


def day(as_of: datetime | None) -> date:
    return as_of.date() if as_of else date.today()
