"""What the data and the model show about each column, for a first draft."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from validator.errors import CannotRun, Problem
from validator.inputs.formula import Formula
from validator.inputs.tables.labels import looks_like_labels
from validator.inputs.tables.reader import Table
from validator.models.model import Model
from validator.space.checks.bands import find_bands
from validator.space.checks.derived import MOST_MISSES, agreement, find_formulas, in_working_order
from validator.space.checks.lookups import find_lookups

_LABEL = re.compile(r"fraud|label|class|target|^y$", re.IGNORECASE)


def find_label(table: Table, features: Sequence[str]) -> str:
    others = [name for name in table.frame if name not in features]
    possible = [name for name in others if looks_like_labels(table.frame[name])]
    named = [name for name in possible if _LABEL.search(name)]
    possible = possible or [name for name in others if features and table.frame[name].nunique() == 2]
    if len(named) == 1 or (len(possible) == 1 and features):
        return (named or possible)[0]
    fix = f"Name it with --label. It may be one of: {', '.join((named or possible or others)[:20])}."
    raise CannotRun(Problem("It is not clear which column marks fraud.", fix, table.path))


def identifiers(table: pd.DataFrame) -> list[str]:
    """Columns such as a claim's number, which an export has and a model does not read."""
    return [name for name, column in table.items() if column.dtype.kind != "f" and column.is_unique]


def influence_on(model: Model, table: pd.DataFrame) -> dict[str, float]:
    """Each column's share of the change in the scores' ranks when one column at a time is shuffled."""
    scores, order = model.score(table), np.random.default_rng(0).permutation(len(table))
    ranked = np.sort(scores)
    change = {}
    for name, column in table.items():
        shuffled = table.copy(deep=False)
        shuffled[name] = column.take(order).set_axis(table.index)
        change[name] = np.abs(ranked.searchsorted(model.score(shuffled)) - ranked.searchsorted(scores)).sum()
    return {name: float(amount / (sum(change.values()) or 1)) for name, amount in change.items()}


def derived_columns(table: pd.DataFrame, grouped: Collection[str | None]) -> dict[str, Formula]:
    """Of three columns that each follow from the other two, the last in the table is taken as the derived one."""
    derived: dict[str, Formula] = {}
    for name, _ in find_formulas(table, list(reversed(table.columns))):
        derived |= find_formulas(table.drop(columns=list(_dependents(name, derived))), [name])
    derived |= find_lookups(table)
    for name, formula in find_bands(table, besides=[*derived, *grouped]).items():
        if agreement(name, formula, table)(table).mean() >= 1 - MOST_MISSES:  # also where its number is missing
            derived[name] = formula
    return in_working_order(derived)


def _dependents(name: str, derived: dict[str, Formula]) -> set[str]:
    direct = {other for other, formula in derived.items() if name in formula.names}
    return direct.union(*(_dependents(other, derived) for other in direct))
