"""Joins a bundle's steps and model as an ordinary pipeline, so that it is scored, read and refitted like any other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder

from validator.errors import CannotRun, Problem, suggest
from validator.models.bundle import Bundle
from validator.models.columns import LIST_FEATURES, recorded_count, recorded_names
from validator.models.parts import is_a

_KEEP_COLUMNS = ("OneToOneFeatureMixin", "_OneToOneFeatureMixin", "SimpleImputer", "KNNImputer")

Branches = list[tuple[Any, list[str]]]


class _ScoringPipeline(Pipeline):
    """For a model with no `fit`, which scikit-learn takes to be unfitted."""

    def __sklearn_is_fitted__(self) -> bool:
        return True


def assemble(bundle: Bundle, stated: Sequence[str] | None) -> tuple[Any, list[str] | None]:
    """The estimator, and its columns where they are known. `stated` are the user's names for them."""
    names = list(stated or ()) or _input_names(bundle)
    if not names and bundle.steps and all(is_a(step, *_KEEP_COLUMNS) for _, step in bundle.steps):
        taken, read = recorded_count(bundle.steps[0][1]), recorded_count(bundle.model)
        if taken and read and taken < read and not getattr(bundle.steps[0][1], "add_indicator", False):
            cause = (
                f"The step {bundle.steps[0][0]!r} takes {taken} of the model's {read} columns, which it does not name."
            )
            raise CannotRun(Problem(cause, LIST_FEATURES))
    joined: list[Any] = []
    current = names  # the columns that reach the next step, until a step makes others
    for key, step in bundle.steps:
        if callable(step) and not hasattr(step, "transform"):
            step = FunctionTransformer(step)
        branches = _branches(key, step, current, bundle.name_lists)
        if branches and current:
            joined += _in_place(branches, current, named=not joined)
        else:
            joined.append(step)
            current = current if is_a(step, *_KEEP_COLUMNS) else None
    if not joined:
        return bundle.model, names
    own = recorded_names(bundle.model)
    if current and own and list(own) != current and set(own) <= set(current):
        joined.append(_fitted([("passthrough", [current.index(name) for name in own])], range(len(current))))
    kind = Pipeline if hasattr(bundle.model, "fit") else _ScoringPipeline
    return kind([(f"step{at}", step) for at, step in enumerate([*joined, bundle.model])]), names


def _input_names(bundle: Bundle) -> list[str] | None:
    """The first list that a step or the bundle records, unless a later one shows it to be a part of the columns."""
    names: list[str] | None = None
    for _, step in bundle.steps:
        if isinstance(step, Mapping):
            continue
        own = list(recorded_names(step) or ())
        if not is_a(step, *_KEEP_COLUMNS):
            count = recorded_count(step)
            return own or names or (bundle.features if count in (None, len(bundle.features or ())) else None)
        if set(own) > set(names or ()):
            names = own
    whole = bundle.features or list(recorded_names(bundle.model) or ())
    if names and names != whole and set(names) == set(whole) and not recorded_names(bundle.model):
        cause = "The bundle's list of columns and its scaler have them in two orders, and the model names none."
        raise CannotRun(Problem(cause, LIST_FEATURES))
    if names and len(names) >= (len(whole) or recorded_count(bundle.model) or 0):
        return names
    return whole or None


def _branches(key: str, step: Any, names: list[str] | None, name_lists: list[list[str]]) -> Branches:
    """The transformers of a step that replaces only some columns. One that takes the whole table has none."""
    if isinstance(step, Mapping):
        if names is None:
            raise CannotRun(Problem(f"The model has the encoders {key!r}, and no column names.", LIST_FEATURES))
        # LightGBM stores a space as an underscore.
        read = {column if column in names else str(column).replace(" ", "_"): it for column, it in step.items()}
        wanted = [(_encoder(column, encoder), [column]) for column, encoder in read.items() if column in names]
        if not wanted:
            cause = f"The encoder {key!r} is for {', '.join(map(repr, step))}, which the model does not read."
            fix = "Save encoders as a dict by column, or leave this one out of `bundle` in the record."
            raise CannotRun(Problem(cause, f"{suggest(str(next(iter(step))), names)} {fix}".strip()))
        return wanted
    own, count = list(recorded_names(step) or ()), recorded_count(step)
    if names is None or own == names or not is_a(step, *_KEEP_COLUMNS) or (not own and count == len(names)):
        return []
    candidates = [own] if own else name_lists
    fitting = {tuple(listed) for listed in candidates if len(listed) == count and set(listed) <= set(names)}
    if len(fitting) != 1:
        cause = f"The step {key!r} takes {count} columns, and nothing says which of the model's {len(names)} they are."
        raise CannotRun(Problem(cause, "Ask for the steps and the model saved as one Pipeline."))
    return [(step, list(fitting.pop()))]


def _encoder(column: str, encoder: Any) -> Any:
    if isinstance(encoder, Mapping):
        values = sorted(encoder, key=encoder.__getitem__)
        if [encoder[value] for value in values] != list(range(len(values))):
            cause = f"The codes for {column!r} do not run 0, 1, 2 and so on."
            raise CannotRun(Problem(cause, "Ask for the steps and the model saved as one Pipeline."))
    elif is_a(encoder, "LabelEncoder"):
        values = encoder.classes_.tolist()
    else:
        return encoder
    categories = np.array(values, dtype=None if all(isinstance(it, (int, float)) for it in values) else object)
    return OrdinalEncoder(categories=[categories]).fit(categories[:, None])


def _in_place(branches: Branches, names: list[str], named: bool) -> list[Any]:
    """A ColumnTransformer puts the columns that it changes first, so a second one puts them back."""
    changed = [name for _, columns in branches for name in columns]
    rest = [name for name in names if name not in changed]
    parts = [*branches, ("passthrough", rest)] if rest else branches
    positions = [(part, [names.index(name) for name in columns]) for part, columns in parts]
    order = [(changed + rest).index(name) for name in names]
    return [
        _fitted(positions, names if named else range(len(names))),
        _fitted([("passthrough", order)], range(len(names))),
    ]


def _fitted(parts: Sequence[tuple[Any, list[int]]], names: Sequence[Any]) -> ColumnTransformer:
    """Fitted with stand-ins, which are then exchanged for the transformers that are fitted already."""
    stand_ins = [(f"part{at}", FunctionTransformer(), columns) for at, (_, columns) in enumerate(parts)]
    joined = ColumnTransformer(stand_ins).fit(pd.DataFrame(np.zeros((1, len(names))), columns=names))
    for at, (part, columns) in enumerate(parts):
        if not isinstance(part, str):
            joined.transformers[at] = joined.transformers_[at] = (f"part{at}", part, columns)
    return joined
