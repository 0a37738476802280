"""A finding's cause, effect and remedy, each written from what was measured."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from validator.assessment.attacker import Money, ProbeLimit
from validator.assessment.criteria import OVER_ALL_FRAUDS, records_to_pass
from validator.assessment.known import cheapest_evasions
from validator.assessment.whatif import Remediation, Remedy
from validator.assessment.wording import amount, at_least, at_most, counted, listed, percent
from validator.attacks.rates import Rate
from validator.attacks.test import Case, Evidence

AGAINST_THE_POLICY = {
    "within_tolerance": "That meets the policy.",
    "breach": "That alone still breaches the policy.",
    "inconclusive": "That alone is not shown to meet the policy.",
}
COARSE_ONLY = "That meets the policy on the declared steps, and is not shown to on finer ones."


def _most_used(evidence: Iterable[Evidence]) -> tuple[list[tuple[str, int]], dict[int, float]]:
    cheapest = cheapest_evasions(evidence)
    uses = Counter(action for evasion in cheapest for action in sorted({move.action for move in evasion.moves}))
    return uses.most_common(3), {evasion.row: evasion.cost for evasion in cheapest}


def cause(case: Case, evidence: list[Evidence], remediation: Remediation | None) -> str:
    uses, costs = _most_used(evidence)
    missed = len(case.frauds) - len(case.caught)
    misses = f"With no attack at all, the model misses {missed:,} of {counted(len(case.frauds), 'fraud')}."
    if not uses:
        return misses
    used = listed([f"{action} (in {percent(count / len(costs))})" for action, count in uses])
    sentences = [f"The decision rests on things that the attacker can change. The cheapest evasions use {used}."]
    if typical := case.rates.spread(costs):
        price = f"at most {amount(typical.median, case.space.spec.currency)}" if typical.median else "nothing"
        sentences.append(f"Half of them cost {price}.")
    closed = [remedy for remedy in remediation.remedies if remedy.kind == "close"] if remediation else []
    if closed and closed[0].removed.at_least > 0:
        share = at_least(closed[0].removed.at_least)
        sentences.append(f"Without {listed(closed[0].actions)}, {share} of all frauds could no longer evade.")
    return " ".join([*sentences, misses] if 2 * missed > len(case.frauds) else sentences)


def effect(lost: Rate, estimated: bool, money: Money | None, currency: str | None) -> str:
    share = f"an estimated {percent(lost.rate)}" if estimated else at_least(lost.rate)
    text = f"Under this attack, {share} of the confirmed frauds would get through."
    if money and money.caught and money.kept:
        about = "about " if money.estimated else ""
        text += f" The frauds that are stopped today are worth {about}{amount(money.caught, currency)}."
        text += f" After the moves, those that evade would bring in {about}{amount(money.kept, currency)}"
        text += "." if money.profit is None else f", for a profit of {about}{amount(money.profit, currency)}."
    return text


def recommendation(case: Case, evidence: list[Evidence], remediation: Remediation | None) -> str:
    if remediation and remediation.recommended:
        return recommend(case, remediation.recommended, remediation)
    uses = [action for action, _ in _most_used(evidence)[0]]
    if not uses:
        return "Review the threshold, or train the model again: it misses too much fraud before any attack."
    tried = "No remedy that was tried is proven to help." if remediation else "No remedy was tested in this run."
    return f"Close off or verify what the evasions use most: {listed(uses)}. {tried}"


def recommend(case: Case, remedy: Remedy, remediation: Remediation) -> str:
    before, after = remediation.before.missed_under_attack, remedy.after.missed_under_attack
    text = f"{remedy.title}. When tested, this took the share of frauds that get through under attack from "
    if after.at_most < before.at_least:
        text += f"{at_least(before.at_least)} to {at_most(after.at_most)}"
    else:
        text += f"{percent(before.at_least)} to {percent(after.at_least)} by the evasions found, which is no proof"
    today, then = remediation.before.false_positive_rate, remedy.after.false_positive_rate
    if today is not None and then is not None and then > today:
        text += f", and the share of legitimate records that are stopped from {percent(today)} to {percent(then)}"
    text += f". {COARSE_ONLY if remedy.coarse_only else AGAINST_THE_POLICY[remedy.after.outcome]}"
    enough, tolerance = remedy.after.outcome == "within_tolerance", case.policy.criteria[OVER_ALL_FRAUDS].tolerance
    if remedy.after.missed >= tolerance:
        text += (
            f" Closing off moves cannot meet it, since {percent(remedy.after.missed)} of frauds are missed with no "
            f"attack, against a tolerance of {percent(tolerance)}. That takes a stricter threshold or a better model."
        )
    if not enough and (closing := remediation.closing_set) and closing.enough and closing.remedy != remedy:
        needed = listed(closing.remedy.actions, most=30)
        text += f" Bringing evasion within tolerance took closing all of these: {needed}."
    if len(remedy.actions) > 1 and (unnamed := [action for action in remedy.actions if action not in remedy.title]):
        text += f" The rest of the list is {listed(unnamed, most=30)}."
    return text


def limit_probes(limit: ProbeLimit, otherwise: str) -> str:
    share = percent(limit.evaded.rate)
    if not limit.probes:
        return (
            f"{otherwise} No limit on attempts is shown to be enough: even with one, these attacks get at least "
            f"{share} through, and the true share could be {percent(limit.evaded.high)}."
        )
    return (
        f"Allow at most {counted(limit.probes, 'attempt')} for each fraud: under these attacks, that held the share of "
        f"{limit.description} to {share}. It does not stop an attacker who knows the model."
    )


def closure_test(case: Case, test: str, remediation: Remediation | None) -> str:
    text = (
        f"Validate again on new held-out data with at least {counted(records_to_pass(case.policy), 'caught fraud')}, "
        f"including the test “{test}”. For every criterion, the upper confidence limit must be under the tolerance."
    )
    if remediation and (remedy := remediation.recommended) and not remedy.after.unproven:
        left = at_most(remedy.after.evasion.at_most)
        text += f" On today's data, the recommended change lets {left} of caught frauds evade. New data may give more."
    return text
