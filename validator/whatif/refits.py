"""Training the model again as a remedy. It learns from the training data, and is attacked on the holdout."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from validator.attacks.test import Case
from validator.inputs.dataset import Dataset
from validator.models.model import Model, Unavailable
from validator.search.answers import Goal
from validator.search.solve import Searcher
from validator.space.replay import moved_records
from validator.whatif.lab import Lab, deciding
from validator.whatif.thresholds import LegitimateScores, matched

TRAINING_ATTACKS = 5
"""For each record of the sample."""


def without(case: Case, features: Collection[str]) -> Case:
    """What follows from those features goes too, or the model would still see them move."""
    training, gone = _training(case), set(features)
    for name, formula in case.space.spec.derived.items():
        gone |= {name} if formula.names & gone else set()
    columns = sorted(frozenset().union(*map(case.space.codec.stored_in, gone)))
    if not set(case.features) - set(columns):
        raise Unavailable("The model would have no features left.")
    return _with_model(case, case.decision.model.refit(training.table, training.fraud, case.seed, without=columns))


def on_evasions(lab: Lab) -> Case:
    case, training = lab.case, _training(lab.case)
    frauds = training.table[training.fraud]
    caught = frauds[case.decision.stops(frauds)].sample(frac=1, random_state=np.random.default_rng(case.seed))
    caught = caught.iloc[: TRAINING_ATTACKS * lab.effort.records]
    solution = case.searcher.solve(case.space, case.decision, caught, effort=lab.effort.search)
    answers = (solved.answers[goal] for solved in solution.records for goal in (Goal.COST, Goal.MOVES))
    evasions = list({id(answer.evasion): answer.evasion for answer in answers if answer.evasion}.values())
    if not evasions:
        raise Unavailable("No fraud in the training data was found to evade.")
    table = pd.concat([training.table, moved_records(case.space, training.table, evasions)], ignore_index=True)
    fraud = np.concatenate([training.fraud, np.ones(len(table) - len(training.table), bool)])
    return _with_model(case, case.decision.model.refit(table, fraud, case.seed))


def _training(case: Case) -> Dataset:
    if case.training is None:
        raise Unavailable("The inventory names no training data.")
    if case.data.fraud.all() or case.decision.model.info.decisions_only:
        raise Unavailable("A new model's threshold cannot be matched to today's false declines.")
    if absent := sorted(case.space.spec.columns & set(case.data.table) - set(case.training.table)):
        raise Unavailable(f"The training data has no column {absent[0]!r}.")
    return case.training


def _with_model(case: Case, model: Model) -> Case:
    """At thresholds that stop as many legitimate records as today's do."""
    scores = model.score(case.data.table)
    decision = matched(case.decision, LegitimateScores(case, case.scores), LegitimateScores(case, scores))
    sessions = bool(case.space.spec.sequence)
    searcher = Searcher(model, case.data.table, case.searcher.mode, case.seed, case.jobs, sessions=sessions)
    return replace(deciding(case, replace(decision, model=model), scores), searcher=searcher)
