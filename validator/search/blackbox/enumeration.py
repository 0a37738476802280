"""Proofs for any model, by scoring every point that could do better than the best known."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from validator.search.answers import Goal
from validator.search.blackbox.kernels import Choices, Flags, Floats, Ints, kernel
from validator.search.blackbox.trials import Steps, Trials
from validator.space.prices import ROUNDING

ROWS_AT_A_TIME = 2_000
FEW_POINTS = 600
"""About what a search scores before it gives a goal up."""


@dataclass(frozen=True)
class Region:
    """The points of a record under a cost and within a number of moves, and perhaps a few others."""

    links: np.ndarray
    """For each point, the row of the point that it adds a level to, that level's action, the level, and its moves."""
    cost: np.ndarray
    """No more than each point's cost."""
    actions: int

    @classmethod
    def within(cls, trials: Trials, most_rows: int, under: float = math.inf, moves: float = math.inf) -> Region | None:
        """None if it has too many points."""
        prices, offsets = trials.space.prices, trials.offsets
        under, moves = min(under, prices.budget + ROUNDING), min(moves, trials.space.max_moves)
        # Another move may already have paid for a resource that they share.
        floors = trials.cost - sum(prices.each[name] * trials.spend[name] for name in prices.overlapping)
        floors[trials.cost >= under], floors[offsets] = np.inf, -np.inf
        order = np.lexsort((floors, offsets.searchsorted(np.arange(len(floors)), "right")))
        links, cost = np.empty((most_rows + 1, 4), np.int32), np.empty(most_rows + 1)
        actions = offsets, trials.sizes, trials.is_move, trials.is_twin
        count = _list_points(*actions, order, floors, trials.rank, float(under), float(moves), links, cost)
        return cls(links[:count].copy(), cost[:count].copy(), len(offsets)) if count <= most_rows else None

    def parts(self) -> Iterator[tuple[float, np.ndarray]]:
        """Cheapest first, each with a cost that neither it nor any later part goes under."""
        order = np.argsort(self.cost, kind="stable")
        for start in range(0, len(order), ROWS_AT_A_TIME):
            rows = order[start : start + ROWS_AT_A_TIME]
            choices, points = np.zeros((len(rows), self.actions), np.int32), np.arange(len(rows))
            while len(points := points[rows > 0]):
                rows, position, level, _ = self.links.take(rows[rows > 0], axis=0).T
                choices[points, position] = level
            yield float(self.cost[order[start]]), choices


@kernel
def _list_points(
    offsets: Ints,
    sizes: Ints,
    is_move: Flags,
    is_twin: Flags,
    order: Ints,
    floors: Floats,
    rank: Floats,
    under: float,
    moves: float,
    links: Choices,
    cost: Floats,
) -> int:
    """Each point leads to those with one level more, of a later action. Stops once the arrays are full."""
    links[0, 0], links[0, 1], links[0, 2], links[0, 3], cost[0] = 0, -1, 0, 0, 0.0
    point, count = 0, 1
    while point < count < len(cost):
        last, level, made = links[point, 1], links[point, 2], links[point, 3]
        for position in range(last + 1, len(sizes)):
            first = offsets[position]
            if made + is_move[position] > moves or (is_twin[position] and position > last + 1):
                continue
            for item in order[first + 1 : first + sizes[position]]:
                if count == len(cost) or floors[item] >= under - cost[point]:
                    break
                if not is_twin[position] or rank[item] >= rank[first + level]:
                    links[count, 0], links[count, 1], links[count, 2] = point, position, item - first
                    links[count, 3], cost[count] = made + is_move[position], cost[point] + floors[item]
                    count += 1
        point += 1
    return count


def settle_outright(trials: Trials, most_rows: int) -> Steps[bool]:
    """Scores the whole lattice, if it is small."""
    region = Region.within(trials, most_rows)
    for _, choices in region.parts() if region else ():
        yield from trials.rule_out(choices)
    return region is not None


def finish(trials: Trials, goal: Goal) -> Steps[bool]:
    """Scores all that could beat the best evasion, if that is less than a search would."""
    most_rows, under = min(FEW_POINTS, max(trials.most_queries - trials.queries, 0)), trials.to_beat(goal)
    limits = (under, math.inf) if goal is Goal.COST else (math.inf, under)
    region = None if goal is Goal.PROFIT else Region.within(trials, most_rows, *limits)
    for _, choices in region.parts() if region else ():
        yield from trials.score(choices)
    return region is not None


def prove(trials: Trials, most_rows: int) -> Steps[dict[Goal, float]]:
    """For each goal, a value such that any evasion that does better is matched by one that was found."""
    goals, bounds = trials.goals, {}
    if not trials.best and (yield from settle_outright(trials, most_rows)):
        return dict.fromkeys(goals, math.inf)
    if Goal.MOVES in goals:
        bounds[Goal.MOVES] = yield from _fewest_moves(trials, most_rows)
    if Goal.COST in goals:
        bounds[Goal.COST] = yield from _least_cost(trials, most_rows)
    return bounds


def _fewest_moves(trials: Trials, most_rows: int) -> Steps[float]:
    moves = 0
    while moves < min(trials.best_value(Goal.MOVES), len(trials.sizes) + 1):
        if (region := Region.within(trials, most_rows, moves=moves)) is None:
            break
        for _, choices in region.parts():
            if trials.best_value(Goal.MOVES) > moves:
                yield from trials.rule_out(choices[np.count_nonzero(choices[:, trials.is_move], axis=1) == moves])
        moves += 1
    return moves


def _least_cost(trials: Trials, most_rows: int) -> Steps[float]:
    under = trials.to_beat(Goal.COST)
    if (region := Region.within(trials, most_rows, under)) is None:
        # No proof is in reach, so spend far less, on a lower bound.
        under = min(under, sum(costs[-1] for costs in trials.costs))
        for _ in range(12):
            if region := Region.within(trials, most_rows // 20, under := under * 0.6):
                break
        else:
            return 0.0
    for least, choices in region.parts():
        if least < trials.to_beat(Goal.COST):
            yield from trials.rule_out(choices)
    return under
