"""`validate findings`: list the register, and record what people decide."""

from collections.abc import Callable
from datetime import date, datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from validator.cli.options import (
    DEFAULT_INVENTORY,
    AsOf,
    Inventory,
    day,
)

if TYPE_CHECKING:
    from validator.register.store import Register

findings = typer.Typer(help="List the findings in the register, and record decisions on them.", add_completion=False)


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


class Status(StrEnum):
    open = "open"
    overdue = "overdue"
    accepted = "accepted"
    new = "new"
    persisting = "persisting"
    reopened = "reopened"
    not_retested = "not-retested"
    eligible_for_closure = "eligible-for-closure"
    closed = "closed"


Style = Annotated[Format, typer.Option("--format")]
FindingId = Annotated[str, typer.Argument(metavar="ID", help="The finding.")]
By = Annotated[str, typer.Option(help="Who decided.")]
Why = Annotated[str, typer.Option(help="The response, or the reason.")]
Until = Annotated[datetime, typer.Option(formats=["%Y-%m-%d"], help="The last day.")]


@findings.callback(invoke_without_command=True)
def list_findings(
    context: typer.Context,
    inventory: Inventory = DEFAULT_INVENTORY,
    inventory_id: Annotated[str | None, typer.Option(help="Only this model's findings.")] = None,
    status: Annotated[Status | None, typer.Option(help="Only findings with this status.")] = None,
    style: Style = Format.table,
    as_of: AsOf = None,
) -> None:
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"inventory": inventory, "as_of": as_of, "style": style}}
        return
    from validator.assessment.history.trail import has_status, standings
    from validator.inputs.inventory import read_inventory
    from validator.register import listing

    on = day(as_of)
    found = standings(_register(inventory).trail(), on)
    if inventory_id is not None:
        found = [finding for finding in found if finding.model == inventory_id]
        if not found:  # a misspelt ID must not read as a model with no findings
            read_inventory(inventory).record(inventory_id)
    found = [finding for finding in found if status is None or has_status(finding, status.name, on)]
    listing.print_rows(found, listing.FINDING_COLUMNS, listing.FINDING_EXTRAS, style)


@findings.command()
def trail(
    finding: Annotated[str | None, typer.Argument(metavar="[ID]", help="Only this finding.")] = None,
    inventory: Inventory = DEFAULT_INVENTORY,
    style: Style = Format.table,
) -> None:
    """Show what every run and person has recorded, oldest first."""
    from validator.assessment.history.decisions import find
    from validator.assessment.history.trail import standings
    from validator.register import listing

    entries = _register(inventory).trail()
    if finding is not None:
        find(standings(entries, date.today()), finding)
        entries = [entry for entry in entries if entry.finding == finding]
    listing.print_rows(entries, listing.ENTRY_COLUMNS, listing.ENTRY_EXTRAS, style)


@findings.command()
def respond(finding: FindingId, by: By, why: Why, inventory: Inventory = DEFAULT_INVENTORY, as_of: AsOf = None) -> None:
    """Record management's response."""
    _decide(inventory, finding, by, why, as_of, lambda signature, standing: signature.respond(standing))


@findings.command()
def extend(
    finding: FindingId, until: Until, by: By, why: Why, inventory: Inventory = DEFAULT_INVENTORY, as_of: AsOf = None
) -> None:
    """Move the due date."""
    _decide(inventory, finding, by, why, as_of, lambda signature, standing: signature.extend(standing, until.date()))


@findings.command()
def accept(
    finding: FindingId, until: Until, by: By, why: Why, inventory: Inventory = DEFAULT_INVENTORY, as_of: AsOf = None
) -> None:
    """Accept the risk until a date. Until then the finding is not overdue."""
    _decide(inventory, finding, by, why, as_of, lambda signature, standing: signature.accept(standing, until.date()))


@findings.command()
def close(
    finding: FindingId,
    by: By,
    why: Why,
    without_retest: Annotated[bool, typer.Option("--without-retest", help="Close it with no clean retest.")] = False,
    inventory: Inventory = DEFAULT_INVENTORY,
    as_of: AsOf = None,
) -> None:
    """Close a finding that a retest found clean."""
    _decide(inventory, finding, by, why, as_of, lambda signature, standing: signature.close(standing, without_retest))


def _decide(
    inventory: Path, finding: str, by: str, why: str, as_of: datetime | None, decide: Callable[..., Any]
) -> None:
    from functools import partial

    from validator.assessment.history.decisions import Signature
    from validator.register.actions import record_decision

    signature = Signature(by, why, day(as_of))
    standing = record_decision(_register(inventory), finding, signature.on, partial(decide, signature))
    print(f"Recorded. {standing.id} is {standing.status}; due {standing.due}.")


def _register(inventory: Path) -> "Register":
    from validator.inputs.inventory import read_inventory
    from validator.register.store import Register, register_location

    return Register(register_location(read_inventory(inventory)))
