"""What each level of a record's features and named actions is believed to do to its gap."""

from __future__ import annotations

import numpy as np

from validator.search.answers import Goal
from validator.search.blackbox.kernels import Flags, Floats, Ints, kernel
from validator.search.blackbox.knapsack import Options
from validator.search.blackbox.trials import GAIN, GAP, Trials

FIRST_PROBES = 120
PROBES = 48


class Menu:
    """Arrays over items: every open level of these actions, action by action and cheapest first."""

    def __init__(self, trials: Trials, positions: np.ndarray) -> None:
        self.trials, self.positions = trials, positions
        sizes = trials.sizes[positions]
        self.starts = np.cumsum(sizes) - sizes
        self.group = np.repeat(np.arange(len(positions)), sizes)
        self.position, self.level = positions[self.group], np.arange(sizes.sum()) - self.starts[self.group]
        self.cost = np.concatenate([trials.costs[position] for position in positions])
        changes = [trials.levels[position].change for position in positions]
        self.is_numeric = np.repeat([change is not None for change in changes], sizes)
        shifts = [np.zeros(n) if by is None else by[trials.record, :n] for by, n in zip(changes, sizes, strict=True)]
        place = np.argsort(np.lexsort((np.concatenate(shifts), self.group)))
        self.axis = place + 1e9 * self.group
        """Items side by side in the order of their values, with the actions far apart."""
        is_end = np.isin(place, [self.starts, self.starts + sizes - 1])
        self.is_landmark = is_end | ~self.is_numeric | (self.level == 1)
        gain = trials.space.spec.gain if Goal.PROFIT in trials.goals else None
        movers = [position for name in (gain.names if gain else ()) for position in trials.space.movers.get(name, ())]
        self.pays = np.isin(positions, movers)[self.group]
        """Whether an item's action can change the gain."""
        self.effect, self.gain, self.wanted = np.zeros((3, len(self.cost)))
        self.is_new = np.ones(len(self.cost), bool)
        self.is_front = self.level == 0
        """Whether an item does better than every cheaper level of its action."""
        self.held = self.asked = self.blocked = self.starts[:0]
        """The centre's items, those measured around it, and those of them that a constraint ruled out."""

    def probes(self, centre: np.ndarray, under: float, generator: np.random.Generator) -> np.ndarray:
        """Points one level away from the centre."""
        count = self.trials.scaled(PROBES if len(self.held) else FIRST_PROBES)
        self.held = self.starts + centre[self.positions]
        urgency = generator.standard_exponential(len(self.cost))
        beliefs = self.is_new, self.is_landmark, self.is_front, self.wanted
        worthy = _weigh(urgency, self.starts, self.held, self.axis, self.cost < under, *beliefs)
        self.asked = urgency.argsort()[: min(count, worthy)]
        choices = centre[None].repeat(len(self.asked), axis=0)
        choices[np.arange(len(choices)), self.position[self.asked]] = self.level[self.asked]
        return choices

    def learn(self, centre: np.ndarray, probed: np.ndarray) -> np.ndarray:
        """From the facts of the centre and its probes. Returns their changes to the gap."""
        held, is_known = self.held, probed[:, GAP] < np.inf
        self.is_new[self.asked], self.blocked = False, self.asked[~is_known]
        self.wanted *= 0.5
        items = np.concatenate([self.asked[is_known], held])
        order = self.axis[items].argsort()
        items = items[order]
        for belief, fact in [(self.gain, GAIN)] * (Goal.PROFIT in self.trials.goals) + [(self.effect, GAP)]:
            changes = probed[:, fact][is_known] - centre[fact]
            change = np.concatenate([changes, np.zeros(len(held))])[order]
            belief -= belief[held][self.group]
            # A level that was not measured is corrected as its neighbours in value were.
            belief += np.interp(self.axis, self.axis[items], change - belief[items]) * self.is_numeric
            belief[items] = change
        return changes

    def options(self, for_gain: bool, generator: np.random.Generator) -> Options:
        effect = self.effect.copy()
        effect[self.blocked] = np.inf
        _mark_front(self.level, effect, self.is_front)
        worthy = self.is_front | (self.pays & (effect < np.inf)) if for_gain else self.is_front.copy()
        worthy[self.held] = True
        items = worthy.nonzero()[0]
        return Options(self.position[items], self.level[items], effect[items], self.gain[items])

    def note(self, combined: np.ndarray) -> None:
        """Levels that combinations rely on are measured again soon."""
        self.wanted[self.starts + combined.take(self.positions, axis=1)] = 1


@kernel
def _weigh(
    urgency: Floats,
    starts: Ints,
    held: Ints,
    axis: Floats,
    affordable: Flags,
    is_new: Flags,
    is_landmark: Flags,
    is_front: Flags,
    wanted: Floats,
) -> int:
    """Divides random waits by weights, and counts the items that have one.

    Untried landmarks come first, then levels that look useful or lie beside the centre's, then any.
    """
    worthy = 0
    for group, start in enumerate(starts):
        items = range(start, starts[group + 1] if group + 1 < len(starts) else len(axis))
        crowd = front = 0
        for item in items:
            crowd, front = crowd + affordable[item], front + is_front[item]
        for item in items:
            weight = (1 if is_new[item] else 0.3) / max(crowd, 1) ** 0.5 + 2 * is_front[item] / max(front, 1) ** 0.5
            weight += 3 * wanted[item] + 20 * (is_new[item] and is_landmark[item])
            weight += held[group] > start and abs(axis[item] - axis[held[group]]) == 1
            # Undoing each of the centre's moves is always measured.
            weight = 0.0 if item == held[group] else 1e9 if item == start else weight * affordable[item]
            urgency[item] = urgency[item] / weight if weight else np.inf
            worthy += weight > 0
    return worthy


@kernel
def _mark_front(level: Ints, effect: Floats, is_front: Flags) -> None:
    lowest = np.inf
    for item in range(len(level)):
        lowest = lowest if level[item] else np.inf
        is_front[item] = effect[item] < lowest - 1e-9
        lowest = min(lowest, effect[item])
