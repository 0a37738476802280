"""Session edits as actions: slots that each hold any one insert, drop or swap, and slowing down."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from validator.inputs import sequence_moves
from validator.space.columns import Columns
from validator.space.levels import Action, Effect, Levels, Move, Stage
from validator.space.prices import CASH, Bill, Prices, amounts
from validator.space.session_editor import Editor
from validator.space.session_edits import DROP, INSERT, KINDS, SWAP, Edits


def bind_edits(editor: Editor, prices: Prices, max_moves: float) -> Iterator[Action]:
    rules, writes = editor.rules, dict.fromkeys(editor.writes, Stage.PUT)
    if rules.insert or rules.drop or rules.swap:
        also = dict.fromkeys(rules.insert.also if rules.insert else (), Stage.ADD)
        width = 1 + (editor.longest + 1) * len(editor.insertable) + 2 * editor.longest
        for slot in range(int(min(rules.max_edits, max_moves))):
            yield EditSlot(f"edit {slot + 1}", writes | also, width, "edit", editor, prices, is_twin=slot > 0)
    if rules.slow:
        yield SlowDown("slow", writes, 1 + len(rules.slow.factors), "edit", editor, prices, rules.slow)


@dataclass(frozen=True, kw_only=True)
class EditLevels(Levels):
    kind: np.ndarray
    at: np.ndarray
    token: np.ndarray
    """What is inserted, as a position in `Editor.insertable`, or else -1."""


@dataclass(frozen=True)
class EditSlot(Action):
    editor: Editor
    prices: Prices

    def levels(self, before: Columns, records: int) -> EditLevels:
        rules, insertable = self.editor.rules, self.editor.insertable
        sessions = self.editor.editable(before)
        places = np.arange(1 + sessions.length.max(initial=0))
        start, end = sessions.start[:, None], sessions.end[:, None]
        has_room = (sessions.length < sessions.longest)[:, None] | bool(rules.drop)
        names = np.full((records, len(places)), "", object)
        names[places < sessions.length[:, None]] = [name for clicks in sessions.own for name in clicks.names]

        parts: list[tuple[int, np.ndarray, np.ndarray, np.ndarray, Bill]]
        parts = [(-1, np.zeros(1, int), np.full(1, -1), np.ones((records, 1), bool), {})]
        if rules.drop:
            known = set(names.ravel())
            optional = known - set(rules.keep) if rules.drop.actions is None else known & set(rules.drop.actions)
            is_open = (start <= places) & (places < end) & np.isin(names, np.array(sorted(optional), object))
            parts.append((DROP, places, np.full(len(places), -1), is_open, _bill(rules.drop, names)))
        if rules.swap:
            is_open = (start <= places) & (places < end)
            parts.append((SWAP, places, np.full(len(places), -1), is_open, _bill(rules.swap, names)))
        if rules.insert:
            at, token = np.divmod(np.arange(len(places) * len(insertable)), max(len(insertable), 1))
            bill = _bill(rules.insert, np.array(insertable, object)[token])
            parts.append((INSERT, at, token, (start <= at) & (at <= end) & has_room, bill))

        settled = [self.prices.settle(bill, is_open) for *_, is_open, bill in parts]
        cost = np.hstack([cost for cost, _ in settled])
        order = np.argsort(cost, axis=1, kind="stable")[:, : np.isfinite(cost).sum(axis=1).max(initial=1)]
        spend = {
            name: np.take_along_axis(np.hstack([bill.get(name, np.zeros(c.shape)) for c, bill in settled]), order, 1)
            for name in sorted({name for _, bill in settled for name in bill})
        }
        kind = np.concatenate([np.full(len(part[1]), part[0], np.int8) for part in parts])[order]
        at, token = (np.concatenate([part[field] for part in parts]).astype(np.int32)[order] for field in (1, 2))
        also = rules.insert.also if rules.insert else {}
        return EditLevels(
            np.take_along_axis(cost, order, 1),
            spend,
            tuple(Effect(Stage.ADD, name, amount * (kind == INSERT)) for name, amount in also.items()),
            np.broadcast_to(0, order.shape),
            # Only the order of swaps, and of inserts at one place, makes a difference.
            rank=np.select([kind == DROP, kind == INSERT], [at - len(places), at + 1], 0),
            kind=kind,
            at=at,
            token=token,
        )

    def value(self, levels: Levels, record: int, level: int) -> Any:
        assert isinstance(levels, EditLevels)
        at, token = int(levels.at[record, level]), levels.token[record, level]
        return {"at": at} if token < 0 else {"at": at, "action": self.editor.insertable[token]}

    def move(self, levels: Levels, record: int, level: int) -> Move:
        assert isinstance(levels, EditLevels)
        return Move(KINDS[levels.kind[record, level]], self.value(levels, record, level), 0, self.kind)

    def find(self, levels: Levels, record: int, move: Move) -> int | None:
        assert isinstance(levels, EditLevels)
        if move.kind != self.kind or move.action not in KINDS or not isinstance(move.value, dict):
            return None
        alike = (levels.kind[record] == KINDS.index(move.action)) & (levels.at[record] == move.value.get("at"))
        candidates = np.flatnonzero(alike & np.isfinite(levels.cost[record])).tolist()
        return next((level for level in candidates if self.value(levels, record, level) == move.value), None)


def _bill(spec: sequence_moves.Edit, names: np.ndarray) -> Bill:
    priced = getattr(spec, "actions", None)
    own = {name: amounts(cost) for name, cost in priced.items()} if isinstance(priced, dict) else {}
    fixed = {CASH: 1.0} if spec.cost is None and not own else amounts(spec.cost)
    bill = {resource: np.full(names.shape, fixed.get(resource, 0.0)) for resource in set().union(fixed, *own.values())}
    for name, cost in own.items():
        for resource, amount in cost.items():
            bill[resource][names == name] += amount
    return dict(sorted(bill.items()))


@dataclass(frozen=True)
class SlowDown(Action):
    editor: Editor
    prices: Prices
    spec: sequence_moves.Slow

    @property
    def factors(self) -> np.ndarray:
        return np.array([1.0, *sorted(self.spec.factors)])

    def levels(self, before: Columns, records: int) -> Levels:
        added = np.outer([sum(clicks.times) for clicks in self.editor.read(before)], self.factors - 1)
        is_priced = self.spec.cost is not None or self.spec.cost_per_unit is not None
        fixed, per_unit = amounts(self.spec.cost if is_priced else 1.0), amounts(self.spec.cost_per_unit)
        names = sorted({*fixed, *per_unit})
        bill = {name: fixed.get(name, 0.0) * (added > 0) + per_unit.get(name, 0.0) * added for name in names}
        cost, spend = self.prices.settle(bill, (added > 0) | (self.factors == 1))
        return Levels(cost, spend, (), np.broadcast_to(0, cost.shape))

    def value(self, levels: Levels, record: int, level: int) -> Any:
        return {"factor": float(self.factors[level])}


def chosen_edits(actions: Sequence[Action], levels: Sequence[Levels], who: np.ndarray, choices: np.ndarray) -> Edits:
    kind = at = token = np.zeros((len(who), 0), int)
    slower = np.ones(len(who))
    for position, (action, offer) in enumerate(zip(actions, levels, strict=True)):
        if isinstance(action, SlowDown):
            slower = action.factors[choices[:, position]]
        elif isinstance(offer, EditLevels) and not action.is_twin:
            chosen = choices[:, [isinstance(each, EditSlot) for each in actions]]
            # A closed level may lie past the end of the session.
            chosen = chosen * np.isfinite(offer.cost[who[:, None], chosen])
            kind, at, token = (field[who[:, None], chosen] for field in (offer.kind, offer.at, offer.token))
    return Edits(kind, at, token, slower)
