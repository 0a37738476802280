"""A model that was trained after `pandas.get_dummies`, as one that reads the categories themselves."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from validator.inputs.tables.dummies import Dummies, Unmatched, category_like, columns_behind
from validator.models.model import Model
from validator.models.structure.types import Structure


def reading_categories(model: Model, dummies: Dummies) -> Model:
    return DummiesModel(model, dummies) if dummies else model


class DummiesModel(Model):
    def __init__(self, inner: Model, dummies: Dummies) -> None:
        self.inner, self._dummies = inner, dummies
        features = columns_behind(inner.info.features or (), dummies)
        known = {name: tuple(it for it in group if it is not None) for name, group in dummies.items()}
        self.info = replace(
            inner.info,
            features=features,
            numbers=tuple(name for name in inner.info.numbers if name in features),
            categories={name: it for name, it in (inner.info.categories | known).items() if name in features},
            notes=(*inner.info.notes, f"The model's one-hot columns were made from the data's {', '.join(dummies)}."),
        )

    def flagged(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table as the model inside reads it."""
        columns = {name: column.array for name, column in table.items() if name not in self._dummies}
        for name, group in self._dummies.items():
            codes, values = pd.factorize(table[name])
            flags = list(group.values())
            places = {category: place for place, category in enumerate(group)}
            unmatched = [category for category in group if isinstance(category, Unmatched)]
            spelt = (it if it in places else category_like(it, unmatched) for it in (*values, None))
            own = np.array([places.get(value, -1) for value in spelt])[codes]
            columns |= {flag: (own == place).astype(np.int64) for place, flag in enumerate(flags) if flag}
        return pd.DataFrame(columns, index=table.index, copy=False)

    @property
    def queries(self) -> int | None:
        return getattr(self.inner, "queries", None)

    @property
    def queries_left(self) -> float:
        return self.inner.queries_left

    def score(self, table: pd.DataFrame) -> np.ndarray:
        return self.inner.score(self.flagged(table))

    def structure(self, sample: pd.DataFrame) -> Structure:
        structure = self.inner.structure(self.flagged(sample))
        behind = {names: frozenset(columns_behind(names, self._dummies)) for names in set(structure.sources)}
        return replace(structure, sources=tuple(map(behind.__getitem__, structure.sources)))

    def transform(self, table: pd.DataFrame) -> np.ndarray:
        return self.inner.transform(self.flagged(table))

    def margin_band(self, threshold: float) -> tuple[float, float]:
        return self.inner.margin_band(threshold)

    def gradient(self, table: pd.DataFrame, features: list[str]) -> np.ndarray:
        return self.inner.gradient(self.flagged(table), features)

    def refit(self, table: pd.DataFrame, fraud: np.ndarray, seed: int, without: Collection[str] = ()) -> Model:
        blind = [flag for name in without for flag in self._dummies.get(name, {name: name}).values() if flag]
        return DummiesModel(self.inner.refit(self.flagged(table), fraud, seed, blind), self._dummies)

    def refit_work(self, rows: int) -> float:
        return self.inner.refit_work(rows)

    def close(self) -> None:
        self.inner.close()
