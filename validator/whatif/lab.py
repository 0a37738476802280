"""Attacks one sample of frauds again under changed assumptions, and searches only where the answer is not yet known."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from validator.assessment.known import pool
from validator.attacks import splitting
from validator.attacks.cost_to_evade import evidence_of
from validator.attacks.splits.search import Splits, search_splits
from validator.attacks.test import Case, Outcome
from validator.search.answers import Goal
from validator.search.solve import SAME_VALUE
from validator.space.decision import Decision
from validator.space.referee import Evasion
from validator.space.replay import judge_again
from validator.whatif.effort import Effort
from validator.whatif.trial import ANY_NUMBER, GOALS, Standing, Trial

SPLIT_SEARCHES = 10
"""For each record that the effort allows, in one trial."""


def deciding(case: Case, decision: Decision, scores: np.ndarray | None = None) -> Case:
    """The case under another decision. Scores are given where its model is another too."""
    scores = case.scores if scores is None else scores
    return replace(case, decision=decision, scores=scores, stopped=~(scores < decision.limit(case.data.table)))


class Lab:
    def __init__(self, case: Case, earlier: Mapping[str, Outcome], effort: Effort) -> None:
        self.case, self.effort = case, effort
        self.everything = pool(line for outcome in earlier.values() for line in outcome.evidence)
        """What the tests found, on all the attacked records."""
        caught = case.attacked.index.to_numpy()[: effort.records]
        missed = np.random.default_rng(case.seed).permutation(np.setdiff1d(case.frauds, case.caught))
        missed = missed[: math.ceil(len(missed) * len(caught) / len(case.caught))]
        self.rows = np.concatenate([caught, missed])
        """The sample: frauds that are caught today, then frauds that are missed."""
        self.limits = {criterion.max_moves or ANY_NUMBER for criterion in case.policy.criteria.values()} | {ANY_NUMBER}
        self.money = (Goal.PROFIT,) if case.space.spec.gain and effort.proofs else ()
        self.costs = (Goal.COST,) if effort.costs else ()
        self.before = Trial(
            case,
            {row: Standing(bool(case.space.spec.split)) for row in caught.tolist()},
            (Goal.COST, Goal.MOVES, *self.money),
        )
        for row, record in self.before.known.items():
            for line in self.everything[row].lines:
                record.learn(line)
        if case.space.spec.split and splitting.TEST.name not in earlier:
            self._split(case, self.before.known)

    def attack(
        self,
        case: Case,
        goals: Sequence[Goal] = (),
        *,
        within: Trial | None = None,
        stands: Callable[[Evasion], bool] = lambda evasion: False,
        seen: Collection[Trial] = (),
        replay: bool = True,
    ) -> Trial:
        """The fewest moves are always sought, as far as the policy tells them apart.

        `within` is a trial that allows every evasion that this case does, at no more cost, so that its proofs hold.
        `stands` picks the evasions, found before or in the trials `seen`, that hold here as they are. The others
        are tried again before any search, unless `replay` is off.
        """
        rows = self.rows[np.isin(self.rows, case.caught)].tolist()
        known = {row: Standing(bool(case.space.spec.split), within.known.get(row) if within else None) for row in rows}
        doubted: list[Evasion] = []
        for row, record in known.items():
            earlier = (trial.known[row].evasions for trial in (self.before, *seen) if row in trial.known)
            for evasion in {key: evasion for each in earlier for key, evasion in each.items()}.values():
                if stands(evasion):
                    record.add(evasion)
                else:
                    doubted.append(evasion)
        if replay and Goal.COST not in goals:  # a search for the cheapest would run whatever a replay showed
            open_rows = set(self._unsettled(known, [Goal.MOVES]))
            doubted = [evasion for evasion in doubted if evasion.row in open_rows]
            for evasion in filter(None, judge_again(case.space, case.decision, case.data.table, doubted)):
                known[evasion.row].add(evasion)
        self._search(case, known, [goal for goal in (Goal.COST, Goal.MOVES) if goal in (Goal.MOVES, *goals)])
        self._search(case, known, [goal for goal in goals if goal is Goal.PROFIT])
        if case.space.spec.split:
            self._split(case, known)
        return Trial(case, known, (Goal.MOVES, *goals))

    def _search(self, case: Case, known: dict[int, Standing], goals: Sequence[Goal]) -> None:
        rows = self._unsettled(known, goals)
        if rows and case.space.actions:
            records = case.data.table.loc[rows]
            for line in evidence_of(case.searcher.solve(case.space, case.decision, records, goals, self.effort.search)):
                known[line.row].learn(line)
        else:
            for row in rows:
                known[row].bound = dict.fromkeys(GOALS, math.inf)

    def _unsettled(self, known: Mapping[int, Standing], goals: Sequence[Goal]) -> list[int]:
        return [row for row, record in known.items() if not all(self._is_settled(record, goal) for goal in goals)]

    def _is_settled(self, record: Standing, goal: Goal) -> bool:
        found, bound = record.found[goal], record.bound[goal]
        if goal is Goal.MOVES:
            return not any(bound <= limit < found for limit in self.limits)
        if goal is Goal.PROFIT and found == math.inf:
            return True  # the search for moves has already looked for evasions
        return found <= bound + SAME_VALUE

    def _split(self, case: Case, known: dict[int, Standing]) -> None:
        """For the records that only a split could still get through."""

        def left_open() -> pd.DataFrame:
            rows = [
                row
                for row, record in known.items()
                if any(record.split_bound <= limit < record.found[Goal.MOVES] for limit in self.limits)
            ]
            return case.data.table.loc[rows]

        def learn(found: Mapping[int, Splits]) -> None:
            for row, splits in found.items():
                known[row].split_bound = max(known[row].split_bound, splits.bound)
                for theft in filter(None, (splits.richest, splits.fewest)):
                    known[row].add(theft.evasion)

        learn(search_splits(case, left_open()))
        if self.effort.proofs:
            learn(splitting.prove_splits(case, left_open(), SPLIT_SEARCHES * self.effort.records))
