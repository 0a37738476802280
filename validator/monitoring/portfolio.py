"""Where every model stands, from the register."""

from __future__ import annotations

import os
from collections import Counter
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import quote

from validator.assessment.history.portfolio import ModelStatus, Portfolio
from validator.assessment.history.runs import History
from validator.assessment.history.trail import Standing, standings
from validator.assessment.history.trends import last_comparable
from validator.assessment.result import EXIT_STATUS
from validator.inputs.inventory import ModelRecord
from validator.inputs.monitoring import Monitoring
from validator.monitoring.schedule import next_due, validations
from validator.register.store import Register

# The first that any model has is the monitor's own.
EXIT_STATUSES: dict[Any, int] = {"failed": 2, **EXIT_STATUS}


def model_status(
    record: ModelRecord, history: History, monitoring: Monitoring, as_of: date, folder: Path
) -> ModelStatus:
    status = ModelStatus(id=record.id, name=record.name, owner=record.owner, tier=record.tier, action="not_due")
    runs = validations(history, as_of)
    if not runs:
        return status
    now = runs[-1].snapshot
    earlier = history.before(now)
    baseline = last_comparable(earlier, now)
    worst = max((m for m in now.measures if m.criterion == "evasion" and m.total), key=lambda m: m.rate, default=None)
    before = baseline and worst and baseline.measure(worst.attacker, worst.criterion)
    facts = {
        "action": "validated" if now.date == as_of else "not_due",
        "outcome": now.outcome,
        "previous_outcome": earlier[-1].outcome if earlier else None,
        "last_run": now.date,
        "next_due": next_due(runs[-1], record, monitoring),
        "evasion": worst and worst.rate,
        "evasion_change": worst.rate - before.rate if worst and before else None,
        "changes": tuple(now.changes(earlier[-1])) if earlier else (),
        "report": quote(Path(os.path.relpath(runs[-1].folder, folder)).as_posix()),
    }
    return status.model_copy(update=facts)


def assemble(models: list[ModelStatus], register: Register, as_of: date) -> Portfolio:
    """A model that is not due counts with its latest outcome: a breach does not lapse between runs."""
    models = sorted(models, key=lambda model: list(EXIT_STATUSES).index(_verdict(model)))
    ids = {model.id for model in models}
    findings = [finding for finding in standings(register.trail(), as_of) if finding.state != "closed"]
    return Portfolio(
        as_of=as_of,
        models=models,
        findings=findings,
        summary=_summarise(models, findings, as_of) + _orphans(findings, ids),
        exit_status=EXIT_STATUSES[_verdict(models[0])] if models else 0,
    )


def _verdict(model: ModelStatus) -> str:
    return "failed" if model.error or model.attach_error or not model.outcome else model.outcome


def _summarise(models: list[ModelStatus], findings: list[Standing], as_of: date) -> list[str]:
    actions, outcomes = Counter(model.action for model in models), Counter(model.outcome for model in models)
    today = Counter(finding.state for finding in findings if finding.updated == as_of)
    sentences = [
        f"Models: {actions['validated']} validated on this date, {actions['not_due']} not due, "
        f"{actions['failed']} could not run.",
        f"Latest outcomes: {outcomes['breach']} in breach, {outcomes['inconclusive']} inconclusive, "
        f"{outcomes['within_tolerance']} within tolerance.",
        f"Findings: {len(findings)} open, of which {today['new']} new, {today['reopened']} reopened, "
        f"{sum(finding.overdue for finding in findings)} overdue and "
        f"{sum(finding.state == 'eligible_for_closure' for finding in findings)} eligible for closure.",
    ]
    return sentences + [
        f"{model.id} went from {f'{model.previous_outcome} to {model.outcome}'.replace('_', ' ')}."
        for model in models
        if model.action == "validated" and model.previous_outcome not in (None, model.outcome)
    ]


def _orphans(findings: list[Standing], ids: set[str]) -> list[str]:
    gone = sorted({finding.model for finding in findings} - ids)
    return [f"These models have open findings and are not in this inventory: {', '.join(gone)}."] if gone else []
