"""Spots a column that steps with a number, as an age band does with the age, or `is_large` with the amount."""

import json
from collections.abc import Collection

import numpy as np
import pandas as pd

from validator.inputs.formula import Formula
from validator.inputs.formula_syntax import MAX_LENGTH, quote
from validator.space.checks.lookups import MOST_COLUMNS, MOST_VALUES, RECORDS_A_VALUE, SAMPLE, holds_values
from validator.space.levels import plain

MOST_NUMBERS = 10
"""In a band that is itself a number. With more, it is left to the search for formulas."""


def find_bands(table: pd.DataFrame, besides: Collection[str | None] = ()) -> dict[str, Formula]:
    """Each band has fewer values than its number, so none follows from itself. `besides` are not taken for bands."""
    sample = table.iloc[:: 1 + len(table) // SAMPLE]
    sizes = {name: column.nunique() for name, column in sample.items() if holds_values(column)}
    bands = [name for name in sizes if name not in besides and _may_be_a_band(sample[name])][:MOST_COLUMNS]
    numbers = [name for name in sizes if sample[name].dtype.kind in "iuf"][:MOST_COLUMNS]
    if not bands:
        return {}
    codes = np.array([pd.factorize(sample[name])[0] for name in bands], np.int8).T.copy()
    found: dict[str, Formula] = {}
    for number in sorted(numbers, key=lambda name: -sizes[name]):
        order = sample[number].to_numpy().argsort()[: sample[number].count()]
        steps = np.count_nonzero(np.diff(codes[order], axis=0), axis=0)
        for band, count in zip(bands, steps, strict=True):
            # One value may come at both ends, as night does in the hours of a day.
            is_likely = band not in found and count <= sizes[band] < sizes[number]
            if is_likely and (formula := _formula(table[number], table[band])):
                found[band] = formula
    return found


def _may_be_a_band(column: pd.Series) -> bool:
    counts = column.value_counts()
    most = min(MOST_VALUES if column.dtype.kind == "O" else MOST_NUMBERS, len(column) / RECORDS_A_VALUE)
    return 0 < len(counts) <= most and counts.sum() - counts.max() >= RECORDS_A_VALUE


def _formula(number: pd.Series, band: pd.Series) -> Formula | None:
    """None unless it holds on every record that has the number."""
    order = number.to_numpy(float).argsort()[: number.count()]
    values, (codes, labels) = number.to_numpy(float)[order], pd.factorize(band.iloc[order])
    ends = np.flatnonzero(np.diff(codes))
    if codes.min() < 0 or len(ends) > len(labels) or not np.isfinite(values).all():
        return None
    if (values[ends] == values[ends + 1]).any():
        return None
    shown = [json.dumps(int(it) if isinstance(it, bool) else it, ensure_ascii=False) for it in map(plain, labels)]
    parts = (f"{shown[codes[end]]} if {quote(number.name)} {_edge(*values[end : end + 2])} else " for end in ends)
    text = "".join(parts) + shown[codes[-1]]
    return Formula(text) if len(text) <= MAX_LENGTH else None


def _edge(last: float, following: float) -> str:
    """The roundest number that parts the two, which is likely the real edge, and no customer's value."""
    middles = (float(f"{(last + following) / 2:.{digits}g}") for digits in range(1, 18))
    edge = next(middle for middle in middles if last <= middle <= following)
    return f"{'<=' if edge == last else '<'} {np.format_float_positional(edge, trim='-')}"
