"""Works a run's result out again from its evidence, and says where the two differ."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from validator.assessment.assess import assess
from validator.assessment.attacker import Attacker
from validator.assessment.checks import beaten_proofs
from validator.assessment.result import EVIDENCE_FILE, Result
from validator.assessment.statements import plain_statements
from validator.assessment.tested import Tested
from validator.attacks import cost_to_evade, performance
from validator.attacks.cost_to_evade import NAME
from validator.attacks.cost_to_evade_summary import CostToEvade
from validator.attacks.test import Case, Evidence
from validator.run import facts
from validator.run.evidence import Line, lines_of
from validator.run.inputs import Inputs
from validator.run.testing import on_finer_steps
from validator.run.verification.replay import replay

FROM_THE_REGISTER = {"raised", "due"}
DECISION = {"threshold", "rules", "bands", "higher_is"}
REFITTED = {"imbalance"}
"""Of `performance`, the part that may rest on training the model again."""


@dataclass
class Verification:
    confirmed: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    """The run is verified if there are none."""

    def add(self, found: list[str], confirmation: str) -> None:
        self.differences += found
        self.confirmed += [] if found else [confirmation]


def recount(result: Result, evidence: bytes, inputs: Inputs, cases: list[Case], verification: Verification) -> None:
    stored = {attacker.name: attacker for attacker in result.attackers}
    try:
        lines = [json.loads(line) for line in evidence.splitlines()]
        if strangers := {line["attacker"] for line in lines}.difference(stored):
            verification.differences.append(f"The evidence names an attacker that the run had not: {min(strangers)}.")
        every = [_replayed(case, stored[case.space.spec.name], lines, verification) for case in cases]
        if any(next(beaten_proofs(tested.single_payments), None) for tested in every):
            verification.differences.append("The evidence contradicts itself, so it has no totals.")
            return
        again = assess(every, result.as_of)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        verification.differences.append(f"{EVIDENCE_FILE} is not the evidence for this result: {error!r}.")
        return
    data = facts.data_facts(inputs)
    decision = {key: value for key, value in facts.model_facts(inputs) if key in DECISION}
    recounted = result.model_copy(
        update={
            "outcome": again.outcome,
            "population": again.population,
            "attackers": again.attackers,
            "statements": plain_statements(again, data, result.policy.min_records, result.as_of),
            "data": data,
            "policy": facts.policy_facts(inputs),
            "model": result.model.model_copy(update=decision),
        }
    )
    found = list(differences(result.reproducible(), recounted.reproducible(), "result"))
    written = {finding.id: finding.model_dump(exclude=FROM_THE_REGISTER) for finding in result.findings}
    for finding in again.findings:
        found += differences(written.get(finding.id), finding.model_dump(exclude=FROM_THE_REGISTER), finding.id)
    found += [f"{name} is both raised and cleared." for name in written.keys() & set(result.cleared)]
    verification.add(found, "The totals, the criteria, the findings and the outcome follow from the evidence.")


def _replayed(case: Case, attacker: Attacker, every_line: list[Line], verification: Verification) -> Tested:
    own = [line for line in every_line if line["attacker"] == attacker.name]
    strays = {line["row"] for line in own}.difference(case.attacked.index)
    found = [f"Row {row} is not a caught fraud that the run attacked." for row in sorted(strays)]
    lines = [line for line in own if line["row"] not in strays]
    evidence = replay(case, lines)
    for line, again in zip(lines, lines_of(case, evidence), strict=True):
        found += differences({key: line.get(key) for key in again}, again, f"{line['test']}, row {line['row']}")
    claimed = sum(line["moves"] is not None for line in lines)
    verification.add(found, f"{attacker.name}: all {claimed:,} evasions are allowed, priced rightly and get through.")
    finer_steps = attacker.finer_steps
    if finer_steps and finer_steps.survives and not case.decision.model.info.remote:
        finer_steps = on_finer_steps(case)
    tested = Tested(case, dict(attacker.tests), evidence, finer_steps, attacker.cut_short)
    summaries: dict[str, Any] = {}
    if search := tested.summary(NAME, CostToEvade):
        beaten = _search_again(case, tested.single_payments, evidence[NAME])
        is_remote = case.decision.model.info.remote
        checked = "the endpoint was not searched again, so no proof was tested" if is_remote else "no proof is beaten"
        verification.add(beaten, f"{attacker.name}: {checked}.")
        summaries[NAME] = cost_to_evade.summarise(case, evidence[NAME], search.why_not_exact, search.progress, 0)
    if tested.ran("performance"):
        summaries["performance"] = performance.run(case, {}).summary
    for name, summary in summaries.items():
        tested.tests[name] = tested.tests[name].model_copy(update=summary.model_dump(mode="json", exclude=REFITTED))
    return tested


def _search_again(case: Case, lines: list[Evidence], cheapest: list[Evidence]) -> list[str]:
    """A proof cannot be replayed, but the search can be repeated, and must not beat it."""
    if [line.row for line in cheapest] != case.attacked.index.tolist():
        return [f"The lines of {NAME} are not one for each attacked record."]
    if case.decision.model.info.remote:
        return list(beaten_proofs(lines))
    again = cost_to_evade.evidence_of(case.searcher.solve(case.space, case.decision, case.attacked))
    safe = {line.row for line in cheapest if line.status == "impossible"}
    unproven = [line.row for line in again if line.status == "not_found" and line.row in safe]
    return [*beaten_proofs(lines + again), *(f"Row {row} is not proven safe by a second search." for row in unproven)]


def differences(written: Any, found: Any, place: str) -> Iterator[str]:
    if isinstance(written, dict) and isinstance(found, dict):
        for key in dict.fromkeys([*written, *found]):
            yield from differences(written.get(key), found.get(key), f"{place}: {key}")
    elif isinstance(written, list) and isinstance(found, list) and len(written) == len(found):
        for index, pair in enumerate(zip(written, found, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif written != found:
        numbers = isinstance(written, int | float) and isinstance(found, int | float)
        if not (numbers and math.isclose(written, found, rel_tol=1e-9, abs_tol=1e-9)):
            yield f"{place} is {written!r:.80} in the run, and {found!r:.80} on replay."
