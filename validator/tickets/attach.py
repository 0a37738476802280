"""A finished run's PDF and summary, to its model's ticket. Nothing else in the folder is ever read out."""

from __future__ import annotations

import shlex
from pathlib import Path

from validator.assessment.result import Result, read_unedited
from validator.errors import CannotRun, Problem
from validator.inputs.inventory import ModelRecord
from validator.inputs.ticket import Ticket
from validator.models.digest import sha256
from validator.tickets.delivery import SYSTEMS, Delivery


def check_ticket(record: ModelRecord) -> None:
    """Finds a missing ticket or credential before a long run. It sends nothing."""
    ticket = _ticket(record)
    SYSTEMS[ticket.system](ticket).service.close()


def attach_run(folder: Path, record: ModelRecord, *, dry_run: bool = False) -> str:
    """Returns a line that says what was done."""
    result = read_unedited(folder)
    pdf = _report(folder, result)
    delivery = Delivery(_ticket(record), pdf.stem, pdf.read_bytes(), _summary(result))
    if dry_run:
        return delivery.describe()
    try:
        return delivery.send()
    except CannotRun as error:
        inventory = ["--inventory", str(record.source_file)] if record.source_file else []
        retry = f"Retry with: {shlex.join(['validate', 'attach', str(folder), *inventory])}"
        raise CannotRun(*error.problems, Problem(f"The report is kept in {folder}.", retry)) from None


def _ticket(record: ModelRecord) -> Ticket:
    if record.ticket is None:
        fix = "Add to its record: ticket: {system: jira-cloud, url: https://example.atlassian.net, key: MRM-412}"
        raise CannotRun(record.problem(f"{record.id} has no ticket.", fix))
    return record.ticket


def _report(folder: Path, result: Result) -> Path:
    """By its own name and hash, so that no other PDF in the folder can be taken for it."""
    pdf = folder / f"{Path(result.run.reports[0]).stem if result.run.reports else 'report'}.pdf"
    if not pdf.is_file() or pdf.is_symlink():
        raise CannotRun(Problem("The run has no PDF to attach.", "Validate again with pdf among the formats.", pdf))
    if sha256(pdf) not in result.run.reports_sha256:
        fix = "Restore it, or write it again with `validate issue`."
        raise CannotRun(Problem("This is not the PDF that the run wrote, so it may hold customers' records.", fix, pdf))
    return pdf


def _summary(result: Result) -> list[str]:
    model, people = result.model, result.population
    outcome = result.outcome.replace("_", " ")
    lines = [f"Adversarial validation of {model.id} ({model.name}) on {result.as_of}. Measured outcome: {outcome}."]
    if people.attacked:
        lines.append(f"Evasions were found for {people.evaded:,} of the {people.attacked:,} frauds attacked.")
    if result.history and not result.history.recorded:
        lines.append("This was a trial run, and is not in the register.")
    return lines + [
        f"{f.id}: {f.title}. Measured severity {f.severity}, owner {f.owner}, due {f.due}." for f in result.findings
    ]
