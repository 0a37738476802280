"""Moving one feature: `shift`, `scale` and `set`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from validator.errors import CannotRun
from validator.inputs import action_space
from validator.space.columns import Codec, Columns, differs, like
from validator.space.levels import Action, Effect, Levels, Move, Stage, plain
from validator.space.prices import CASH, Bill, Prices, amounts

MAX_LEVELS = 10_000
DEFAULT_STEPS = 50
CALENDAR_PERIODS = (12, 30, 31, 52, 53, 365, 366)


@dataclass(frozen=True)
class Way:
    """One alternative for a feature, with everything that its column decides worked out."""

    spec: action_space.Move
    step: float | None
    """As declared, or its default."""
    points: np.ndarray
    """What to add, what to multiply by, or what to set."""
    unit: float
    decimals: int | None
    first_of_cycle: int

    @classmethod
    def bind(cls, feature: str, spec: action_space.Move, column: np.ndarray, integer: bool) -> Way:
        known = column[pd.notna(column)]
        unit = float(known.std(ddof=1)) if spec.units == "std" and len(known) > 1 else 1.0
        decimals = min(spec.round or 0, 0) if integer else spec.round
        # Months run from 1 to 12, also in data that has no December, where hours run from 0 to 23.
        has_no_zero = bool(spec.wrap and len(known)) and known.min() >= 1
        first_of_cycle = int(has_no_zero and (known.max() == spec.wrap or spec.wrap in CALENDAR_PERIODS))
        unit = unit or 1.0
        if spec.set is not None:
            return cls(spec, None, like(list(spec.set), column), unit, decimals, first_of_cycle)
        (low, high), origin = (spec.shift, 0) if spec.shift else (spec.scale or (1, 1), 1)
        whole = spec.shift and not spec.step and (known == np.rint(known)).all()
        step = spec.step or (1 / unit if whole else (high - low) / DEFAULT_STEPS or 1.0)
        points = _grid(feature, spec, low, high, origin, step) * (unit if spec.shift else 1)
        points = points.round(9) if whole else points
        return cls(spec, step, points, unit, decimals, first_of_cycle)

    def reach(self, own: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each level's value and change, and whether it is inside the limits."""
        spec, own = self.spec, own[:, None]
        shape = (len(own), len(self.points))
        if own.dtype == object:
            return np.broadcast_to(self.points, shape), np.zeros(shape), np.ones(shape, bool)
        if spec.set is not None:
            values = np.broadcast_to(self.points, shape)
        else:
            values = own + self.points if spec.shift else own * self.points
        values = self._round(values)
        change = np.where(np.isfinite(own) & ~np.isnan(values), values - np.nan_to_num(own), 0.0)
        if spec.wrap:
            values = self._round((values - self.first_of_cycle) % spec.wrap + self.first_of_cycle)
        inside = np.ones(shape, bool) if spec.set is not None else np.isfinite(values)
        if spec.min is not None:
            inside &= ~(values < spec.min)
        if spec.max is not None:
            inside &= ~(values > spec.max)
        return values, change, inside

    def bill(self, change: np.ndarray) -> Bill:
        spec = self.spec
        own_costs = [amounts(cost) for cost in spec.set.values()] if isinstance(spec.set, dict) else []
        if spec.cost is None and spec.cost_per_unit is None and not own_costs:
            return {CASH: np.ones(change.shape)}
        fixed, per_unit = amounts(spec.cost), amounts(spec.cost_per_unit)
        distance = np.abs(change) / self.unit
        return {
            name: fixed.get(name, 0.0)
            + per_unit.get(name, 0.0) * distance
            + np.array([cost.get(name, 0.0) for cost in own_costs] or 0.0)
            for name in sorted(set().union(fixed, per_unit, *own_costs))
        }

    def _round(self, values: np.ndarray) -> np.ndarray:
        return values if self.decimals is None else values.round(self.decimals)


def _grid(feature: str, spec: action_space.Move, low: float, high: float, origin: float, step: float) -> np.ndarray:
    """Whole steps from the origin, and both ends."""
    if (high - low) / step > MAX_LEVELS:
        cause = f"{feature!r} has {(high - low) / step:,.0f} levels, and the limit is {MAX_LEVELS:,}."
        raise CannotRun(spec.problem(cause, "Give it a larger `step` or a narrower range."))
    first, last = round((low - origin) / step, 9), round((high - origin) / step, 9)
    ends = [end for end, steps in ((low, first), (high, last)) if not steps.is_integer()]
    return np.unique([*(origin + np.arange(math.ceil(first), math.floor(last) + 1) * step), *ends])


