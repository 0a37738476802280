"""`validate stand-in`."""

from typing import Annotated

import typer
from typer import Option

from validator.cli.main_job import run_in_terminal
from validator.cli.options import ALL_FORMATS, DEFAULT_INVENTORY, AsOf, Formats, Inventory, Jobs, Out, Seed


def stand_in(
    inventory_id: Annotated[str, Option(metavar="ID", help="The model's ID in the inventory.")],
    inventory: Inventory = DEFAULT_INVENTORY,
    family: Annotated[str, Option(metavar="NAME", help="boosting, forest or logistic-regression.")] = "boosting",
    false_positive_rate: Annotated[
        float, Option(metavar="SHARE", help="Of the legitimate records, the share to decline.")
    ] = 0.01,
    as_of: AsOf = None,
    out: Out = None,
    formats: Formats = ALL_FORMATS,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Test poisoning on a stand-in, trained on the record's training data, for a model that cannot be had.

    The report says that it is a stand-in, and nothing goes into the findings register.
    """
    from validator.inputs.inventory import read_inventory
    from validator.run.stand_in import train_stand_in

    model, changed = train_stand_in(read_inventory(inventory), inventory_id, family, false_positive_rate, seed)
    options = {"as_of": as_of, "out": out, "formats": formats, "seed": seed, "jobs": jobs}
    result = run_in_terminal(model, inventory=changed, inventory_id=changed.models[0].id, only=["poisoning"], **options)
    raise typer.Exit(result.exit_status)
