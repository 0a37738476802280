"""How well scores tell frauds from legitimate records, and how sure that is."""

from __future__ import annotations

import numpy as np

from validator.models.model import ModelInfo


def balanced_rows(fraud: np.ndarray, each: int) -> np.ndarray:
    """Up to so many rows of each class, evenly spread through the data."""
    classes = (np.flatnonzero(fraud), np.flatnonzero(~fraud))
    return np.concatenate([rows[np.linspace(0, len(rows) - 1, min(each, len(rows)), dtype=int)] for rows in classes])


def placements(scores: np.ndarray, fraud: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each fraud and each legitimate record, the share of the other class that it is ranked rightly against."""
    return _share_below(scores[fraud], scores[~fraud]), 1 - _share_below(scores[~fraud], scores[fraud])


def _share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    others = np.sort(others)
    return (np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")) / (2 * len(others))


def auc_gain(frauds: np.ndarray, legitimate: np.ndarray) -> tuple[float, float]:
    """The mean and standard error of placements, or of the differences between two sets of them."""
    return float(frauds.mean()), float(np.sqrt(sum(side.var(ddof=1) / len(side) for side in (frauds, legitimate))))


def log_odds(scores: np.ndarray, info: ModelInfo) -> np.ndarray:
    """Any score but a probability is left as it is."""
    if info.probability:
        chances = np.clip(info.sign * scores, 1e-12, 1 - 1e-12)
        scores = info.sign * np.log(chances / (1 - chances))
    return np.nan_to_num(scores, posinf=0, neginf=0)


def surely_lower(losses: np.ndarray, others: np.ndarray) -> bool:
    """On the same records, by over three standard errors."""
    saved = others - losses
    return bool(saved.mean() > 3 * saved.std() / np.sqrt(len(saved)))