@dataclass(frozen=True)
class FeatureAction(Action):
    ways: tuple[Way, ...]
    prices: Prices
    codec: Codec

    @classmethod
    def bind(
        cls, feature: str, specs: list[action_space.Move], table: pd.DataFrame, prices: Prices, codec: Codec
    ) -> FeatureAction:
        column = codec.read(table.iloc[:0], feature)
        if column.dtype != object:  # the values of a text decide nothing here, and are slow to read
            column = codec.read(table, feature)
        integer = feature in table and table[feature].dtype.kind in "biu"
        ways = tuple(Way.bind(feature, spec, column, integer) for spec in specs)
        writes = {feature: Stage.PUT}
        writes |= {other: Stage.ADD for spec in specs for other in spec.also}
        writes |= {other: Stage.OVERRIDE for spec in specs for other in spec.also_set}
        return cls(feature, writes, 1 + sum(len(way.points) for way in ways), "feature", ways, prices, codec)

    def levels(self, before: Columns, records: int) -> Levels:
        own = before[self.name]
        nothing = np.zeros((records, 1))
        values, changes, costs = [own[:, None]], [nothing], [nothing]
        spends: list[Bill] = [{}]
        for way in self.ways:
            value, change, is_open = way.reach(own)
            is_open &= differs(value, own[:, None]) & ~self.codec.is_code(self.name, value)
            if way.spec.when is not None:
                is_open &= np.reshape(way.spec.when.holds(before), (-1, 1))
            cost, spend = self.prices.settle(way.bill(change), is_open)
            values.append(value)
            changes.append(change)
            costs.append(cost)
            spends.append(spend)
        value, cost = np.hstack(values), np.hstack(costs)
        alternative = np.repeat(np.arange(-1, len(self.ways)), [part.shape[1] for part in costs])
        if len(self.ways) > 1 or self.ways[0].decimals is not None or self.ways[0].spec.wrap:
            # The dearer way to a value can be the better one: under a cap or an overlap, or for its side effects.
            ways_differ = bool(self.prices.caps or self.prices.overlapping or len(self.writes) > 1)
            _close_repeats(value, cost, alternative * ways_differ)

        order = np.argsort(cost, axis=1, kind="stable")[:, : np.isfinite(cost).sum(axis=1).max(initial=1)]
        flat = order + cost.shape[1] * np.arange(records)[:, None]
        spent = {
            name: np.hstack([spend.get(name, np.zeros(part.shape)) for spend, part in zip(spends, costs, strict=True)])
            for name in sorted(set().union(*spends))
        }
        change, taken = np.hstack(changes).take(flat), alternative[order]
        return Levels(
            cost.take(flat),
            {name: amount.take(flat) for name, amount in spent.items()},
            (Effect(Stage.PUT, self.name, value.take(flat)), *self._side_effects(before, change, taken)),
            taken,
            None if own.dtype == object else change,
        )

    def _side_effects(self, before: Columns, change: np.ndarray, taken: np.ndarray) -> list[Effect]:
        effects = []
        for index, way in enumerate(self.ways):
            for other, factor in way.spec.also.items():
                effects.append(Effect(Stage.ADD, other, np.where(taken == index, factor * change, 0.0)))
            for other, value in way.spec.also_set.items():
                values = np.broadcast_to(like([value], before[other]), taken.shape)
                effects.append(Effect(Stage.OVERRIDE, other, values, taken == index))
        return effects

    def value(self, levels: Levels, record: int, level: int) -> Any:
        return plain(levels.effects[0].values[record, level])

    def candidates(self, levels: Levels, record: int, move: Move) -> np.ndarray:
        alike, values = super().candidates(levels, record, move), levels.effects[0].values[record]
        if values.dtype != object and isinstance(move.value, float):
            alike &= np.abs(values - move.value) <= 1e-9 * abs(move.value)
        return alike


def _close_repeats(values: np.ndarray, cost: np.ndarray, apart: np.ndarray) -> None:
    """Keep only the cheapest way to each value, among the levels that `apart` does not tell apart."""
    codes = pd.factorize(values.ravel())[0].reshape(values.shape) * (apart.max() + 2) + apart
    order = np.lexsort((cost, codes))
    ranked = np.take_along_axis(codes, order, axis=1)
    record, place = np.nonzero(ranked[:, 1:] == ranked[:, :-1])
    cost[record, order[record, place + 1]] = np.inf
