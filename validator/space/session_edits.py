"""What drops, swaps, inserts and slowing down make of a batch's sessions."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from validator.inputs.sequence_moves import SequenceMoves
from validator.space.session import MEASURES, Clicks, Sessions

DROP, SWAP, INSERT = range(3)
KINDS = ("drop", "swap", "insert")
"""In the order in which they apply."""


class Edits(NamedTuple):
    """Arrays of points by slots, but for `slower`, which is one factor for each point."""

    kind: np.ndarray
    at: np.ndarray
    """A position among the session's own actions."""
    token: np.ndarray
    slower: np.ndarray


class Editable:
    def __init__(self, own: list[Clicks], rules: SequenceMoves, insertable: list[str], takes: list[float]) -> None:
        self.own, self.steps, self.takes = own, Sessions.of(own, insertable), np.array(takes, float)

        def is_fixed(end: int, fixed: list[str] | None) -> np.ndarray:
            return np.array([bool(names) and (fixed is None or names[end] in fixed) for names, _ in own], int)

        self.length = np.array([len(names) for names, _ in own], int)
        self.start, self.end = is_fixed(0, rules.first), self.length - is_fixed(-1, rules.last)
        """The actions from `start` up to `end` may move."""
        self.longest = np.where(self.length <= (limit := rules.max_length or math.inf), limit, math.inf)
        self.kept = {pair: self.steps.in_order(*pair) for chain in rules.order for pair in pairwise(chain)}

    def edited(self, who: np.ndarray, edits: Edits) -> tuple[Sessions, np.ndarray]:
        """And whether each is possible: every edit has something to work on, and no rule that held is broken."""
        own, kind = self.steps, edits.kind
        sizes = own.sizes[who]
        ends = sizes.cumsum()
        first = ends - self.length[who]
        step = first[:, None] + edits.at
        drops = np.bincount(step[kind == DROP], minlength=sizes.sum() + 1)
        possible = ~(np.isin(kind, (DROP, SWAP)) & (drops[step] > (kind == DROP))).any(axis=1)

        # From here on steps are counted without the dropped ones, each of which stands for the next that is left.
        left = np.cumsum(drops == 0) - (drops == 0)
        step, stop, movable = left[step], left[ends], left[first + self.end[who]]
        order, place = np.tile(np.arange(left[-1] + 1), (2, 1))
        for slot in np.flatnonzero((kind == SWAP).any(axis=0)):
            swaps = kind[:, slot] == SWAP
            possible &= ~swaps | (place[step[:, slot]] + 1 < movable)
            one = step[swaps & possible, slot]
            here, other = place[one], order[place[one] + 1]
            order[here], order[here + 1], place[one], place[other] = other, one, here + 1, here

        source = np.arange(sizes.sum()) + np.repeat(own.sizes.cumsum()[who] - ends, sizes)
        source, sizes = source[drops[:-1] == 0][order[:-1]], np.diff(stop, prepend=0)
        inserts = kind == INSERT
        places, inserted = np.where(step < stop[:, None], place[step], step)[inserts], edits.token[inserts]
        token = np.insert(own.token[source], places, inserted)
        time = np.insert(own.time[source] * np.repeat(edits.slower, sizes), places, self.takes[inserted])
        after = Sessions(own.vocabulary, sizes + inserts.sum(axis=1), token, time)
        possible &= MEASURES["length"](after) <= self.longest[who]
        for pair, kept in self.kept.items():
            possible &= after.in_order(*pair) | ~kept[who]
        return after, possible
