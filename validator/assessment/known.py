"""What all the attacks together know of each record."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from validator.attacks.splitting import SPLIT_BOUND
from validator.attacks.test import Case, Evidence
from validator.search.answers import Goal
from validator.space.referee import Evasion


@dataclass
class Known:
    lines: list[Evidence]
    _found: dict[Goal, float] = field(default_factory=dict)

    def best(self, goal: Goal) -> Evasion | None:
        return min((evasion for line in self.lines for evasion in line.evasions), key=goal.of, default=None)

    def found(self, goal: Goal) -> float:
        if goal not in self._found:
            best = self.best(goal)
            self._found[goal] = goal.of(best) if best else math.inf
        return self._found[goal]

    def bound(self, goal: Goal) -> float:
        """For a single payment."""
        return max(line.bound(goal) for line in self.lines)

    def split_bound(self, case: Case) -> float:
        """No split gets through in fewer moves."""
        bounds = (line.extra[SPLIT_BOUND] or math.inf for line in self.lines if SPLIT_BOUND in line.extra)
        return max(bounds, default=0.0 if case.space.spec.split else math.inf)


def pool(evidence: Iterable[Evidence]) -> dict[int, Known]:
    """By row."""
    by_row: dict[int, list[Evidence]] = {}
    for line in evidence:
        by_row.setdefault(line.row, []).append(line)
    return {row: Known(lines) for row, lines in by_row.items()}


def cheapest_evasions(evidence: Iterable[Evidence]) -> list[Evasion]:
    """One for each record that has any."""
    return [evasion for record in pool(evidence).values() if (evasion := record.best(Goal.COST))]
