"""The columns that an estimator reads, and the form in which it takes them."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from validator.errors import CannotRun, Problem, suggest
from validator.models.parts import everything_in, is_a, library, steps

_NUMERIC_STEPS = ["StandardScaler", "MinMaxScaler", "RobustScaler", "MaxAbsScaler", "KBinsDiscretizer", "PCA"]
_NUMERIC_STEPS += ["PowerTransformer", "QuantileTransformer", "Normalizer", "PolynomialFeatures", "SplineTransformer"]
LIST_FEATURES = "List the model's columns, in its order, under `features` in its record."
_TEXT_STEPS = ("CountVectorizer", "HashingVectorizer")


@dataclass(frozen=True)
class Columns:
    names: tuple[str, ...]
    form: str = "table"
    """Or "array", for an estimator fitted without names, or "text", for one that takes a single column."""
    numbers: tuple[str, ...] = ()
    categories: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    coded: dict[str, pd.CategoricalDtype] = field(default_factory=dict)
    """The columns that a booster takes as pandas categoricals."""
    held: dict[str, Any] = field(default_factory=dict)
    """Columns that the estimator ignores, with the constant that stands in for each."""
    own_names: tuple[Any, ...] | None = None
    """The estimator's spelling of the names, where it is not the data's."""
    none_for_missing: tuple[str, ...] = ()
    """The columns whose encoder learnt None, and would take NaN for an unknown category."""

    @property
    def read(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name not in self.held)

    def frame(self, table: pd.DataFrame) -> pd.DataFrame:
        if self.held:
            table = table.assign(**self.held)
        if tuple(table.columns) != self.names:
            require(self.names, table)
            table = table[list(self.names)]
        for name in self.none_for_missing:
            table = table.assign(**{name: table[name].astype(object).where(table[name].notna(), None)})
        if self.coded:
            table = table.assign(**{name: _as_categorical(table[name], kind) for name, kind in self.coded.items()})
        return table

    def prepare(self, table: pd.DataFrame) -> Any:
        frame = self.frame(table)
        if self.form == "text":
            return frame.iloc[:, 0]
        if self.form == "array":
            if self.categories or len(self.numbers) < len(self.names):
                return np.array(frame, dtype=object if self.categories else None, order="C")
            return np.array(frame.to_numpy(np.float64, na_value=np.nan), order="C")
        # A copy, since a step may work in place.
        return frame.copy() if self.own_names is None else frame.set_axis(list(self.own_names), axis=1).copy()


def require(names: Sequence[str], table: pd.DataFrame) -> None:
    cause = "The model reads the column {!r}, which the data lacks."
    absent = [name for name in names if name not in table.columns]
    if absent:
        raise CannotRun(*(Problem(cause.format(name), suggest(name, map(str, table.columns))) for name in absent))


def _as_categorical(column: pd.Series, kind: pd.CategoricalDtype) -> pd.Categorical:
    """An unseen value becomes missing, as the boosters themselves treat it."""
    return pd.Categorical.from_codes(kind.categories.get_indexer(column.astype(object)), dtype=kind)


def recorded_names(estimator: Any) -> tuple[str, ...] | None:
    """Not the placeholders that LightGBM and CatBoost make up for an array."""
    first = steps(estimator)[0]
    if library(first) == "lightgbm":
        names = first.booster_.feature_name()
    else:
        names = getattr(first, "feature_names_" if library(first) == "catboost" else "feature_names_in_", None)
    if names is None or all(name in (f"Column_{at}", str(at)) for at, name in enumerate(names)):
        return None
    return tuple(map(str, names))


def recorded_count(estimator: Any) -> int | None:
    first = steps(estimator)[0]
    if takes_text(first):
        return 1
    count = len(first.feature_names_) if library(first) == "catboost" else getattr(first, "n_features_in_", None)
    return int(count) if count else None


def takes_text(estimator: Any) -> bool:
    step: Any = next(iter(steps(estimator)), None)
    if is_a(step, "FeatureUnion"):
        return any(takes_text(branch) for _, branch in step.transformer_list)
    return is_a(step, *_TEXT_STEPS)


def _refuse_token_lists(step: Any) -> None:
    """Given text, a vectorizer that was fitted on lists takes each letter for a word, and says nothing."""
    for part in everything_in(step):
        hooks = [hook for name in ("analyzer", "tokenizer") if callable(hook := getattr(part, name, None))]
        knows_words = any(len(word) > 1 and " " not in word for word in map(str, getattr(part, "vocabulary_", ())))
        if knows_words and any(list(hook("ab")) == ["a", "b"] for hook in hooks):
            cause = f"The model's {type(part).__name__} takes each record as a list of words, and the data gives text."
            raise CannotRun(Problem(cause, "Ask its author for one that splits text, as with a `token_pattern`."))


def read_columns(estimator: Any, names: Sequence[str], stated: Mapping[str, Sequence[Any]]) -> Columns:
    """`stated` gives the categories of a booster that does not record its own."""
    first, recorded = steps(estimator)[0], recorded_names(estimator)
    names, count = tuple(names), recorded_count(estimator)
    if count not in (None, len(names)):
        cause = f"The model reads {count} columns, and {len(names)} are named."
        raise CannotRun(Problem(cause, LIST_FEATURES))
    if recorded and set(recorded) == set(names):
        names = recorded
    kinds: dict[str, tuple[Any, ...] | None] = {}
    _find_kinds(estimator, list(names), kinds)
    coded = {name: pd.CategoricalDtype(list(values)) for name, values in stated.items() if name in names}
    coded |= _booster_categories(first, names, stated)
    categories = {
        name: tuple(it for it in known if it is not None) for name, known in kinds.items() if known is not None
    }
    learnt_none = tuple(name for name, known in kinds.items() if None in (known or ()))
    categories |= {name: tuple(kind.categories.tolist()) for name, kind in coded.items()}
    categories |= dict.fromkeys(getattr(first, "text_columns", ()), ())
    # XGBoost spends milliseconds on a table's column types, at every call.
    by_name = (recorded and library(first) != "xgboost") or coded or not count or getattr(first, "takes_table", False)
    form = "text" if takes_text(first) else "table" if by_name else "array"
    numbers = tuple(name for name in kinds if name not in categories)
    held = dict.fromkeys(_dropped(first, names), 0.0)
    return Columns(names, form, numbers, categories, coded, held, recorded if recorded != names else None, learnt_none)


def _selected(transformer: Any, branch: str, names: Sequence[str]) -> list[str]:
    return [names[at] for at in transformer._transformer_to_input_indices[branch]]


def _dropped(step: Any, names: Sequence[str]) -> list[str]:
    if not is_a(step, "ColumnTransformer"):
        return []
    kept = [branch for branch, part, _ in step.transformers_ if not (isinstance(part, str) and part == "drop")]
    used = {name for branch in kept for name in _selected(step, branch, names)}
    return [name for name in names if name not in used]


def _find_kinds(estimator: Any, names: list[str], kinds: dict[str, tuple[Any, ...] | None]) -> None:
    """Notes each column's categories, or None for a number, from the first step that shows them."""
    step: Any = next((part for part in steps(estimator) if not is_a(part, "SimpleImputer")), None)
    if getattr(step, "n_features_in_", len(names)) not in (0, len(names)):
        return
    if is_a(step, "ColumnTransformer"):
        for branch, part, _ in step.transformers_:
            if selected := _selected(step, branch, names):  # a branch with no columns is left unfitted
                _find_kinds(part, selected, kinds)
    elif is_a(step, "_BaseEncoder"):
        known = [
            tuple(value for value in values.tolist() if value is None or not pd.isna(value))
            for values in step.categories_
        ]
        kinds.update({name: known[at] for at, name in enumerate(names)})
    elif takes_text(step):
        _refuse_token_lists(step)
        kinds.update(dict.fromkeys(names, ()))
    elif library(step) == "catboost":
        text = {*step.get_cat_feature_indices(), *step.get_text_feature_indices()}
        kinds.update({name: () if at in text else None for at, name in enumerate(names)})
    elif is_a(step, "BaseHistGradientBoosting") and getattr(step, "_preprocessor", None) is not None:
        kinds.update(dict.fromkeys(names))
        _find_kinds(step._preprocessor, names, kinds)
    elif is_a(
        step, *_NUMERIC_STEPS, "LinearClassifierMixin", "BaseForest", "BaseDecisionTree", "XGBModel", "LGBMModel"
    ):
        kinds.update({name: None for name in names if name not in kinds})


