"""When a model is due."""

from __future__ import annotations

from datetime import date
from pathlib import Path

from validator.assessment.history.runs import History, Run
from validator.assessment.history.terms import as_declared
from validator.assessment.result import RESULT_FILE
from validator.errors import CannotRun
from validator.inputs.inventory import ModelRecord
from validator.inputs.monitoring import Monitoring
from validator.models.files import checked_digest, companions_of
from validator.models.mlflow_folder import read_mlflow_folder


def validations(history: History, as_of: date) -> list[Run]:
    """The runs up to this date that count towards the schedule."""
    return [run for run in _attempts(history, as_of) if _is_written(run)]


def next_due(last: Run, record: ModelRecord, monitoring: Monitoring) -> date:
    """The first of a month, so that one late run does not make every later one late."""
    day = last.snapshot.date
    year, month = divmod(day.year * 12 + day.month - 1 + monitoring.months(record.tier), 12)
    return date(year, month + 1, 1)


def why_due(history: History, record: ModelRecord, monitoring: Monitoring, as_of: date) -> str | None:
    runs = validations(history, as_of)
    if not runs:
        return "never validated"
    if runs[-1] is not _attempts(history, as_of)[-1]:
        return "its latest run did not finish"
    if (due := next_due(runs[-1], record, monitoring)) <= as_of:
        return f"due since {due}"
    if _is_replaced(record, runs[-1]):
        return "its artifact is not the one last validated"
    if as_declared(record) != runs[-1].snapshot.declared:
        return "its threshold, rules, scoring, action space or policy changed"
    return None


def _attempts(history: History, as_of: date) -> list[Run]:
    return [run for run in history.runs if run.snapshot.date <= as_of and run.snapshot.full]


def _is_written(run: Run) -> bool:
    # A kill can fall between the report's last step and the register's note of it.
    return run.finished or (Path(run.folder) / RESULT_FILE).exists()


def _is_replaced(record: ModelRecord, last: Run) -> bool:
    if record.artifact is None or record.endpoint:
        return False
    try:
        model = read_mlflow_folder(record.artifact).model if record.artifact.is_dir() else record.artifact
        return [checked_digest(model), *companions_of(record, model).values()] != last.snapshot.inputs["model"].split()
    except (OSError, CannotRun):
        return True
