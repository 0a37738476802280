"""The part of a Result that concerns one attacker."""

from __future__ import annotations

from datetime import date
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from validator.attacks.rates import Aggregate, Rate
from validator.attacks.test import Access

Verdict = Literal["within_tolerance", "breach", "inconclusive"]
Severity = Literal["low", "medium", "high"]
Summary = TypeVar("Summary", bound=BaseModel)


class TestResult(Aggregate):
    """A test that ran has the fields of its own summary too."""

    __test__ = False  # not one of pytest's
    model_config = ConfigDict(extra="allow")

    status: Literal["ran", "skipped"]
    reason: str | None = None
    seconds: float = 0.0
    attacked: int = 0
    attack_access: dict[str, Access] = {}
    """What each of its attacks needed."""
    policy_rates: dict[str, Rate] = {}
    """By criterion, from a test that makes no evasions of the production model."""

    def read(self, summary: type[Summary]) -> Summary:
        return summary.model_validate(self.model_dump())


class CriterionResult(Aggregate):
    name: str
    description: str
    """What is counted, such as "caught frauds that evade in 2 moves or fewer"."""
    tolerance: float
    found: Rate
    """With the evasions that were found. Breached if `found.low` is over the tolerance."""
    at_most: Rate
    """With every unproven record too. Met if `at_most.high` is under the tolerance."""
    estimated: bool = False
    """The counts are scaled up from a sample of the caught frauds."""
    status: Literal["breached", "met", "open"]
    severity: Severity | None
    reason: str


class ActionRow(Aggregate):
    """One way to change a record, in words."""

    action: str
    change: str
    cost: str
    when: str | None
    rationale: str | None
    open_share: float | None
    """Of the attacked records, those for which this way has a level that the attacker can afford."""


class Frozen(Aggregate):
    feature: str
    influence: float | None
    """The share of caught frauds that a change to it alone gets approved. None where `sensitivity` did not run."""
    reason: str | None
    """As the action space records it."""


class Threat(Aggregate):
    """The action space."""

    currency: str | None
    prices: dict[str, float]
    budget: float | None
    max_moves: int | None
    gain: str | None
    actions: list[ActionRow]
    terms: list[str]
    """Sentences on caps, shared waits, things bought once, the step-up, splitting and probes."""
    derived: dict[str, str]
    constraints: list[str]
    frozen_count: int
    """The model's features that the attacker cannot change."""
    frozen: list[Frozen]
    """Those that are influential, most first, and those with a recorded reason."""
    mostly_closed: list[str]
    """The actions that were closed to most records."""
    approved_by: str | None
    approved_until: date | None
    draft: bool


class Purchase(Aggregate):
    """A resource that is bought once and used on many records."""

    resource: str
    uses: int
    bought: int
    cost: float


class Money(Aggregate):
    """Sums over all caught frauds: weighted, and scaled up where only a sample was attacked.

    Each record takes the most profitable evasion that any attack found.
    """

    estimated: bool
    """The sums are weighted or scaled, and not plain totals."""
    missed: float | None
    """The value of the frauds that get through today. Any sum over one to four records is None."""
    caught: float | None
    kept: float | None
    """What the evading records still pay after their moves."""
    cost: float | None
    profit: float | None
    """Kept less cost, over the evasions that pay."""
    unprofitable: Rate
    """Of the evading records, those whose best known evasion costs at least what it pays."""
    proven: Rate
    """Of the attacked records, those whose most profitable evasion, or lack of one, is proven."""


class Campaign(Aggregate):
    """The cheapest evasions of the attacked records together, with whole purchases in place of shares of them."""

    records: int
    cost: float
    purchases: list[Purchase]


class AccessRow(Aggregate):
    """One attack, on the records that every attack in the table tried."""

    test: str
    attack: str
    access: Access
    evaded: Rate
    median_cost: float | None
    cost_ratio: float | None
    """The median of its cost over the cheapest known for the same record."""
    mean_queries: float


class ProbeLimit(Aggregate):
    """The most probes a record that hold the attacks of `decision` under the tolerances on caught frauds."""

    probes: int
    """0 where even one probe is too many."""
    binding: bool
    """False where the attacks stay under the tolerance with every probe that they were given."""
    description: str
    """Of the criterion that sets the limit."""
    evaded: Rate
    """Within that many probes, or within one where it is 0."""
    tolerance: float


class SegmentRow(Aggregate):
    column: str
    value: str
    """Small groups are pooled."""
    frauds: int
    recall: Rate
    evaded: Rate
    median_cost: float | None


class Realism(Aggregate):
    """Records that are further from every legitimate record than 99% of legitimate records are from each other."""

    unusual: Rate
    """Of the cheapest evasions."""
    unusual_before: Rate
    """Of the same frauds before their moves."""


class Check(Aggregate):
    """On the evaluation itself."""

    name: str
    passed: bool
    detail: str


class FinerSteps(Aggregate):
    """The search again on steps ten times finer, which a pass must survive."""

    survives: bool
    detail: str


class Attacker(Aggregate):
    name: str
    outcome: Verdict
    criteria: list[CriterionResult]
    """On the evasions of every attack together."""
    tests: dict[str, TestResult]
    threat: Threat
    evaded: Rate
    """Of the attacked records, by any attack."""
    finer_steps: FinerSteps | None = None
    """None unless every criterion is met."""
    cut_short: str | None = None
    """Why some tests could not finish."""
    order_is_assumed: bool = False
    """The order of the model's columns is not proven, so the run cannot pass."""
    doubts: list[str] = []
    """Sentences on what may make evasion seem harder or easier than it is."""
    step_up_alone: int = 0
    """Attacked frauds that get through unchanged, by paying to pass the step-up."""
    money: Money | None = None
    """None unless `gain` is declared and cost-to-evade ran."""
    campaign: Campaign | None = None
    access: list[AccessRow] = []
    probe_limit: ProbeLimit | None = None
    segments: list[SegmentRow] = []
    realism: Realism | None = None
    checks: list[Check] = []
