"""Picks the search that a model allows, and has the referee check what it proposes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from typing import Literal

import numpy as np
import pandas as pd

from validator.errors import CannotRun, Problem
from validator.models.model import Model, Unavailable
from validator.search import blackbox
from validator.search.answers import Answer, Goal, Proposals, Solution, Solved
from validator.search.blackbox import kernels
from validator.search.exact.plan import NOT_FOR_SESSIONS
from validator.search.exact.search import ExactSearch
from validator.space.decision import Decision
from validator.space.lattice import Lattice
from validator.space.referee import Evasion, judge
from validator.space.space import Space

Mode = Literal["auto", "exact", "blackbox"]
SAME_VALUE = 1e-7
PROGRESS_MARKS = 30
EXACT_BATCH = 500


class Searcher:
    """Searches one model, under any action space and decision. Making one loads the structure and compiled code."""

    def __init__(
        self,
        model: Model,
        sample: pd.DataFrame,
        mode: Mode = "auto",
        seed: int = 0,
        jobs: int = 1,
        *,
        sessions: bool = False,
    ) -> None:
        """`sessions` says that every space will edit one, so that there is no use in loading those."""
        self.model, self.mode, self.seed, self.jobs = model, mode, seed, jobs
        self.exact: ExactSearch | None = None
        self.why_not_exact: str | None = "Only the model's scores were to be used."
        if mode != "blackbox" and sessions:
            self.why_not_exact = self._accept(Unavailable(NOT_FOR_SESSIONS))
        elif mode != "blackbox":
            try:
                self.exact, self.why_not_exact = ExactSearch(model, sample, jobs), None
            except Unavailable as reason:
                self.why_not_exact = self._accept(reason)
        if self.exact is None:
            kernels.load()

    def solve(
        self,
        space: Space,
        decision: Decision,
        records: pd.DataFrame,
        goals: Sequence[Goal] = (Goal.COST, Goal.MOVES),
        effort: float = 1.0,
        advance: Callable[[int], None] = lambda records: None,
    ) -> Solution:
        """`effort` scales the limit on work for each record, and `advance` is told of the records that are done."""
        why_not_exact = self.why_not_exact
        if self.exact is not None:
            exact = self.exact
            told: list[int] = []

            def tell(records: int) -> None:
                told.append(records)
                advance(records)

            def exactly(batch: pd.DataFrame) -> list[Solved]:
                return self._exactly(exact, Lattice(space, batch), decision, goals, effort, tell)

            try:
                # One batch is tabulated or refereed while another is in the kernel.
                with ThreadPoolExecutor(min(self.jobs, 2)) as pool:
                    batches = pool.map(exactly, space.batches(records, EXACT_BATCH))
                    return Solution(list(chain.from_iterable(batches)), None)
            except Unavailable as reason:
                # A structure that failed on one batch proves nothing about the others.
                why_not_exact = self._accept(reason)
                advance(-sum(told))
        rows = blackbox.Rows.allowed(self.model, len(records), effort, may_enumerate=self.mode != "blackbox")
        solved, first_successes = [], []
        for batch in space.batches(records):
            lattice = Lattice(space, batch)
            found = blackbox.propose(lattice, decision, goals, rows, self.seed, advance)
            solved += settle(lattice, decision, goals, found, "blackbox")
            first_successes += found.first_successes
        return Solution(solved, why_not_exact, _progress(first_successes, solved))

    def _accept(self, reason: Unavailable) -> str:
        if self.mode == "exact":
            raise CannotRun(Problem(f"There can be no exact search. {reason}", "Use --search auto."))
        return str(reason)

    def _exactly(
        self,
        exact: ExactSearch,
        lattice: Lattice,
        decision: Decision,
        goals: Sequence[Goal],
        effort: float,
        advance: Callable[[int], None],
    ) -> list[Solved]:
        proposals = exact.propose(lattice, decision, goals, effort, advance)
        solved = settle(lattice, decision, goals, proposals, "exact")
        exact.confirm(proposals, solved)
        unknown = [
            record
            for record, result in enumerate(solved)
            if all(answer.status == "not_found" for answer in result.answers.values())
        ]
        if unknown:
            # Where the exact search ran out of work with nothing to show, the scores may still lead to an evasion.
            rest = Lattice(lattice.space, lattice.records.iloc[unknown])
            rows = blackbox.Rows.allowed(self.model, len(rest), effort, may_enumerate=False)
            found = blackbox.propose(rest, decision, goals, rows, self.seed)
            bounds = {goal: bound[unknown] for goal, bound in proposals.bounds.items()}
            work = None if proposals.work is None else proposals.work[unknown]
            found = replace(found, bounds=bounds, work=work, queries=found.queries + proposals.queries[unknown])
            for record, result in zip(unknown, settle(rest, decision, goals, found, "blackbox"), strict=True):
                evaded = any(answer.evasion for answer in result.answers.values())
                solved[record] = result if evaded else replace(solved[record], queries=result.queries)
        return solved


def _progress(first_successes: list[int], solved: list[Solved]) -> list[tuple[int, int]]:
    most = max((result.queries for result in solved), default=0)
    marks = np.unique(np.geomspace(1, max(most, 1), PROGRESS_MARKS).round()).astype(int)
    return list(zip(marks.tolist(), np.searchsorted(np.sort(first_successes), marks, "right").tolist(), strict=True))


def settle(
    lattice: Lattice,
    decision: Decision,
    goals: Sequence[Goal],
    proposals: Proposals,
    attack: Literal["exact", "blackbox"],
) -> list[Solved]:
    evasions: list[list[Evasion]] = [[] for _ in range(len(lattice))]
    for record, verdict in zip(proposals.who, judge(lattice, decision, proposals.who, proposals.choices), strict=True):
        if verdict is not None:
            evasions[record].append(verdict)
    bounds = {goal: proposals.bounds.get(goal, np.full(len(lattice), goal.floor)).tolist() for goal in goals}
    solved = []
    for record, (row, found) in enumerate(zip(lattice.records.index.tolist(), evasions, strict=True)):
        none_exists = not found and any(bounds[goal][record] == math.inf for goal in goals)
        answers = {goal: _answer(goal, found, math.inf if none_exists else bounds[goal][record]) for goal in goals}
        work = 0.0 if proposals.work is None else float(proposals.work[record])
        solved.append(Solved(row, answers, attack, int(proposals.queries[record]), work))
    return solved


def _answer(goal: Goal, evasions: list[Evasion], bound: float) -> Answer:
    if not evasions:
        return Answer(None, bound, bound == math.inf)
    best = min(evasions, key=lambda evasion: (goal.of(evasion), evasion.cost, evasion.move_count))
    proven = goal.of(best) <= bound + SAME_VALUE
    return Answer(best, goal.of(best) if proven else bound, proven)
