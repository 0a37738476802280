"""What has been tried on one record, and the best of it."""

from __future__ import annotations

import math
from collections.abc import Generator, Sequence
from itertools import count
from typing import TypeVar

import numpy as np

from validator.search.answers import Goal
from validator.search.blackbox.kernels import Matrix, kernel
from validator.space.lattice import Lattice
from validator.space.prices import ROUNDING

GAP, COST, MOVES, LOSS, NOTHING, GAIN, ALLOWED = range(7)
"""The facts of a point. Its gap is how far it is from approval: negative if approved, infinite if impossible."""
VALUE = {Goal.COST: COST, Goal.MOVES: MOVES, Goal.PROFIT: LOSS, Goal.ANY: NOTHING}
ROWS_FOR_FULL_ROUNDS = 1_500

T = TypeVar("T")
Steps = Generator[np.ndarray, np.ndarray, T]
"""A search of one record. It yields points and is sent their facts, so that many records can share a call."""


class Trials:
    def __init__(self, lattice: Lattice, record: int, goals: Sequence[Goal], most_queries: int) -> None:
        self.lattice, self.space, self.levels = lattice, lattice.space, lattice.levels
        self.record, self.goals, self.most_queries = record, goals, most_queries
        self.is_move = np.array([action.is_move for action in self.space.actions], bool)
        self.is_twin = np.array([action.is_twin for action in self.space.actions], bool)
        self.slots = np.flatnonzero([levels.rank is not None for levels in self.levels])
        """The positions of the actions that hold session edits."""
        self.costs = [cost[: cost.searchsorted(np.inf)] for cost in (levels.cost[record] for levels in self.levels)]
        """Of each action's open levels."""
        self.sizes = np.array([len(costs) for costs in self.costs], int)
        own = np.flatnonzero(~self.is_twin)
        self.offsets = np.cumsum(self.sizes * ~self.is_twin) - self.sizes
        """Where each action's levels start in `cost`, `spend` and `rank`."""
        self.cost = np.concatenate([[], *(self.costs[position] for position in own)])
        self.spend = {name: np.zeros(len(self.cost)) for name in self.space.spec.prices}
        self.rank = np.zeros(len(self.cost))
        for position, first, size in zip(own, self.offsets[own], self.sizes[own], strict=True):
            for name, amounts in self.levels[position].spend.items():
                self.spend[name][first : first + size] = amounts[record, :size]
            if (rank := self.levels[position].rank) is not None:
                self.rank[first : first + size] = np.append(np.inf, rank[record, 1:size])
        self.choices, self.facts = lattice.unmoved(0), np.zeros((0, ALLOWED + 1))
        """A row for each point that is remembered."""
        self.best: dict[Goal, int] = {}
        """The rows of the best evasions."""
        self.queries = 0
        self.first_success: int | None = None
        self._rows: dict[bytes, int] = {}
        self._room = [self.choices, self.facts]

    def best_value(self, goal: Goal) -> float:
        return self.facts.item(self.best[goal], VALUE[goal]) if self.best else np.inf

    def scaled(self, count: int) -> int:
        """A round's count, cut down where the limit on queries would otherwise leave too few rounds."""
        return math.ceil(count * min(1, self.most_queries / ROWS_FOR_FULL_ROUNDS) ** 0.7)

    def to_beat(self, goal: Goal) -> float:
        """Only a point under this value can be a better evasion."""
        under = self.best_value(goal) - ROUNDING
        return min(under, self.space.prices.budget + ROUNDING) if goal is Goal.COST else under

    def score(self, choices: np.ndarray) -> Steps[np.ndarray]:
        """Remembers the points, and asks for none twice. Those past the limit on queries come back as impossible."""
        keys, rows = self._keys(choices), self._rows
        if fresh := [*{key: None for key in keys if key not in rows}][: max(self.most_queries - self.queries, 0)]:
            rows.update(zip(fresh, count(len(self.facts))))
            points = np.frombuffer(b"".join(fresh), np.int32).reshape(len(fresh), len(self.sizes))
            self._keep(points, (yield from self._ask(points)))
        found = np.array([rows.get(key, -1) for key in keys], int)
        facts = self.facts.take(found, axis=0)
        facts[found < 0, GAP] = np.inf
        return facts

    def rule_out(self, choices: np.ndarray) -> Steps[None]:
        """Scores the points that have not been, whatever the limit, and keeps only the evasions."""
        choices = choices[[key not in self._rows for key in self._keys(choices)]]
        if len(choices):
            facts = yield from self._ask(choices)
            evades = (facts[:, GAP] < 0) & (facts[:, ALLOWED] > 0)
            self._keep(choices[evades], facts[evades])

    def _ask(self, choices: np.ndarray) -> Steps[np.ndarray]:
        facts = yield choices
        asked = facts[:, GAP] < np.inf
        if not self.best and (evades := (facts[:, GAP] < 0) & (facts[:, ALLOWED] > 0)).any():
            self.first_success = self.queries + int(asked[: evades.argmax() + 1].sum())
        self.queries += int(np.count_nonzero(asked))
        return facts

    def _keep(self, choices: np.ndarray, facts: np.ndarray) -> None:
        known, total = len(self.facts), len(self.facts) + len(facts)
        if total > len(self._room[0]):
            self._room = [np.resize(part, (3 * total, part.shape[1])) for part in (self.choices, self.facts)]
        self.choices, self.facts = self._room[0][:total], self._room[1][:total]
        self.choices[known:], self.facts[known:] = choices, facts
        for goal in {Goal.COST, *self.goals} if self.first_success else ():
            self.best[goal] = _best_evasion(self.facts, VALUE[goal], known, self.best.get(goal, -1))

    def _keys(self, choices: np.ndarray) -> list[bytes]:
        """The points as bytes, with their edits in the first slots and in one order."""
        choices = np.array(choices, np.int32, order="C")
        if len(self.slots):
            edits = choices[:, self.slots]
            order = self.rank[self.offsets[self.slots[0]] + edits].argsort(axis=1, kind="stable")
            choices[:, self.slots] = edits[np.arange(len(edits))[:, None], order]
        return choices.view(f"V{choices.shape[1] * 4}").ravel().tolist() if choices.size else [b""] * len(choices)


@kernel
def _best_evasion(facts: Matrix, value: int, start: int, best: int) -> int:
    for row in range(start, len(facts)):
        new, old = facts[row], facts[best]
        is_better = (new[value], new[COST], new[MOVES]) < (old[value], old[COST], old[MOVES])
        if new[GAP] < 0 and new[ALLOWED] and (best < 0 or is_better):
            best = row
    return best
