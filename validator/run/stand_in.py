"""Trains a model in place of one that the validator cannot get, so that poisoning can still be tested."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from validator.attacks import surrogates
from validator.attacks.poisoning import STAND_IN
from validator.errors import CannotRun, Problem, suggest
from validator.inputs.inventory import Inventory
from validator.inputs.model_source import ModelSource
from validator.models.model import Model
from validator.run.bundle import read_inputs
from validator.run.model_columns import not_features


def train_stand_in(
    inventory: Inventory, model_id: str, family: str, false_positive_rate: float, seed: int
) -> tuple[Model, Inventory]:
    """The stand-in, and an inventory whose record says nothing of the bank's own model and decision.

    The record has an ID of its own, so that its findings and history are never taken for the model's.
    """
    if family not in surrogates.FAMILIES:
        fix = suggest(family, surrogates.FAMILIES) or f"Use: {', '.join(surrogates.FAMILIES)}."
        raise CannotRun(Problem(f"There is no family {family!r}.", fix))
    if not 0 < false_positive_rate < 1:
        raise CannotRun(Problem(f"The false-positive rate is {false_positive_rate}.", "Give a share, such as 0.01."))
    record = inventory.record(model_id)
    features = record.features or (record.endpoint.features if record.endpoint else None)
    others = not_features(record)
    blank = ModelSource(fraud_label=record.fraud_label)
    record = record.model_copy(update={**dict(blank), "decision": None, "production_score": None, "challengers": []})
    bundle = read_inputs(record, features)
    training, data = bundle.training, bundle.data
    if training is None or training.fraud.all() or not training.fraud.any():
        cause = "A stand-in needs training data with both frauds and legitimate records."
        raise CannotRun(record.problem(cause, "Name such a file under `training_data`."))
    if data.fraud.all():
        raise CannotRun(Problem("The data has no legitimate record to set a threshold by.", "Add some.", data.path))
    features = list(bundle.features or (name for name in data.table if name not in others))
    model = surrogates.fit(surrogates.FAMILIES[family](seed), training, features)
    threshold = np.quantile(model.score(data.table[~data.fraud]), 1 - false_positive_rate)
    note = (
        f"This is a stand-in, and not the bank's model. It was trained on the training data, and declines "
        f"{100 * false_positive_rate:g}% of the held-out legitimate records. It has none of the bank's rules."
    )
    model.info = replace(
        model.info,
        description=f"Stand-in: {model.info.description}",
        format=STAND_IN,
        threshold=float(np.nextafter(threshold, 1)),
        notes=(note,),
    )
    record = record.model_copy(update={"id": f"{record.id}-{STAND_IN}", "name": f"Stand-in for {record.name}"})
    return model, inventory.model_copy(update={"models": [record]})
