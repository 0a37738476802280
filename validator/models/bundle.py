"""Sorts the contents of a bundle, and of preprocessing files, into steps, a model, a threshold and column names."""

from __future__ import annotations

import numbers
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from validator.errors import CannotRun, Problem, suggest
from validator.models.output import METHODS
from validator.models.parts import everything_in, is_a

_THRESHOLD = re.compile(
    r"((best|opt|optimal|decision|fraud|model|score|prob\w*|class\w*)_?)?(thr|thresh|threshold|cutoff)"
)
_FEATURES = re.compile(
    r"((input|model|train|training|selected|expected)_)?(features?|columns?|cols)(_(names?|cols|columns|list|order))?"
)
_TARGET = re.compile(r"le|(label|target|class|y)_?(encoder|enc|le)")
_FILLING = re.compile("median|mean|fill|imput")
_ENCODING = re.compile("encod|mapping")
# Steps in one bundle apply in this order, and any other transformer between the imputer and the scaler.
_ORDER = {"SimpleImputer": 1, "KNNImputer": 1, "SelectorMixin": 4, "PCA": 4}
_ORDER |= dict.fromkeys(("StandardScaler", "MinMaxScaler", "RobustScaler", "MaxAbsScaler"), 3)
_LIST_KEYS = "List the keys that production applies, in order and with the model last, under `bundle` in its record."


@dataclass
class Bundle:
    model: Any = None
    steps: list[tuple[str, Any]] = field(default_factory=list)
    """Each a transformer, or a dict of encoders by column."""
    thresholds: dict[str, float] = field(default_factory=dict)
    features: list[str] | None = None
    name_lists: list[list[str]] = field(default_factory=list)
    """Every list of names, as one may say which columns a scaler takes."""
    unused: list[str] = field(default_factory=list)
    """Tables of values, which the author's own scoring code may apply: medians to fill with, for example."""
    fills: dict[str, str] = field(default_factory=dict)
    """The columns in those that are named as fill values, each with its table's key."""
    target_classes: list[Any] | None = None
    """The labels behind the model's 0 and 1."""


def unpack(files: Sequence[tuple[str, Any]], keys: Sequence[str] | None) -> Bundle:
    """`files` are names and contents, the artifact's last. `keys` are the user's choice among the artifact's."""
    bundle = Bundle()
    for name, contents in files[:-1]:
        entries = _entries(name, contents)
        before = len(bundle.steps), bundle.features, bundle.target_classes, len(bundle.thresholds)
        _add_details(bundle, entries)
        bundle.steps += _ordered_steps(entries)
        if before == (len(bundle.steps), bundle.features, bundle.target_classes, len(bundle.thresholds)):
            cause = f"The preprocessing file {name!r} holds no transformer, encoders or column names."
            raise CannotRun(Problem(cause, "Give the fitted scaler, pipeline or dict of encoders."))
    entries = _entries(*files[-1])
    _add_details(bundle, entries)
    if keys:
        for key in keys:
            if key not in entries:
                raise CannotRun(Problem(f"The bundle has no key {key!r}.", suggest(key, entries) or _LIST_KEYS))
        bundle.steps += [(key, entries[key]) for key in keys[:-1]]
        bundle.model = entries[keys[-1]]
        return bundle
    models = [key for key, value in entries.items() if _is_model(value)]
    if len(models) != 1 and isinstance(files[-1][1], (Mapping, list, tuple)):
        held = f"several models ({', '.join(models)})" if models else f"no model ({', '.join(entries)[:200]})"
        raise CannotRun(Problem(f"The bundle holds {held}.", _LIST_KEYS))
    bundle.model = entries.pop(models[0]) if models else entries.popitem()[1]
    bundle.steps += _ordered_steps(entries)
    applied = {key for key, _ in bundle.steps}
    tables = (Mapping, pd.Series)
    bundle.unused = [key for key, value in entries.items() if isinstance(value, tables) and key not in applied]
    fills = [key for key in bundle.unused if _FILLING.search(key.casefold())]
    bundle.fills = {str(name): key for key in fills for name in dict(entries[key])}
    inside = {type(part) for part in everything_in(bundle.model)} if is_a(bundle.model, "Pipeline") else set()
    for key, step in bundle.steps:
        if type(step) in inside and key in entries:
            cause = f"The bundle's {key!r} is a {type(step).__name__}, and its pipeline already has one."
            raise CannotRun(Problem(cause, _LIST_KEYS))
    return bundle


