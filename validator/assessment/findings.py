"""One finding for each attacker and cause."""

from __future__ import annotations

import re
from datetime import date, timedelta

from validator.assessment import advice
from validator.assessment.attacker import Attacker, CriterionResult
from validator.assessment.criteria import OVER_ALL_FRAUDS, judge, measure, verdict
from validator.assessment.history.trail import SEVERITIES
from validator.assessment.known import pool
from validator.assessment.result import Finding
from validator.assessment.tested import SPLITTING, Tested
from validator.assessment.whatif import Remediation
from validator.assessment.wording import listed, percent, tally, with_interval
from validator.attacks.cost_to_evade import NAME
from validator.attacks.splits.payments import SPLIT
from validator.attacks.splitting import WITH_MOVES
from validator.attacks.summaries import DecisionSummary
from validator.attacks.test import Case, Evidence

WITH_FULL_ACCESS = (NAME, "gradient")
"""These show one and the same weakness. Each other test shows what less access buys, and has its own finding."""

TITLES = {
    NAME: "Frauds that the model stops can be changed to get through",
    "splitting": "A theft gets through as several smaller payments",
    "decision": "An outsider can find a way through by trial and error",
    "transfer": "Evasions worked out on a look-alike model get through",
    "poisoning": "Wrong labels in retraining would let more fraud through",
}
CAUSES = {
    "splitting": "Each payment is judged alone, and the earlier ones do not count enough against it.",
    "decision": "Each answer to a probe tells the attacker what to try next.",
    "transfer": "Other models of the same data have the same weak points, so keeping this one secret does not help.",
    "poisoning": "The model learns from its labels as they are, and an attacker can influence them.",
}
OWN_REMEDIES = {
    "splitting": "Judge each payment with the account's recent ones, by their total and their number.",
    "poisoning": "Check a sample of the labels before each retraining, and compare the new model with the old.",
}


def finding_id(model_id: str, test: str, attacker: str) -> str:
    return "-".join([model_id, test, *re.findall(r"\w+", attacker.casefold())])


def _own_lines(tested: Tested, test: str) -> list[Evidence]:
    """A split that needs other moves too is no sign of a weakness to splitting as such."""
    return [line for line in tested.evidence.get(test, []) if line.attack != WITH_MOVES]


def own_criteria(tested: Tested, pooled: list[CriterionResult]) -> dict[str, list[CriterionResult]]:
    """Each test with a finding of its own, judged on what it found. It proves nothing about any other attack."""
    case, judged = tested.case, {}
    missed_anyway = measure(case, OVER_ALL_FRAUDS, {})[0].low > case.policy.criteria[OVER_ALL_FRAUDS].tolerance
    for test, entry in tested.tests.items():
        if entry.policy_rates:
            judged[test] = [judge(case, name, it, it, it.total) for name, it in entry.policy_rates.items()]
        elif test not in WITH_FULL_ACCESS and (known := pool(_own_lines(tested, test))):
            judged[test] = []
            for overall in pooled:
                found = measure(case, overall.name, known)[0]
                own = judge(case, overall.name, found, found, len(known))
                if overall.name == OVER_ALL_FRAUDS and missed_anyway:
                    continue
                # A chance excess in a test's small sample does not overrule what is known of all the records.
                judged[test].append(overall if own.status == "breached" != overall.status else own)
    return judged


def raise_findings(tested: Tested, attacker: Attacker, as_of: date) -> tuple[list[Finding], list[str]]:
    """The findings, and the IDs of those that were retested and are clean."""
    judged = own_criteria(tested, attacker.criteria)
    explained = {it.name for criteria in judged.values() for it in criteria if it.status == "breached"}
    unexplained = any(it.status == "breached" and it.name not in explained for it in attacker.criteria)
    # What a stand-in misses follows from a threshold that is not the bank's.
    if tested.ran(NAME) or (unexplained and not tested.is_stand_in):
        judged = {NAME: attacker.criteria, **judged}
    breached = {test: [it for it in criteria if it.status == "breached"] for test, criteria in judged.items()}
    clean = [test for test, criteria in judged.items() if verdict(criteria) == "within_tolerance"]
    return (
        [_finding(tested, attacker, test, criteria, as_of) for test, criteria in breached.items() if criteria],
        [finding_id(tested.case.record.id, test, attacker.name) for test in clean if _in_full(tested, test)],
    )


def _in_full(tested: Tested, test: str) -> bool:
    """A weaker retest clears nothing."""
    if tested.bar_to_a_pass:
        return False
    # The search on finer steps is also the one that settles a doubt about a band.
    if (test == NAME or tested.case.doubts) and not (tested.finer_steps and tested.finer_steps.survives):
        return False
    probing = tested.summary("decision", DecisionSummary)
    return test != "decision" or (probing is not None and probing.max_probes >= Case.probes)


def _finding(tested: Tested, attacker: Attacker, test: str, breached: list[CriterionResult], as_of: date) -> Finding:
    case, policy = tested.case, tested.case.policy
    worst = max(breached, key=lambda criterion: SEVERITIES.index(str(criterion.severity)))
    evidence = tested.lines if test == NAME else _own_lines(tested, test)
    remediation = tested.summary("remediation", Remediation)
    title, cause = TITLES.get(test, f"Frauds get through under {test}"), CAUSES.get(test, "")
    if test in OWN_REMEDIES:
        recommendation = f"{OWN_REMEDIES[test]} This was not tested."
        tried = remediation.remedies if remediation and test == SPLITTING else []
        if remediation and (remedy := next((it for it in tried if it.actions == [SPLIT]), None)):
            recommendation = advice.recommend(case, remedy, remediation)
    else:
        cause = f"{cause} {advice.cause(case, evidence, remediation if test == NAME else None)}".strip()
        recommendation = advice.recommendation(case, evidence, remediation)
    if test == "decision" and (limit := attacker.probe_limit) and limit.binding:
        recommendation = advice.limit_probes(limit, recommendation)
    if test == NAME and not any(line.evasion for line in evidence):
        title = "The model misses too much fraud"
    known = pool(evidence)
    lost = measure(case, OVER_ALL_FRAUDS, known)[0] if known else worst.found
    money, estimated = attacker.money if test == NAME else None, 0 < len(known) < len(case.caught)
    tolerances = [f"{percent(it.tolerance)} for {it.description}" for it in breached]
    return Finding(
        id=finding_id(case.record.id, test, attacker.name),
        title=title,
        test=test,
        attacker=attacker.name,
        severity=worst.severity or "low",
        severity_reason=f"For {worst.description}: {worst.reason[0].lower()}{worst.reason[1:]}",
        condition=" ".join(
            f"{it.description.capitalize()}: {tally(it)}, or {with_interval(it.found, policy.confidence)}."
            for it in breached
        ),
        criterion=f"The {'policy' if policy.source_file else 'default policy'} tolerates {listed(tolerances)}.",
        cause=cause,
        effect=advice.effect(lost, estimated, money, attacker.threat.currency),
        recommendation=recommendation,
        closure_test=advice.closure_test(case, test, remediation if test == NAME else None),
        owner=case.record.owner,
        raised=as_of,
        due=as_of + timedelta(days=getattr(policy.due_days, str(worst.severity))),
        criteria=breached,
    )
