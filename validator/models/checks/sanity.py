"""Stops a run whose scores cannot be those of the production model."""

from __future__ import annotations

import numpy as np

from validator.errors import CannotRun, Problem
from validator.inputs.dataset import Dataset
from validator.models.checks.ranking import auc_gain, balanced_rows, placements
from validator.models.checks.scaling import wants_scaling
from validator.models.checks.spelling import check_spelling
from validator.models.model import Model

_ROUNDING = 1e-6  # float32 arithmetic, which many models use
FEWEST_TO_JUDGE = 10
_FEWEST_TO_SHOW_SKILL = 30
MOST_DECLINED = 0.75
_WRONG_MODEL = (
    "Check that this is the production artifact, with its `preprocessing`, and that the data is in its units."
)
_SHOW_IT = "If all is right, name a `production_score` column to show it."


def check_scores(
    model: Model,
    dataset: Dataset,
    scores: np.ndarray,
    *,
    production: np.ndarray | None = None,
    threshold: float | None = None,
    limits: np.ndarray | None = None,
) -> tuple[str, ...]:
    """Returns what was confirmed, as sentences for the report.

    `production` is in the model's own units, and `limits` are each record's threshold.
    """
    _check_range(model, dataset, scores)
    notes = [_check_repeatable(model, dataset, scores)]
    if production is not None:
        notes.append(_reconcile(dataset, model.info.sign * scores, production, model.info.sign, threshold))
    if production is None:
        check_spelling(model, dataset)
    notes.append(_check_better_than_chance(dataset, scores, 0.5 if model.info.decisions_only else 0.55))
    if production is None:
        _check_fills(model, dataset)
    if limits is not None and (~dataset.fraud).sum() >= FEWEST_TO_JUDGE:
        share = (scores >= limits)[~dataset.fraud].mean()
        declines = f"The model declines {share:.0%} of legitimate records"
        notes += [f"{declines}: check its threshold and preprocessing."] if share > 0.5 else []
        # A model that declines nearly everything cannot be evaded, and would pass.
        if production is None and share > MOST_DECLINED:
            fix = f"{_WRONG_MODEL} Check its `threshold`. {_SHOW_IT}"
            raise CannotRun(Problem(f"{declines}, as when a scaler is missing.", fix, dataset.path))
        can_judge = production is None and dataset.fraud.sum() >= FEWEST_TO_JUDGE
        if can_judge and wants_scaling(model, dataset, scores, limits):
            cause = "The model fits the labels far better once its columns are scaled, as when a scaler is missing."
            raise CannotRun(Problem(cause, f"{_WRONG_MODEL} {_SHOW_IT}", dataset.path))
    return tuple(notes)


def _check_fills(model: Model, dataset: Dataset) -> None:
    for name, key in model.info.fills.items():
        if name in (model.info.features or ()) and dataset.table[name].isna().any():
            cause = f"{name!r} has missing values, and the model's file holds {key!r}, which seems to fill them."
            fix = "Fill them in the data as production does. If it does not, list the keys it applies under `bundle`."
            raise CannotRun(Problem(cause, fix, dataset.path))


def _check_range(model: Model, dataset: Dataset, scores: np.ndarray) -> None:
    own = model.info.sign * scores
    wrong, kind = ~np.isfinite(own), "are not finite numbers"
    if model.info.probability and not wrong.any():
        wrong, kind = (own < -_ROUNDING) | (own > 1 + _ROUNDING), "are probabilities outside 0 to 1"
    if wrong.any():
        first = int(np.argmax(wrong))
        fix = (
            f"Check record {dataset.table.index[first]}, which scores {own[first]:g}, for missing values, and run the "
            "model in its own environment with --python."
        )
        raise CannotRun(Problem(f"{wrong.sum():,} of the model's scores {kind}.", fix, dataset.path))


def _check_repeatable(model: Model, dataset: Dataset, scores: np.ndarray) -> str:
    """In another order and batch, which also finds a model that scales by the batch that it is given."""
    rows = balanced_rows(dataset.fraud, 25 if model.info.remote else 250)[::-1]
    change = np.abs(model.score(dataset.table.iloc[rows]) - scores[rows])
    if not np.all(change <= 10 * _ROUNDING * np.maximum(1, np.abs(scores[rows]))):
        cause = f"The model's scores are not repeatable: scored again, a record moved by {change.max():.3g}."
        fix = "Turn off randomness at scoring time (dropout, sampling), and any step that learns from the batch."
        raise CannotRun(Problem(cause, fix))
    return f"Scoring {len(rows):,} records a second time gave the same scores."


def _reconcile(dataset: Dataset, own: np.ndarray, production: np.ndarray, sign: int, threshold: float | None) -> str:
    production = np.asarray(production, dtype=np.float64)
    known = np.isfinite(production)
    if not known.any():
        raise CannotRun(Problem("The column of production scores is empty.", "Fill it or remove it.", dataset.path))
    decimals = next((n for n in range(7) if np.allclose(production[known].round(n), production[known], 2e-7, 0)), 7)
    tolerance = 0.5 * 10.0**-decimals + 10 * _ROUNDING * np.maximum(1, np.abs(own))
    gap = np.where(known, np.abs(own - production), 0)
    if threshold is not None and np.isin(production[known], (0, 1)).all():
        # These are decisions. As scores rounded to whole numbers, they would confirm next to nothing.
        gap, tolerance = np.where(known, (sign * own >= threshold) != production, 0), np.zeros(len(own))
    if (gap > tolerance).any():
        worst = int(np.argmax(gap - tolerance))
        cause = (
            f"The model's scores differ from the production scores on {(gap > tolerance).sum():,} of {known.sum():,} "
            f"records: record {dataset.table.index[worst]} scores {own[worst]:.6g} here and {production[worst]:.6g} "
            "in production."
        )
        raise CannotRun(Problem(cause, _WRONG_MODEL, dataset.path))
    return f"The scores agree with production, to its rounding, on all {known.sum():,} records that have one."


def _check_better_than_chance(dataset: Dataset, scores: np.ndarray, least: float) -> str:
    fewer = min(dataset.fraud.sum(), (~dataset.fraud).sum())
    too_few = "The data has too few frauds or legitimate records to tell whether the model ranks better than chance."
    if fewer < FEWEST_TO_JUDGE:
        return too_few
    auc, error = auc_gain(*placements(scores, dataset.fraud))
    if auc + 3 * error < 0.4:
        cause = f"The model scores frauds lower than legitimate records (ROC AUC {auc:.2f}): a label seems flipped."
        raise CannotRun(Problem(cause, "Check `fraud_label` and `higher_is` in its record.", dataset.path))
    if auc - 1.645 * error <= 0.5 or auc < least:
        if auc > least and fewer < _FEWEST_TO_SHOW_SKILL:
            return too_few
        cause = f"The model ranks frauds no better than chance (ROC AUC {auc:.2f}), as when a scaler is missing."
        raise CannotRun(Problem(cause, _WRONG_MODEL, dataset.path))
    return f"The model ranks frauds better than chance (ROC AUC {auc:.3f})."
