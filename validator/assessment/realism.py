"""Counts the evasions that look like no legitimate record, which a check for outliers might stop."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from validator.assessment.attacker import Realism
from validator.assessment.known import cheapest_evasions
from validator.attacks.test import Case, Evidence
from validator.space.replay import moved_records

MOST_EVASIONS = 1000
YARDSTICKS, NEIGHBOURS = 1000, 5000
"""Legitimate records: those that set the usual distance, and those that distances are measured to."""
FEWEST_LEGITIMATE = 200
MOST_CATEGORIES = 50


def realism(case: Case, evidence: Iterable[Evidence]) -> Realism | None:
    cheapest = cheapest_evasions(evidence)[:MOST_EVASIONS]
    legitimate = np.random.default_rng(case.seed).permutation(np.flatnonzero(~case.data.fraud))
    if not cheapest or len(legitimate) < FEWEST_LEGITIMATE:
        return None
    before = case.data.table.loc[[evasion.row for evasion in cheapest]]
    after = moved_records(case.space, before, cheapest)
    usual = _features(case, case.data.table.iloc[legitimate[: YARDSTICKS + NEIGHBOURS]])
    split = min(YARDSTICKS, len(usual) // 2)
    neighbours = _coordinates(usual.iloc[split:], usual)

    def distance(table: pd.DataFrame) -> np.ndarray:
        points = _coordinates(table.reindex(columns=usual.columns, fill_value=0), usual)
        return (np.square(neighbours).sum(axis=1) - 2 * points @ neighbours.T).min(axis=1) + np.square(points).sum(1)

    far, rows = np.quantile(distance(usual.iloc[:split]), 0.99) + 1e-6, before.index.to_numpy()
    return Realism(
        unusual=case.rates.where(distance(_features(case, after)) > far, rows),
        unusual_before=case.rates.where(distance(_features(case, before)) > far, rows),
    )


def _features(case: Case, table: pd.DataFrame) -> pd.DataFrame:
    """What the model reads, with a session as the count of each action in it."""
    table, sessions = table[case.features], case.data.sequence
    if sessions is None or sessions.column not in table:
        return table
    counts = pd.DataFrame([Counter(sessions.split(text)) for text in table[sessions.column]], table.index).fillna(0)
    return table.drop(columns=list(sessions.columns), errors="ignore").join(counts.add_prefix(f"{sessions.column}: "))


def _coordinates(table: pd.DataFrame, usual: pd.DataFrame) -> np.ndarray:
    """Numbers in standard deviations, with long tails drawn in, and a column for each common category."""
    columns: list[np.ndarray] = []
    for name, known in usual.items():
        if known.dtype.kind in "biuf":
            values, seen = (column.to_numpy(float, na_value=np.nan) for column in (table[name], known))
            seen = seen[np.isfinite(seen)] if np.isfinite(seen).any() else np.zeros(1)
            scaled = np.arcsinh((values - np.median(seen)) / (seen.std() or 1))
            columns += [np.where(np.isfinite(scaled), scaled, 0), ~np.isfinite(scaled)]
        else:
            columns += [table[name].isin([value]).to_numpy() for value in known.value_counts().index[:MOST_CATEGORIES]]
    return np.column_stack(columns).astype(float)
