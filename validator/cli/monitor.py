"""`validate monitor`."""

from pathlib import Path
from typing import Annotated

import typer

from validator.cli.options import ALL_FORMATS, DEFAULT_INVENTORY, AsOf, Formats, Inventory, Seed, day
from validator.cli.terminal import log_plainly


def monitor(
    inventory: Inventory = DEFAULT_INVENTORY,
    as_of: AsOf = None,
    out: Annotated[Path, typer.Option(help="Holds a folder for each model, and the portfolio.")] = Path("reports"),
    everything: Annotated[bool, typer.Option("--all", help="Validate the models that are not due too.")] = False,
    attach: Annotated[bool, typer.Option("--attach", help="Put each model's latest report on its ticket.")] = False,
    prometheus: Annotated[Path | None, typer.Option(help="Write metrics to this text file.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="The address of a Dask scheduler to run on.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Local processes.", show_default="all cores")] = None,
    only: Annotated[str | None, typer.Option(metavar="A,B", help="Run only these tests, and cost-to-evade.")] = None,
    formats: Formats = ALL_FORMATS,
    records: Annotated[int | None, typer.Option(min=1, help="Attack a sample of each model's frauds.")] = None,
    seed: Seed = 0,
) -> None:
    """Validate every model in the inventory that is due, and write the portfolio page."""
    from validator.monitoring import monitor as monitoring

    log_plainly(monitoring.log)
    portfolio = monitoring.monitor(
        inventory,
        as_of=day(as_of),
        out=out,
        formats=formats,
        everything=everything,
        jobs=jobs,
        scheduler=scheduler,
        attach=attach,
        prometheus=prometheus,
        only=only,
        records=records,
        seed=seed,
    )
    raise typer.Exit(portfolio.exit_status)
