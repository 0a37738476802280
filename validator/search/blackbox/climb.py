"""The search of one record: measure single changes around a centre, combine them, and move the centre."""

from __future__ import annotations

import numpy as np

from validator.search.answers import Goal
from validator.search.blackbox import enumeration, leaps
from validator.search.blackbox.edit_menu import EditMenu
from validator.search.blackbox.kernels import Choices, Floats, Ints, Matrix, kernel
from validator.search.blackbox.knapsack import Options, combine
from validator.search.blackbox.menu import Menu
from validator.search.blackbox.trials import ALLOWED, GAP, VALUE, Steps, Trials

LEAPS = 8
MOST_ROUNDS = 150
FAIR_TRY = 6
"""After so many rounds with no evasion, a lattice that a proof can score whole is left to that."""
BARREN_ROUNDS = 8
"""So many in a row without a new point mean that a small lattice is exhausted."""
PATIENCE = {Goal.COST: 17, Goal.MOVES: 6, Goal.PROFIT: 10, Goal.ANY: 0}
"""Once a record has evaded: the rounds without progress after which a goal is given up."""
PATIENCE_WITH_MANY_EDITS = {Goal.COST: 5, Goal.MOVES: 2, Goal.PROFIT: 4, Goal.ANY: 0}
"""Where a session has more edits than can be scored, rounds are larger, rows dearer, and late gains rare."""


class Climb:
    def __init__(self, trials: Trials, generator: np.random.Generator) -> None:
        self.trials, self.generator = trials, generator
        others = np.delete(np.arange(len(trials.sizes)), trials.slots)
        self.menus: list[Menu | EditMenu] = [Menu(trials, others)] if len(others) else []
        self.menus += [EditMenu(trials)] if len(trials.slots) else []
        self.centres: dict[Goal, list[int]] = {goal: [] for goal in Goal}
        """Rows of the trials."""
        self.crowds = dict.fromkeys(Goal, np.zeros((0, 2)))
        """For each row, how near the centres are, and how many of them that counts so far."""
        is_wide = (trials.sizes[trials.slots] > trials.most_queries).any()
        self.patience = PATIENCE_WITH_MANY_EDITS if is_wide else PATIENCE
        self.rounds_left = dict(self.patience)
        self.scale = 0.0
        """The usual size of one change's effect on the gap."""

    def run(self, proof_rows: int) -> Steps[None]:
        trials = self.trials
        yield from trials.score(trials.lattice.unmoved(1))
        barren = 0
        for turn in range(MOST_ROUNDS if self.menus else 0):
            goals = [goal for goal in trials.goals if self.rounds_left[goal] > 0] if trials.best else [Goal.COST]
            if trials.queries >= trials.most_queries or barren == BARREN_ROUNDS or not goals:
                return
            if turn == FAIR_TRY and not trials.best and enumeration.Region.within(trials, proof_rows):
                return
            goal = goals[turn % len(goals)]
            before = {each: trials.best_value(each) for each in trials.goals if self.rounds_left[each] > 0}
            known = len(trials.facts)
            yield from self._round(goal)
            barren = barren + 1 if len(trials.facts) == known else 0
            self.rounds_left[goal] -= bool(trials.best)
            for each, value in before.items():
                if trials.best_value(each) < value:
                    self.rounds_left[each] = 0 if (yield from enumeration.finish(trials, each)) else self.patience[each]

    def _round(self, goal: Goal) -> Steps[None]:
        trials, generator, count = self.trials, self.generator, self.trials.scaled(LEAPS)
        self.centres[goal].append(row := self._next_centre(goal))
        centre, facts, known = trials.choices[row], trials.facts[row], len(trials.facts)
        under = trials.to_beat(goal) if goal is Goal.COST else trials.space.prices.budget
        probes = [menu.probes(centre, under, generator) for menu in self.menus]
        probed, sizes = (yield from trials.score(np.concatenate(probes))), []
        for menu, asked in zip(self.menus, map(len, probes), strict=True):
            sizes += [abs(change) for change in menu.learn(facts, probed[:asked]).tolist() if change]
            probed = probed[asked:]
        self.scale = sum(sizes) / len(sizes) if sizes else self.scale
        is_flat = len(set(sizes)) < 2

        offers = [menu.options(goal is Goal.PROFIT, generator) for menu in self.menus]
        options = Options(*map(np.concatenate, zip(*offers, strict=True)))
        combined = combine(trials, row, options, goal, self.scale, generator)
        for menu in self.menus:
            menu.note(combined)
        blocked = trials.choices[known:][trials.facts[known:, GAP] == np.inf]
        points = [combined, leaps.kicks(trials, centre, count * (4 if is_flat else 1), under, generator)]
        if len(blocked):
            points.append(leaps.along_constraints(trials, blocked, count, generator))
        if trials.best and is_flat:
            points.append(leaps.trades(trials, trials.choices[trials.best[goal]], 6 * count, generator))
        if not trials.best and (is_flat or len(self.centres[goal]) % 8 == 1):
            points.append(leaps.like_legitimate(trials, count, generator))
        yield from trials.score(np.concatenate(points))

    def _next_centre(self, goal: Goal) -> int:
        """A new best evasion, or else a better point that is near to approval and far from the earlier centres."""
        trials, centres = self.trials, self.centres[goal]
        if not centres:
            return 0
        if trials.best and trials.best[goal] not in centres:
            return trials.best[goal]
        gap, value, under = trials.facts[:, GAP], trials.facts[:, VALUE[goal]], trials.to_beat(goal)
        if goal is Goal.COST:
            # A centre with money left over has room to grow in another direction.
            under *= min(1, 0.6 + 0.7 * self.generator.random())
        merit = np.where((value < under) & (trials.facts[:, ALLOWED] > 0), gap, np.inf)
        if not trials.best and len(centres) % 4 == 0 and (gap < 0).any():
            # Approved but over a limit: work back from the cheapest of those.
            merit = np.where(gap < 0, self.scale * value / (value.mean() + 1e-12), np.inf)
        self.crowds[goal] = np.concatenate([self.crowds[goal], np.zeros((len(merit) - len(self.crowds[goal]), 2))])
        first = int(len(merit) * self.generator.random())
        return _least_crowded(trials.choices, merit, np.array(centres), self.crowds[goal], 0.3 * self.scale, first)


@kernel
def _least_crowded(choices: Choices, merit: Floats, centres: Ints, crowds: Matrix, weight: float, first: int) -> int:
    """The row of least merit, once each centre near it has added to that. Ties go to the nearest before `first`."""
    best, lowest = 0, np.inf
    for row in range(first, first - len(merit), -1):
        while merit[row] + weight * crowds[row, 0] < lowest:
            if crowds[row, 1] == len(centres):
                best, lowest = row % len(merit), merit[row] + weight * crowds[row, 0]
                break
            centre, distance = centres[int(crowds[row, 1])], 0
            for position in range(choices.shape[1]):
                here, there = choices[row, position], choices[centre, position]
                # Moving other actions makes a point more different than moving the same ones further.
                distance += 3 * (here != there) + 7 * ((here > 0) != (there > 0))
            crowds[row, 0] += np.exp(-distance / 15) if distance else np.inf
            crowds[row, 1] += 1
    return best
