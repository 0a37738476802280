"""`validate issue` and `validate worked-examples`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from validator.cli.options import AsOf, RunFolder

if TYPE_CHECKING:
    from validator.report.writing import Written

Inventory = Annotated[Path | None, Option(metavar="FILE", show_default="the run's")]


def issue(
    folder: RunFolder,
    by: Annotated[str, Option(metavar="NAME", help="The validator who issues it.")],
    comment: Annotated[list[str] | None, Option(metavar="TEXT", help="Commentary. Repeatable.")] = None,
    severity: Annotated[
        list[str] | None, Option(metavar="FINDING=LEVEL", help="Change to low, medium or high. Repeatable.")
    ] = None,
    conclude: Annotated[
        str | None, Option(metavar="OUTCOME", help="For an inconclusive run: within_tolerance or breach.")
    ] = None,
    why: Annotated[str, Option(metavar="TEXT", help="The reason for --severity and --conclude.")] = "",
    as_of: AsOf = None,
    inventory: Inventory = None,
) -> None:
    """Issue the final version of a report, without attacking again. What was measured stays visible."""
    from validator.report.review import Judgement
    from validator.run import issuing

    pairs = (change.rsplit("=", 1) if "=" in change else (change, "") for change in severity or ())
    severities = {finding.strip(): level.strip().lower() for finding, level in pairs}
    outcome = conclude and "_".join(conclude.lower().replace("-", " ").split())
    judgement = Judgement(by, as_of.date() if as_of else None, comment or (), severities, outcome, why)
    _tell("Issued:", issuing.issue(folder, judgement, inventory))


def worked_examples(
    folder: RunFolder,
    count: Annotated[int, Option(metavar="N", min=1, max=200, help="Examples for each attacker.")] = 10,
    inventory: Inventory = None,
) -> None:
    """Write a restricted edition of the report, which shows real records and the moves that get them through."""
    from validator.run import issuing

    _tell("Restricted. Do not attach it to a ticket:", issuing.worked_examples(folder, count, inventory))


def _tell(heading: str, written: "Written") -> None:
    for note in written.notes:
        typer.echo(note, err=True)
    print(heading, *written.paths, sep="\n  ")
