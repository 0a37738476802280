"""What every test is given, and what it gives back."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel

from validator.attacks.rates import Rate, Rates
from validator.inputs.dataset import Dataset
from validator.inputs.formula import Formula
from validator.inputs.inventory import ModelRecord
from validator.inputs.policy import Policy
from validator.search.answers import Answer, Goal, Status
from validator.space.decision import Decision
from validator.space.referee import Evasion
from validator.space.space import Space

if TYPE_CHECKING:
    from validator.search.solve import Searcher

Access = Literal["white-box", "scores", "decisions", "transfer"]


@dataclass(frozen=True)
class Case:
    """One model against one attacker."""

    record: ModelRecord
    policy: Policy
    data: Dataset
    training: Dataset | None
    decision: Decision
    space: Space
    searcher: Searcher
    attacked: pd.DataFrame
    """Caught frauds, in a seeded random order, so that the first hundred are a random sample too."""
    seed: int = 0
    jobs: int = 1
    challengers: Mapping[str, Decision] = field(default_factory=dict)
    progress: Callable[[float], None] = lambda share_done: None
    rates: Rates = field(default_factory=Rates)
    scores: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """The model's score for each record of `data`, in its order."""
    stopped: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    """Whether the decision stops each record of `data`, in its order."""
    resampled: bool = False
    """The share of fraud in the data is not the real one, and no weight corrects it."""
    doubts: tuple[str, ...] = ()
    """Sentences on moves that may make evasion seem harder or easier than it is."""
    if_derived: Mapping[str, Mapping[str, Formula]] = field(default_factory=dict)
    """For each doubt that a second search can settle, the formula to try it with."""
    named: frozenset[str] = frozenset()
    """The tests that the user asked for by name."""
    refit: bool = False
    """The user asked for the work that trains the model again."""
    probe_records: int = 100
    probes: int = 1000
    """A test that probes takes the first `probe_records` of `attacked`, and at most this many probes for each."""

    @property
    def features(self) -> list[str]:
        """The columns that the model reads."""
        return list(self.decision.model.info.features or self.data.table.columns)

    @property
    def frauds(self) -> np.ndarray:
        """The rows of the confirmed frauds."""
        return self.data.table.index.to_numpy()[self.data.fraud]

    @property
    def caught(self) -> np.ndarray:
        return self.data.table.index.to_numpy()[self.data.fraud & self.stopped]


@dataclass(frozen=True)
class Evidence:
    """What one attack learnt about one record: a line of `evasions.jsonl`."""

    attack: str
    row: int
    status: Status
    evasion: Evasion | None
    lower_bound: float = 0.0
    queries: int = 0
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Further keys of the line, such as `first_success`."""
    fewest: Answer | None = None
    richest: Answer | None = None
    """The evasions with the fewest moves and the most profit, from an attack that looks for them."""

    @cached_property
    def evasions(self) -> list[Evasion]:
        others = [answer.evasion for answer in (self.fewest, self.richest) if answer]
        return [evasion for evasion in (self.evasion, *others) if evasion]

    def bound(self, goal: Goal) -> float:
        """What this line proves: no evasion of the record does better."""
        if self.status == "impossible":
            return math.inf
        if goal is Goal.COST:
            return self.lower_bound
        answer = self.fewest if goal is Goal.MOVES else self.richest if goal is Goal.PROFIT else None
        return answer.bound if answer else goal.floor


@dataclass(frozen=True)
class Outcome:
    summary: BaseModel
    """Aggregates only. Its fields go into the test's entry in `result.json`."""
    attacked: int
    evidence: list[Evidence] = field(default_factory=list)
    """One for each attack and attacked record, failures included."""
    seconds: float | None = None
    """By default, the whole of the run."""
    access: Mapping[str, Access] = field(default_factory=dict)
    """What each attack needed, where that is not the test's own `access`."""
    measured: Mapping[str, Rate] = field(default_factory=dict)
    """From a test that makes no evasions of the production model: its rate for a criterion of the policy."""


@dataclass(frozen=True)
class Skipped:
    reason: str


@dataclass(frozen=True)
class Test:
    __test__ = False  # not one of pytest's

    name: str
    run: Callable[[Case, Mapping[str, Outcome]], Outcome | Skipped]
    """It also gets the outcomes of the tests that ran before it, by name."""
    summary: type[BaseModel] = BaseModel
    """The type of its summary, for the published schema."""
    access: Access = "white-box"
    needs: tuple[str, ...] = ()
    """Tests that run first, even if the user left them out."""
    attacks: bool = True
    """It is run for each attacker, and skipped where there is no caught fraud."""
