"""What the register keeps of a run: hashes and counts, and nothing of any one record."""

from __future__ import annotations

from datetime import date

from pydantic import Field

from validator.assessment.history.trail import Entry, Value

MEASURING_STICK = ("threshold", "action space", "policy", "search")
"""With another of these, a rate measures something else. A new model or new data is what a trend is for."""


class Measure(Value):
    attacker: str
    criterion: str
    count: int
    total: int
    rate: float
    low: float
    high: float
    proven: bool = True
    """Otherwise the true rate may be higher."""
    effective_total: float
    """The number of independent records that `total` is worth."""


class Profile(Value):
    """One movable feature in bins: its categories and then the rest, or the ranges between edges. Missing is last."""

    feature: str
    edges: list[float] | None = None
    categories: list[str] | None = None
    records: list[int]
    missed: list[int]


class Snapshot(Value):
    model: str
    date: date
    outcome: str
    inputs: dict[str, str]
    """A fingerprint each of the model, the data and the measuring stick."""
    declared: str | None = None
    """A fingerprint of the decision, action spaces and policy, as the inventory gave them."""
    full: bool = True
    """False where --only left out cost-to-evade, or the data, action space or policy was not the inventory's."""
    caught: int
    attacked: int
    measures: list[Measure]
    """Empty where cost-to-evade did not run."""
    findings: list[str] = Field(default_factory=list)
    profiles: list[Profile] = Field(default_factory=list)

    def changes(self, earlier: Snapshot) -> list[str]:
        return [name for name, fingerprint in self.inputs.items() if earlier.inputs.get(name) != fingerprint]

    def is_comparable(self, earlier: Snapshot) -> bool:
        return not set(self.changes(earlier)) & set(MEASURING_STICK)

    def is_weaker(self, earlier: Snapshot) -> bool:
        sampled = self.attacked < min(earlier.attacked, self.caught)
        return sampled or (self.inputs["search"] == "blackbox" != earlier.inputs["search"])

    def measure(self, attacker: str, criterion: str) -> Measure | None:
        return next((m for m in self.measures if (m.attacker, m.criterion) == (attacker, criterion)), None)


class Run(Value):
    id: int
    snapshot: Snapshot
    folder: str
    finished: bool
    """Its report was written in full."""


class History(Value):
    """All that the register holds on one model. Runs are in order of date."""

    runs: list[Run] = Field(default_factory=list)
    trail: list[Entry] = Field(default_factory=list)

    def before(self, now: Snapshot) -> list[Snapshot]:
        """The earlier runs that attacked the model. Repeats of a run count once, and those of this one not at all."""
        distinct: dict[tuple[object, ...], Snapshot] = {}
        for then in (run.snapshot for run in self.runs):
            if then.measures and (then.date < now.date or (then.date == now.date and now.changes(then))):
                key = (then.date, then.attacked, *sorted(then.inputs.items()))
                distinct.pop(key, None)
                distinct[key] = then
        return list(distinct.values())

    def finders(self, finding: str) -> list[Snapshot]:
        return [run.snapshot for run in self.runs if finding in run.snapshot.findings]
