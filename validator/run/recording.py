"""Enters a run in the register before its report is written, so that the report carries the register's dates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from validator.assessment.history.follow import follow
from validator.assessment.history.snapshot import observe, take_snapshot
from validator.assessment.result import Result
from validator.attacks.test import Case, Evidence
from validator.register.store import Register


@contextmanager
def recorded(
    result: Result,
    cases: Sequence[Case],
    cheapest: Sequence[Evidence],
    register: Register,
    *,
    trial: bool,
    declared: str | None,
) -> Iterator[Result]:
    """Write the outputs inside this. If that fails, findings are raised but not cleared, and the model stays due."""
    observed = observe(cases, cheapest)
    now = take_snapshot(result, [case.space.spec for case in cases], observed, declared)
    if trial:
        yield follow(result, now, observed, register.history(now.model), recorded=False).result
        return
    with register.writing() as pages:
        followed = follow(result, now, observed, pages.history(now.model), recorded=True)
        run = pages.add_run(followed.snapshot, result.folder)
        cleared = [entry for entry in followed.entries if entry.kind == "eligible_for_closure"]
        pages.append([entry for entry in followed.entries if entry not in cleared], run)
        written = len(pages.trail(now.model))
    yield followed.result
    with register.writing() as pages:
        later = {entry.finding for entry in pages.trail(now.model)[written:]}  # these have the last word
        pages.append([entry for entry in cleared if entry.finding not in later], run)
        pages.finish_run(run)
