"""Validates every model that is due, and reports on the whole inventory."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from validator.assessment.history.portfolio import ModelStatus, Portfolio
from validator.errors import CannotRun
from validator.inputs.inventory import Inventory, ModelRecord, read_inventory
from validator.monitoring.folders import dated_folder
from validator.monitoring.portfolio import assemble, model_status
from validator.monitoring.prometheus import write_metrics
from validator.monitoring.schedule import validations, why_due
from validator.monitoring.task import Task, validate_once
from validator.monitoring.workers import in_processes, on_cluster
from validator.register.store import Register, register_location
from validator.run.folder import check_folder
from validator.run.options import Options

log = logging.getLogger("validator.monitor")


def monitor(
    inventory_file: Path,
    *,
    as_of: date | None = None,
    out: Path = Path("reports"),
    everything: bool = False,
    scheduler: str | None = None,
    attach: bool = False,
    prometheus: Path | None = None,
    **keywords: Any,
) -> Portfolio:
    """The keywords go to each model's `validate`. The register is the only state, so a second call resumes a first."""
    as_of, out = as_of or date.today(), out.resolve()
    options = Options.given(inventory_id="", attach=attach, **keywords)
    if options.only:
        from validator.run.suite import choose_tests

        keywords["only"] = list(dict.fromkeys([*options.only, "cost-to-evade"]))
        choose_tests(keywords["only"])
    inventory = read_inventory(inventory_file.absolute())
    register = Register(register_location(inventory))
    register.check_writable()
    check_folder(out / "portfolio" / "next", "")
    tasks = _due(inventory, register, as_of, out, everything, keywords)
    log.info("%d of %d models are due on %s", len(tasks), len(inventory.models), as_of)
    errors = _validate(tasks, register, options.jobs, scheduler) if tasks else {}

    with dated_folder(out, "portfolio") as folder:
        models = []
        for record in inventory.models:
            history = register.history(record.id)
            status = model_status(record, history, inventory.monitoring, as_of, folder)
            if record.id in errors:
                status = status.model_copy(update={"action": "failed", "error": _headline(errors[record.id])})
            elif attach and (runs := validations(history, as_of)):
                with register.claim(record.id):  # or two monitors would both find the ticket empty
                    status = _attach(record, Path(runs[-1].folder), status)
            models.append(status)
        portfolio = assemble(models, register, as_of)
        _publish(portfolio, inventory, folder, options.formats)
    if prometheus:
        write_metrics(portfolio, prometheus)
    return portfolio


def _due(
    inventory: Inventory, register: Register, as_of: date, out: Path, everything: bool, options: dict[str, Any]
) -> list[Task]:
    # A worker on another machine does not have this process's VALIDATE_REGISTER.
    monitoring = inventory.monitoring.model_copy(update={"register_at": register.shareable})
    tasks = []
    for record in inventory.models:
        history = register.history(record.id)
        if reason := why_due(history, record, monitoring, as_of) or ("asked for" if everything else None):
            log.info("%s: %s", record.id, reason)
            alone = inventory.model_copy(update={"models": [record], "monitoring": monitoring})
            tasks.append(Task(alone, as_of, out, len(validations(history, as_of)), options))
    return tasks


def _validate(tasks: list[Task], register: Register, jobs: int, scheduler: str | None) -> dict[str, str]:
    """Why each model that failed did."""
    each = 1 if scheduler else max(jobs // len(tasks), 1)
    tasks = [replace(task, options=task.options | {"jobs": each}) for task in tasks]
    answers = on_cluster(validate_once, tasks, scheduler) if scheduler else in_processes(validate_once, tasks, jobs)
    errors = {}
    for done, (task, error) in enumerate(answers, 1):
        runs = validations(register.history(task.model), task.as_of)
        if len(runs) > task.runs_before:
            last = runs[-1]
            log.info("%s: %s (%d of %d) %s", task.model, last.snapshot.outcome, done, len(tasks), last.folder)
        else:
            errors[task.model] = str(error or "Its run is not in the register, so the worker does not share that.")
            log.error("%s: could not run (%d of %d): %s", task.model, done, len(tasks), errors[task.model])
    return errors


def _attach(record: ModelRecord, folder: Path, status: ModelStatus) -> ModelStatus:
    """Also for a model that is not due, which makes up for an upload that failed or was interrupted."""
    from validator.tickets.attach import attach_run

    if record.ticket is None or (status.action == "not_due" and not any(folder.glob("*.pdf"))):
        log.info("%s: nothing to attach, since it has no %s", record.id, "PDF here" if record.ticket else "ticket")
        return status
    try:
        log.info("%s: %s", record.id, attach_run(folder, record))
    except CannotRun as error:
        log.error("%s: not attached: %s", record.id, error)
        return status.model_copy(update={"attach_error": _headline(str(error))})
    return status


def _headline(error: str) -> str:
    """The lines after the first can quote a record, so they go only to the log."""
    return error.partition("\n")[0]


def _publish(portfolio: Portfolio, inventory: Inventory, folder: Path, formats: Sequence[str]) -> None:
    (folder / "portfolio.json").write_text(portfolio.model_dump_json(indent=1) + "\n", encoding="utf-8")
    if {"pdf", "html"} & set(formats):
        from validator.report.portfolio import write_portfolio

        for note in write_portfolio(portfolio, inventory.report, folder, formats).notes:
            log.warning("%s", note)
    for line in [*portfolio.summary, f"Portfolio: {folder}"]:
        log.info("%s", line)
