"""Finds a model that was trained behind a scaler, and handed over without it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from validator.errors import CannotRun
from validator.inputs.dataset import Dataset
from validator.models.checks.ranking import balanced_rows, log_odds, placements, surely_lower
from validator.models.model import Model

_COIN = np.log(2)
_PRIOR_SHIFTS = np.linspace(-1, 8, 19)[:, None]
"""To even odds, from those of a model trained on mostly frauds down to one trained on 1 in 3,000."""


def wants_scaling(model: Model, dataset: Dataset, scores: np.ndarray, limits: np.ndarray) -> bool:
    """Whether it fits the labels far better once its columns are scaled, which ruins a model that is merely weak.

    `limits` are each record's threshold.
    """
    if model.info.scaler or not model.info.gives_odds:
        return False
    rows = balanced_rows(dataset.fraud, 1000)
    fraud = dataset.fraud[rows]

    def judged(scores: np.ndarray) -> tuple[np.ndarray, float, float]:
        stopped = scores >= limits[rows]
        gap = stopped[fraud].mean() - stopped[~fraud].mean()
        return _losses(log_odds(scores, model.info), fraud), placements(scores, fraud)[0].mean(), gap

    losses, auc, gap = judged(scores[rows])
    for table in _scalings(model, dataset.table.iloc[:: 1 + len(scores) // 20_000], dataset.table.iloc[rows]):
        try:
            scaled_losses, scaled_auc, scaled_gap = judged(model.score(table))
        except CannotRun:
            continue
        fits = scaled_losses.mean() < min(_COIN, 0.85 * losses.mean()) and surely_lower(scaled_losses, losses)
        # A threshold that works on the scores as they are was chosen for them.
        if fits and scaled_auc > max(auc - 0.02, 0.6) and gap < max(scaled_gap - 0.1, 0.1):
            return True
    return False


def _scalings(model: Model, sample: pd.DataFrame, table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    names = [name for name in model.info.features or () if name not in model.info.categories]
    numbers = sample[names].select_dtypes(["number", "bool"]).astype(np.float64)
    distinct = numbers.nunique()
    # Flags are scaled by some authors and not by others. A constant column shows nothing of its scale.
    for columns in (numbers.loc[:, distinct > 1], numbers.loc[:, distinct > 2]):
        for centre, spread in ((columns.mean(), columns.std()), (columns.min(), columns.max() - columns.min())):
            yield table.assign(**(table[list(columns)] - centre) / spread)


def _losses(odds: np.ndarray, fraud: np.ndarray) -> np.ndarray:
    """Each record's log loss, weighted to even classes, under the share of frauds that suits the model best."""
    weights = np.where(fraud, 0.5 / fraud.mean(), 0.5 / (~fraud).mean())
    losses = weights * np.logaddexp(0, np.where(fraud, -1, 1) * (odds + _PRIOR_SHIFTS))
    return losses[losses.mean(axis=1).argmin()]
