"""The whole inventory on one date."""

from __future__ import annotations

from datetime import date
from typing import Literal

from validator.assessment.history.trail import Standing, Value


class ModelStatus(Value):
    id: str
    name: str
    owner: str
    tier: int | None
    action: Literal["validated", "not_due", "failed"]
    error: str | None = None
    """Why it could not run."""
    attach_error: str | None = None
    """Why its report is not on its ticket."""
    outcome: str | None = None
    """This and the rest are of its latest finished run, which for a failed model is an earlier one."""
    previous_outcome: str | None = None
    last_run: date | None = None
    next_due: date | None = None
    evasion: float | None = None
    """The share of attacked frauds that evade, for the strongest attacker."""
    evasion_change: float | None = None
    """Since the last comparable run."""
    changes: tuple[str, ...] = ()
    report: str | None = None
    """Its folder, as a relative URL from the portfolio's."""


class Portfolio(Value):
    as_of: date
    models: list[ModelStatus]
    """Those that need attention come first."""
    findings: list[Standing]
    """Every open finding, by due date."""
    summary: list[str]
    """Plain sentences on what changed."""
    exit_status: int
