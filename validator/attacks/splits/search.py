"""Finds the splits of a theft that get through, and proves where none does.

A split needs its first two payments approved. So a proof about those two, for each number of parts, covers it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from validator.attacks.splits.payments import Instalments, Payments, Theft
from validator.attacks.test import Case
from validator.search.answers import Goal
from validator.space.space import Space

COUNTS = (*range(2, 21), 30, 50, 100, 200, 500)
MOST_PAYMENTS = 1000
PAYMENTS_IN_A_BATCH = 50_000
EFFORT = {"exact": 0.01, "scores": 0.1}


@dataclass(frozen=True)
class Splits:
    """Of one record."""

    thefts: list[Theft]
    bound: float
    """No split gets through in fewer moves. Infinity proves that none does."""

    @property
    def richest(self) -> Theft | None:
        """Whole thefts differ only by rounding, so the cheapest of those is the best."""
        return min(self.thefts, key=lambda it: (-(math.inf if it.whole else it.through), it.evasion.cost), default=None)

    @property
    def fewest(self) -> Theft | None:
        return min(self.thefts, key=lambda theft: (theft.evasion.move_count, -theft.through), default=None)


def counts(space: Space) -> list[int]:
    """The numbers of parts that a theft can have."""
    most = min(space.spec.split.max_payments if space.spec.split else 0, MOST_PAYMENTS)
    return sorted(count for count in {*COUNTS, most} if 2 <= count <= most)


def moves_of_a_payment(space: Space) -> Space | None:
    """The split has set the amount, and has used one of the moves."""
    assert space.spec.split is not None
    amount = space.spec.split.amount
    setting = {(action.kind, action.name) for action in space.actions if amount in action.writes}
    moving = space.changed(
        features={name: ways for name, ways in space.spec.features.items() if ("feature", name) not in setting},
        actions={name: action for name, action in space.spec.actions.items() if ("action", name) not in setting},
        split=None,
        max_moves=space.spec.max_moves and space.spec.max_moves - 1,
    )
    return moving if moving.actions else None


def search_splits(case: Case, records: pd.DataFrame, depth: int = 0) -> dict[int, Splits]:
    """The first `depth` payments of each split may make other moves."""
    if records.empty:
        return {}
    instalments, moving = Instalments(case.space, counts(case.space)), moves_of_a_payment(case.space)
    size = max(1, PAYMENTS_IN_A_BATCH // len(instalments.parts))
    found: dict[int, Splits] = {}
    for start in range(0, len(records), size):
        payments = Payments(case.space, instalments, case.decision, records.iloc[start : start + size])
        found |= dict(_search_batch(case, payments, moving, depth))
    return found


def _search_batch(case: Case, payments: Payments, moving: Space | None, depth: int) -> Iterator[tuple[int, Splits]]:
    earlier = np.tile(payments.instalments.earlier[1:], len(payments.rows))
    declined, thefts = payments.declined(), payments.thefts()
    stopped = np.array([verdict is None for verdict in payments.verdicts], bool)
    bounds = {goal: np.where(stopped, np.inf, 0.0) for goal in (Goal.COST, Goal.MOVES)}
    if moving is not None:
        may_move = np.union1d(declined.index, np.flatnonzero(payments.mendable(moving))).astype(int)
        bounds[Goal.COST][may_move] = 0
        bounds[Goal.MOVES][may_move] = all(action.is_move for action in moving.actions)
        if len(wanted := declined[earlier[declined.index] < depth]):
            effort = EFFORT["exact" if case.searcher.exact else "scores"]
            solution = case.searcher.solve(moving, case.decision, wanted, list(bounds), effort)
            for goal, bound in bounds.items():
                for solved in solution.records:
                    bound[solved.row] = max(bound[solved.row], solved.answers[goal].bound)
                    if evasion := solved.answers[goal].evasion:
                        payments.rescue(solved.row, evasion)
                thefts = {row: thefts[row] + more for row, more in payments.thefts().items()}
    first, second = np.flatnonzero(earlier == 0), np.flatnonzero(earlier == 1)
    cost, moves = bounds[Goal.COST] + payments.points.cost, bounds[Goal.MOVES]
    both = np.maximum(cost[first], cost[second]) if case.space.prices.overlapping else cost[first] + cost[second]
    least = np.where(both > case.space.prices.budget, np.inf, 1 + np.maximum(moves[first], moves[second]))
    least[least > case.space.max_moves] = np.inf
    for (row, found), each in zip(thefts.items(), least.reshape(len(thefts), -1), strict=True):
        yield row, Splits(found, float(each.min(initial=np.inf)))
