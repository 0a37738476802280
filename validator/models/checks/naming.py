"""Gives a model that does not record its columns those of the data, unless the evidence is against their order."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from validator.errors import CannotRun, Problem
from validator.inputs.dataset import Dataset
from validator.models.checks.column_order import WrongOrder, is_order_shown
from validator.models.columns import LIST_FEATURES
from validator.models.model import Model


def settle_features(
    model: Model, dataset: Dataset, exclude: Collection[str | None] = (), *, is_reconciled: bool = False
) -> None:
    """`exclude` names the columns that have another use. Scores that are reconciled with production prove the order."""
    info, present = model.info, list(dataset.table.columns)
    if info.remote:
        return
    if info.features is not None:
        # LightGBM stores a space as an underscore.
        spaced = {name.replace(" ", "_"): name for name in present if name not in info.features}
        if spaced.keys() & set(info.features) - set(present):
            model.name_features([spaced.get(name, name) for name in info.features])
        return
    names = [name for name in present if name not in exclude]
    if info.feature_count == 1 and dataset.sequence:
        names = [dataset.sequence.column]
    elif info.reads_text:
        names = [name for name in names if pd.api.types.is_string_dtype(dataset.table[name].dtype)]
        if len(names) != 1:
            cause = f"The model reads one column of text and does not name it, and the data has {len(names)}."
            raise CannotRun(Problem(cause, "Name that column under `features` in its record.", dataset.path))
    fix = f"{LIST_FEATURES} The data has: {json.dumps(names, ensure_ascii=False)}"
    if info.feature_count not in (None, len(names)):
        cause = f"The model reads {info.feature_count} columns and does not name them, and the data has {len(names)}."
        raise CannotRun(Problem(cause, fix, dataset.path))
    model.name_features(names)
    is_open = info.feature_count and len(names) > 1 and not is_reconciled
    try:
        assumed = bool(is_open) and not is_order_shown(model, dataset.table[names], dataset.fraud)
    except WrongOrder as evidence:
        raise CannotRun(Problem(f"The model does not name its columns, and {evidence}.", fix, dataset.path)) from None
    note = f"The model does not record its columns. It was given the data's, in this order: {', '.join(names)}."
    model.info = replace(model.info, notes=(*model.info.notes, note), order_is_assumed=assumed)
