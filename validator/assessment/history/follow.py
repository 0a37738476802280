"""Sets a Result against the model's history: the register's dates, the trends and the drift."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from validator.assessment.findings import finding_id
from validator.assessment.history.drift import Observed, drift, summarise_drift
from validator.assessment.history.retest import Sighting, run_entries
from validator.assessment.history.runs import History, Snapshot
from validator.assessment.history.section import HistorySection
from validator.assessment.history.trail import SEVERITIES, Entry, standings
from validator.assessment.history.trends import last_comparable, summarise, trends
from validator.assessment.history.worsening import TREND, judge_worsening
from validator.assessment.result import Result
from validator.attacks.cost_to_evade import NAME


@dataclass(frozen=True)
class Followed:
    result: Result
    snapshot: Snapshot
    entries: list[Entry]
    """With the snapshot, what the register has to keep."""


def _tested(result: Result) -> Iterator[str]:
    for attacker in result.attackers:
        ran = [name for name, test in attacker.tests.items() if test.status == "ran"]
        yield from (finding_id(result.model.id, name, attacker.name) for name in ran + [TREND] * (NAME in ran))


def follow(result: Result, now: Snapshot, observed: Observed, history: History, *, recorded: bool) -> Followed:
    worsening = judge_worsening(result, history, now)
    findings = sorted([*result.findings, *worsening.findings], key=lambda finding: -SEVERITIES.index(finding.severity))
    seen = {finding.id: Sighting(**dict(finding), baseline=worsening.baselines.get(finding.id)) for finding in findings}
    cleared = [*result.cleared, *worsening.cleared]
    entries = run_entries(history, now, seen, cleared, set(_tested(result)))
    register = {standing.id: standing for standing in standings([*history.trail, *entries], now.date)}

    earlier, confidence = history.before(now), result.policy.confidence
    rates = trends(earlier, now, last_comparable(earlier, now), confidence)
    other_data = next((then for then in reversed(earlier) if "data" in now.changes(then)), None)
    features = drift(other_data, observed, confidence) if other_data else []
    section = HistorySection(
        recorded=recorded,
        findings=list(register.values()),
        previous=earlier[-1].date if earlier else None,
        changes=now.changes(earlier[-1]) if earlier else [],
        summary=summarise(earlier, now, rates),
        trends=rates,
        drift_since=other_data.date if other_data else None,
        drift=features,
        drift_summary=summarise_drift(features),
    )
    dated = [f.model_copy(update=register[f.id].model_dump(include={"raised", "due"})) for f in findings]
    return Followed(
        result.model_copy(update={"findings": dated, "cleared": cleared, "history": section}),
        now.model_copy(update={"findings": list(seen)}),
        entries,
    )
