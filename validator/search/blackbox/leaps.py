"""Points that single changes do not lead to: across a plateau, or along a constraint."""

from __future__ import annotations

import numpy as np

from validator.search.blackbox.kernels import Choices, Cube, Floats, Ints, kernel
from validator.search.blackbox.trials import Trials
from validator.space.columns import differs
from validator.space.prices import ROUNDING


def kicks(trials: Trials, centre: np.ndarray, count: int, under: float, generator: np.random.Generator) -> np.ndarray:
    """The centre with a few actions changed at random, at a cost under the limit."""
    choices, tries = centre[None].repeat(count + 1, axis=0), generator.random((8 * count, len(centre) + 1, 2))
    return choices[: _kick(choices, tries, trials.offsets, trials.sizes, trials.cost, under)]


@kernel
def _kick(choices: Choices, tries: Cube, offsets: Ints, sizes: Ints, cost: Floats, under: float) -> int:
    """Fills the rows before the last, which holds the centre, and returns how many it could."""
    made = 0
    for draws in tries:
        rate, power, spent = (2 - np.log1p(-draws[-1, 0])) / len(sizes), 0.3 + 1.7 * draws[-1, 1], 0.0
        for position, first in enumerate(offsets):
            level = choices[-1, position]
            if draws[position, 0] > 0.85:
                level = 0
            elif draws[position, 0] < 0.85 * rate:
                affordable = np.searchsorted(cost[first : first + sizes[position]], under)
                level = int(affordable * draws[position, 1] ** power)
            choices[made, position], spent = level, spent + cost[first + level]
        made += spent < under
        if made == len(choices) - 1:
            break
    return made


def trades(trials: Trials, centre: np.ndarray, count: int, generator: np.random.Generator) -> np.ndarray:
    """The centre with less spent on one action, and nearly all that this saves spent on another."""
    moved = centre.nonzero()[0]
    choices = centre[None].repeat(count if len(moved) else 0, axis=0)
    rows, draws = np.arange(len(choices)), generator.random((3, len(choices)))
    less, more = moved[(draws[0] * len(moved)).astype(int)], (draws[1] * len(centre)).astype(int)
    choices[rows, less] = draws[2] * centre[less]
    costs = trials.cost[trials.offsets + choices]
    means = costs[rows, more] + trials.cost[trials.offsets + centre][less] - costs[rows, less] - ROUNDING
    within = [trials.costs[position].searchsorted(most) for position, most in zip(more.tolist(), means, strict=True)]
    choices[rows, more] = np.maximum(within - generator.geometric(0.5, len(rows)), 0)
    return choices


def along_constraints(trials: Trials, blocked: np.ndarray, count: int, generator: np.random.Generator) -> np.ndarray:
    """Points that broke a constraint, each with a random level of an action that meets others in one."""
    space = trials.space
    tied = [frozenset().union(*(space.movers.get(name, ()) for name in rule.names)) for rule in space.constraints]
    positions = sorted(set().union(*(group for group in tied if len(group) > 1)))
    if not positions:
        return blocked[:0]
    choices, position = generator.choice(blocked, count), generator.choice(positions, count)
    choices[np.arange(count), position] = generator.integers(trials.sizes[position])
    return choices


def like_legitimate(trials: Trials, count: int, generator: np.random.Generator) -> np.ndarray:
    """Points as near to random legitimate records as the levels allow, in all of their features or in some."""
    usual, choices = trials.space.legitimate, trials.lattice.unmoved(count)
    draws = generator.integers(1 << 30, size=count)
    for position, action in enumerate(trials.space.actions):
        if action.kind == "feature" and len(theirs := usual[action.name]):
            values = trials.levels[position].effects[0].values[trials.record, : trials.sizes[position]]
            wanted = theirs[draws % len(theirs), None]
            far = differs(values, wanted) if values.dtype == object else np.nan_to_num(abs(values - wanted), nan=1e300)
            choices[:, position] = far.argmin(axis=1)
        else:
            choices[:, position] = generator.integers(trials.sizes[position], size=count)
    return choices * (generator.random(choices.shape) < generator.uniform(0.3, 1.5, (count, 1)))
