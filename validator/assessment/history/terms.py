"""Fingerprints of what a model is held to."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from validator.errors import CannotRun
from validator.inputs.action_space import ActionSpace
from validator.inputs.inventory import ModelRecord
from validator.inputs.policy import Policy, read_policy
from validator.inputs.reading import read_spec
from validator.models.digest import fingerprint

COMMENTARY: dict[str, Any] = {
    **dict.fromkeys(("approved_by", "approved_until", "draft", "frozen"), True),
    "features": {"__all__": {"__all__": {"rationale"}}},
    "actions": {"__all__": {"rationale"}},
}
"""A renewed approval or a better comment must not hide a trend."""
SCORING: dict[str, Any] = {
    **dict.fromkeys(("threshold", "decision", "score", "higher_is", "features", "categories", "bundle"), True),
    **dict.fromkeys(("label", "fraud_label", "sample"), True),
    "vocabulary": {"column", "input", "length", "padding", "truncation", "padding_id", "unknown_id"},
    "endpoint": {"url", "features", "request", "reply", "returns", "approve", "decline"},
}
"""The keys of a record, other than paths, that decide which frauds are caught."""


def of_spaces(spaces: Iterable[ActionSpace]) -> str:
    terms = (space.model_dump(mode="json", exclude=COMMENTARY, exclude_defaults=True) for space in spaces)
    return fingerprint(sorted(map(fingerprint, terms)))


def of_policy(policy: Policy) -> str:
    return fingerprint(policy.model_dump(exclude={"default", "default_tolerances", "due_days"}))


def as_declared(record: ModelRecord) -> str | None:
    """From the record and its YAML files alone, so that the schedule need not load a model. None if one is faulty."""
    try:
        spaces, policy = [read_spec(ActionSpace, path) for path in record.action_space], read_policy(record.policy)
    except CannotRun:
        return None
    waived = sorted(name for space in spaces for name in space.frozen)
    return fingerprint([record.model_dump(mode="json", include=SCORING), of_spaces(spaces), waived, of_policy(policy)])
