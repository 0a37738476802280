"""The portfolio in Prometheus's text format, for the node exporter's textfile collector."""

from __future__ import annotations

import time
from collections import Counter
from datetime import UTC, date, datetime
from pathlib import Path

from validator.assessment.history.portfolio import Portfolio
from validator.assessment.history.trail import SEVERITIES
from validator.assessment.result import EXIT_STATUS
from validator.errors import CannotRun, Problem

ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def write_metrics(portfolio: Portfolio, path: Path) -> None:
    models = portfolio.models
    by_severity = Counter((finding.model, finding.severity) for finding in portfolio.findings)
    overdue = Counter(finding.model for finding in portfolio.findings if finding.overdue)
    gauges: dict[tuple[str, str], list[tuple[dict[str, str], float]]] = {
        ("monitor_timestamp_seconds", "When the monitor last finished."): [({}, round(time.time()))],
        ("monitor_exit_status", "Its exit status."): [({}, portfolio.exit_status)],
        ("model_failed", "1 if the model could not run, or its report could not be attached."): [
            ({"model": m.id}, int(bool(m.error or m.attach_error))) for m in models
        ],
        ("model_outcome", "1 for the outcome of the latest run."): [
            ({"model": m.id, "outcome": name}, int(m.outcome == name)) for m in models for name in EXIT_STATUS
        ],
        ("model_evasion_ratio", "The share of attacked frauds that evade."): [
            ({"model": m.id}, m.evasion) for m in models if m.evasion is not None
        ],
        ("model_last_run_timestamp_seconds", "The date of the latest run."): [
            ({"model": m.id}, _midnight(m.last_run)) for m in models if m.last_run
        ],
        ("findings_open", "Findings that are not closed."): [
            ({"model": m.id, "severity": level}, by_severity[m.id, level]) for m in models for level in SEVERITIES
        ],
        ("findings_overdue", "Open findings past their due date."): [({"model": m.id}, overdue[m.id]) for m in models],
    }
    lines = []
    for (name, meaning), samples in gauges.items():
        lines += [f"# HELP validate_{name} {meaning}", f"# TYPE validate_{name} gauge"]
        lines += [f"validate_{name}{_labels(labels)} {value}" for labels, value in samples]
    # The collector reads at any moment, so the file changes in one step.
    draft = path.parent / f".{path.name}.{time.time_ns()}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes("".join(f"{line}\n" for line in lines).encode())
        draft.replace(path)
    except OSError as error:
        raise CannotRun(Problem(f"{error.strerror}.", "Give --prometheus a file that can be written.", path)) from None


def _labels(labels: dict[str, str]) -> str:
    pairs = ",".join(f'{name}="{value.translate(ESCAPES)}"' for name, value in labels.items())
    return f"{{{pairs}}}" if pairs else ""


def _midnight(day: date) -> int:
    return int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp())
