"""What the tests left behind for one attacker: all that an assessment is made from."""

from __future__ import annotations

from dataclasses import dataclass

from validator.assessment.attacker import FinerSteps, Summary, TestResult
from validator.attacks.cost_to_evade import NAME
from validator.attacks.poisoning import STAND_IN
from validator.attacks.test import Case, Evidence

SPLITTING = "splitting"
ASSUMED_ORDER = (
    "The model does not name its columns, and was given them in the data's order, which no check could prove. Confirm "
    "the order with the model's author, and list it under `features` in the inventory."
)


@dataclass(frozen=True)
class Tested:
    __test__ = False  # not one of pytest's

    case: Case
    tests: dict[str, TestResult]
    evidence: dict[str, list[Evidence]]
    """By test."""
    finer_steps: FinerSteps | None = None
    cut_short: str | None = None

    @property
    def lines(self) -> list[Evidence]:
        return [line for lines in self.evidence.values() for line in lines]

    @property
    def single_payments(self) -> list[Evidence]:
        """The lines that the proofs of cost cover. A split can get through where no one payment can."""
        return [line for test, lines in self.evidence.items() if test != SPLITTING for line in lines]

    @property
    def is_complete(self) -> bool:
        """Every way through that the action space declares was searched."""
        return self.ran(NAME) and (self.case.space.spec.split is None or self.ran(SPLITTING))

    @property
    def is_stand_in(self) -> bool:
        return self.case.decision.model.info.format == STAND_IN

    @property
    def bar_to_a_pass(self) -> str | None:
        """Why no result of this run can clear the model."""
        order = ASSUMED_ORDER if self.case.decision.model.info.order_is_assumed else None
        return self.cut_short or order or next((it for it in self.case.doubts if it not in self.case.if_derived), None)

    def ran(self, test: str) -> bool:
        return test in self.tests and self.tests[test].status == "ran"

    def summary(self, test: str, kind: type[Summary]) -> Summary | None:
        return self.tests[test].read(kind) if self.ran(test) else None
