"""Thresholds that stop a chosen multiple of the legitimate records that are stopped today."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from validator.attacks.test import Case
from validator.space.decision import Decision, Segment

MULTIPLES = (0.5, 1.5, 2.0, 3.0, 5.0, 10.0)
MOST_STOPPED = 0.5
"""Of the legitimate records. A threshold stays there for larger multiples, so that each is stricter than the last."""


class LegitimateScores:
    def __init__(self, case: Case, scores: np.ndarray) -> None:
        legitimate = ~case.data.fraud
        weights = case.rates.weights(case.data.table.index.to_numpy()[legitimate])
        self.levels, position = np.unique(scores[legitimate], return_inverse=True)
        self.at_or_over = np.append(np.cumsum(np.bincount(position, weights)[::-1])[::-1] / weights.sum(), 0.0)

    def share_stopped(self, threshold: float) -> float:
        return float(self.at_or_over[np.searchsorted(self.levels, threshold)])

    def threshold(self, share: float) -> float:
        """The roundest number that stops as many as possible, and no more than this share."""
        first = max(1, int(np.searchsorted(-self.at_or_over, -share * (1 + 1e-9))))
        if first == len(self.levels):
            return float(np.nextafter(self.levels[-1], np.inf))
        under, lowest = self.levels[first - 1 : first + 1].tolist()
        middles = (float(f"{(under + lowest) / 2:.{digits}g}") for digits in range(1, 17))
        return next((middle for middle in middles if under < middle <= lowest), lowest)


def moved(decision: Decision, today: LegitimateScores, multiple: float) -> Decision:
    """Each of its thresholds moves, and never the wrong way. One that stops nobody counts as stopping the top score."""

    def move(threshold: float) -> float:
        share = max(today.share_stopped(threshold), float(today.at_or_over[-2]))
        new = today.threshold(min(share * multiple, max(share, MOST_STOPPED)))
        return min(new, threshold) if multiple > 1 else max(new, threshold)

    pairs = ((segment.when, move(segment.step_up), move(segment.decline)) for segment in decision.segments)
    return replace(decision, segments=tuple(Segment(when, min(low, high), high) for when, low, high in pairs))


def matched(decision: Decision, today: LegitimateScores, new: LegitimateScores) -> Decision:
    """Thresholds on another model's scores that stop as many legitimate records."""
    segments = (
        Segment(segment.when, *(new.threshold(today.share_stopped(old)) for old in (segment.step_up, segment.decline)))
        for segment in decision.segments
    )
    return replace(decision, segments=tuple(segments))


def in_words(decision: Decision) -> str:
    sign = decision.model.info.sign
    parts: list[str] = []
    for it in decision.segments:
        step_up = f"step up at {sign * it.step_up:.6g} and " * (it.step_up != it.decline)
        where = f" where {it.when}" if it.when else " elsewhere" * bool(parts)
        parts.append(f"{step_up}decline at {sign * it.decline:.6g}{where}")
    return "; ".join(parts)


def only_threshold(decision: Decision) -> float | None:
    """On the model's own scale."""
    first, *others = decision.segments
    return None if others or first.step_up != first.decline else decision.model.info.sign * first.decline
