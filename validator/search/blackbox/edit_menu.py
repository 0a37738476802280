"""What each edit of a record's session is believed to do to its gap."""

from __future__ import annotations

import numpy as np

from validator.search.blackbox.knapsack import Options
from validator.search.blackbox.trials import GAP, Trials
from validator.space.edit_action import EditLevels
from validator.space.session_edits import INSERT

FIRST_PROBES = 260
PROBES = 64
BEST_EDITS = 24


class EditMenu:
    """There are too many edits to measure. The rest are guessed from those that share an action, place or neighbour."""

    def __init__(self, trials: Trials) -> None:
        self.trials, self.slots = trials, trials.slots
        levels, editor = trials.levels[self.slots[0]], trials.space.editor
        assert isinstance(levels, EditLevels) and editor
        self.cost = trials.costs[self.slots[0]]
        kind, at, token = (part[trials.record, : len(self.cost)] for part in (levels.kind, levels.at, levels.token))
        names = ["", *trials.lattice.sessions.own[trials.record].names, ""]
        name = np.unique(names, return_inverse=True)[1]
        what = np.where(kind == INSERT, token + 3, kind + 1)
        traits = (what, 4 * at + kind + 1, what * len(names) + name[at], what * len(names) + name[at + 1])
        self.traits = [np.unique(trait, return_inverse=True)[1] for trait in traits]
        self.is_usual = np.zeros(len(self.cost))
        inserts = kind == INSERT
        self.is_usual[inserts] = editor.fit(names)[at[inserts], token[inserts]]
        """How well an insert fits between its neighbours in legitimate sessions, from 0 to 1."""
        self.effect, self.wanted, self.measured = np.zeros((3, len(self.cost)))
        self.is_new = np.ones(len(self.cost), bool)
        self.is_blocked = np.zeros(len(self.cost), bool)
        self.undoing = np.zeros(len(self.slots))
        """The effect of emptying each of the centre's slots."""
        self.held = self.asked = np.zeros(0, int)
        """The centre's edits, and those measured around it."""
        self.base = 0
        """The slot that was emptied to measure them."""

    def probes(self, centre: np.ndarray, under: float, generator: np.random.Generator) -> np.ndarray:
        """The centre without each of its edits, then the centre, then one of those with one edit more."""
        held = self.held = centre[self.slots]
        count = np.count_nonzero(held)
        is_swapped = count == len(held) or (count and generator.random() < 0.5)
        self.base = int(count * generator.random() if is_swapped else count)
        asked = self.asked = self._worth_measuring(under, generator)
        choices = centre[None].repeat(count + 1 + len(asked), axis=0)
        choices[np.arange(count), self.slots[:count]] = 0
        # Inserts at one place land in the order of their slots.
        edits = np.empty((len(asked), len(held) + 1), np.int32)
        edits[:, 0], edits[:, 1:-1], edits[:, -1] = asked, np.delete(held, self.base), asked
        is_first = generator.random((len(asked), 1)) < 0.5
        choices[count + 1 :, self.slots] = np.where(is_first, edits[:, :-1], edits[:, 1:])
        return choices

    def learn(self, centre: np.ndarray, probed: np.ndarray) -> np.ndarray:
        """From the facts of the centre and its probes. Returns their changes to the gap."""
        gap, asked, count = probed[:, GAP], self.asked, np.count_nonzero(self.held)
        self.undoing[:] = 0
        self.undoing[:count] = gap[:count] - centre[GAP]
        if gap[self.base] == np.inf:
            return np.zeros(0)
        change = gap[count + 1 :] - gap[self.base]
        self.is_blocked[asked] = change == np.inf
        known, change = asked[change < np.inf], change[change < np.inf]
        self.measured[known], self.is_new[known] = change, False
        self.effect = np.where(self.is_new, self._guess(), self.measured)
        self.wanted *= 0.5
        return change

    def _worth_measuring(self, under: float, generator: np.random.Generator) -> np.ndarray:
        doubt = np.where(self.is_new, 1, 0.3) * generator.gumbel(size=len(self.cost))
        hope = doubt + self.is_usual * self.is_new + self.wanted - 3 * self.is_blocked
        if is_first := self.is_new.all():
            hope -= np.log(np.bincount(self.traits[0]))[self.traits[0]]
        else:
            worth = self._worth()
            hope += worth / (worth[~self.is_new].std() + 1e-12)
        affordable = np.flatnonzero(self.cost[1:] < under) + 1
        return affordable[np.argsort(-hope[affordable])[: self.trials.scaled(FIRST_PROBES if is_first else PROBES)]]

    def _worth(self) -> np.ndarray:
        """Between the effect, which the fewest moves need, and the effect for the price."""
        return -self.effect / np.sqrt(self.cost + 0.1 * self.cost.mean() + 1e-12)

    def _guess(self) -> np.ndarray:
        known = np.flatnonzero(~self.is_new)
        guess = np.zeros(len(self.cost))
        for trait in self.traits:
            size = trait.max() + 1
            misses = np.bincount(trait[known], self.measured[known] - guess[known], size)
            guess += (misses / (np.bincount(trait[known], minlength=size) + 1))[trait]
        return guess

    def options(self, for_gain: bool, generator: np.random.Generator) -> Options:
        """Each slot can be emptied, keep its edit, or take one of its share of the best edits."""
        held = self.held
        worth = np.where(self.is_blocked, 0, self._worth())[1:]
        best = np.argsort(-worth)[: min(BEST_EDITS, np.count_nonzero(worth > 0))] + 1
        slots = np.arange(len(held))
        filled, takers = slots[held > 0], slots if np.count_nonzero(held == 0) < 2 else slots[held == 0]
        shares = takers[generator.permutation(len(best)) % len(takers)]
        slot = np.concatenate([slots, filled, shares])
        level = np.concatenate([np.zeros_like(slots), held[filled], best])
        effect = np.concatenate([self.undoing, np.zeros(len(filled)), self.undoing[shares] + self.effect[best]])
        order = np.argsort(slot, kind="stable")
        order = order[effect[order] < np.inf]
        return Options(self.slots[slot[order]], level[order], effect[order], np.zeros(len(order)))

    def note(self, combined: np.ndarray) -> None:
        self.wanted[combined[:, self.slots]] = 1
