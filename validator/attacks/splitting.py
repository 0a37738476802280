"""One theft as several equal payments, each of which raises the velocity features for the next."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from validator.attacks.rates import SMALLEST_GROUP, Aggregate, Rate
from validator.attacks.splits.payments import SPLIT
from validator.attacks.splits.search import MOST_PAYMENTS, Splits, counts, search_splits
from validator.attacks.test import Access, Case, Evidence, Outcome, Skipped, Test
from validator.search.answers import Answer
from validator.space.levels import Move
from validator.space.referee import Evasion

WITH_MOVES = "split-and-move"
SPLIT_BOUND = "split_needs_moves"
"""A key of each line: no split of the record gets through in fewer moves, or None if none does at all."""
PAYMENTS_SEARCHED = {"exact": 2000, "scores": 600}
PAYMENTS_SEARCHED_FOR_PROOFS = 20_000


class Through(Aggregate):
    """What splitting achieves on some caught frauds. These are lower limits: only equal payments are tried."""

    evaded: Rate
    """Two payments or more are approved."""
    whole: Rate
    """Every payment is approved."""
    value: float | None
    """The amounts of these frauds, weighted. Like `through`, None for fewer than five records."""
    through: float | None
    """The part that is approved before the first decline, or before the budget runs out."""


class Splitting(Aggregate):
    alone: Through
    """With no other move, on every attacked record."""
    by_payments: dict[int, Through]
    """The same, with at most this many payments."""
    with_moves: Through
    """Each payment may make the other moves too, at their own price. On the first records only."""


def run(case: Case, earlier: Mapping[str, Outcome]) -> Outcome | Skipped:
    if case.space.spec.split is None:
        return Skipped("The action space does not let the attacker split a theft into several payments.")
    records = case.attacked.iloc[: case.probe_records] if case.decision.model.info.remote else case.attacked
    alone, parts = search_splits(case, records), counts(case.space)
    searched = PAYMENTS_SEARCHED["exact" if case.searcher.exact else "scores"]
    first = min(case.probe_records, searched // max(sum(parts), 1))
    in_full = search_splits(case, records.iloc[:first], depth=MOST_PAYMENTS)
    moved = in_full
    if case.searcher.exact:
        # Where the work cannot cover every record, it goes first to those that no single payment gets through.
        evaded = [line.row for outcome in earlier.values() for line in outcome.evidence if line.evasion]
        rest = records.iloc[first:].sort_index(key=lambda rows: rows.isin(evaded), kind="stable")
        moved = alone | in_full | prove_splits(case, rest, PAYMENTS_SEARCHED_FOR_PROOFS)
    summary = Splitting(
        alone=_through(case, alone),
        by_payments={most: _through(case, alone, most) for most in parts},
        with_moves=_through(case, in_full),
    )
    lines = [_line(SPLIT, *each) for each in alone.items()] + [_line(WITH_MOVES, *each) for each in moved.items()]
    access: dict[str, Access] = {WITH_MOVES: "white-box" if case.searcher.exact else "scores"}
    return Outcome(summary, len(records), lines, access=access)


def prove_splits(case: Case, records: pd.DataFrame, searches: int) -> dict[int, Splits]:
    """For as many of the records, in order, as this many searches of a payment will cover."""
    return search_splits(case, records.iloc[: searches // max(2 * len(counts(case.space)), 1)], depth=2)


def _line(attack: str, row: int, splits: Splits) -> Evidence:
    """Its status and its bounds claim no proof, since those would be taken for proofs about a single payment."""
    extra = {SPLIT_BOUND: int(splits.bound) if splits.bound < math.inf else None}
    if not (splits.richest and splits.fewest):
        return Evidence(attack, row, "not_found", None, extra=extra)
    fewest = Answer(splits.fewest.evasion, 0, proven=False)
    return Evidence(attack, row, "found", splits.richest.evasion, extra=extra, fewest=fewest)


def moves_within(evasion: Evasion) -> Iterator[Move]:
    """Its moves, and those that the payments of a split make."""
    for move in evasion.moves:
        yield move
        if move.kind == SPLIT:
            yield from (Move(**inner) for payment in move.value["payments"] for inner in payment)


def _through(case: Case, found: Mapping[int, Splits], most: int = MOST_PAYMENTS) -> Through:
    assert case.space.spec.split is not None
    rows = np.fromiter(found, np.int64)
    each = [[theft for theft in splits.thefts if theft.parts <= most] for splits in found.values()]
    through = np.array([max((theft.through for theft in thefts), default=0.0) for thefts in each])
    whole = np.array([any(theft.whole for theft in thefts) for thefts in each], bool)
    value = np.abs(np.nan_to_num(case.space.codec.read(case.attacked.loc[rows], case.space.spec.split.amount)))
    weights = case.rates.weights(rows)
    return Through(
        evaded=case.rates.where(through > 0, rows),
        whole=case.rates.where(whole, rows),
        value=float(weights @ value) if len(rows) >= SMALLEST_GROUP else None,
        through=None if 0 < np.count_nonzero(through) < SMALLEST_GROUP else float(weights @ through),
    )


TEST = Test("splitting", run, Splitting, access="decisions")
