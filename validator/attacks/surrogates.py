"""Models that an attacker trains in place of one that they cannot see."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from validator.inputs.dataset import Dataset
from validator.models.estimator import EstimatorModel

MOST_CATEGORIES = 30
MOST_NGRAMS = 300

FAMILIES: dict[str, Callable[[int], Any]] = {
    "logistic-regression": lambda seed: LogisticRegression(max_iter=300),
    "forest": lambda seed: RandomForestClassifier(30, max_depth=8, min_samples_leaf=3, random_state=seed),
    "boosting": lambda seed: HistGradientBoostingClassifier(
        max_iter=60,
        learning_rate=0.15,
        max_depth=4,
        min_samples_leaf=5,
        l2_regularization=1,
        early_stopping=False,
        random_state=seed,
    ),
}


def fit(learner: Any, data: Dataset, features: list[str], target: np.ndarray | None = None) -> EstimatorModel:
    """The learner, behind steps that take numbers, text, sessions and missing values. By default it learns fraud."""
    table = data.table[features]
    of_sessions = data.sequence.columns if data.sequence else []
    numbers = [name for name in features if table[name].dtype.kind in "biuf"]
    text = [name for name in features if table[name].dtype.kind in "OU" and name not in of_sessions]
    scaler = make_pipeline(SimpleImputer(add_indicator=True, keep_empty_features=True), StandardScaler())
    encoder = OneHotEncoder(handle_unknown="ignore", max_categories=MOST_CATEGORIES, sparse_output=False)
    steps: list[tuple[str, Any, Any]] = [("numbers", scaler, numbers), ("text", encoder, text)]
    if data.sequence and data.sequence.column in features:
        words = {"tokenizer": data.sequence.split, "token_pattern": None, "lowercase": False}
        steps.append(
            ("session", TfidfVectorizer(**words, ngram_range=(1, 2), max_features=MOST_NGRAMS), data.sequence.column)
        )
    pipeline = make_pipeline(ColumnTransformer([step for step in steps if step[2]], sparse_threshold=0), learner)
    # One thread, so that sums are added in the same order for any number of jobs.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        pipeline.fit(table, 1 * (data.fraud if target is None else target))
    return EstimatorModel(pipeline, features=features, has_threshold=True)


def both_kinds(kind: np.ndarray, most: int, generator: np.random.Generator) -> np.ndarray:
    """The positions of a sample in which the rare kind, marked true, fills up to a half."""
    rare = generator.permutation(np.flatnonzero(kind))[: most // 2]
    return generator.permutation(np.append(rare, generator.permutation(np.flatnonzero(~kind))[: most - len(rare)]))
