"""Attacking a copy of the bank's model, and stealing one from its decisions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from validator.attacks import surrogates
from validator.attacks.menu import Menu
from validator.attacks.summaries import Extraction
from validator.attacks.test import Case
from validator.attacks.verdicts import replay, spare_queries
from validator.inputs.dataset import Dataset
from validator.models.model import Model
from validator.search.answers import Goal
from validator.search.solve import Mode, Searcher
from validator.space.decision import Decision
from validator.space.lattice import Lattice
from validator.space.referee import Evasion
from validator.space.replay import locate

EFFORT = 0.05
EFFORT_ON_SCORES = 0.2
CALIBRATION_ROWS = 10_000
STRUCTURE_ROWS = 200
MARGINS = (0, 0.05, 0.2, 0.5)
"""The share of the legitimate records that the copy approves which an evasion should score lower than."""
CHANCES = (0.5, 0.2, 0.05, 0.01)
"""The same for a stolen copy, as its own estimate of the chance of a decline."""
DECISIONS = (30, 100, 300, 1000, 3000)
ENOUGH_FOR_TREES = 300
SEED_RECORDS = 500
COMPARED_ROWS = 1_000


class Proposed(NamedTuple):
    who: np.ndarray
    choices: np.ndarray

    @classmethod
    def of(cls, lattice: Lattice, evasions: Iterable[Evasion]) -> Proposed:
        """Those that are of the lattice's records."""
        points = locate(lattice, evasions)[1]
        return cls(points.who, points.choices)


def matching_the_bank(case: Case, copy: Model) -> list[Decision]:
    """The copy where it stops as many legitimate records as the bank does, and then at ever stricter thresholds."""
    legitimate = np.flatnonzero(~case.data.fraud)
    sample = np.random.default_rng(case.seed).permutation(legitimate)[:CALIBRATION_ROWS]
    approved = 1 - case.stopped[legitimate].mean()
    limits = np.quantile(copy.score(case.data.table.iloc[sample]), approved * (1 - np.array(MARGINS)))
    return [Decision.at(copy, limit) for limit in np.nextafter(limits, np.inf)]


def attack_copy(case: Case, lattice: Lattice, ladder: Sequence[Decision]) -> Proposed:
    """For each record, the cheapest evasion at the strictest threshold that has one.

    The cheapest evasion of a copy only just passes it, and fails on the least difference from the real model. An
    attacker with one try leaves a margin.
    """
    mode: Mode = "auto"
    goal, effort = Goal.COST, EFFORT
    if case.space.spec.sequence:
        # Edits have no exact search, and a session is slow to score, so the first evasion has to do.
        mode, goal, effort, ladder = "blackbox", Goal.ANY, EFFORT_ON_SCORES, ladder[::2]
    searcher = Searcher(ladder[0].model, case.data.table.iloc[:STRUCTURE_ROWS], mode, case.seed, case.jobs)
    records = lattice.records
    deepest: dict[int, Evasion] = {}
    for decision in ladder:
        stopped = records[decision.stops(records)]
        solved = searcher.solve(case.space, decision, stopped, [goal], effort).records if len(stopped) else []
        found = {result.row: result.answers[goal].evasion for result in solved}
        deepest |= {row: evasion for row, evasion in found.items() if evasion}
        records = records.drop([row for row, evasion in found.items() if not evasion])
    return Proposed.of(lattice, deepest.values())


def extract(case: Case, lattice: Lattice, others: Dataset) -> tuple[list[Extraction], list[Proposed]]:
    """Fit copies to ever more of the bank's decisions, none of them on an attacked record."""
    generator = np.random.default_rng(case.seed)
    spare = spare_queries(case) - COMPARED_ROWS - 4 * len(DECISIONS) * len(lattice)
    if not (sizes := [size for size in (DECISIONS[1::2] if case.space.spec.sequence else DECISIONS) if size <= spare]):
        return [], []
    # Mostly frauds: they are what an attacker has, and their moves lie near the threshold.
    weight = np.where(others.fraud, 3 / others.fraud.sum(), 1 / (~others.fraud).sum())
    seeds = others.table.sample(SEED_RECORDS, replace=True, weights=weight, random_state=generator)
    asked = Menu(Lattice(case.space, next(case.space.batches(seeds))), generator).varied(sizes[-1], generator)
    stopped = case.decision.stops(asked)
    unseen, truth = _to_compare(case, lattice, generator)
    points, proposals = [], []
    for size in sizes:
        if stopped[:size].all() or not stopped[:size].any():
            continue
        seen = replace(case.data, table=asked[:size], fraud=stopped[:size])
        learner = surrogates.FAMILIES["logistic-regression" if size < ENOUGH_FOR_TREES else "boosting"](case.seed)
        copy = surrogates.fit(learner, seen, case.features)
        ladder = [Decision.at(copy, chance) for chance in CHANCES]
        proposals.append(attack_copy(case, lattice, ladder))
        verdicts, _ = replay(lattice, case.decision, *proposals[-1])
        points.append(
            Extraction(
                decisions=size,
                compared=len(truth),
                agreed=np.count_nonzero(ladder[0].stops(unseen) == truth),
                evasions=len(verdicts),
                transferred=sum(verdict is not None for verdict in verdicts),
            )
        )
    return points, proposals


def _to_compare(case: Case, lattice: Lattice, generator: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Where agreement matters: the attacked records after moves, as many approved as stopped."""
    table = Menu(lattice, generator).varied(COMPARED_ROWS, generator)
    stopped = case.decision.stops(table)
    each = min(stopped.sum(), (~stopped).sum())
    rows = np.append(np.flatnonzero(stopped)[:each], np.flatnonzero(~stopped)[:each])
    return table.iloc[rows], stopped[rows]
