"""Where a result goes: the register, the run's folder and the ticket."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from validator.assessment.history.terms import as_declared
from validator.assessment.result import EVIDENCE_FILE, Result
from validator.assessment.tested import Tested
from validator.attacks.cost_to_evade import NAME
from validator.errors import CannotRun
from validator.inputs.inventory import Inventory, ModelRecord
from validator.inputs.monitoring import newest_file
from validator.register.store import Register, register_location
from validator.run.folder import UNFINISHED_RESULT, check_folder, staged
from validator.run.options import Options
from validator.run.recording import recorded

log = logging.getLogger("validator")


class Outputs:
    """Making one checks each destination, so that none fails after the work is done."""

    def __init__(self, inventory: Inventory, record: ModelRecord, options: Options, trial: bool) -> None:
        self.branding, self.record, self.options, self.trial = inventory.report, record, options, trial
        self.out = Path(options.out).expanduser() if options.out else None
        self.declared = as_declared(record) if _terms(record) == _terms(inventory.record(record.id)) else None
        self.reports = {"pdf", "html"} & set(options.formats)
        self.register = Register(register_location(inventory))
        check_folder(self.out, record.id)
        if not trial:
            self.register.check_writable()
        if self.reports:
            from validator.report.house_style import check_house_style

            check_house_style(self.branding)
        if options.attach:
            from validator.tickets.attach import check_ticket

            check_ticket(record)

    def publish(self, measured: Result, every: Sequence[Tested], evidence: bytes) -> Result:
        strongest = next(tested for tested in every if tested.case.space.spec.name == measured.attackers[0].name)
        cases, cheapest = [tested.case for tested in every], strongest.evidence.get(NAME, [])
        with (
            recorded(measured, cases, cheapest, self.register, trial=self.trial, declared=self.declared) as result,
            staged(measured.folder) as staging,
        ):
            (staging / EVIDENCE_FILE).touch(0o600)
            (staging / EVIDENCE_FILE).write_bytes(evidence)
            result = result.sealed(self._write_reports(result, staging))
            (staging / UNFINISHED_RESULT).write_text(result.to_json(), encoding="utf-8")
        return result

    def _write_reports(self, result: Result, folder: Path) -> list[Path]:
        if not self.reports:
            return []
        from validator.report.document import write_report

        written = write_report(result, self.branding, folder, self.reports)
        for note in written.notes:
            log.warning(note)
        return written.paths

    def attach(self, result: Result) -> None:
        if self.options.attach:
            from validator.tickets.attach import attach_run

            # Twin runs make the same PDF, and each would find the ticket without it.
            with nullcontext() if self.trial else self.register.claim(self.record.id):
                log.info(attach_run(result.folder, self.record))


def _terms(record: ModelRecord) -> set[Path]:
    """The files that say what the model is held to, and on which records."""
    data = record.data
    with suppress(CannotRun):
        data = data and newest_file(data)
    return {path.resolve() for path in (*record.action_space, record.policy, data) if path}
