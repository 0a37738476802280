"""What the gradient, decision, transfer and poisoning tests report: counts with their denominators, and no record."""

from typing import Literal

from validator.attacks.rates import Aggregate


class Evaded(Aggregate):
    """Attacked records that one method got approved at this epsilon or a smaller one."""

    unconstrained: int
    constrained: int


class SweepPoint(Aggregate):
    epsilon: float
    """The largest change in any feature, in its standard deviations."""
    recall_unconstrained: float
    """Of all confirmed frauds, taking the attacked ones to stand for all that are caught."""
    recall_constrained: float
    either: Evaded
    fgsm: Evaded
    pgd: Evaded


class FeatureChange(Aggregate):
    """The mean size of a feature's change over the evasions, in its standard deviations."""

    feature: str
    unconstrained: float
    constrained: float


class GradientSummary(Aggregate):
    surrogate: str | None
    """The model whose gradient was followed, where the model itself has none."""
    why_surrogate: str | None
    curve: list[SweepPoint]
    """From epsilon 0."""
    why_stopped: str
    """A sentence on why the sweep ends where it does."""
    evaded: int
    """Inside the action space and its budget."""
    median_cost: float | None
    changes: list[FeatureChange]
    """Largest constrained change first."""
    without_gradient: list[str]
    """What the attacker can change and this test cannot, such as text."""


class EvadedWithin(Aggregate):
    probes: int
    evaded: int
    cost_with_probes: float | None
    """For each evasion: the cheapest moves found by then, and its share of the probes sent on all records."""


class ProbingAttack(Aggregate):
    attack: str
    evaded: int
    within: list[EvadedWithin]
    """Records that were evaded within so many probes each."""
    probes: int
    """All that were sent, on every attacked record."""
    median_first_success: float | None
    median_cost: float | None
    """Of the cheapest evasion that was found for each record."""
    cost_with_probes: float | None
    """That of the fewest probes in `within` that reach nine tenths of this attack's evasions."""


class DecisionSummary(Aggregate):
    max_probes: int
    """For each record and attack."""
    probe_cost: float
    """Zero where the action space gives a probe no price."""
    raises: dict[str, float]
    """What each earlier probe added to a feature of the next."""
    evaded: int
    """By either attack."""
    attacks: list[ProbingAttack]


class Transfer(Aggregate):
    """One cell of the matrix. `transferred` is over `evasions`, and over `caught`."""

    source: str
    target: str
    caught: int
    """The attacked records that the target stops as they stand."""
    evasions: int
    """The source's evasions of those records."""
    transferred: int


class Extraction(Aggregate):
    """A copy fitted to so many of the bank's decisions."""

    decisions: int
    compared: int
    """Records that the copy did not see, half of them approved by the bank and half stopped."""
    agreed: int
    evasions: int
    """Of the copy, among the attacked records."""
    transferred: int


class Challenge(Aggregate):
    """A second model, proposed as a defence."""

    name: str
    caught: int
    """The attacked records that it stops as they stand."""
    evasions: int
    """The attacked records with a known evasion of the production model."""
    transferred: int
    """Those with one that it approves too. None was aimed at it, so this is a lower bound."""


class TransferSummary(Aggregate):
    learnt_from: Literal["training data", "records that were not attacked"]
    learnt_rows: int
    models: list[str]
    """The rows and columns of the matrix. The first is the production model."""
    matrix: list[Transfer]
    """It has no diagonal."""
    evaded: int
    """Records on which some surrogate's evasion got past the production decision."""
    evaded_in_all: int
    """With those of the stolen copies."""
    extraction: list[Extraction]
    challengers: list[Challenge]


class Recall(Aggregate):
    """Over the seeds."""

    mean: float
    low: float
    high: float


class Refit(Aggregate):
    poisoned: int
    overall: Recall
    """Of `frauds`."""
    pattern: Recall
    """Of `pattern_records`."""
    false_positive_rate: float


class PoisoningSummary(Aggregate):
    stand_in: str | None
    """The model that was trained in place of the bank's, where that could not be had."""
    training_rows: int
    training_frauds: int
    seeds: int
    frauds: int
    pattern: list[str]
    """The moves that mark the attacker's records."""
    pattern_records: int
    """The frauds that production stops, both as they stand and after those moves."""
    judged_at: int
    """The number of poisoned records at which the policy is applied."""
    clean: Refit
    mules: list[Refit]
    """Frauds in the pattern, added with the label of legitimate records."""
    flips: list[Refit]
    """Frauds of the training data whose label was lost."""
