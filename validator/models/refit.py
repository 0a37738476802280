"""Trains a copy of an estimator with the same settings, and counts the work that this takes."""

from __future__ import annotations

import copy
import math
import warnings
from collections import Counter
from typing import Any

import numpy as np

from validator.models.model import Unavailable
from validator.models.parts import chain, everything_in, is_a, library, steps, tree_count


def check_refittable(estimator: Any) -> None:
    learner = chain(estimator)[-1]
    if not hasattr(learner, "fit") or not hasattr(learner, "get_params") or hasattr(learner, "settings_unknown"):
        raise Unavailable("The model cannot be trained again: its file does not record how it was trained.")
    for part in chain(estimator):
        if is_a(part, "FrozenEstimator") or getattr(part, "cv", None) == "prefit":
            raise Unavailable("The model cannot be trained again: part of it was frozen after separate training.")


def refit(estimator: Any, columns: Any, labels: np.ndarray | None, seed: int) -> Any:
    from sklearn.base import clone

    try:
        fresh = _unfitted(estimator, clone)
        for part in everything_in(fresh):
            _seed(part, seed)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fresh.fit(columns, labels)
    except Exception as error:
        raise Unavailable(f"The model could not be trained again ({type(error).__name__}).") from error
    return fresh


def _unfitted(estimator: Any, clone: Any) -> Any:
    """A search gives way to its winner, and early stopping to the number of trees that it chose."""
    if is_a(estimator, "BaseSearchCV"):
        return _unfitted(estimator.best_estimator_, clone)
    if is_a(estimator, "Pipeline"):
        fresh = copy.copy(estimator)
        fresh.memory = None
        fresh.steps = [(name, _unfitted(step, clone)) for name, step in estimator.steps]
        return fresh
    if library(estimator) == "catboost":
        settings = {name: value for name, value in estimator.get_params().items() if name not in _CATBOOST_REPLACED}
        settings["cat_features"] = estimator.get_cat_feature_indices() or None
        return type(estimator)(**settings, iterations=tree_count(estimator), **_CATBOOST_QUIET)
    fresh = clone(estimator, safe=False)
    if is_a(estimator, "ColumnTransformer"):
        # The columns that it chose then, since a selector by type may now see text in place of categoricals.
        fresh.transformers = [(*branch[:2], estimator._columns[at]) for at, branch in enumerate(fresh.transformers)]
    elif library(estimator) == "xgboost":
        fresh.set_params(n_estimators=tree_count(estimator), early_stopping_rounds=None, callbacks=None)
    elif getattr(estimator, "is_categorical_", None) is not None:
        fresh.set_params(categorical_features=estimator.is_categorical_)  # they may now arrive as plain text
    elif library(estimator) == "lightgbm":
        stopping = {name: 0 for name in fresh.get_params() if name.startswith("early_stopping_round")}
        fresh.set_params(n_estimators=tree_count(estimator), verbose=-1, deterministic=True, **stopping)
        if not fresh.get_params().get("force_row_wise"):
            fresh.set_params(force_col_wise=True)  # else it picks a layout by timing both
    return fresh


_CATBOOST_QUIET = {"logging_level": "Silent", "allow_writing_files": False, "thread_count": 1}
_CATBOOST_REPLACED = {*_CATBOOST_QUIET, "verbose", "silent", "use_best_model", "random_seed", "random_state"}
_CATBOOST_REPLACED |= {"iterations", "n_estimators", "num_trees", "num_boost_round", "task_type"}


def _seed(part: Any, seed: int) -> None:
    if library(part) == "catboost":
        part.set_params(random_seed=seed)
    elif "random_state" in vars(part):
        part.random_state = seed


def refit_work(estimator: Any, rows: int) -> float:
    """Counted from the settings and never timed, so that the same refits are skipped on every machine."""
    folds = 1
    for part in chain(estimator):
        if is_a(part, "CalibratedClassifierCV", "TunedThresholdClassifierCV"):
            folds *= 1 + (part.cv if isinstance(part.cv, int) else 5)
        if hasattr(part, "fit_resample"):
            rows *= 2
    return folds * _learner_work(steps(estimator)[-1], max(rows, 2))


def _learner_work(learner: Any, rows: int) -> float:
    width = int(getattr(learner, "n_features_in_", 0) or 30)
    trees = tree_count(learner)
    if is_a(learner, "VotingClassifier", "StackingClassifier", "BaggingClassifier", "AdaBoostClassifier"):
        folds = 6 if is_a(learner, "StackingClassifier") else 1
        return folds * sum(refit_work(member, rows) for member in learner.estimators_)
    if is_a(learner, "IsolationForest"):
        return 2e-3 * trees
    if is_a(learner, "BaseForest", "BaseGradientBoosting", "BaseDecisionTree"):
        members = np.ravel(learner.estimators_)[:100] if trees else [learner]
        depth, share = min(members[0].get_depth(), math.log2(rows)), _continuous_share(members, width)
        return (9e-8 * share + 6e-9 * (1 - share)) * max(trees, 1) * rows * members[0].max_features_ * depth
    if trees:
        return (1e-8 if library(learner) == "catboost" else 4e-9) * trees * rows * (width + 10)
    if is_a(learner, "BaseMultilayerPerceptron"):
        return learner.n_iter_ * rows * (3e-6 + 4e-10 * sum(layer.size for layer in learner.coefs_))
    if is_a(learner, "BaseLibSVM", "GaussianProcessClassifier"):
        return 1e-9 * rows**2 * width
    return 3e-7 * rows * width


def _continuous_share(members: Any, width: int) -> float:
    """Sorting a flag costs a fifteenth as much. Beside flags, a column that no tree splits is taken for one too."""
    cuts = {(at, cut) for it in members for at, cut in zip(it.tree_.feature, it.tree_.threshold) if at >= 0}
    counts = Counter(at for at, _ in cuts)
    has_flags = any(counts[at] == 1 and cut == 0.5 for at, cut in cuts)
    return sum(count > 1 for count in counts.values()) / width if has_flags else 1.0
