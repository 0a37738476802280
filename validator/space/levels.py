"""The choices that one action gives each record of a batch."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

from validator.space.columns import Columns


class Stage(IntEnum):
    """The order in which the effects of several moves land on a record."""

    PUT = 0
    ADD = 1
    OVERRIDE = 2


@dataclass(frozen=True)
class Effect:
    """What an action does to one feature. The arrays are records by levels."""

    stage: Stage
    feature: str
    values: np.ndarray
    active: np.ndarray | None = None
    """The levels at which an override happens."""

    def apply(self, current: np.ndarray, who: np.ndarray, level: np.ndarray) -> np.ndarray:
        values = self.values[who, level]
        if self.stage is Stage.ADD:
            return current + values
        return values if self.active is None else np.where(self.active[who, level], values, current)


@dataclass(frozen=True)
class Levels:
    """Arrays of records by levels. Level 0 leaves the record alone; the rest follow cheapest first."""

    cost: np.ndarray
    """The price of this move on its own, or infinity where the level is closed to the record."""
    spend: dict[str, np.ndarray]
    """The amount of each resource that the price includes."""
    effects: tuple[Effect, ...]
    alternative: np.ndarray
    change: np.ndarray | None = None
    """The difference from the record's value before any wrap, for a numeric feature."""
    rank: np.ndarray | None = None
    """Twin actions reach every point that they can with their levels in the order of this rank."""

    @property
    def count(self) -> np.ndarray:
        """The open levels of each record, level 0 included. They come before the closed ones."""
        return np.isfinite(self.cost).sum(axis=1)


@dataclass(frozen=True)
class Move:
    """A level by its meaning, so that it can be stored, and found again in another lattice."""

    action: str
    value: Any
    """A feature's level before any `also`; for a named action, the value of each feature that it sets."""
    alternative: int = 0
    kind: str = "feature"


@dataclass(frozen=True)
class Action(ABC):
    """One thing that the attacker can do to a record, at most once."""

    name: str
    writes: dict[str, Stage]
    """The features that it can change, each with the last stage at which it does."""
    width: int
    """The most levels that it can give a record."""
    kind: str
    is_move: bool = field(default=True, kw_only=True)
    """Whether it counts towards the number of moves."""
    is_twin: bool = field(default=False, kw_only=True)
    """Whether it offers the very levels of the action before it."""

    @abstractmethod
    def levels(self, before: Columns, records: int) -> Levels: ...

    @abstractmethod
    def value(self, levels: Levels, record: int, level: int) -> Any:
        """A level in plain values, for `Move.value`."""

    def move(self, levels: Levels, record: int, level: int) -> Move:
        return Move(self.name, self.value(levels, record, level), int(levels.alternative[record, level]), self.kind)

    def find(self, levels: Levels, record: int, move: Move) -> int | None:
        """The record's open level that makes this move."""
        if (move.kind, move.action) != (self.kind, self.name):
            return None
        tried = (level for level in self.candidates(levels, record, move).nonzero()[0].tolist() if level)
        return next((level for level in tried if _same(self.value(levels, record, level), move.value)), None)

    def candidates(self, levels: Levels, record: int, move: Move) -> np.ndarray:
        """Which of the record's levels could be this move."""
        return np.isfinite(levels.cost[record]) & (levels.alternative[record] == move.alternative)


def _same(a: Any, b: Any) -> bool:
    return math.isclose(a, b, rel_tol=1e-12) if isinstance(a, float) and isinstance(b, float) else bool(a == b)


def plain(value: Any) -> Any:
    """A cell as JSON holds it."""
    value = value.item() if isinstance(value, np.generic) else value
    return None if value != value else value
