"""Checks on whether the evaluation itself can be believed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from validator.assessment.attacker import Check
from validator.assessment.criteria import records_to_pass
from validator.assessment.known import pool
from validator.assessment.tested import Tested
from validator.assessment.wording import counted, percent
from validator.attacks.cost_to_evade import NAME
from validator.attacks.cost_to_evade_summary import CostToEvade
from validator.attacks.test import Evidence
from validator.errors import CannotRun, Problem
from validator.search.answers import Goal

WELL_PROVEN = 0.9
STILL_RISING = 0.02
"""Of the attacked records, the share that may first evade in the second half of a search that has run its course."""


def beaten_proofs(evidence: Iterable[Evidence]) -> Iterator[str]:
    for row, record in pool(evidence).items():
        for goal in (Goal.COST, Goal.MOVES, Goal.PROFIT):
            found, bound = record.found(goal), record.bound(goal)
            if found < bound and bound - found > 1e-6 * max(1, abs(found)):
                winner = next(line.attack for line in record.lines if record.best(goal) in line.evasions)
                yield f"On row {row}, {winner} reaches {found:g} in {goal}, where {bound:g} was proven to be the least."


def require_sound_proofs(evidence: Iterable[Evidence]) -> None:
    if beaten := next(beaten_proofs(evidence), None):
        cause = f"A proof was wrong, so no result can be trusted. {beaten}"
        raise CannotRun(Problem(cause, "Report this as a bug in validate. `--search blackbox` relies on no proof."))


def check_evaluation(tested: Tested) -> list[Check]:
    needed, attacked = records_to_pass(tested.case.policy), len(pool(tested.lines))
    detail = f"The run attacked {counted(attacked, 'record')}, and a pass under the policy takes at least {needed:,}."
    checks = [Check(name="The sample is large enough", passed=attacked >= needed, detail=detail)]
    if search := tested.summary(NAME, CostToEvade):
        proven = search.proven
        detail = f"{proven.count:,} of {proven.total:,} ({percent(proven.rate)}) are proven on the declared steps."
        checks.append(Check(name="Most results are proven", passed=proven.rate >= WELL_PROVEN, detail=detail))
        others = sum(bool(line.evasion) for line in tested.single_payments) - search.evaded.count
        if others:
            detail = f"None of the {counted(others, 'evasion')} from other attacks does better than a proof allows."
            checks.append(Check(name="No attack beats a proof", passed=True, detail=detail))
        if search.progress and proven.count < proven.total:
            checks.append(_levels_off(search))
    if finer := tested.finer_steps:
        checks.append(Check(name="The pass survives finer steps", passed=finer.survives, detail=finer.detail))
    return checks


def _levels_off(search: CostToEvade) -> Check:
    last = search.progress[-1]
    halfway = max((point.evaded for point in search.progress if point.rows <= last.rows / 2), default=0)
    settled = last.evaded - halfway <= STILL_RISING * search.evaded.total or last.evaded == search.evaded.total
    detail = f"Records evaded: {halfway:,} within half of its {last.rows:,} trials a record, {last.evaded:,} in all."
    warning = "" if settled else " A longer search would probably find more."
    return Check(name="The search on scores had levelled off", passed=settled, detail=detail + warning)
