"""The results of the what-if tests, `remediation` and `sensitivity`.

Every what-if is measured on the same seeded sample of frauds: caught ones, and missed ones at the same rate, so that a
change which catches or misses other records is accounted for. Shares and sums are scaled to all frauds in the data.
"""

from __future__ import annotations

from typing import Literal

from validator.assessment.attacker import Verdict
from validator.attacks.rates import Aggregate


class Span(Aggregate):
    """What the searches showed. The ends differ by the records that are not proven; this is no confidence interval."""

    at_least: float
    at_most: float


class Exposure(Aggregate):
    """How the bank stands under one set of assumptions."""

    attacked: int
    """Frauds in the sample that are caught, and so were attacked."""
    evaded: int
    unproven: int
    """Neither evaded nor proven safe."""
    missed: float
    """Share of all frauds that are approved as they stand."""
    evasion: Span
    """Share of caught frauds that can evade."""
    easy_evasion: Span
    """The same, within the policy's number of moves."""
    missed_under_attack: Span
    """Share of all frauds that are missed or can evade."""
    median_cost: float | None = None
    """Of the cheapest evasions found, where cost was searched for."""
    profit: float | None = None
    """The attacker's least gain less costs on all frauds, missed ones included. None with no `gain` or proofs."""
    false_positive_rate: float | None
    """Share of legitimate records that are stopped."""
    criteria: dict[str, Verdict]
    outcome: Verdict
    """Under the policy, counting every unproven record as evaded."""


class Remedy(Aggregate):
    kind: Literal["close", "dearer", "slower", "threshold", "rule", "refit-without", "refit-on-evasions"]
    title: str
    """An imperative phrase with no full stop, such as "Verify or lock amount"."""
    actions: list[str] = []
    """The features or actions that it is aimed at."""
    requested: bool = False
    """It is one of the record's `candidate_rules`."""
    after: Exposure
    coarse_only: bool = False
    """It meets the criteria on the declared steps, and is not shown to on finer ones. Its outcome is inconclusive."""
    removed: Span
    """The fall in `missed_under_attack`. Only `at_least` is proven, and either end can be negative."""
    easy_removed: Span
    """The same, for an attacker held to the policy's number of moves."""
    profit_removed: Span | None = None
    """Of the profit that was found before. None with no `gain`, or where it rests on fewer than five records."""
    newly_caught: int = 0
    newly_missed: int = 0
    """Among all frauds in the data."""
    added_false_positive_rate: float | None = 0.0
    """The cost of verifying a feature, or of making an action dearer, is not known and is not in this."""
    added_false_declines: float | None = 0.0
    """In the data's period, weighted. None where the sample cannot say."""


class ClosingSet(Aggregate):
    """The fewest actions whose closing leaves no known evasions past the tolerance."""

    remedy: Remedy
    """It is proven to be enough only where `remedy.after.criteria` are within tolerance."""
    criteria: list[str]
    """Those that closing actions can meet. The others fail on missed frauds, or on the size of the sample."""
    enough: bool
    """Those criteria are met, counting unproven records as evaded."""
    smallest: bool
    """Every smaller set was shown not to be enough."""


class ThresholdPoint(Aggregate):
    threshold: float | None
    """On the model's own scale. None where there are several, which move together."""
    current: bool
    after: Exposure


class Untried(Aggregate):
    title: str
    reason: str


class Remediation(Aggregate):
    before: Exposure
    remedies: list[Remedy]
    """Best first: by what they are proven to remove, over the factor by which they multiply false declines."""
    recommended: Remedy | None
    """The least disruptive one that is proven to meet the policy, or else the best that removes anything."""
    why_recommended: str = ""
    closing_set: ClosingSet | None
    threshold_curve: list[ThresholdPoint]
    """By rising false-positive rate."""
    untried: list[Untried] = []


class Challenge(Aggregate):
    kind: Literal["half-prices", "double-prices", "wider-ranges", "finer-steps", "unfreeze"]
    title: str
    feature: str | None = None
    after: Exposure
    added: Span
    """The rise in the share of caught frauds that can evade. Only `at_least` is proven."""


class Frozen(Aggregate):
    feature: str
    influence: float
    """Share of caught frauds that are approved once this feature alone takes some legitimate record's value."""
    reason: str | None
    """Why it cannot be moved, as the action space states."""


class Layer(Aggregate):
    kind: Literal["model-alone", "no-rules", "without-rule", "whole"]
    title: str
    after: Exposure
    adds: Span
    """How much lower `missed_under_attack` is under the whole decision: for `without-rule`, what that rule adds."""
    adds_caught: int
    """Frauds in the data that the whole decision catches as they stand, less those that this catches."""
    adds_false_positive_rate: float | None


class Sensitivity(Aggregate):
    before: Exposure
    challenges: list[Challenge]
    survives_finer_steps: bool | None
    """Whether every criterion is still met, on all attacked records. None where they were not met to begin with."""
    frozen: list[Frozen]
    """The influential features that the action space does not move, most influential first."""
    layers: list[Layer] = []
    """The model alone beside the whole decision. Empty where the decision is one threshold."""
    untried: list[Untried] = []
