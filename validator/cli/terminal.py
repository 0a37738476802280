"""What a run shows: its progress on standard error, and a summary on standard output."""

from __future__ import annotations

import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from validator.assessment.result import Result

log = logging.getLogger("validator")
Progress = Callable[[str, float], None]


class _ToStandardError(logging.Handler):
    """Looks the stream up each time, since the progress bars replace it while they are on screen."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)


def log_plainly(logger: logging.Logger, timed: bool = True) -> None:
    handler = _ToStandardError()
    if timed:
        handler.formatter = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
        handler.formatter.converter = time.gmtime
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    log_plainly(log, timed=not sys.stderr.isatty())
    with _bars() if sys.stderr.isatty() else _lines() as progress:
        yield progress


@contextmanager
def _lines() -> Iterator[Progress]:
    begun: set[str] = set()

    def progress(step: str, share_done: float) -> None:
        if step not in begun:
            begun.add(step)
            log.info("Started %s", step)

    yield progress


@contextmanager
def _bars() -> Iterator[Progress]:
    from rich import progress as rich
    from rich.console import Console

    columns = (rich.TextColumn("{task.description}", markup=False), rich.BarColumn(), rich.TimeElapsedColumn())
    tasks: dict[str, rich.TaskID] = {}
    with rich.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bars:

        def progress(step: str, share_done: float) -> None:
            if step not in tasks:
                tasks[step] = bars.add_task(step, total=None)
            bars.update(tasks[step], completed=share_done, total=1 if share_done else None)

        yield progress


def summary(result: Result) -> Iterator[str]:
    from validator.assessment.result import EVIDENCE_FILE, RESULT_FILE
    from validator.assessment.wording import percent, tally
    from validator.attacks.poisoning import STAND_IN

    yield f"{result.model.id}: {result.outcome.replace('_', ' ').upper()}. {result.outcome_reason}"
    if is_stand_in := result.model.format == STAND_IN:
        yield result.model.notes[0]
    yield f"Confirmed {', '.join(f'{name} {count:,}' for name, count in result.population)}."
    for attacker in () if is_stand_in else result.attackers:
        yield f"\n{attacker.name}"
        for it in (criterion for criterion in attacker.criteria if criterion.found.total):
            found = f"{percent(it.found.rate)} ({tally(it)})"
            yield f"  {it.name:<21}{it.status:<10}{found}, tolerance {percent(it.tolerance)}"
    for finding in result.findings:
        yield f"\n{finding.severity.upper()} {finding.id}, for {finding.owner}, due {finding.due}\n  {finding.title}."
    yield ""
    yield from (f"Note: {statement.text}" for statement in result.statements if statement.page_one)
    folder = result.folder.relative_to(Path.cwd()) if result.folder.is_relative_to(Path.cwd()) else result.folder
    yield from (str(folder / name) for name in (*result.run.reports, RESULT_FILE, EVIDENCE_FILE))


def print_summary(result: Result) -> None:
    """A reader that has gone, or that cannot show a name, does not change the exit status."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print("\n".join(summary(result)).encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
