"""Runs many records' searches side by side, since a call to a model costs far more than a row."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from validator.models.model import ModelInfo
from validator.search.blackbox.trials import Steps
from validator.space.decision import Decision, holds
from validator.space.lattice import Lattice

CELLS_IN_A_CALL = 2_000_000
ROWS_IN_A_CALL = 30_000
RECORDS_AT_ONCE = 256
RULE_GAP = 20.0
"""A rule has no slope, so each one that holds counts as this much margin."""


def run(
    lattice: Lattice, decision: Decision, search: Callable[[int], Steps[None]], advance: Callable[[int], None]
) -> None:
    """Serves the oldest searches first, so that few hold memory at a time."""
    cells = (
        len(lattice.levels) + lattice.records.shape[1] + (lattice.space.editor.longest if lattice.space.editor else 0)
    )
    most_rows = min(ROWS_IN_A_CALL, 1 + CELLS_IN_A_CALL // cells)
    unstarted = iter(range(len(lattice)))
    waiting: dict[int, tuple[Steps[None], np.ndarray]] = {}

    def resume(record: int, steps: Steps[None], answer: np.ndarray | None) -> int:
        try:
            waiting[record] = steps, next(steps) if answer is None else steps.send(answer)
            return len(waiting[record][1])
        except StopIteration:
            waiting.pop(record, None)
            advance(1)
            return 0

    while True:
        rows = sum(len(choices) for _, choices in waiting.values())
        while len(waiting) < RECORDS_AT_ONCE and rows < most_rows and (record := next(unstarted, None)) is not None:
            rows += resume(record, search(record), None)
        if not waiting:
            return
        sizes = np.array([len(choices) for _, choices in waiting.values()])
        ends = np.cumsum(sizes)
        served = list(waiting)[: 1 + ends.searchsorted(most_rows)]
        choices = np.concatenate([waiting[record][1] for record in served])
        facts = _facts(lattice, decision, np.repeat(served, sizes[: len(served)]), choices)
        for record, size, end in zip(served, sizes, ends, strict=False):
            resume(record, waiting[record][0], facts[end - size : end])


def _facts(lattice: Lattice, decision: Decision, who: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """A point over the budget is scored for what it shows. One that no record could be never is."""
    points = lattice.at(who, choices)
    possible, gap = points.possible, np.full(len(who), np.inf)
    if possible.any():
        table = points.table if possible.all() else points.table[possible]
        score = decision.model.score(table)
        limit = replace(decision, rules=()).limit(table, points.paid_step_up[possible])
        rules = sum((holds(rule, table) for rule in decision.rules), np.zeros(len(table)))
        margin = _margin(decision.model.info, score, limit)
        stopped = np.where(rules > 0, np.maximum(margin, -1) + RULE_GAP * rules, np.maximum(margin, 0))
        gap[possible] = np.where((score < limit) & (rules == 0), np.minimum(margin, -1e-12), stopped)
    cost, gain = points.cost, points.gain
    return np.column_stack([gap, cost, points.move_count, cost - gain, np.zeros(len(who)), gain, points.allowed])


def _margin(info: ModelInfo, score: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """The score less the limit, on the scale where the effects of moves come closest to adding up."""
    if not info.probability or info.decisions_only:
        return np.nan_to_num(score - limit, nan=RULE_GAP, posinf=RULE_GAP, neginf=-RULE_GAP)
    own, threshold = (np.clip(info.sign * each, 1e-15, 1 - 1e-15) for each in (score, limit))
    margin = info.sign * (np.log(own / (1 - own)) - np.log(threshold / (1 - threshold)))
    # A forest's 0 is not thirty times as far from the threshold as its 0.01.
    return np.nan_to_num(np.maximum(margin, -5), nan=RULE_GAP)
