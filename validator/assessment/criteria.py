"""Judges the evidence against the bank's policy. A find bounds a rate from below, and only a proof from above."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from validator.assessment.attacker import CriterionResult, Severity, Verdict
from validator.assessment.known import Known, pool
from validator.assessment.wording import counted, percent
from validator.attacks.rates import Rate, interval
from validator.attacks.test import Case, Evidence
from validator.inputs.policy import Criterion, Policy
from validator.search.answers import Goal

OVER_ALL_FRAUDS = "missed-under-attack"


def judge_criteria(case: Case, evidence: Iterable[Evidence]) -> list[CriterionResult]:
    """The rows of the evidence are taken for a random sample of the caught frauds."""
    lines = list(evidence)
    known = pool(lines)
    subsamples = _subsamples(case, lines, len(known))
    results = []
    for name, criterion in case.policy.criteria.items():
        found, at_most = measure(case, name, known)
        # An attack that tried only some of the records is not watered down by the unproven ones that it never saw.
        for rows in subsamples:
            there = measure(case, name, {row: known[row] for row in rows})[0]
            if found.low <= criterion.tolerance < there.low and there.rate <= at_most.rate:
                found = there
        results.append(judge(case, name, found, at_most, len(known)))
    return results


def _subsamples(case: Case, lines: list[Evidence], fewer_than: int) -> list[list[int]]:
    """The random samples that some attack kept to. The two searches split one sample by difficulty, not at random."""
    attacks = {line.attack for line in lines} - {"exact", "blackbox"}
    tried = [{line.row for line in lines if line.attack == attack} for attack in attacks]
    order = case.attacked.index.tolist()
    sizes = {len(rows) for rows in tried if len(rows) < fewer_than and rows == set(order[: len(rows)])}
    return [order[:size] for size in sorted(sizes, reverse=True)]


def measure(case: Case, name: str, known: Mapping[int, Known]) -> tuple[Rate, Rate]:
    """A criterion's rate with the evasions found, and with every unproven record as well."""
    limit = case.policy.criteria[name].max_moves or np.finfo(float).max
    rows = np.fromiter(known, np.int64)
    found = np.array([record.found(Goal.MOVES) <= limit for record in known.values()], bool)
    bounds = [min(it.bound(Goal.MOVES), it.split_bound(case)) for it in known.values()]
    possible = found | (np.array(bounds) <= limit)
    if name != OVER_ALL_FRAUDS:
        return case.rates.where(found, rows, case.caught), case.rates.where(possible, rows, case.caught)
    if not known:
        frauds = case.frauds
        return case.rates.of(np.setdiff1d(frauds, case.caught), frauds), case.rates.of(frauds, frauds)
    return _with_missed(case, found, rows), _with_missed(case, possible, rows)


def _with_missed(case: Case, evades: np.ndarray, rows: np.ndarray) -> Rate:
    frauds, caught = case.frauds, case.caught
    lost = np.r_[np.setdiff1d(frauds, caught), rows[evades]]
    if len(rows) >= len(caught):
        return case.rates.of(lost, frauds)
    # Two samples, the frauds and the attacked among the caught: their errors add in squares (Zou and Donner's method).
    recall, evasion = case.rates.of(caught, frauds).rate, case.rates.where(evades, rows, caught)
    share = 1 - recall * (1 - evasion.rate)
    seen = np.union1d(lost, rows)
    size = case.rates.effective_size(np.isin(seen, lost), seen) * len(frauds) / len(seen)
    low, high = interval(share, size, case.rates.confidence)
    unseen = recall * math.sqrt(1 - len(rows) / len(caught))
    return Rate(
        count=round(len(frauds) - len(caught) * (1 - evades.mean())),
        total=len(frauds),
        rate=share,
        low=max(0.0, share - math.hypot(share - low, unseen * (evasion.rate - evasion.low))),
        high=min(1.0, share + math.hypot(high - share, unseen * (evasion.high - evasion.rate))),
    )


def judge(case: Case, name: str, found: Rate, at_most: Rate, attacked: int) -> CriterionResult:
    policy, criterion = case.policy, case.policy.criteria[name]
    tolerance = f"the tolerance of {percent(criterion.tolerance)}"
    status, severity = "open", None
    if found.low > criterion.tolerance:
        status, severity = "breached", _severity(criterion, found)
        level = tolerance
        if severity != "low":
            level = f"{percent(getattr(criterion, severity))}, past which the policy rates a finding {severity}"
        reason = f"The lower confidence limit, {percent(found.low)}, is over {level}."
    elif attacked < policy.min_records:
        reason = f"The policy needs {counted(policy.min_records, 'attacked record')}, and the run had {attacked:,}."
    elif at_most.high < criterion.tolerance:
        status = "met"
        reason = f"Counting unproven records as evaded, the upper limit, {percent(at_most.high)}, is under {tolerance}."
    elif found.high < criterion.tolerance:
        reason = (
            f"Few evasions were found, but too many records are unproven: counting them as evaded, the upper limit is "
            f"{percent(at_most.high)}, which is not under {tolerance}."
        )
    else:
        reason = f"The range from {percent(found.low)} to {percent(at_most.high)} includes {tolerance}."
    return CriterionResult(
        name=name,
        description=describe(name, criterion),
        tolerance=criterion.tolerance,
        found=found,
        at_most=at_most,
        estimated=name == OVER_ALL_FRAUDS and 0 < attacked < len(case.caught),
        status=status,
        severity=severity,
        reason=reason,
    )


def records_to_pass(policy: Policy) -> int:
    """The fewest with which every criterion can be met, when none of them evades."""
    least = min((it.tolerance for it in policy.criteria.values() if 0 < it.tolerance < 1), default=0.5)
    return max(policy.min_records, math.floor(math.log((1 - policy.confidence) / 2) / math.log1p(-least)) + 1)


def _severity(criterion: Criterion, found: Rate) -> Severity:
    return "high" if found.low > criterion.high else "medium" if found.low > criterion.medium else "low"


def describe(name: str, criterion: Criterion) -> str:
    within = f" in at most {counted(criterion.max_moves, 'move')}" if criterion.max_moves else ""
    return f"{'frauds that are missed or' if name == OVER_ALL_FRAUDS else 'caught frauds that'} can evade{within}"


def verdict(criteria: Sequence[CriterionResult]) -> Verdict:
    statuses = {criterion.status for criterion in criteria}
    return "breach" if "breached" in statuses else "within_tolerance" if statuses == {"met"} else "inconclusive"
