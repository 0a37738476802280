"""`validate MODEL --inventory-id ID`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from validator.cli import COMMANDS
from validator.cli.options import (
    ALL_FORMATS,
    DEFAULT_INVENTORY,
    AsOf,
    Code,
    Formats,
    Inventory,
    Jobs,
    Out,
    Python,
    Seed,
    Trust,
)
from validator.cli.terminal import print_summary, showing_progress
from validator.errors import CannotRun, Problem, suggest

if TYPE_CHECKING:
    from validator.assessment.result import Result

RECORDS = "the record's"


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"validate {version('fraud-model-validator')}")
        raise typer.Exit


def main_job(
    model: Annotated[str | None, typer.Argument(metavar="MODEL", help="A file or URL.", show_default=RECORDS)] = None,
    inventory_id: Annotated[str | None, Option(metavar="ID", help="The model's ID in the inventory.")] = None,
    inventory: Inventory = DEFAULT_INVENTORY,
    action_space: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Once for each attacker.", show_default=RECORDS)
    ] = None,
    data: Annotated[Path | None, Option(metavar="FILE", help="Held-out records.", show_default=RECORDS)] = None,
    policy: Annotated[Path | None, Option(metavar="FILE", help="The tolerances.", show_default=RECORDS)] = None,
    as_of: AsOf = None,
    out: Out = None,
    only: Annotated[
        str | None, Option(metavar="A,B", help="Tests, such as performance,cost-to-evade.", show_default="all")
    ] = None,
    formats: Formats = ALL_FORMATS,
    records: Annotated[
        int | None, Option(metavar="N", help="Attack a random sample of the caught frauds.", show_default="to 20,000")
    ] = None,
    search: Annotated[str, Option(metavar="MODE", help="auto, exact, or blackbox: only the scores.")] = "auto",
    probes: Annotated[int, Option(metavar="N", help="The most probes for a record, in `decision`.")] = 1000,
    probe_records: Annotated[int, Option(metavar="N", help="The records that `decision` probes.")] = 100,
    refit: Annotated[bool, Option("--refit", help="Also run what has to train the model again.")] = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    preprocessing: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A scaler or encoder saved apart. Repeatable.")
    ] = None,
    python: Python = None,
    trust: Trust = None,
    code: Code = None,
    trial: Annotated[bool, Option("--trial", help="Record nothing in the findings register.")] = False,
    attach: Annotated[bool, Option("--attach", help="Put the PDF on the model's ticket.")] = False,
    threshold: Annotated[str | None, Option(hidden=True)] = None,
    version: Annotated[bool, Option("--version", callback=_print_version, is_eager=True)] = False,
) -> None:
    """Find the cheapest ways past a fraud model, and write the validation finding.

    Exit status: 0 within tolerance, 1 breach, 2 could not run, 3 inconclusive.
    """
    options = {name: value for name, value in locals().items() if name not in ("threshold", "version")}
    if threshold is not None:
        cause = "The threshold is production's, so it is not an option."
        raise CannotRun(Problem(cause, "Set `threshold` in the inventory record. Add --trial to try another."))
    if inventory_id is None:
        if model and not Path(model).exists() and (nearest := suggest(model, COMMANDS)):
            raise CannotRun(Problem(f"There is no file {model!r}, and a command must come first.", nearest))
        from validator.inputs.inventory import read_inventory

        ids = ", ".join(record.id for record in read_inventory(inventory).models[:20])
        raise CannotRun(Problem("--inventory-id is missing.", f"Give the model's `id`. {inventory} has: {ids}."))
    raise typer.Exit(run_in_terminal(**options).exit_status)


def run_in_terminal(model: Any = None, **options: Any) -> "Result":
    """`validator.validate`, with its progress and a summary."""
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"  # read on import; --jobs sets the number of our own threads
    with showing_progress() as progress:
        from validator.run.job import validate

        result = validate(model, progress=progress, **options)
    print_summary(result)
    return result
