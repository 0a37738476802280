"""What is known of each sampled fraud under one set of assumptions."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass

from validator.attacks.splitting import SPLIT_BOUND
from validator.attacks.test import Case, Evidence
from validator.search.answers import Answer, Goal, Status
from validator.space.referee import Evasion

ANY_NUMBER = sys.float_info.max
"""Of moves: more than any evasion makes, and less than the infinity that stands for none."""
GOALS = (Goal.COST, Goal.MOVES, Goal.PROFIT)
FLOORS = {goal: goal.floor for goal in GOALS}


class Standing:
    """One record's evasions and proofs. The best of each is kept up to date, since it is asked for again and again."""

    def __init__(self, may_split: bool, within: Standing | None = None) -> None:
        self.evasions: dict[int, Evasion] = {}
        self.fewest: Evasion | None = None
        self.found = dict.fromkeys(GOALS, math.inf)
        self.bound: dict[Goal, float] = dict(within.bound if within else FLOORS)
        """On the evasions by a single payment."""
        self.split_bound: float = (within.split_bound if within else 0.0) if may_split else math.inf
        """No split of the theft gets through in fewer moves."""

    @property
    def least_moves(self) -> float:
        return min(self.bound[Goal.MOVES], self.split_bound)

    def add(self, evasion: Evasion) -> None:
        self.evasions[id(evasion)] = evasion
        if evasion.move_count < self.found[Goal.MOVES]:
            self.fewest = evasion
        self.found = {goal: min(best, goal.of(evasion)) for goal, best in self.found.items()}

    def learn(self, line: Evidence) -> None:
        for evasion in line.evasions:
            self.add(evasion)
        self.bound = {goal: max(bound, line.bound(goal)) for goal, bound in self.bound.items()}
        if SPLIT_BOUND in line.extra:
            self.split_bound = max(self.split_bound, line.extra[SPLIT_BOUND] or math.inf)


def moves_line(row: int, fewest: Evasion | None, bound: float) -> Evidence:
    """All that the policy's criteria need to know of a record. The bound covers splits too."""
    status: Status = "found" if fewest else "not_found"
    return Evidence("what-if", row, status, fewest, extra={SPLIT_BOUND: None}, fewest=Answer(None, bound, False))


@dataclass(frozen=True)
class Trial:
    case: Case
    known: dict[int, Standing]
    """For each sampled fraud that this case's decision stops."""
    goals: tuple[Goal, ...]

    @property
    def evidence(self) -> list[Evidence]:
        return [moves_line(row, record.fewest, record.least_moves) for row, record in self.known.items()]
