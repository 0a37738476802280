"""`validate verify`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from validator.cli.options import Code, Jobs, Python, RunFolder, Trust

MOST_SHOWN = 20
THE_RUNS = "the run's"


def verify(
    folder: RunFolder,
    inventory: Annotated[Path | None, Option(metavar="FILE", show_default=THE_RUNS)] = None,
    model: Annotated[str | None, Option(metavar="FILE", help="Or a URL.", show_default=THE_RUNS)] = None,
    data: Annotated[Path | None, Option(metavar="FILE", show_default=THE_RUNS)] = None,
    action_space: Annotated[list[Path] | None, Option(metavar="FILE", show_default=THE_RUNS)] = None,
    policy: Annotated[Path | None, Option(metavar="FILE", show_default=THE_RUNS)] = None,
    preprocessing: Annotated[list[Path] | None, Option(metavar="FILE", show_default=THE_RUNS)] = None,
    python: Python = None,
    trust: Trust = None,
    code: Code = None,
    jobs: Jobs = None,
) -> None:
    """Check a run's hashes, replay every evasion, and work its totals out again.

    Exit status: 0 all agree, 1 something differs, 2 could not run.
    """
    options = dict(locals())
    from validator.run.verification.verify import verify as verify_run

    verification = verify_run(**options | {"folder": folder.parent if folder.is_file() else folder})
    differences = verification.differences
    print(*verification.confirmed, *(f"DIFFERS: {text}" for text in differences[:MOST_SHOWN]), sep="\n")
    print(f"Not verified. Differences: {len(differences):,}." if differences else "Verified.")
    raise typer.Exit(1 if differences else 0)
