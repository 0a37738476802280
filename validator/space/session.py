"""Many sessions laid end to end, and what can be measured on them."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from validator.inputs.sequence_columns import join_times
from validator.inputs.sequence_moves import SequenceMoves
from validator.space.columns import Columns


class Clicks(NamedTuple):
    names: list[str]
    times: list[float]
    """They belong to the actions from the end backwards."""


@dataclass(frozen=True)
class Sessions:
    vocabulary: list[str]
    sizes: np.ndarray
    """Each session's steps. A step is an action, a time or both."""
    token: np.ndarray
    """Each step's action as a position in the vocabulary, or else -1."""
    time: np.ndarray

    @classmethod
    def of(cls, sessions: Iterable[Clicks], first_words: Sequence[str] = ()) -> Sessions:
        words = {name: token for token, name in enumerate(first_words)}
        sizes, token, time = [], [], []
        for names, times in sessions:
            sizes.append(size := max(len(names), len(times)))
            token += [-1] * (size - len(names)) + [words.setdefault(name, len(words)) for name in names]
            time += [math.nan] * (size - len(times)) + times
        return cls(list(words), np.array(sizes, int), np.array(token, int), np.array(time, float))

    @cached_property
    def owner(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each session, over its steps that have a value."""
        return np.bincount(self.owner, np.where(values == values, values, 0), len(self.sizes)).astype(float)

    def mean(self, values: np.ndarray) -> np.ndarray:
        counts = self.total(values == values)
        return self.total(values) / np.where(counts, counts, np.nan)

    def least(self, values: np.ndarray) -> np.ndarray:
        least = np.full(len(self.sizes), np.nan)
        least[self.sizes > 0] = np.fmin.reduceat(values, (self.sizes.cumsum() - self.sizes)[self.sizes > 0])
        return least

    def among(self, names: Collection[str]) -> np.ndarray:
        return np.array([*(word in names for word in self.vocabulary), False])[self.token]

    def in_order(self, earlier: str, later: str) -> np.ndarray:
        steps = np.arange(len(self.token))
        one, other = (self.least(np.where(self.among([name]), steps, np.nan)) for name in (earlier, later))
        return np.isnan(other) | (one < other)

    def distinct(self) -> np.ndarray:
        is_repeat = pd.Index(self.owner * (len(self.vocabulary) + 1) + self.token).duplicated()
        return self.total(~is_repeat & (self.token >= 0))

    def names_as_text(self, separator: str) -> np.ndarray:
        return self._joined(separator, self.vocabulary, self.token)

    def times_as_text(self) -> np.ndarray:
        codes, times = pd.factorize(self.time)
        return self._joined(" ", join_times(times.tolist()).split(), codes)

    def _joined(self, separator: str, words: list[str], codes: np.ndarray) -> np.ndarray:
        said, ends = np.array(words, object)[codes[codes >= 0]].tolist(), self.total(codes >= 0).cumsum().astype(int)
        return np.array([separator.join(said[start:end]) for start, end in pairwise([0, *ends.tolist()])], object)


MEASURES: dict[str, Callable[[Sessions], np.ndarray]] = {
    "length": lambda them: them.total(them.token >= 0),
    "distinct": Sessions.distinct,
    "total_time": lambda them: them.total(them.time),
    "mean_time": lambda them: them.mean(them.time),
    "std_time": lambda them: np.sqrt(them.mean((them.time - them.mean(them.time)[them.owner]) ** 2)),
    "min_time": lambda them: them.least(them.time),
    "max_time": lambda them: -them.least(-them.time),
}


def following(rules: SequenceMoves, sessions: Sessions) -> Columns:
    """The columns that follow from these sessions."""
    needed = {name for formula in rules.derived.values() for name in formula.names}
    measured, count = {name: MEASURES[name](sessions) for name in needed}, len(sessions.sizes)
    columns = {name: np.broadcast_to(rule.evaluate(measured), count) for name, rule in rules.derived.items()}
    return columns | {name: sessions.total(sessions.among(counted)) for name, counted in rules.counts.items()}
