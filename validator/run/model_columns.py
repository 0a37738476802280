"""Fits the production model and its challengers to the columns of the data."""

from __future__ import annotations

from dataclasses import replace

from validator.assessment.wording import listed
from validator.errors import CannotRun, Problem
from validator.inputs.inventory import ModelRecord
from validator.inputs.tables.dummies import find_dummies
from validator.models.checks.naming import settle_features
from validator.models.dummies import reading_categories
from validator.models.model import Model
from validator.run.bundle import Bundle


def not_features(record: ModelRecord) -> list[str | None]:
    return [record.production_score, *(record.sample.columns if record.sample else ())]


def production_model(record: ModelRecord, model: Model, bundle: Bundle) -> Model:
    if bundle.features is not None and bundle.features != model.info.features:
        model.name_features(bundle.features)
    settle_features(model, bundle.data, not_features(record), is_reconciled=bool(record.production_score))
    return reading_categories(model, bundle.dummies)


def challenger_model(record: ModelRecord, name: str, model: Model, bundle: Bundle) -> Model:
    data = bundle.data
    try:
        settle_features(model, data, not_features(record))
        model = reading_categories(model, find_dummies(data.table, model.info.features or (), data.path))
        if absent := [feature for feature in model.info.features or () if feature not in data.table]:
            cause = f"The data lacks columns that it reads: {listed(absent)}."
            raise CannotRun(Problem(cause, "Add them, or remove the challenger.", data.path))
        if not model.info.remote:
            model.score(data.table.head(100))
    except CannotRun as error:
        raise CannotRun(*(replace(it, cause=f"The challenger {name!r}: {it.cause}") for it in error.problems)) from None
    return model
