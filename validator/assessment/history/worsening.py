"""The finding that a significant worsening raises, and the retest that clears it."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import timedelta

from validator.assessment.attacker import Attacker
from validator.assessment.findings import finding_id
from validator.assessment.history.runs import History, Snapshot
from validator.assessment.history.section import Trend
from validator.assessment.history.trail import SEVERITIES, standings
from validator.assessment.history.trends import describe_change, last_comparable, trends
from validator.assessment.result import Finding, Result
from validator.assessment.wording import percent

TREND = "trend"


@dataclass
class Worsening:
    findings: list[Finding] = field(default_factory=list)
    baselines: dict[str, int] = field(default_factory=dict)
    cleared: list[str] = field(default_factory=list)


def judge_worsening(result: Result, history: History, now: Snapshot) -> Worsening:
    """An open finding keeps its first baseline, or a rate that merely stayed high would clear it."""
    earlier, judged = history.before(now), Worsening()
    known = {standing.id: standing for standing in standings(history.trail, now.date) if standing.state != "closed"}
    latest = last_comparable(earlier, now)
    for attacker in result.attackers:
        name = finding_id(now.model, TREND, attacker.name)
        first = [run for run in history.runs if name in known and run.id == known[name].baseline]
        first = [run for run in first if now.is_comparable(run.snapshot) and run.snapshot.date <= now.date]
        for run in [*first, *(run for run in history.runs if run.snapshot is latest)]:
            measured = trends(earlier, now, run.snapshot, result.policy.confidence)
            if worse := [trend for trend in measured if trend.worse and trend.attacker == attacker.name]:
                judged.findings.append(_finding(name, result, attacker, worse, now.changes(run.snapshot)))
                judged.baselines[name] = run.id
                break
        else:
            is_barred = attacker.cut_short or attacker.order_is_assumed or attacker.doubts
            if first and not is_barred and _has_recovered(attacker.name, now, first[0].snapshot):
                judged.cleared.append(name)
    return judged


def _has_recovered(attacker: str, now: Snapshot, baseline: Snapshot) -> bool:
    pairs = [(then, now.measure(attacker, then.criterion)) for then in baseline.measures if then.attacker == attacker]
    return all(
        later and later.total and later.rate <= then.high and later.proven >= then.proven for then, later in pairs
    )


def _finding(name: str, result: Result, attacker: Attacker, worse: list[Trend], changes: list[str]) -> Finding:
    risen = {trend.criterion for trend in worse}
    breached = [criterion.severity for criterion in attacker.criteria if criterion.name in risen and criterion.severity]
    severity = max(breached, key=SEVERITIES.index) if breached else "low"
    changed = f"the {' and the '.join(changes)} changed" if changes else "no input is known to have changed"
    return Finding(
        id=name,
        title="The model has become easier to evade",
        test=TREND,
        attacker=attacker.name,
        severity=severity,
        severity_reason=(
            f"A rate that rose now breaches the policy at the {severity} level."
            if breached
            else "The rates that rose are not shown to breach the policy."
        ),
        condition=f"For {attacker.name}, {'; '.join(map(describe_change, worse))}.",
        criterion=f"No rate rises between comparable runs by more than chance explains, at "
        f"{percent(result.policy.confidence)} confidence.",
        cause=f"Between the two runs {changed}. The comparison does not show why the rates rose.",
        effect="More of the fraud in the sample can get through than could at the earlier run.",
        recommendation="Validate the earlier model on the new data, as a trial run, to tell a weaker model from a "
        "change in the fraud. Then correct the model or add a control.",
        closure_test=f"In a comparable run, no rate is above its confidence interval of {worse[0].since}.",
        owner=result.model.owner,
        raised=result.as_of,
        due=result.as_of + timedelta(days=getattr(result.policy.due_days, severity)),
    )
