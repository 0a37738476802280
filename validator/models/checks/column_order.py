"""Tests a model's columns against the order that it was trained on. A false doubt costs the user one line."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd

from validator.errors import CannotRun
from validator.models.checks.ranking import auc_gain, balanced_rows, log_odds, placements, surely_lower
from validator.models.model import Model, Unavailable

_CLEAR_MISFIT = 0.4
_CLEAR_LOSS, _CLEAR_AUC = 0.1, 0.05
_MOST_EXCHANGES, _EXCHANGED_ROWS = 500, 300_000
_STATISTICS: dict[str, Callable[[pd.DataFrame], tuple[pd.Series, pd.Series]]] = {
    "StandardScaler": lambda table: (table.mean(), table.std()),
    "MinMaxScaler": lambda table: (table.min(), table.max() - table.min()),
    "RobustScaler": lambda table: (table.median(), table.quantile(0.75) - table.quantile(0.25)),
}


class WrongOrder(Exception):
    """Its message gives the evidence."""


def is_order_shown(model: Model, table: pd.DataFrame, fraud: np.ndarray) -> bool:
    """Whether every exchange of two columns is ruled out. Raises WrongOrder where the evidence is against the order.

    Columns of categories are left out, since the model knows their values.
    """
    numbers = table.select_dtypes(["number", "bool"]).drop(columns=list(model.info.categories), errors="ignore")
    numbers = numbers.iloc[:: 1 + len(table) // 100_000].astype(np.float64)
    misfit = _unlike_scaler(model, numbers) if model.info.scaler else _unlike_splits(model, table, numbers)
    rises = misfit + misfit.T - misfit.diagonal() - misfit.diagonal()[:, None]
    if len(wrong := np.argwhere(rises < -_CLEAR_MISFIT)):
        given, expected = numbers.columns[wrong[0]]
        raise WrongOrder(f"it was trained on values like those of {expected!r} where the data has {given!r}")
    unsettled = sorted(np.argwhere(np.triu(rises < _CLEAR_MISFIT, 1)), key=np.ptp)
    if not unsettled or min(fraud.sum(), (~fraud).sum()) < 10:
        return not unsettled
    pairs = [numbers.columns[pair] for pair in unsettled[:_MOST_EXCHANGES]]
    rows = balanced_rows(fraud, min(1000, _EXCHANGED_ROWS // 2 // len(pairs)))
    table, fraud = table.iloc[rows], fraud[rows]
    if model.info.gives_odds and _weaker_than_a_line(model.score(table), table[numbers.columns], fraud):
        raise WrongOrder("in this order it ranks frauds worse than a plain logistic regression does")
    return _labels_rule_out(model, table, fraud, pairs) and len(pairs) == len(unsettled)


def _labels_rule_out(model: Model, table: pd.DataFrame, fraud: np.ndarray, exchanges: list[pd.Index]) -> bool:
    scores, all_worse = model.score(table), True
    as_given = _calibrated_losses(log_odds(scores, model.info), fraud)
    for one, other in exchanges:
        try:
            exchanged = model.score(table.assign(**{one: table[other], other: table[one]}))
        except CannotRun:
            continue  # the model rejects this order
        losses = _calibrated_losses(log_odds(exchanged, model.info), fraud)
        if losses.mean() < (1 - _CLEAR_LOSS) * as_given.mean() and surely_lower(losses, as_given):
            raise WrongOrder(f"it fits the labels better with {one!r} and {other!r} exchanged")
        all_worse &= np.array_equal(scores, exchanged) or surely_lower(as_given, losses)
    return all_worse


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


def _weaker_than_a_line(scores: np.ndarray, numbers: pd.DataFrame, fraud: np.ndarray) -> bool:
    """No one exchange mends an order that is wrong throughout, so that needs a yardstick."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    ranks = 1.25 * (numbers.rank(pct=True).fillna(0.5) - 0.5)
    quick = cross_val_predict(LogisticRegression(), ranks, fraud, cv=3, method="decision_function")
    gain, error = auc_gain(*(new - old for new, old in zip(placements(quick, fraud), placements(scores, fraud))))
    return gain > max(_CLEAR_AUC, 3 * error)


def _calibrated_losses(odds: np.ndarray, fraud: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    column = ((odds - odds.mean()) / (odds.std() or 1))[:, None]
    margins = LogisticRegression().fit(column, fraud).decision_function(column)
    return np.logaddexp(0, np.where(fraud, -margins, margins))
