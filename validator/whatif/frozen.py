"""How much the features that the attacker cannot move would matter if it could."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from validator.assessment.whatif import Frozen
from validator.attacks.test import Case
from validator.inputs.action_space import Move
from validator.space.lattice import Lattice
from validator.space.levels import plain
from validator.space.referee import judge
from validator.space.space import MAX_ACTIONS, Space

QUANTILES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
LEGITIMATE_ROWS = 20_000
LEAST_INFLUENCE = 0.05
RAREST = 0.005
ROWS_SCORED = 200_000


def influential(case: Case, records: pd.DataFrame) -> list[Frozen]:
    """Most influential first."""
    offers = {name: values for name in _frozen(case) if (values := _usual_values(case, name))}
    records = records.iloc[: max(30, ROWS_SCORED // (len(QUANTILES) * len(offers) or 1))]
    names, shares = list(offers), {}
    for start in range(0, len(names), MAX_ACTIONS):
        features = {name: [_setting(offers[name], 0.0)] for name in names[start : start + MAX_ACTIONS]}
        space = case.space.changed(features=features, actions={}, sequence=None, step_up_cost=None)
        lattice = Lattice(space, records)
        for position, (name, levels) in enumerate(zip(features, lattice.levels, strict=True)):
            who, level = np.nonzero(np.isfinite(levels.cost[:, 1:]))
            choices = lattice.unmoved(len(who))
            choices[:, position] = level + 1
            approved = [verdict.row for verdict in judge(lattice, case.decision, who, choices) if verdict]
            shares[name] = case.rates.of(approved, records.index).rate
    return [
        Frozen(feature=name, influence=shares[name], reason=case.space.spec.frozen.get(name))
        for name in sorted(shares, key=lambda name: -shares[name])
        if shares[name] >= LEAST_INFLUENCE
    ]


def unfrozen(case: Case, feature: str) -> Space:
    """The feature can take the usual values of legitimate records, at the median price of the declared moves."""
    lattice = Lattice(case.space, next(case.space.batches(case.attacked.iloc[:100])))
    prices = [
        np.median(cost) for levels in lattice.levels if len(cost := levels.cost[:, 1:][np.isfinite(levels.cost[:, 1:])])
    ]
    move = _setting(_usual_values(case, feature), float(np.median(prices or [0.0])))
    return case.space.changed(features=case.space.spec.features | {feature: [move]})


def _setting(values: list[Any], cost: float) -> Move:
    return Move(set=values, cost=cost)


def _frozen(case: Case) -> list[str]:
    """What the decision reads, with a derived feature as its inputs and a one-hot group as one feature."""
    spec, table = case.space.spec, case.data.table
    conditions = [*case.decision.rules, *(segment.when for segment in case.decision.segments if segment.when)]
    read = set(case.features).union(*(rule.names for rule in conditions))
    for name, formula in reversed(spec.derived.items()):
        read = read - {name} | formula.names if name in read else read
    for name in spec.one_hot:
        columns = case.space.codec.stored_in(name)
        read = read - columns | {name} if read & columns else read
    sessions = case.data.sequence.columns if case.data.sequence else ()
    return [
        name for name in [*table.columns, *spec.one_hot] if name in read and name not in {*case.space.movers, *sessions}
    ]


def _usual_values(case: Case, name: str) -> list[Any]:
    legitimate = np.flatnonzero(~case.data.fraud)
    values = case.space.codec.read(case.data.table, name)[legitimate[:: max(1, len(legitimate) // LEGITIMATE_ROWS)]]
    counts = pd.Series(values).value_counts()
    if values.dtype == object or len(counts) <= len(QUANTILES):
        usual = counts.index[counts >= RAREST * len(values)]
        return [plain(value) for value in usual[: len(QUANTILES)] if isinstance(value, str | float | int)]
    return np.unique(np.quantile(values[np.isfinite(values)], QUANTILES, method="nearest")).tolist()
