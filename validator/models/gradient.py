"""The slope of a model's margin in its raw features.

A probability's slope is exactly zero on a confident record, so the margin before the sigmoid is used. The learner is
differentiated in closed form and its preprocessing by central differences, which works for any step.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from validator.models.model import Unavailable
from validator.models.remembered import remembering_texts
from validator.models.structure import linear
from validator.models.structure.kinds import kind, kinds
from validator.models.structure.learner import dense
from validator.models.structure.link import rises
from validator.models.structure.output import Output
from validator.models.structure.steps import run, trace
from validator.models.structure.wrappers import take_apart

NETWORKS = kinds("sklearn", "MLPClassifier MLPRegressor")
ROWS_AT_A_TIME = 8000
RELATIVE_STEP = 1e-5
SMALLEST_STEP = 1e-7


class Gradient:
    """`prepare` gives the estimator's input, with one column for each of the features."""

    def __init__(
        self, estimator: Any, output: Output, *, features: Sequence[str], prepare: Callable[[pd.DataFrame], Any]
    ) -> None:
        parts = take_apart(estimator, output)
        self._learner, self._prepare = parts.learner, prepare
        self._steps = [remembering_texts(step) for step in parts.steps]
        self._features = list(features)
        if kind(self._learner) in linear.KINDS and getattr(self._learner, "kernel", "linear") == "linear":
            self._weights: np.ndarray | None = linear.coefficients(self._learner)[0]
        elif kind(self._learner) in NETWORKS and self._learner.n_outputs_ == 1:
            self._weights = None
        else:
            raise Unavailable(f"A model of the class {type(self._learner).__name__} has no gradient to read.")
        first_is_fraud = hasattr(self._learner, "classes_") and parts.output.column == 0
        self._sign = output.sign * (1 if rises(parts.link) else -1) * (-1 if first_is_fraud else 1)
        try:
            self._sources = trace(parts.steps, [frozenset([feature]) for feature in features])
        except Unavailable:
            self._sources = []

    def __call__(self, table: pd.DataFrame, features: Sequence[str]) -> np.ndarray:
        """Records by features. The slope is zero at a missing value, and in a feature that is binned or encoded."""
        table = table[self._features]
        columns = self._columns(table)
        outer = self._weights if self._weights is not None else _network_slopes(self._learner, dense(columns))
        known = len(self._sources) == columns.shape[1]
        reached = {
            feature: np.flatnonzero(
                [feature in source for source in self._sources] if known else np.ones(outer.shape[-1])
            )
            for feature in features
        }
        changes: dict[str, np.ndarray] = {}
        groups, size = _apart(reached), max(1, ROWS_AT_A_TIME // max(2 * len(table), 1))
        for start in range(0, len(groups), size):
            changes |= self._changes(table, groups[start : start + size], reached)
        if len(features) and table[list(features)].notna().to_numpy().any() and not any(map(np.any, changes.values())):
            raise Unavailable("The model bins or encodes every movable feature, so its gradient is zero.")
        slopes = np.zeros((len(table), len(features)))
        for position, feature in enumerate(features):
            if feature in changes:
                slopes[:, position] = (changes[feature] * outer[..., reached[feature]]).sum(axis=1)
        return self._sign * slopes

    def _columns(self, table: pd.DataFrame) -> Any:
        columns = run(self._steps, self._prepare(table))
        return columns.tocsr() if sparse.issparse(columns) else dense(columns)

    def _changes(
        self, table: pd.DataFrame, groups: list[list[str]], reached: dict[str, np.ndarray]
    ) -> dict[str, np.ndarray]:
        """For each feature, the slopes of the columns that it reaches. All the differences share one call."""
        names, rows = [name for group in groups for name in group], len(table)
        group_of = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        values = dense(table[names])
        step = np.maximum(RELATIVE_STEP * np.abs(values), SMALLEST_STEP)
        steps = np.vstack([step * (group_of == group) for group in range(len(groups))])
        who = np.tile(np.arange(rows), 2 * len(groups))
        moved = dict(table.iloc[who].reset_index(drop=True).items())
        moved.update(zip(names, (values[who] + np.vstack([steps, -steps])).T))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about unknown categories, and the edge of a logarithm's domain
                columns = self._columns(pd.DataFrame(moved, copy=False))
                rise = (columns[: len(steps)] - columns[len(steps) :]) / 2
        except ValueError:  # an encoder refuses the values between its categories
            alone = (self._changes(table, [[name]], reached) for name in names if len(names) > 1)
            return {name: change for each in alone for name, change in each.items()}
        return {
            name: np.nan_to_num(
                dense(rise[rows * group : rows * (group + 1)][:, reached[name]]) / own[:, None], posinf=0.0, neginf=0.0
            )
            for name, group, own in zip(names, group_of, step.T)
        }


def _apart(reached: dict[str, np.ndarray]) -> list[list[str]]:
    """Groups of features that share no column, so that one difference serves a whole group."""
    groups: list[tuple[list[str], set[int]]] = []
    for feature, columns in reached.items():
        own = set(columns.tolist())
        if (group := next((group for group in groups if not group[1] & own), None)) is None:
            groups.append(group := ([], set()))
        group[0].append(feature)
        group[1].update(own)
    return [names for names, _ in groups]


def _network_slopes(network: Any, columns: np.ndarray) -> np.ndarray:
    """Backpropagation from the output unit, before its activation."""
    derivatives = []
    for weights, bias in zip(network.coefs_[:-1], network.intercepts_):
        columns, derivative = ACTIVATIONS[network.activation](columns @ weights + bias)
        derivatives.append(derivative)
    slopes = network.coefs_[-1].T
    for weights, derivative in zip(network.coefs_[-2::-1], derivatives[::-1]):
        slopes = (slopes * derivative) @ weights.T
    return slopes


# Each gives the value and its slope. 1 - tanh² would round to zero on a saturated unit; these forms do not.
ACTIVATIONS: dict[str, Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]] = {
    "identity": lambda z: (z, np.ones_like(z)),
    "relu": lambda z: (np.maximum(z, 0.0), z > 0),
    "logistic": lambda z: (expit(z), expit(z) * expit(-z)),
    "tanh": lambda z: (np.tanh(z), 4 * expit(2 * z) * expit(-2 * z)),
}
