"""Carries out a plan in this interpreter, which has been found fit to read its files."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from validator.errors import CannotRun, Problem
from validator.models import formats
from validator.models.assembly import assemble
from validator.models.bundle import unpack
from validator.models.columns import recorded_names
from validator.models.estimator import EstimatorModel
from validator.models.formats import catboost_file, lightgbm_text, xgboost_file
from validator.models.model import Model
from validator.models.output import fraud_class
from validator.models.parts import library
from validator.models.plan import Plan

_BARE_BOOSTERS = {
    ("lightgbm", "Booster"): lightgbm_text.as_estimator,
    ("xgboost", "Booster"): xgboost_file.as_estimator,
    ("catboost", "CatBoost"): catboost_file.as_estimator,
}


def open_model(plan: Plan) -> Model:
    files = []
    for name, format_name in plan.files:
        with formats.reading(Path(name), format_name) as reader:
            files.append((Path(name).stem, reader.read(Path(name), plan)))
    with formats.reading(Path(name), format_name):
        try:
            return _join(files, plan)
        except CannotRun as error:
            raise CannotRun(*(replace(found, file=found.file or Path(name)) for found in error.problems)) from error


def _join(files: list[tuple[str, Any]], plan: Plan) -> Model:
    bundle = unpack(files, plan.bundle)
    score = None if hasattr(bundle.model, "output_name") else plan.score
    if as_estimator := _BARE_BOOSTERS.get((library(bundle.model), type(bundle.model).__name__)):
        if score == "predict" and library(bundle.model) != "catboost":
            score = None  # a booster's own `predict` gives probabilities, and a classifier's gives decisions
        bundle.model = as_estimator(bundle.model)
    estimator, names = assemble(bundle, plan.features)
    recorded = recorded_names(estimator)
    if plan.features and recorded and set(plan.features) != set(recorded) and not _respelt(plan.features, recorded):
        cause = f"The record's `features` are not the columns that the model names: {', '.join(recorded)}."
        raise CannotRun(Problem(cause, "Remove `features` from the record."))
    if not plan.features and recorded and not (names and _respelt(names, recorded)):
        names = list(recorded)
    names = names or plan.signature
    if names and plan.vocabulary and plan.vocabulary["column"] not in names:
        names = [plan.vocabulary["column"], *names]

    threshold = _bundled_threshold(bundle.thresholds, plan.threshold)
    fraud_label = plan.fraud_label
    if bundle.target_classes:
        fraud_label = fraud_class(bundle.target_classes, fraud_label, None)
    model = EstimatorModel(
        estimator,
        plan.jobs,
        features=names,
        categories=plan.categories,
        score=score,
        fraud_label=fraud_label,
        higher_is=plan.higher_is,
        has_threshold=plan.has_threshold or threshold is not None,
    )
    if score == "predict" and model.info.decisions_only and plan.has_threshold:
        cause = "The model's `predict` gives decisions, so the record's threshold would have no effect."
        raise CannotRun(Problem(cause, "Remove `score` if production applies the threshold, or else the threshold."))
    if threshold is not None and model.info.threshold is not None:
        _bundled_threshold({"the bundle": threshold, "its wrapper": model.info.threshold}, None)
    elif threshold is not None:
        model.info = replace(model.info, threshold=threshold)
    listed = {
        "Before the model, these saved steps were applied, in order": [key for key, _ in bundle.steps],
        "These parts of the model's file were not applied": bundle.unused,
    }
    notes = tuple(f"{what}: {', '.join(keys)}." for what, keys in listed.items() if keys)
    model.info = replace(model.info, notes=notes, fills=bundle.fills)
    return model


def _respelt(names: list[str], recorded: tuple[str, ...]) -> bool:
    """LightGBM stores a space as an underscore."""
    return tuple(name.replace(" ", "_") for name in names) == recorded


def _bundled_threshold(thresholds: Mapping[str, float], recorded: float | None) -> float | None:
    """Among several, the record may choose."""
    values = set(thresholds.values())
    chosen = {value for value in values if recorded is not None and math.isclose(value, recorded)} or values
    if len(chosen) > 1:
        cause = f"The artifact holds several thresholds: {', '.join(f'{k} {v}' for k, v in thresholds.items())}."
        raise CannotRun(Problem(cause, "Put the one that production uses under `threshold` in the record."))
    return next(iter(chosen), None)
