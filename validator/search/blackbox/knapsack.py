"""The combinations of levels that should evade most cheaply, if their effects added up."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from validator.search.answers import Goal
from validator.search.blackbox.kernels import Choices, Cube, Floats, Ints, Matrix, kernel
from validator.search.blackbox.trials import GAIN, GAP, Trials
from validator.search.exact.kernel.jit import inlined

DRAWS = 8
BINS = 96
EFFECT, PRICE, OPTION, PARENT, LOADS = range(5)
"""A state: its totals, the option and the state that it came from, and then each load."""


class Options(NamedTuple):
    """Levels to choose between, one for each action, listed action by action."""

    position: np.ndarray
    level: np.ndarray
    effect: np.ndarray
    """On the gap, against the level that the centre has. So is the gain."""
    gain: np.ndarray


def combine(
    trials: Trials, centre: int, options: Options, goal: Goal, scale: float, generator: np.random.Generator
) -> np.ndarray:
    """Effects do not quite add up, so the problem is solved several times, with ever more doubt about them."""
    position, level, effect, _ = options
    price, under, load, limits = _terms(trials, centre, options, goal, generator)
    starts = np.concatenate([[True], position[1:] != position[:-1], [True]]).nonzero()[0]
    least = np.minimum.reduceat(price, starts[:-1])
    price = price - least.repeat(starts[1:] - starts[:-1])
    room = min(under - least.sum(), np.maximum.reduceat(price, starts[:-1]).sum() * 1.001 + 1e-9)
    if room <= 0:
        return trials.lattice.unmoved(0)
    draws, gap = trials.scaled(DRAWS), trials.facts.item(centre, GAP)
    noise, luck = generator.standard_normal((draws, len(starts) + len(level))), generator.random((draws, 3))
    wariness = scale * (level != trials.choices[centre][position])
    states, picks = np.empty((len(starts), BINS, LOADS + len(limits))), np.empty((3 * draws, len(least)), np.int32)
    made = _solve(starts, price * (BINS / room), effect, wariness, load, limits, gap, noise, luck, states, picks)
    choices = trials.lattice.unmoved(made)
    choices[:, position[starts[:-1]]] = level.take(picks[:made])
    return choices


def _terms(
    trials: Trials, centre: int, options: Options, goal: Goal, generator: np.random.Generator
) -> tuple[np.ndarray, float, np.ndarray, np.ndarray]:
    """What the goal charges for each option and the total to beat, and the options' loads with their limits."""
    prices, items = trials.space.prices, trials.offsets[options.position] + options.level
    cost, sunk = trials.cost[items], 0.0
    for name in prices.overlapping:
        # Moves share a wait: take some length of it as paid for, and charge only for going beyond.
        paid = trials.spend[name][trials.offsets + trials.choices[centre]].max() * min(1, 2 * generator.random())
        cost = cost - prices.each[name] * np.minimum(trials.spend[name][items], paid)
        sunk += prices.each[name] * paid
    moves = (options.level > 0) & trials.is_move[options.position]
    caps = {name: cap for name, cap in prices.caps.items() if name not in prices.overlapping}
    load = np.array([cost, moves, *(trials.spend[name][items] for name in caps)])
    limits = np.array([prices.budget - sunk, trials.space.max_moves, *caps.values()], float)
    under = trials.to_beat(goal)
    if goal is Goal.MOVES:
        return moves + 0.9 * cost / prices.budget, under, load, limits
    if goal is Goal.PROFIT:
        return cost - options.gain, under - sunk + trials.facts[centre, GAIN], load, limits
    return cost, under - sunk, load, limits


@kernel
def _solve(
    starts: Ints,
    price: Floats,
    effect: Floats,
    wariness: Floats,
    load: Matrix,
    limits: Floats,
    gap: float,
    noise: Matrix,
    luck: Matrix,
    states: Cube,
    picks: Choices,
) -> int:
    """From each draw, the options of the cheapest that should evade, of the strongest, and of one part of the way.

    Each row of the noise becomes that draw's effects. Prices are in bands.
    """
    made = 0
    for draw, doubted in enumerate(noise):
        doubt, caution = draw / max(len(noise) - 1, 1), -0.1 * np.log1p(-luck[draw, 0])
        states[0, 0], count = 0.0, 1
        for group in range(len(starts) - 1):
            options, factor = range(starts[group], starts[group + 1]), np.exp(0.3 * doubt * doubted[-1 - group])
            for option in options:
                margin = doubt * wariness[option] * (0.05 * doubted[option] + caution)
                doubted[option] = effect[option] * factor + margin
            count = _extend(states[group, :count], options, price, doubted, load, limits, states[group + 1])
        cheapest = part_way = 0
        for state in range(1, count):
            cheapest += gap + states[-1, state - 1, EFFECT] > -0.3 * doubt * luck[draw, 1] * abs(gap)
            part_way += states[-1, state, PRICE] < BINS * (0.3 + 0.7 * luck[draw, 2])
        for pick in range(3 if count else 0):
            state = (cheapest, count - 1, part_way)[pick]
            for group in range(len(starts) - 1, 0, -1):
                picks[made, group - 1], state = states[group, state, OPTION], int(states[group, state, PARENT])
            made += 1
    return made


@inlined
def _extend(
    old: Matrix, options: range, price: Floats, effect: Floats, load: Matrix, limits: Floats, new: Matrix
) -> int:
    """Adds one action. Each band of price keeps its state of least effect, if that beats all the cheaper ones."""
    new[:, EFFECT] = np.inf
    strongest = options.start
    for option in options:
        if effect[option] > effect[strongest] and price[option] >= price[strongest]:
            continue
        strongest = option
        for state in range(len(old)):
            total, spent = old[state, EFFECT] + effect[option], old[state, PRICE] + price[option]
            if not spent < BINS:
                break
            band = new[np.uint32(spent)]
            if total < band[EFFECT]:
                for k in range(len(limits)):
                    if old[state, LOADS + k] + load[k, option] > limits[k]:
                        break
                else:
                    band[EFFECT], band[PRICE], band[OPTION], band[PARENT] = total, spent, option, state
    count, lowest = 0, np.inf
    for kept in new:
        if kept[EFFECT] < lowest:
            lowest, option, state = kept[EFFECT], int(kept[OPTION]), int(kept[PARENT])
            for field in range(LOADS):
                new[count, field] = kept[field]
            for k in range(len(limits)):
                new[count, LOADS + k] = old[state, LOADS + k] + load[k, option]
            count += 1
    return count
