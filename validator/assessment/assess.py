"""From the tests' evidence to the outcome and the findings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from validator.assessment.attacker import Attacker, Verdict
from validator.assessment.breakdown import by_segment, compare_access, probe_limit
from validator.assessment.checks import check_evaluation, require_sound_proofs
from validator.assessment.criteria import judge_criteria, verdict
from validator.assessment.findings import raise_findings
from validator.assessment.history.trail import SEVERITIES
from validator.assessment.known import pool
from validator.assessment.money import campaign, money
from validator.assessment.realism import realism
from validator.assessment.result import EXIT_STATUS, Finding, Population
from validator.assessment.tested import Tested
from validator.assessment.threat import describe_threat
from validator.assessment.whatif import Sensitivity
from validator.assessment.wording import at_least, percent
from validator.attacks.cost_to_evade import NAME


@dataclass(frozen=True)
class Assessment:
    """Its fields are those of the same names in a Result."""

    outcome: Verdict
    outcome_reason: str
    population: Population
    findings: list[Finding]
    cleared: list[str]
    attackers: list[Attacker]


def assess(every: Sequence[Tested], as_of: date) -> Assessment:
    attackers, reasons, findings, cleared = [], {}, [], []
    for tested in every:
        require_sound_proofs(tested.single_payments)
        attacker = _measure(tested)
        raised, clean = raise_findings(tested, attacker, as_of)
        outcome, reasons[attacker.name] = _outcome(tested, attacker, raised)
        attackers.append(attacker.model_copy(update={"outcome": outcome}))
        findings += raised
        cleared += clean
    attackers.sort(key=lambda attacker: (list(EXIT_STATUS).index(attacker.outcome), -attacker.evaded.rate))
    strongest, case = attackers[0], every[0].case
    frauds, caught = len(case.frauds), len(case.caught)
    return Assessment(
        strongest.outcome,
        reasons[strongest.name],
        Population(
            frauds=frauds,
            missed=frauds - caught,
            caught=caught,
            attacked=strongest.evaded.total,
            evaded=strongest.evaded.count,
        ),
        sorted(findings, key=lambda finding: -SEVERITIES.index(finding.severity)),
        cleared,
        attackers,
    )


def _measure(tested: Tested) -> Attacker:
    case, lines = tested.case, tested.lines
    criteria, sensitivity = judge_criteria(case, lines), tested.summary("sensitivity", Sensitivity)
    return Attacker(
        name=case.space.spec.name,
        outcome=verdict(criteria),
        criteria=criteria,
        tests=tested.tests,
        threat=describe_threat(case, {it.feature: it.influence for it in sensitivity.frozen} if sensitivity else {}),
        evaded=case.rates.of((line.row for line in lines if line.evasions), pool(lines)),
        finer_steps=tested.finer_steps,
        cut_short=tested.cut_short,
        order_is_assumed=case.decision.model.info.order_is_assumed,
        doubts=list(case.doubts),
        step_up_alone=len({it.row for line in lines for it in line.evasions if not it.move_count}),
        money=money(case, lines) if tested.ran(NAME) else None,
        campaign=campaign(case, lines),
        access=compare_access(tested),
        probe_limit=probe_limit(tested),
        segments=by_segment(tested),
        realism=realism(case, tested.single_payments) if sensitivity else None,
        checks=check_evaluation(tested),
    )


def _outcome(tested: Tested, attacker: Attacker, findings: list[Finding]) -> tuple[Verdict, str]:
    if findings:
        worst = max(findings[0].criteria, key=lambda criterion: SEVERITIES.index(str(criterion.severity)))
        setting = " with poisoned training data" * (findings[0].test == "poisoning")
        share = f"The share of {worst.description} is {at_least(worst.found.rate)}{setting}"
        return "breach", f"{share}, and the policy tolerates {percent(worst.tolerance)}."
    if tested.is_stand_in:
        return "inconclusive", "Poisoning is not shown to cause a breach in the stand-in, which cannot clear the model."
    if not len(tested.case.caught):
        return "inconclusive", "There was no caught fraud to attack."
    if not tested.ran(NAME):
        return (
            "inconclusive",
            f"No criterion is breached, but only {NAME} can show that one is met, and it did not run.",
        )
    if not tested.is_complete:
        return "inconclusive", "The attacker can split a theft into several payments, and that test did not run."
    if unsettled := [criterion for criterion in attacker.criteria if criterion.status != "met"]:
        first = unsettled[0]
        return "inconclusive", f"The run does not settle the share of {first.description}. {first.reason}"
    if tested.bar_to_a_pass:
        return "inconclusive", tested.bar_to_a_pass
    if not (tested.finer_steps and tested.finer_steps.survives):
        detail = tested.finer_steps.detail if tested.finer_steps else ""
        return "inconclusive", f"Every criterion is met on the declared steps only. {detail}".strip()
    return "within_tolerance", "Every criterion is met, on the declared steps and on steps ten times finer."
