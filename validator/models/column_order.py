"""Whether the evidence shows a model's columns to be in the order that it was trained on.

Every exchange of two columns must be ruled out, or change no score. A false doubt costs the user one line.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd

from validator.errors import CannotRun
from validator.models.model import Model, Unavailable
from validator.models.ranking import balanced_rows, log_odds, surely_lower

_CLEAR_MISFIT = 0.4
_MOST_EXCHANGES = 500
_STATISTICS: dict[str, Callable[[pd.DataFrame], tuple[pd.Series, pd.Series]]] = {
    "StandardScaler": lambda table: (table.mean(), table.std()),
    "MinMaxScaler": lambda table: (table.min(), table.max() - table.min()),
    "RobustScaler": lambda table: (table.median(), table.quantile(0.75) - table.quantile(0.25)),
}


def doubt_order(model: Model, table: pd.DataFrame, fraud: np.ndarray) -> str | None:
    """A reason, or nothing. Columns of categories are left out, since the model knows their values."""
    numbers = table.select_dtypes(["number", "bool"]).drop(columns=list(model.info.categories), errors="ignore")
    numbers = numbers.iloc[:: 1 + len(table) // 100_000].astype(np.float64)
    misfit = _unlike_scaler(model, numbers) if model.info.scaler else _unlike_splits(model, table, numbers)
    rises = misfit + misfit.T - misfit.diagonal() - misfit.diagonal()[:, None]
    if len(wrong := np.argwhere(rises < -_CLEAR_MISFIT)):
        given, expected = numbers.columns[wrong[0]]
        return f"it was trained on values like those of {expected!r} where the data has {given!r}"
    unsettled = [numbers.columns[pair] for pair in np.argwhere(np.triu(rises < _CLEAR_MISFIT, 1))]
    if len(unsettled) > _MOST_EXCHANGES:
        return "too many of them are alike to tell their order"
    rows = balanced_rows(fraud, 1000)
    table, fraud = table.iloc[rows], fraud[rows]
    as_given = model.score(table)
    for one, other in unsettled:
        try:
            scores = model.score(table.assign(**{one: table[other], other: table[one]}))
        except CannotRun:
            continue  # the model rejects this order
        odds = log_odds(as_given, model.info), log_odds(scores, model.info)
        if not np.array_equal(as_given, scores) and not _fits_better(*odds, fraud):
            return f"nothing shows that {one!r} comes before {other!r}"
    return None


def _unlike_scaler(model: Model, numbers: pd.DataFrame) -> np.ndarray:
    """For each place and column, how far the column is from the centre and spread that the scaler remembers."""
    kind, centres, spreads = model.info.scaler or ("", [], [])
    if len(centres) != numbers.shape[1]:
        return np.zeros((numbers.shape[1],) * 2)
    centre, spread = (np.nan_to_num(values.to_numpy()) for values in _STATISTICS[kind](numbers))
    spread, saved = np.where(spread > 0, spread, 1), np.array(spreads)[:, None]
    return np.log1p(np.abs(np.array(centres)[:, None] - centre) / saved) + np.abs(np.log(saved / spread))


def _unlike_splits(model: Model, table: pd.DataFrame, numbers: pd.DataFrame) -> np.ndarray:
    """For each place and column, the share of the trees' splits there that part no two of the column's values."""
    misfit = np.zeros((numbers.shape[1],) * 2)
    sample = table.iloc[:: 1 + len(table) // 1000]
    try:
        trees = model.structure(sample).trees
    except Unavailable:
        return misfit
    splits = (trees.left >= 0) & (trees.category_set < 0) & (np.abs(trees.threshold) < 1e30)
    read, values = model.transform(sample), [np.unique(column.dropna()) for _, column in numbers.items()]
    for place, name in enumerate(numbers):
        at = table.columns.get_loc(name)
        cuts = np.unique(trees.threshold[splits & (trees.column == at)])
        if len(cuts) and np.allclose(read[:, at], sample[name].astype(np.float64), equal_nan=True):
            gaps = ((np.searchsorted(column, cuts, "right"), len(column)) for column in values)
            misfit[place] = [1 - len(np.setdiff1d(gap, (0, last))) / len(cuts) for gap, last in gaps]
    return misfit


def _fits_better(one: np.ndarray, other: np.ndarray, fraud: np.ndarray) -> bool:
    from sklearn.linear_model import LogisticRegression

    def calibrated_losses(scores: np.ndarray) -> np.ndarray:
        column = ((scores - scores.mean()) / (scores.std() or 1))[:, None]
        margins = LogisticRegression().fit(column, fraud).decision_function(column)
        return np.logaddexp(0, np.where(fraud, -margins, margins))

    return 0 < fraud.mean() < 1 and surely_lower(calibrated_losses(one), calibrated_losses(other))
