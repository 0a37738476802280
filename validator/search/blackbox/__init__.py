"""The search for any model, on nothing but its scores."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from validator.models.model import Model
from validator.search.answers import Goal, Proposals
from validator.search.blackbox import enumeration, rounds
from validator.search.blackbox.climb import Climb
from validator.search.blackbox.trials import Steps, Trials
from validator.space.decision import Decision
from validator.space.lattice import Lattice

SEARCH_ROWS = 2_400
PROOF_ROWS = 50_000
SHARE_OF_A_CAP = 0.5
"""Of the queries that an endpoint has left, so that the tests that follow have some."""


@dataclass(frozen=True)
class Rows:
    """The most that the model scores for one record."""

    search: int
    outright: int
    """A lattice of this size is scored whole, in place of the search."""
    proof: int
    """For each enumeration after the search."""

    @classmethod
    def allowed(cls, model: Model, records: int, effort: float, may_enumerate: bool) -> Rows:
        share_of_cap = model.queries_left * SHARE_OF_A_CAP / max(records, 1)
        search = max(1, int(min(SEARCH_ROWS * effort, share_of_cap)))
        proof = 0 if model.info.remote else int(PROOF_ROWS * effort)
        return cls(search, search, proof) if may_enumerate else cls(search, 0, 0)


@dataclass(frozen=True, kw_only=True)
class Found(Proposals):
    first_successes: list[int]
    """For each record that evaded, the rows that it had taken by then."""


def propose(
    lattice: Lattice,
    decision: Decision,
    goals: Sequence[Goal],
    rows: Rows,
    seed: int,
    advance: Callable[[int], None] = lambda records: None,
) -> Found:
    bounds = {goal: np.full(len(lattice), goal.floor) for goal in goals}
    queries, first_successes = np.zeros(len(lattice), int), []
    best = [lattice.unmoved(0)] * len(lattice)
    # Only the whole lattice proves a profit, so a search before it would save nothing.
    outright = max(rows.outright, rows.proof) if Goal.PROFIT in goals else rows.outright

    def search(record: int) -> Steps[None]:
        trials = Trials(lattice, record, goals, rows.search)
        proven = dict.fromkeys(goals, math.inf)
        if not (yield from enumeration.settle_outright(trials, outright)):
            yield from Climb(trials, np.random.default_rng([seed, lattice.records.index[record]])).run(rows.proof)
            proven = (yield from enumeration.prove(trials, rows.proof)) if rows.proof else {}
        for goal, bound in proven.items():
            # Never past the best found, which the referee may yet refuse.
            bounds[goal][record] = min(bound, trials.best_value(goal))
        queries[record] = trials.queries
        if trials.first_success:
            first_successes.append(trials.first_success)
            best[record] = trials.choices[sorted(set(trials.best.values()))]

    rounds.run(lattice, decision, search, advance)
    who = np.repeat(np.arange(len(lattice)), [len(choices) for choices in best])
    return Found(who, np.concatenate([lattice.unmoved(0), *best]), bounds, queries, first_successes=first_successes)
