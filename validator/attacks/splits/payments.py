"""The payments that a theft can be split into, each judged by the referee, and the thefts that they add up to."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from validator.inputs.action_space import Split
from validator.space.columns import Columns
from validator.space.decision import Decision
from validator.space.lattice import Lattice
from validator.space.levels import Action, Effect, Levels, Move, Stage
from validator.space.prices import Prices, amounts
from validator.space.referee import Evasion, judge
from validator.space.space import Space

SPLIT = "split"


@dataclass(frozen=True)
class Instalment(Action):
    """Level by level, the payments of a theft in 2 parts, then in 3, and so on."""

    spec: Split
    parts: np.ndarray
    earlier: np.ndarray
    decimals: int
    smallest: tuple[float, float]
    """The least size of a positive payment, and of a negative one."""
    also: dict[str, float]
    prices: Prices

    def levels(self, before: Columns, records: int) -> Levels:
        own, unit = before[self.spec.amount][:, None], 10.0**self.decimals
        each = np.trunc(np.round(own / self.parts * unit, 6)) / unit
        each[:, 0] = own[:, 0]
        is_open = ((np.abs(each) >= np.where(own > 0, *self.smallest)) & (each != 0)) | (self.parts == 1)
        bill = {name: amount * (self.earlier > 0) for name, amount in amounts(self.spec.cost).items()}
        cost, spend = self.prices.settle(bill, is_open)
        raised = [
            Effect(Stage.ADD, name, np.broadcast_to(by * self.earlier, each.shape))
            for name, by in self.spec.raises.items()
        ]
        raised += [Effect(Stage.ADD, name, factor * (each - own)) for name, factor in self.also.items()]
        raised += [Effect(Stage.ADD, name, by * self.earlier * each) for name, by in (self.spec.running or {}).items()]
        return Levels(cost, spend, (Effect(Stage.PUT, self.spec.amount, each), *raised), np.zeros(each.shape, int))

    def value(self, levels: Levels, record: int, level: int) -> Any:
        return level


class Instalments(Space):
    """A space whose only action is to become one of the payments, so that the referee can judge each."""

    def __init__(self, space: Space, counts: Sequence[int]) -> None:
        assert space.spec.split is not None
        self.split, self.counts = space.spec.split, counts
        self.parts = np.repeat([1, *counts], [1, *counts])
        self.earlier = np.concatenate([np.arange(count) for count in (1, *counts)])
        super().__init__(space.spec.model_copy(update={"sequence": None}), space.data, space.seed, space.declared)

    def _bind_actions(self) -> Iterator[Action]:
        # A remedy that locks the amount must not lift its limits from the payments.
        moves = self.declared.features.get(self.split.amount, [])
        whole = self.data.table[self.split.amount].dtype.kind in "iu"
        decimals = max((move.round for move in moves if move.round is not None), default=2)
        decimals, also = min(decimals, 0) if whole else decimals, self.declared.with_the_amount
        limits = [(move.min or 0.0, -(move.max or 0.0)) for move in moves if move.set is None] or [(0.0, 0.0)]
        smallest = min(low for low, _ in limits), min(high for _, high in limits)
        writes = {self.split.amount: Stage.PUT} | dict.fromkeys(
            [*self.split.raises, *(self.split.running or ()), *also], Stage.ADD
        )
        terms = self.split, self.parts, self.earlier, decimals, smallest, also, self.prices
        yield Instalment(SPLIT, writes, len(self.parts), SPLIT, *terms)


class Payments:
    """Every payment of every way to split a batch of records, with the referee's verdict on each."""

    def __init__(self, space: Space, instalments: Instalments, decision: Decision, records: pd.DataFrame) -> None:
        self.space, self.instalments, self.rows = space, instalments, records.index.tolist()
        lattice, width = Lattice(instalments, records), len(instalments.parts) - 1
        who, levels = np.repeat(np.arange(len(records)), width), np.tile(np.arange(1, width + 1), len(records))[:, None]
        self.points = lattice.at(who, levels)
        self.amounts = np.abs(self.points.columns[instalments.split.amount])
        self.verdicts = [
            verdict and replace(verdict, moves=(), move_count=0) for verdict in judge(lattice, decision, who, levels)
        ]

    def declined(self) -> pd.DataFrame:
        """The possible payments that were stopped, indexed by their place among all the payments."""
        stopped = np.array([verdict is None for verdict in self.verdicts], bool)
        return self.points.table[stopped & self.points.allowed]

    def mendable(self, moving: Space) -> np.ndarray:
        """The payments that break a constraint which a move of their own might keep. They are never searched."""
        points, broken = self.points, np.zeros(len(self.points), bool)
        for constraint, kept in zip(self.instalments.constraints, points.lattice.kept, strict=True):
            if constraint.names & moving.movers.keys():
                broken |= kept[points.who] & ~constraint.holds(points.columns)
        return broken & np.isfinite(points.cost)

    def rescue(self, place: int, evasion: Evasion) -> None:
        """Takes the evasion of a declined payment, and adds what the payment itself costs."""
        spend = {
            name: total
            for name, paid in self.points.spend.items()
            if (total := paid[place] + evasion.spend.get(name, 0.0))
        }
        self.verdicts[place] = replace(evasion, cost=evasion.cost + float(self.points.cost[place]), spend=spend)

    def thefts(self) -> dict[int, list[Theft]]:
        """For each record, the splits of which two payments or more get through."""
        found: dict[int, list[Theft]] = {row: [] for row in self.rows}
        place = 0
        for row, thefts in found.items():
            for parts in self.instalments.counts:
                paid, cost, spent = _affordable(self.space, self.verdicts[place : place + parts])
                if len(paid) > 1:
                    through = len(paid) * float(self.amounts[place])
                    thefts.append(Theft(parts, through, _joined(row, parts, paid, cost, spent)))
                place += parts
        return found


