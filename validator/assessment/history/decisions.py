"""What a person may decide about a finding."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import Any

from validator.assessment.history.trail import Action, Entry, Standing
from validator.errors import CannotRun, Problem, suggest


def find(findings: list[Standing], finding_id: str) -> Standing:
    by_id = {finding.id: finding for finding in findings}
    if finding_id not in by_id:
        fix = suggest(finding_id, by_id) or "List them with `validate findings`."
        if of_model := [finding.id for finding in findings if finding.model == finding_id]:
            fix = f"That is a model. Its findings are: {', '.join(of_model)}."
        raise CannotRun(Problem(f"The register has no finding {finding_id!r}.", fix))
    return by_id[finding_id]


@dataclass(frozen=True)
class Signature:
    by: str
    why: str
    on: date

    def respond(self, finding: Standing) -> Entry:
        return self._entry(finding, "response")

    def extend(self, finding: Standing, until: date) -> Entry:
        _require_open(finding)
        if until <= finding.due:
            raise CannotRun(Problem(f"{finding.id} is already due on {finding.due}.", "Give a later date."))
        return self._entry(finding, "extension", due=until)

    def accept(self, finding: Standing, until: date) -> Entry:
        _require_open(finding)
        if until <= self.on:
            raise CannotRun(Problem(f"An acceptance that ends on {until} is already over.", "Give a later date."))
        return self._entry(finding, "acceptance", accepted_until=until)

    def close(self, finding: Standing, without_retest: bool = False) -> Entry:
        _require_open(finding)
        if finding.state == "eligible_for_closure":
            return self._entry(finding, "closure", state="closed", note="")
        if not without_retest:
            fix = "Validate the model again. To close it anyway, as for a retired model, add --without-retest."
            raise CannotRun(Problem(f"{finding.id} is {finding.status}: it has had no clean retest.", fix))
        return self._entry(finding, "closure", state="closed", note="It was closed without a clean retest.")

    def change_severity(self, finding: Standing, severity: str) -> Entry:
        return self._entry(finding, "severity", severity=severity)

    def _entry(self, finding: Standing, kind: Action, **sets: Any) -> Entry:
        by, why = self.by.strip(), self.why.strip()
        if not (by and why):
            raise CannotRun(Problem("A decision needs a name and a reason.", "Give both --by and --why."))
        return Entry(finding=finding.id, model=finding.model, kind=kind, date=self.on, by=by, why=why, sets=sets)


def _require_open(finding: Standing) -> None:
    if finding.state == "closed":
        raise CannotRun(Problem(f"{finding.id} is closed.", "A run that finds it again reopens it."))
