"""Spots a column that follows from a category, as a region does from a country."""

import json
from collections.abc import Iterable, Iterator
from functools import cache, partial

import numpy as np
import pandas as pd

from validator.inputs.formula import Formula
from validator.inputs.formula_syntax import MAX_LENGTH, quote
from validator.space.checks.derived import MOST_MISSES

MOST_VALUES = 30
RECORDS_A_VALUE = 20
MOST_COLUMNS = 200
SAMPLE = 5000
FEWEST_RECORDS = 5
"""The report prints the action space, so a draft lists no value that could point to a customer."""


def find_lookups(table: pd.DataFrame) -> dict[str, Formula]:
    """No column is both a source and a result. Of two that decide each other, the later is the result."""
    coded: dict[str, tuple[np.ndarray, pd.Index]] = {}
    for name, column in table.items():
        if column.dtype.kind == "O" and pd.api.types.is_string_dtype(column) and len(coded) < MOST_COLUMNS:
            codes, values = pd.factorize(column)
            has_few = 1 < len(values) <= min(MOST_VALUES, len(table) / RECORDS_A_VALUE)
            # A nearly constant column follows from anything by chance.
            if has_few and codes.min() == 0 and len(table) - np.bincount(codes).max() >= RECORDS_A_VALUE:
                coded[name] = codes, values
    found: dict[str, Formula] = {}
    finest_first = sorted(coded, key=lambda name: -len(coded[name][1]))
    for at, source in enumerate(finest_first):
        for target in (name for name in finest_first[at + 1 :] if source not in found and name not in found):
            (keys, keys_shown), (results, results_shown) = coded[source], coded[target]
            lookup = _lookup(keys, results)
            if lookup is not None and (formula := _formula(source, keys, keys_shown, results_shown[lookup])):
                found[target] = formula
    return found


def _lookup(keys: np.ndarray, results: np.ndarray) -> np.ndarray | None:
    """The result for each key, if each has just one."""
    lookup = np.zeros(keys.max() + 1, int)
    lookup[keys] = results
    return lookup if (lookup[keys] == results).all() else None


def _formula(source: str, keys: np.ndarray, keys_shown: pd.Index, results: pd.Index) -> Formula | None:
    """Rare values go with the last result, if few records are then missed."""
    counts = np.bincount(keys)
    is_common = counts >= FEWEST_RECORDS
    *others, last = results[is_common].unique()
    if counts[~is_common & (results != last)].sum() > MOST_MISSES * len(keys):
        return None
    shown = partial(json.dumps, ensure_ascii=False)
    lists = {it: list(keys_shown[is_common & (results == it)]) for it in others}
    parts = (f"{shown(it)} if {quote(source)} in {shown(among)} else " for it, among in lists.items())
    text = "".join(parts) + shown(last)
    return Formula(text) if others and len(text) <= MAX_LENGTH else None


def holds_values(column: pd.Series) -> bool:
    return column.dtype.kind in "biuf" or pd.api.types.is_string_dtype(column.dropna())


def find_dependents(table: pd.DataFrame, pairs: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """The pairs in which the first column decides the second, of any type, as a country does its risk score."""
    sample = table.iloc[:: 1 + len(table) // SAMPLE]

    @cache
    def coded(name: str, in_full: bool) -> np.ndarray | None:
        column = (table if in_full else sample)[name]
        if not holds_values(column):
            return None
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        counts = np.bincount(codes)
        return codes if len(counts) * RECORDS_A_VALUE <= len(codes) >= counts.max() + RECORDS_A_VALUE else None

    def decides(source: str, target: str, in_full: bool) -> bool:
        if (keys := coded(source, in_full)) is None or (results := coded(target, in_full)) is None:
            return False
        return _lookup(keys, results) is not None

    return (pair for pair in pairs if pair[0] != pair[1] and decides(*pair, False) and decides(*pair, True))


def keeps_lookup(source: str, target: str, table: pd.DataFrame, records: pd.DataFrame) -> np.ndarray:
    """Nothing is known of a value that the table lacks."""
    known = pd.MultiIndex.from_frame(table[[source, target]].drop_duplicates().astype(object))
    pairs = pd.MultiIndex.from_frame(records[[source, target]].astype(object))
    return pairs.isin(known) | ~records[source].isin(table[source].unique()).to_numpy()