@dataclass(frozen=True)
class Theft:
    parts: int
    through: float
    evasion: Evasion

    @property
    def whole(self) -> bool:
        return len(self.evasion.moves[0].value["payments"]) == self.parts


def _affordable(space: Space, verdicts: Sequence[Evasion | None]) -> tuple[list[Evasion], float, dict[str, float]]:
    """The payments up to the first that is declined or passes the budget or a cap, with their cost and resources."""
    paid: list[Evasion] = []
    spent: dict[str, float] = {}
    cost = 0.0
    for verdict in verdicts:
        if verdict is None:
            break
        dearer, more = _with(space, cost, spent, verdict)
        if dearer > space.prices.budget or any(more.get(name, 0.0) > cap for name, cap in space.prices.caps.items()):
            break
        paid.append(verdict)
        cost, spent = dearer, more
    return paid, cost, spent


def _with(space: Space, cost: float, spent: dict[str, float], payment: Evasion) -> tuple[float, dict[str, float]]:
    """A theft's cost and resources after one more payment. One wait serves them all."""
    cost, spent = cost + payment.cost, dict(spent)
    for name, needed in payment.spend.items():
        shared = min(spent.get(name, 0.0), needed) if name in space.prices.overlapping else 0.0
        cost, spent[name] = cost - space.prices.each[name] * shared, spent.get(name, 0.0) + needed - shared
    return cost, spent


def _joined(row: int, parts: int, paid: Sequence[Evasion], cost: float, spent: dict[str, float]) -> Evasion:
    """Splitting is one move, on top of the most that any payment makes."""
    value = {"parts": parts, "payments": [[vars(move) for move in payment.moves] for payment in paid]}
    return Evasion(
        row=row,
        moves=(Move(SPLIT, value, kind=SPLIT),),
        move_count=1 + max(payment.move_count for payment in paid),
        cost=cost,
        spend=dict(sorted(spent.items())),
        gain=math.fsum(payment.gain for payment in paid),
    )
