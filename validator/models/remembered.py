"""Spares a pipeline from reading the same texts again, as a gradient's differences would have it do."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import pandas as pd

from validator.models.structure.kinds import kind, kinds

VECTORIZERS = kinds("sklearn", "TfidfVectorizer CountVectorizer HashingVectorizer")


class _Remembered:
    def __init__(self, branch: Any) -> None:
        self._branch = branch
        self._texts: list[str] | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._branch, name)

    def transform(self, texts: Any) -> Any:
        codes, distinct = pd.factorize(np.asarray(texts))
        if list(distinct) != self._texts:
            self._texts, self._made = list(distinct), self._branch.transform(distinct)
        return self._made[codes]


def remembering_texts(step: Any) -> Any:
    if kind(step) != "sklearn.ColumnTransformer":
        return step
    step = copy.copy(step)
    step.transformers_ = [
        (name, _Remembered(branch) if kind(branch) in VECTORIZERS else branch, columns)
        for name, branch, columns in step.transformers_
    ]
    return step
