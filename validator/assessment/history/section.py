"""What a report says about earlier runs."""

from __future__ import annotations

from datetime import date

from validator.assessment.history.trail import Standing, Value


class Point(Value):
    date: date
    count: int
    total: int
    rate: float
    low: float
    high: float
    comparable: bool
    """With this run. The last point is this run."""


class Trend(Value):
    """One criterion's rate for one attacker, over the runs."""

    attacker: str
    criterion: str
    points: list[Point]
    since: date | None
    """The last comparable run. With none, `change` and `p_value` are None too."""
    change: float | None
    p_value: float | None
    worse: bool
    """The rise is significant."""


class Shift(Value):
    """The share of records on the side of a feature that the cheapest evasions move to, then and now."""

    side: str
    """In words, such as "under 120" or "mobile"."""
    missed_before: float
    missed_now: float
    all_before: float
    all_now: float
    p_value: float
    following: bool
    """Missed frauds have moved that way significantly, and further than all records have."""


class Drift(Value):
    feature: str
    psi: float
    """The population stability index over all records."""
    level: str
    """stable (under 0.1), moderate (under 0.25) or large."""
    shift: Shift | None = None
    """None where the cheapest evasions seldom move it, or too few frauds were missed."""


class HistorySection(Value):
    recorded: bool
    """False for a trial run, which reads the register and adds nothing to it."""
    findings: list[Standing]
    """Every finding of this model in the register, this run's included."""
    previous: date | None
    """The run before this one. None for the first, which has no trends and no drift."""
    changes: list[str]
    """What differs from that run: model, data, threshold, action space, policy, search."""
    summary: list[str]
    """Plain sentences on the changes and the trends."""
    trends: list[Trend]
    drift_since: date | None
    """The last run on other data."""
    drift: list[Drift]
    drift_summary: list[str]