def _entries(name: str, contents: Any) -> dict[str, Any]:
    if _names(contents):
        return {"features": contents}
    if isinstance(contents, (list, tuple)):
        kinds = ["threshold" if isinstance(item, float) else "features" if _names(item) else "" for item in contents]
        return {kind if kind and kinds.count(kind) == 1 else str(at): contents[at] for at, kind in enumerate(kinds)}
    if not isinstance(contents, Mapping) or _are_encoders(name, contents):
        return {name: contents}
    nested = [value for key, value in contents.items() if key in ("metadata", "meta", "config")]
    inner = {key: value for block in nested if isinstance(block, Mapping) for key, value in block.items()}
    return {str(key): value for key, value in {**inner, **contents}.items()}


def _names(value: Any) -> list[str] | None:
    listed = isinstance(value, (list, tuple, pd.Index)) or (isinstance(value, np.ndarray) and value.ndim == 1)
    return list(map(str, value)) if listed and len(value) and all(isinstance(item, str) for item in value) else None


def _add_details(bundle: Bundle, entries: Mapping[str, Any]) -> None:
    for key, value in entries.items():
        word = key.casefold()
        if _THRESHOLD.fullmatch(word) and isinstance(value, numbers.Real):
            bundle.thresholds[key] = float(value)
        elif names := _names(value):
            bundle.name_lists.append(names)
            if _FEATURES.fullmatch(word):
                if bundle.features not in (None, names):
                    fix = "Ask its author to keep only the columns that the model reads."
                    raise CannotRun(Problem("The bundle holds two different lists of columns.", fix))
                bundle.features = names
        elif _is_target_encoder(key, value):
            bundle.target_classes = value.classes_.tolist()


def _is_target_encoder(key: str, value: Any) -> bool:
    return is_a(value, "LabelEncoder") and len(value.classes_) == 2 and bool(_TARGET.fullmatch(key.casefold()))


def _is_model(value: Any) -> bool:
    return not isinstance(value, type) and any(hasattr(value, method) for method in METHODS) and not is_a(value, "PCA")


def _is_function(value: Any) -> bool:
    return callable(value) and not isinstance(value, type) and not _is_model(value)


def _are_encoders(key: str, value: Any) -> bool:
    if not isinstance(value, Mapping) or not value:
        return False
    mappings = bool(_ENCODING.search(key.casefold())) and all(isinstance(item, Mapping) for item in value.values())
    named_by_column = not any(re.search("scaler|encoder|imputer|preprocess", str(name).casefold()) for name in value)
    return mappings or (
        named_by_column and all(hasattr(item, "transform") and not _is_model(item) for item in value.values())
    )


def _ordered_steps(entries: Mapping[str, Any]) -> list[tuple[str, Any]]:
    ranked: dict[int, list[tuple[str, Any]]] = {}
    for key, value in entries.items():
        if _is_target_encoder(key, value) or isinstance(value, (pd.DataFrame, pd.Series)):
            continue
        if is_a(value, "LabelEncoder"):  # named after its column, as in `le_channel` or `channel_encoder`
            column = re.sub(r"^(le|(label_)?encoder)_|_(le|(label_)?encoder)$", "", key)
            ranked.setdefault(0, []).append((key, {column: value}))
        elif _are_encoders(key, value):
            ranked.setdefault(0, []).append((key, value))
        elif hasattr(value, "transform"):
            rank = next((rank for name, rank in _ORDER.items() if is_a(value, name)), 2)
            ranked.setdefault(rank, []).append((key, value))
        elif _is_function(value) or (
            isinstance(value, Mapping) and any(hasattr(v, "transform") for v in value.values())
        ):
            raise CannotRun(Problem(f"It is not clear how the bundle's {key!r} applies.", _LIST_KEYS))
    for rank, steps in ranked.items():
        columns = [name for _, step in steps for name in getattr(step, "feature_names_in_", ["any"])]
        if rank and len(steps) > 1 and ("any" in columns or len(set(columns)) < len(columns)):
            cause = f"It is not clear in which order {' and '.join(repr(key) for key, _ in steps)} apply."
            raise CannotRun(Problem(cause, _LIST_KEYS))
    return [step for rank in sorted(ranked) for step in ranked[rank]]
