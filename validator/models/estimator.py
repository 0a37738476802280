"""A fitted scikit-learn-style estimator as a model."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from validator.errors import CannotRun, Problem
from validator.models import refit
from validator.models.columns import LIST_FEATURES, Columns, read_columns, recorded_count, recorded_names, takes_text
from validator.models.cores import Cores, make_serial
from validator.models.model import Model, ModelInfo
from validator.models.output import choose_output
from validator.models.parts import describe, everything_in, scaler_statistics
from validator.models.structure.types import Structure

# Columns are matched by name here, before any step sees them.
warnings.filterwarnings("ignore", "X (does not have valid|has) feature names")

BLAS_ROWS = 16
"""BLAS rounds the rows after its last whole block differently, and a table that lies in memory by rows and not by
columns. Either would decide a scorecard's ties with its threshold."""


class EstimatorModel(Model):
    def __init__(
        self,
        fitted: Any,
        jobs: int = 1,
        *,
        features: Sequence[str] | None = None,
        categories: Mapping[str, Sequence[Any]] | None = None,
        score: str | None = None,
        fraud_label: Any = None,
        higher_is: str | None = None,
        has_threshold: bool = False,
    ) -> None:
        """Takes the estimator over, and sets it to one thread.

        `has_threshold` tells a bare `predict` that gives scores from one that gives decisions.
        """
        self.estimator = fitted
        self._choices: dict[str, Any] = {"fraud_label": fraud_label, "higher_is": higher_is}
        self._choices["has_threshold"] = has_threshold
        self._output = choose_output(fitted, method=score, **self._choices)
        make_serial(fitted)
        self._is_linear = any("coef_" in vars(part) for part in everything_in(fitted))
        self._cores = Cores(jobs)
        self._stated_categories = categories or {}
        self._columns: Columns | None = None
        self._reading: Any = None
        self._gradient: Any = None
        self.info = ModelInfo(
            describe(fitted),
            threshold=self._output.threshold,
            decisions_only=self._output.decisions_only,
            sign=1 if self._output.decisions_only else self._output.sign,
            output=str(self._output),
            probability=self._output.method == "predict_proba",
            gives_odds=bool(self._output.classes) and self._output.method in ("predict_proba", "decision_function"),
            feature_count=recorded_count(fitted),
            reads_text=takes_text(fitted),
            scaler=scaler_statistics(fitted),
        )
        if names := features or recorded_names(fitted):
            self.name_features(names)

    def name_features(self, features: Sequence[str]) -> None:
        self._use(read_columns(self.estimator, features, self._stated_categories))

    def _use(self, columns: Columns) -> None:
        self._columns = columns
        self.info = replace(self.info, features=columns.read, numbers=columns.numbers, categories=columns.categories)

    @property
    def columns(self) -> Columns:
        if self._columns is None:
            raise CannotRun(Problem("The model does not record the names of its columns.", LIST_FEATURES))
        return self._columns

    def score(self, table: pd.DataFrame) -> np.ndarray:
        return self._cores.map_rows(self._score_chunk, table) if len(table) else np.empty(0)

    def _score_chunk(self, chunk: pd.DataFrame) -> np.ndarray:
        rows = len(chunk)
        if self._is_linear:
            padded = (
                chunk.iloc[np.minimum(np.arange(rows + -rows % BLAS_ROWS), rows - 1)] if rows % BLAS_ROWS else chunk
            )
            chunk = pd.DataFrame(dict(padded.items()), copy=False)
        try:
            return self._output.read(self.estimator, self.columns.prepare(chunk))[:rows]
        except CannotRun:
            raise
        except Exception as error:
            # The library's words can quote a record, and a cause can reach a report.
            cause = f"The model could not score the records ({type(error).__name__})."
            fix = (
                "Check that the data has the model's types, and that any separate step is under `preprocessing`. "
                f"The model said: {error}"
            )
            raise CannotRun(Problem(cause, fix)) from error

    def structure(self, sample: pd.DataFrame) -> Structure:
        from validator.models.structure.reading import read_model

        if self._reading is None:
            with self._cores.one_thread():
                sample = sample.assign(**self.columns.held)
                self._reading = read_model(self.estimator, sample=sample, score=self.score, **self._anatomy())
        return self._reading.structure

    def transform(self, table: pd.DataFrame) -> np.ndarray:
        with self._cores.one_thread():
            return self._reading.transform(table.assign(**self.columns.held) if self.columns.held else table)

    def margin_band(self, threshold: float) -> tuple[float, float]:
        return self._reading.margin_band(threshold)

    def gradient(self, table: pd.DataFrame, features: list[str]) -> np.ndarray:
        from validator.models.gradient import Gradient

        if self._gradient is None:
            self._gradient = Gradient(self.estimator, **self._anatomy())
        slopes = np.zeros((len(table), len(features)))
        read = [at for at, name in enumerate(features) if name in self.columns.read]
        if read:
            with self._cores.one_thread():
                slopes[:, read] = self._gradient(table.assign(**self.columns.held), [features[at] for at in read])
        return slopes

    def _anatomy(self) -> dict[str, Any]:
        from validator.models.structure.output import Output

        output = Output(self._output.method, self._output.column, self._output.sign)
        return {"output": output, "features": list(self.columns.names), "prepare": self.columns.prepare}

    def refit(self, table: pd.DataFrame, fraud: np.ndarray, seed: int, without: Collection[str] = ()) -> Model:
        refit.check_refittable(self.estimator)
        fraud = np.asarray(fraud, dtype=bool)
        # Held constant and not removed, since the steps pick their columns by name or position.
        held = {name: table[name].mode(dropna=False).iloc[0] for name in without if name in self.columns.read}
        columns = replace(self.columns, held={**self.columns.held, **held})
        if self._output.classes:
            labels = np.array(self._output.classes)[fraud.astype(int)]
        else:
            labels = (fraud == (self._output.sign > 0)).astype(int)
        with self._cores.one_thread():
            fitted = refit.refit(self.estimator, columns.prepare(table), labels, seed)
        categories = {name: kind.categories for name, kind in columns.coded.items()}
        model = EstimatorModel(
            fitted,
            self._cores.jobs,
            features=columns.names,
            categories=categories,
            score=self._output.method,
            **self._choices,
        )
        model._use(replace(model.columns, held=columns.held))
        return model

    def refit_work(self, rows: int) -> float:
        refit.check_refittable(self.estimator)
        return refit.refit_work(self.estimator, rows)
