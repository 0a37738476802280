"""Tries each candidate fix, attacks again, and ranks the fixes by what they are proven to remove."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from validator.assessment.whatif import ClosingSet, Remediation, Remedy, ThresholdPoint, Untried
from validator.assessment.wording import amount, listed
from validator.attacks.cost_to_evade import NAME as COST_TO_EVADE
from validator.attacks.test import Case, Outcome, Skipped, Test
from validator.errors import CannotRun
from validator.models.model import Unavailable
from validator.search.answers import Goal
from validator.space.replay import moved_records
from validator.whatif import refits
from validator.whatif.closing import Closings
from validator.whatif.effort import choose_effort
from validator.whatif.lab import Lab, deciding
from validator.whatif.levers import Lever, levers_of, surcharged
from validator.whatif.measures import Measures, verdicts
from validator.whatif.ranges import finer
from validator.whatif.ranking import rank, recommend
from validator.whatif.rules import propose_rules
from validator.whatif.thresholds import MULTIPLES, LegitimateScores, in_words, moved, only_threshold
from validator.whatif.trial import Trial

NAME = "remediation"
MOST_CLOSED = 12
MOST_REPRICED = 3
MOST_DROPPED = 2
WAITS = {"months": 1, "weeks": 4, "days": 30, "hours": 72, "minutes": 60, "seconds": 600}
"""The resources that are time, each with the wait that a remedy adds."""


class Remedies:
    def __init__(self, lab: Lab) -> None:
        self.lab, self.case, self.measures, self.closings = lab, lab.case, Measures(lab), Closings(lab)
        self.before = self.measures.exposure(lab.before)
        self.levers = self.closings.used()
        self.curve: list[ThresholdPoint] = []
        self.untried: list[Untried] = []

    def closed(self) -> Iterator[Remedy]:
        for lever in self.levers[:MOST_CLOSED]:
            trial = self.closings.attack(frozenset([lever]), (*self.lab.costs, *self.lab.money))
            yield self._remedy("close", lever.closing, trial, [lever.name])
        if rest := self.levers[MOST_CLOSED:]:
            self._leave(
                f"Close {listed([lever.name for lever in rest])}",
                f"Only the {MOST_CLOSED} most used actions were closed in turn.",
            )

    def closing_set(self) -> ClosingSet | None:
        if (found := self.closings.smallest()) is None:
            return None
        features = [lever.name for lever in found.levers if lever.kind == "feature"]
        others = [lever.doing for lever in found.levers if lever.kind != "feature"]
        parts = [
            f"{verb} {listed(names)}" for verb, names in (("verify or lock", features), ("prevent", others)) if names
        ]
        title = ", and ".join(parts)
        remedy = self._remedy(
            "close", title[0].upper() + title[1:], found.trial, [lever.name for lever in found.levers]
        )
        return ClosingSet(remedy=remedy, criteria=found.criteria, enough=found.enough, smallest=found.smallest)

    def repriced(self) -> Iterator[Remedy]:
        spec = self.case.space.spec
        fee = float(f"{spec.budget / 2 if spec.budget else 4 * (self.before.median_cost or 1.0):.1g}")
        time = next((name for name in spec.prices if name.casefold() in WAITS), None)
        for lever in self.levers[:MOST_REPRICED]:
            title = f"Add {amount(fee, spec.currency)} to the cost of {lever.doing}"
            yield self._surcharge("dearer", title, lever, "", fee)
            if time:
                wait = WAITS[time.casefold()]
                yield self._surcharge("slower", f"Make {lever.doing} take {wait} more {time}", lever, time, wait)

    def thresholds(self) -> Iterator[Remedy]:
        case = self.case
        if case.decision.model.info.decisions_only or case.data.fraud.all():
            self._leave("Move the threshold", "That needs the model's scores, and legitimate records in the data.")
            return
        self.curve = [ThresholdPoint(threshold=only_threshold(case.decision), current=True, after=self.before)]
        today, looser, tried = LegitimateScores(case, case.scores), self.lab.before, {case.decision.segments}
        for multiple in MULTIPLES:
            if (decision := moved(case.decision, today, multiple)).segments in tried:
                continue
            tried.add(decision.segments)
            threshold = only_threshold(decision)
            if multiple < 1:
                trial = self.lab.attack(deciding(case, decision), stands=lambda evasion: True)
                self.curve.insert(
                    0, ThresholdPoint(threshold=threshold, current=False, after=self.measures.exposure(trial))
                )
                continue
            looser = self.lab.attack(deciding(case, decision), self.lab.money, within=looser, seen=[looser])
            title = f"Tighten the thresholds: {in_words(decision)}"
            title = title if threshold is None else f"Move the threshold to {threshold:.6g}"
            remedy = self._remedy("threshold", title, looser)
            self.curve.append(ThresholdPoint(threshold=threshold, current=False, after=remedy.after))
            yield remedy

    def rules(self) -> Iterator[Remedy]:
        case = self.case
        for rule in dict.fromkeys([*case.record.candidate_rules, *self._proposed_rules()]):
            decision = replace(case.decision, rules=(*case.decision.rules, rule))
            trial = self.lab.attack(deciding(case, decision), self.lab.money, within=self.lab.before)
            remedy = self._remedy("rule", f"Add the rule: decline if {rule}", trial)
            yield remedy.model_copy(update={"requested": rule in case.record.candidate_rules})

    def refitted(self) -> Iterator[Remedy]:
        if not self.case.refit:
            self._leave("Train the model again", "It is tried only on request, with --refit.")
            return
        worst = [lever.name for lever in self.levers if lever.kind == "feature"][:MOST_DROPPED]
        for dropped in (worst[:count] for count in range(1, len(worst) + 1)):
            title = f"Train the model again without {listed(dropped)}"
            yield from self._refit("refit-without", title, dropped, lambda names: refits.without(self.case, names))
        title = "Train the model again with evasions labelled as fraud"
        yield from self._refit("refit-on-evasions", title, [], lambda names: refits.on_evasions(self.lab))

    def _refit(self, kind: Any, title: str, names: list[str], make: Callable[[list[str]], Case]) -> Iterator[Remedy]:
        try:
            case = make(names)
        except Unavailable as reason:
            self._leave(title, str(reason))
        else:
            yield self._remedy(kind, title, self.lab.attack(case, (*self.lab.costs, *self.lab.money)), names)

    def _surcharge(self, kind: Any, title: str, lever: Lever, resource: str, extra: float) -> Remedy:
        trial = self.lab.attack(
            replace(self.case, space=surcharged(self.case.space, lever, resource, extra)),
            (*self.lab.costs, *self.lab.money),
            within=self.lab.before,
            stands=lambda evasion: lever not in levers_of(evasion),
            seen=self.closings.trials.values(),
        )
        return self._remedy(kind, title, trial, [lever.name])

    def _proposed_rules(self) -> list[Any]:
        """Chosen on records outside the sample, where enough of those evade, since the sample judges them."""
        case = self.case
        cheapest = [found for record in self.lab.everything.values() if (found := record.best(Goal.COST))]
        outside = [evasion for evasion in cheapest if evasion.row not in self.lab.before.known]
        unseen = len(outside) >= case.policy.min_records
        evasions = (outside if unseen else cheapest)[:1000]
        approved = case.data.table[~case.data.fraud & ~case.stopped]
        if not evasions or not len(approved):
            return []
        allowance = max(self.before.false_positive_rate or 0.0, 0.002) / 2
        return propose_rules(
            moved_records(case.space, case.data.table, evasions), approved, case.features, allowance, pairs=unseen
        )

    def _holds_on_finer_steps(self, trial: Trial) -> bool:
        """As any pass must: a rule can cover the declared steps and leave the values between them."""
        try:
            space = finer(trial.case.space)
        except CannotRun:
            return False
        if space.spec == trial.case.space.spec:
            return True
        return verdicts(self.lab.attack(replace(trial.case, space=space), seen=[trial]))[1] == "within_tolerance"

    def _leave(self, title: str, reason: str) -> None:
        self.untried.append(Untried(title=title, reason=reason))

    def _remedy(self, kind: Any, title: str, trial: Trial, actions: list[str] | None = None) -> Remedy:
        case, measures, tightens = self.case, self.measures, not kind.startswith("refit")
        after, change = measures.exposure(trial), trial.case.stopped.astype(int) - case.stopped
        coarse_only = after.outcome == "within_tolerance" and not self._holds_on_finer_steps(trial)
        legitimate = case.data.table.index.to_numpy()[~case.data.fraud]
        weights = case.rates.weights(legitimate)
        added = float(weights @ change[~case.data.fraud])
        unknown = change.any() and not len(legitimate)
        return Remedy(
            kind=kind,
            title=title,
            actions=actions or [],
            after=after.model_copy(update={"outcome": "inconclusive"}) if coarse_only else after,
            coarse_only=coarse_only,
            removed=measures.fall(self.lab.before, trial, never_rises=tightens),
            easy_removed=measures.fall(self.lab.before, trial, never_rises=tightens, most_moves=measures.easy),
            profit_removed=measures.profit_removed(trial, never_rises=tightens),
            newly_caught=np.count_nonzero(change[case.data.fraud] > 0),
            newly_missed=np.count_nonzero(change[case.data.fraud] < 0),
            added_false_positive_rate=None if unknown else added / (weights.sum() or 1),
            added_false_declines=None if unknown or (added and case.resampled) else added,
        )


def run(case: Case, earlier: Mapping[str, Outcome]) -> Outcome | Skipped:
    effort = choose_effort(case, NAME)
    if isinstance(effort, Skipped):
        return effort
    tried = Remedies(Lab(case, earlier, effort))
    stages = (tried.closed, tried.repriced, tried.thresholds, tried.rules, tried.refitted)
    remedies: list[Remedy] = []
    for done, stage in enumerate(stages, 1):
        remedies += stage()
        case.progress(done / (len(stages) + 1))
    closing_set, remedies = tried.closing_set(), rank(remedies, tried.before)
    recommended, why = recommend(remedies, closing_set, tried.before)
    summary = Remediation(
        before=tried.before,
        remedies=remedies,
        recommended=recommended,
        why_recommended=why,
        closing_set=closing_set,
        threshold_curve=tried.curve,
        untried=tried.untried,
    )
    return Outcome(summary, tried.before.attacked)


TEST = Test(NAME, run, Remediation, needs=(COST_TO_EVADE,))
