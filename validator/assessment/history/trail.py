"""A finding's life: the entries of the append-only trail, and where they leave it."""

from __future__ import annotations

import datetime
from collections.abc import Iterable
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

State = Literal["new", "persisting", "reopened", "not_retested", "eligible_for_closure", "closed"]
Action = Literal["response", "extension", "acceptance", "closure", "severity"]
SEVERITIES = ("low", "medium", "high")


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Entry(Value):
    """What a run saw of a finding, or what a person decided about it."""

    finding: str
    model: str
    kind: Literal["new", "persisting", "reopened", "not_retested", "eligible_for_closure"] | Action
    date: date
    by: str | None = None
    """None for a run."""
    why: str = ""
    sets: dict[str, Any] = {}
    """The fields of the finding's standing that this entry changes."""
    recorded_at: datetime.datetime | None = None


class Decision(Value):
    kind: Action
    date: date
    by: str
    why: str
    until: datetime.date | None = None
    """The new due date of an extension, or the last day of a risk acceptance."""


class Standing(Value):
    """One finding in the register, on one date."""

    id: str
    model: str
    title: str
    severity: str
    measured_severity: str
    """A person's change of severity stands until this changes."""
    owner: str
    raised: date
    first_due: date
    due: date
    """Only a person's extension moves it."""
    state: State
    note: str = ""
    """A sentence on why it is in that state, where one is needed."""
    last_seen: date
    updated: date
    """The date of the latest run that set its state."""
    accepted_until: date | None = None
    overdue: bool = False
    status: str = ""
    """All of the above in words, such as "persisting, overdue"."""
    decisions: list[Decision] = []
    baseline: int | None = None
    """For a worsening, the register's number of the run that it is measured from."""


def standings(trail: Iterable[Entry], on: date) -> list[Standing]:
    """Every finding as the trail leaves it: open before closed, then by due date."""
    fields: dict[str, dict[str, Any]] = {}
    for entry in trail:
        finding = fields.setdefault(entry.finding, {"id": entry.finding, "model": entry.model, "decisions": []})
        finding.update(entry.sets)
        if entry.by is None:
            finding.update(state=entry.kind, note=entry.why, updated=entry.date)
        else:
            until = entry.sets.get("due") or entry.sets.get("accepted_until")
            finding["decisions"].append({**entry.model_dump(), "until": until})
    dated = (_on_date(Standing.model_validate(finding), on) for finding in fields.values())
    return sorted(dated, key=lambda standing: (standing.state == "closed", standing.due, standing.id))


def has_status(standing: Standing, status: str, on: date) -> bool:
    flags = {"open": standing.state != "closed", "overdue": standing.overdue, "accepted": _is_accepted(standing, on)}
    return flags.get(status, standing.state == status)


def _is_accepted(standing: Standing, on: date) -> bool:
    return standing.state != "closed" and standing.accepted_until is not None and on <= standing.accepted_until


def _on_date(standing: Standing, on: date) -> Standing:
    accepted = _is_accepted(standing, on)
    overdue = standing.state != "closed" and not accepted and on > standing.due
    words = [standing.state.replace("_", " ")]
    if standing.accepted_until and standing.state != "closed":
        words.append(f"risk {'accepted until' if accepted else 'acceptance ended'} {standing.accepted_until}")
    if overdue:
        words.append("overdue")
    return standing.model_copy(update={"overdue": overdue, "status": ", ".join(words)})
