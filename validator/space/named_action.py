"""Actions with one price: those that change several features at once, and passing a step-up."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from validator.inputs import action_space
from validator.inputs.cost import Cost
from validator.inputs.dataset import Dataset
from validator.space.columns import Codec, Columns, like
from validator.space.levels import Action, Effect, Levels, Stage, plain
from validator.space.prices import Prices, amounts

STEP_UP = "step-up"


def _flat_priced(cost: Cost, is_open: np.ndarray, prices: Prices) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    taken = np.arange(is_open.shape[1]) > 0
    return prices.settle({name: amount * taken for name, amount in amounts(cost).items()}, is_open | ~taken)


@dataclass(frozen=True)
class NamedAction(Action):
    spec: action_space.NamedAction
    drawn: Columns
    """The values of the legitimate records that the attacker can choose between."""
    whole: frozenset[str]
    """The columns of integers."""
    prices: Prices

    @classmethod
    def bind(
        cls, name: str, spec: action_space.NamedAction, data: Dataset, prices: Prices, codec: Codec, seed: int
    ) -> NamedAction:
        drawn: Columns = {}
        if spec.draw:
            legitimate = np.flatnonzero(~data.fraud)
            generator = np.random.default_rng([seed, zlib.crc32(name.encode())])
            chosen = data.table.iloc[generator.permutation(legitimate)[: spec.draws]]
            drawn = {feature: codec.read(chosen, feature) for feature in spec.draw}
        writes = dict.fromkeys([*spec.set, *spec.formulas, *spec.draw], Stage.OVERRIDE)
        whole = data.integers.union(name for name, kind in data.table.dtypes.items() if kind.kind in "iu")
        return cls(name, writes, 1 + min(map(len, drawn.values()), default=1), "action", spec, drawn, whole, prices)

    def levels(self, before: Columns, records: int) -> Levels:
        offers = {feature: like([value], before[feature]) for feature, value in self.spec.set.items()}
        is_open = np.ones((records, self.width), bool)
        for feature, formula in self.spec.formulas.items():
            worked_out = np.reshape(formula.evaluate(before), (-1, 1)).astype(before[feature].dtype)
            is_open &= np.isfinite(worked_out) if worked_out.dtype != object else True
            offers[feature] = np.rint(worked_out) if feature in self.whole else worked_out
        offers |= {feature: np.concatenate([like([None], values), values]) for feature, values in self.drawn.items()}
        if self.spec.when is not None:
            is_open &= np.reshape(self.spec.when.holds(before), (-1, 1))
        cost, spend = _flat_priced(self.spec.cost, is_open, self.prices)
        level = np.broadcast_to(np.arange(self.width), cost.shape)
        effects = tuple(
            Effect(Stage.OVERRIDE, feature, np.broadcast_to(values, cost.shape), level > 0)
            for feature, values in offers.items()
        )
        return Levels(cost, spend, effects, level - 1)

    def value(self, levels: Levels, record: int, level: int) -> Any:
        return {effect.feature: plain(effect.values[record, level]) for effect in levels.effects}


@dataclass(frozen=True)
class StepUp(Action):
    """Paying to pass the bank's extra check. It changes no feature, so it is a cost and not a move."""

    cost: Cost
    prices: Prices

    @classmethod
    def bind(cls, cost: Cost, prices: Prices) -> StepUp:
        return cls(STEP_UP, {}, 2, "step_up", cost, prices, is_move=False)

    def levels(self, before: Columns, records: int) -> Levels:
        cost, spend = _flat_priced(self.cost, np.ones((records, 2), bool), self.prices)
        return Levels(cost, spend, (), np.zeros(cost.shape, int))

    def value(self, levels: Levels, record: int, level: int) -> Any:
        return True
