"""Spots codes for missing and one-hot groups in the data."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

_USUAL_CODES = {sign * (10**digits - 1) for sign in (1, -1) for digits in range(1, 10)} | {-1}
_BEYOND_CHANCE = 10


def decoded(table: pd.DataFrame, codes: Mapping[str, object]) -> pd.DataFrame:
    """With each column's code for missing blanked."""
    return table.assign(**{name: table[name].mask(table[name] == codes[name]) for name in codes if name in table})


def missing_codes(table: pd.DataFrame) -> dict[str, int]:
    return {name: code for name, column in table.items() if (code := _missing_code(column)) is not None}


def _missing_code(column: pd.Series) -> int | None:
    """A value such as -1 or 999 that stands apart from all the others."""
    values = np.unique(column.dropna()) if column.dtype.kind in "if" else np.array([])
    if len(values) < 5:
        return None
    if values[0] in _USUAL_CODES and values[0] < 0 and (values[1] >= 0 or values[0] < 3 * values[1]):
        return int(values[0])
    if values[0] == 0 and column.dtype.kind == "i" and values[1] > 10 * (values[4] - values[1]) / 3:
        return 0  # an age of 0, where the next is 18
    return int(values[-1]) if values[-1] in _USUAL_CODES - {9} and values[-1] > 1.5 * abs(values[-2]) else None


def is_surely_a_code(code: int, column: pd.Series) -> bool:
    """One far from the other values, or a -1 that piles up below a long run of them. A 0 could always be real."""
    counts = column.value_counts()
    if code == 0 or counts[code] < _BEYOND_CHANCE:
        return False
    others = counts.drop(code).sort_index()
    return code != -1 or (len(others) >= _BEYOND_CHANCE and counts[code] > 2 * others.iloc[1:4].max())


def are_surely_exclusive(flags: pd.DataFrame, asked: Sequence[str]) -> bool:
    """Rare flags never meet by chance. Were these independent, one of those asked about would often meet another."""
    ones = flags.sum()
    return bool((ones * (ones.sum() - ones))[list(asked)].max() >= _BEYOND_CHANCE * len(flags))


def one_hot_groups(table: pd.DataFrame) -> dict[str, dict[str, str | None]]:
    """Flags that share a prefix, and of which no record has two."""
    by_prefix = defaultdict(list)
    for name, column in table.items():
        if column.dtype.kind in "bif" and column.isin([0, 1]).all():
            for cut in re.finditer(r"(?<=.)[_=](?=.)", name):
                by_prefix[name[: cut.start()]].append(name)
    groups: dict[str, dict[str, str | None]] = {}
    grouped: set[str] = set()
    for prefix, names in sorted(by_prefix.items()):
        ones = table[names].sum(axis=1)
        if len(names) > 1 and ones.max() == 1 and prefix not in table and grouped.isdisjoint(names):
            groups[prefix] = {name[len(prefix) + 1 :]: name for name in names}
            groups[prefix] |= {"(other)": None} if ones.min() == 0 else {}
            grouped.update(names)
    return groups
