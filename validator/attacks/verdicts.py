"""From an attack's proposals to its evidence, by way of the referee."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from validator.attacks.test import Case, Evidence
from validator.space.decision import Decision
from validator.space.lattice import Lattice
from validator.space.named_action import StepUp
from validator.space.referee import Evasion, judge

SHARE_OF_A_CAP = 0.5


def replay(
    lattice: Lattice, decision: Decision, who: np.ndarray, choices: np.ndarray
) -> tuple[list[Evasion | None], np.ndarray]:
    """The verdict on allowed moves that were made without this decision in view, and the queries that each took.

    An attacker who meets a step-up check pays for it.
    """
    step_up = np.array([isinstance(action, StepUp) for action in lattice.space.actions], bool)
    verdicts, queries = judge(lattice, decision, who, np.where(step_up, 0, choices)), np.ones(len(who), int)
    if step_up.any():
        paid = np.where(step_up, 1, choices)
        again = np.flatnonzero(
            np.array([verdict is None for verdict in verdicts], bool) & lattice.at(who, paid).allowed
        )
        for position, verdict in zip(again, judge(lattice, decision, who[again], paid[again]), strict=True):
            verdicts[position] = verdict
        queries[again] += 1
    return verdicts, queries


def cheapest(verdicts: Iterable[Evasion | None]) -> dict[int, Evasion]:
    """By row."""
    dearest_first = sorted(filter(None, verdicts), key=lambda evasion: (evasion.cost, evasion.move_count), reverse=True)
    return {evasion.row: evasion for evasion in dearest_first}


def evidence(attack: str, row: int, evasion: Evasion | None, queries: int, **extra: Any) -> Evidence:
    """These attacks prove nothing, so what they miss is only not found."""
    return Evidence(attack, row, "found" if evasion else "not_found", evasion, queries=int(queries), extra=extra)


def spare_queries(case: Case) -> float:
    """The rows that one test may send to an endpoint, leaving some for the tests that follow."""
    return case.decision.model.queries_left * SHARE_OF_A_CAP