def _booster_categories(
    step: Any, names: Sequence[str], stated: Mapping[str, Sequence[Any]]
) -> dict[str, pd.CategoricalDtype]:
    """A booster splits on category codes, so other categories, or the same in another order, score wrong."""
    found: dict[str, Sequence[Any]] = {}
    if library(step) == "lightgbm" and step.booster_.pandas_categorical:
        lists, text = step.booster_.pandas_categorical, step.booster_.model_to_string(num_iteration=1)
        listed = text.partition("[categorical_feature: ")[2].partition("]")[0]
        wanted = [names[int(at)] for at in listed.split(",") if at.isdigit()]
        if len(wanted) != len(lists):
            wanted = [name for name in names if name in stated]
        if len(wanted) != len(lists):
            raise _unknown_categories("which of its columns are categorical")
        found = {name: lists[at] for at, name in enumerate(wanted)}
    elif library(step) == "xgboost" and "c" in (step.get_booster().feature_types or ()):
        model = json.loads(step.get_booster().save_raw("json"))["learner"]["gradient_booster"]
        recorded = model.get("gbtree", model)["model"].get("cats", {}).get("enc")
        for at, kind in enumerate(step.get_booster().feature_types):
            if kind == "c":
                found[names[at]] = (recorded and _xgboost_categories(recorded[at])) or stated.get(names[at], ())
                if not len(found[names[at]]):
                    raise _unknown_categories(f"the categories of {names[at]!r}")
    return {name: pd.CategoricalDtype(list(values)) for name, values in found.items()}


def _xgboost_categories(entry: dict[str, Any]) -> list[Any]:
    if "offsets" not in entry:
        return list(entry["values"])
    text, ends = bytes(value % 256 for value in entry["values"]), entry["offsets"]
    if not text.isascii():
        return []  # XGBoost counts characters as bytes, and so cuts such names in the wrong places
    return [text[ends[at] : ends[at + 1]].decode() for at in range(len(ends) - 1)]


def _unknown_categories(what: str) -> CannotRun:
    fix = "Under `categories` in its record, list each categorical column's values in the order used in training."
    return CannotRun(Problem(f"The model does not record {what}.", fix))
