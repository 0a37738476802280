"""Records what people decide about a finding."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from functools import partial

from validator.assessment.history import decisions
from validator.assessment.history.trail import Entry, Standing, standings
from validator.errors import CannotRun, Problem
from validator.inputs.inventory import Inventory
from validator.register.store import Register, register_location


def record_decision(register: Register, finding: str, on: date, decide: Callable[[Standing], Entry]) -> Standing:
    if not register.exists:
        raise CannotRun(Problem(f"There is no register at {register.name}.", "Validate a model first."))
    with register.writing() as pages:
        trail = pages.trail()
        entry = decide(decisions.find(standings(trail, on), finding))
        pages.append([entry])
    return decisions.find(standings([*trail, entry], on), finding)


def change_severity(inventory: Inventory, finding: str, severity: str, by: str, why: str, on: date) -> Standing:
    decide = partial(decisions.Signature(by, why, on).change_severity, severity=severity)
    return record_decision(Register(register_location(inventory)), finding, on, decide)
