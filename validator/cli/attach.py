"""`validate attach`."""

from contextlib import nullcontext
from typing import Annotated

import typer

from validator.cli.options import (
    DEFAULT_INVENTORY,
    Inventory,
    RunFolder,
)


def attach(
    folder: RunFolder,
    inventory: Inventory = DEFAULT_INVENTORY,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be sent, and send nothing.")] = False,
) -> None:
    """Attach a run's PDF and a short summary to the model's ticket."""
    from validator.assessment.result import read_result
    from validator.inputs.inventory import read_inventory
    from validator.register.store import Register, register_location
    from validator.tickets.attach import attach_run

    # The folder may come from someone else, so it has no say in where credentials go.
    models = read_inventory(inventory)
    record, register = models.record(read_result(folder).model.id), Register(register_location(models))
    # Two commands at once would both find the ticket empty.
    with register.claim(record.id) if register.exists and not dry_run else nullcontext():
        print(attach_run(folder, record, dry_run=dry_run))
