"""What one run adds to the trail. It sets a finding's dates once, when it raises it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from datetime import date
from functools import partial

from validator.assessment.history.runs import History, Snapshot
from validator.assessment.history.trail import SEVERITIES, Entry, Standing, Value, standings

ASSUMPTIONS = ("model", "threshold", "action space", "policy")


class Sighting(Value):
    """A finding as this run would raise it."""

    title: str
    severity: str
    owner: str
    due: date
    baseline: int | None = None


def run_entries(
    history: History, now: Snapshot, seen: Mapping[str, Sighting], cleared: Collection[str], tested: Collection[str]
) -> list[Entry]:
    """`tested` are the findings whose test ran, whatever it showed."""
    known = {standing.id: standing for standing in standings(history.trail, now.date)}
    entries = [_raised(now, finding, sighting) for finding, sighting in seen.items() if finding not in known]
    for finding, standing in known.items():
        if now.date < standing.updated:  # a run on an earlier period says nothing of today
            continue
        if finding in seen:
            entry = _seen_again(history, now, standing, seen[finding])
        else:
            entry = _not_seen(history, now, standing, finding in cleared, finding in tested)
        if entry:
            entries.append(entry)
    return entries


def _raised(now: Snapshot, finding: str, sighting: Sighting) -> Entry:
    sets = sighting.model_dump() | {"raised": now.date, "first_due": sighting.due, "last_seen": now.date}
    sets["measured_severity"] = sighting.severity
    return Entry(finding=finding, model=now.model, kind="new", date=now.date, sets=sets)


def _seen_again(history: History, now: Snapshot, standing: Standing, sighting: Sighting) -> Entry | None:
    sets = sighting.model_dump(include={"title", "owner", "baseline"}) | {"last_seen": now.date}
    rise = SEVERITIES.index(sighting.severity) - SEVERITIES.index(standing.measured_severity)
    if rise > 0 or (rise < 0 and not any(map(now.is_weaker, history.finders(standing.id)))):
        sets |= {"severity": sighting.severity, "measured_severity": sighting.severity}
    entry = partial(Entry, finding=standing.id, model=now.model, date=now.date)
    if standing.state == "closed":
        why = "It was closed and has been found again. Its dates stand."
        return entry(kind="reopened", why=why, sets=sets | {"accepted_until": None})
    sets = {name: value for name, value in sets.items() if getattr(standing, name) != value}
    if not sets and standing.state in ("new", "persisting", "reopened"):
        return None
    return entry(kind="persisting", sets=sets)


def _not_seen(history: History, now: Snapshot, standing: Standing, clean: bool, tested: bool) -> Entry | None:
    if standing.state == "closed":
        return None
    entry = partial(Entry, finding=standing.id, model=now.model, date=now.date)
    if clean and not any(map(now.is_weaker, history.finders(standing.id))):
        why = "The retest was clean."
        changes = now.changes(history.finders(standing.id)[-1])
        if "data" not in changes:
            why += " It used the same data, and the closure test asks for new data."
        if changed := [name for name in changes if name in ASSUMPTIONS]:
            why += f" It used another {' and '.join(changed)}: confirm that change before closing."
        result = entry(kind="eligible_for_closure", why=why)
    elif standing.state == "eligible_for_closure" and set(now.changes(history.runs[-1].snapshot)) <= {"search"}:
        return None
    elif clean:
        result = entry(kind="not_retested", why="This run's test was weaker than the one that found it.")
    elif tested:
        result = entry(kind="not_retested", why="Its test showed no breach, and did not show that there is none.")
    else:
        result = entry(kind="not_retested", why="This run did not include its test.")
    repeat = (result.kind, result.date, result.why) == (standing.state, standing.updated, standing.note)
    return None if repeat else result
