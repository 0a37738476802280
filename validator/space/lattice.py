"""Everything that a batch of records can become.

A point is a record's position in the batch (`who`) and a level of each action (`choices`). All zeros is the record
as it stands.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from validator.inputs.formula import Formula
from validator.space.columns import Columns, differs
from validator.space.edit_action import chosen_edits
from validator.space.levels import Levels, Move
from validator.space.named_action import StepUp
from validator.space.session_edits import Editable
from validator.space.space import Space


class _OnDemand(dict[str, np.ndarray]):
    def __init__(self, make: Callable[[str], np.ndarray]) -> None:
        self.make = make

    def __missing__(self, name: str) -> np.ndarray:
        return self.setdefault(name, self.make(name))


class Lattice:
    def __init__(self, space: Space, records: pd.DataFrame) -> None:
        self.space, self.records = space, records
        self.before: Columns = _OnDemand(self._own_values)
        offered: list[Levels] = []
        for action in space.actions:
            offered.append(offered[-1] if action.is_twin else action.levels(self.before, len(records)))
        self.levels = tuple(offered)
        self.kept = [np.broadcast_to(rule.holds(self.before), len(records)) for rule in space.constraints]
        """For each constraint, the records that keep it, and so may not break it."""
        effects = [(position, effect) for position, levels in enumerate(self.levels) for effect in levels.effects]
        self.effects = sorted(effects, key=lambda entry: entry[1].stage)

    def __len__(self) -> int:
        return len(self.records)

    def _own_values(self, name: str) -> np.ndarray:
        if name in self.records or name in self.space.spec.one_hot:
            return self.space.codec.read(self.records, name)
        return _column(self.space.spec.derived[name].evaluate(self.before), len(self))

    @cached_property
    def sessions(self) -> Editable:
        assert self.space.editor
        return self.space.editor.editable(self.before)

    def at(self, who: np.ndarray, choices: np.ndarray, raised: Columns | None = None) -> Points:
        """`raised` is added to features after the moves and before the derived ones, as by earlier payments."""
        return Points(self, who, choices, raised or {})

    def unmoved(self, count: int) -> np.ndarray:
        return np.zeros((count, len(self.levels)), np.int32)

    def describe(self, record: int, choice: np.ndarray) -> tuple[Move, ...]:
        chosen = zip(self.space.actions, self.levels, choice.tolist(), strict=True)
        return tuple(action.move(levels, record, level) for action, levels, level in chosen if level)

    def locate(self, record: int, moves: Iterable[Move]) -> np.ndarray | None:
        """The choice that makes these moves, or None if the record has no such levels."""
        choice = self.unmoved(1)[0]
        for move in moves:
            for position, action in enumerate(self.space.actions):
                if not choice[position] and (level := action.find(self.levels[position], record, move)):
                    choice[position] = level
                    break
            else:
                return None
        return choice


def _column(value: Any, length: int) -> np.ndarray:
    value = np.broadcast_to(value, length)
    return value.astype(float if value.dtype.kind in "biuf" else object, copy=False)


class Points:
    """Records after their moves. Each fact is worked out when it is first asked for."""

    def __init__(self, lattice: Lattice, who: np.ndarray, choices: np.ndarray, raised: Columns) -> None:
        self.lattice, self.space, self.who, self.choices, self.raised = lattice, lattice.space, who, choices, raised

    def __len__(self) -> int:
        return len(self.who)

    @cached_property
    def _used(self) -> list[int]:
        return np.flatnonzero(self.choices.any(axis=0)).tolist()

    @cached_property
    def _edited(self) -> tuple[Columns, np.ndarray | bool]:
        """The columns that session edits write, and whether those edits are possible."""
        editor, before, who = self.space.editor, self.lattice.before, self.who
        edited = self.choices[:, [action.kind == "edit" for action in self.space.actions]].any(axis=1)
        if editor is None or not edited.any():
            return {}, True
        edits = chosen_edits(self.space.actions, self.lattice.levels, who, self.choices)
        sessions, possible = self.lattice.sessions.edited(who, edits)
        columns = editor.write(sessions).items()
        return {name: np.where(edited & possible, values, before[name][who]) for name, values in columns}, possible

    @cached_property
    def _derived(self) -> dict[str, Formula]:
        return self.space.spec.derived if self.raised else self.space.derived

    @cached_property
    def columns(self) -> Columns:
        before, who, used = self.lattice.before, self.who, set(self._used)
        columns = _OnDemand(lambda name: before[name][who])
        columns.update(self._edited[0])
        for position, effect in self.lattice.effects:
            if position in used:
                columns[effect.feature] = effect.apply(columns[effect.feature], who, self.choices[:, position])
        for feature, amount in self.raised.items():
            columns[feature] = columns[feature] + amount
        for feature, formula in self._derived.items():
            moved = [name for name in formula.names if self.raised or self.space.movers.get(name, frozenset()) & used]
            if moved:
                stale = np.any([differs(columns[name], before[name][who]) for name in moved], axis=0)
                columns[feature] = np.where(stale, _column(formula.evaluate(columns), len(who)), columns[feature])
        return columns

    @cached_property
    def table(self) -> pd.DataFrame:
        """The records as the model sees them."""
        written = {name for position in self._used for name in self.space.actions[position].writes}
        changed = {name: self.columns[name] for name in sorted(written | self._derived.keys() | self.raised.keys())}
        return self.space.codec.write(self.lattice.records, self.who, changed)

    def _amounts(self, resource: str) -> np.ndarray:
        spends = [(position, self.lattice.levels[position].spend) for position in self._used]
        each = [spend[resource][self.who, self.choices[:, position]] for position, spend in spends if resource in spend]
        return np.array([np.zeros(len(self)), *each])

    @cached_property
    def spend(self) -> dict[str, np.ndarray]:
        overlapping = self.space.prices.overlapping
        return {
            name: self._amounts(name).max(axis=0) if name in overlapping else self._amounts(name).sum(axis=0)
            for name in self.space.spec.prices
        }

    @cached_property
    def cost(self) -> np.ndarray:
        total = np.zeros(len(self))
        for position in self._used:
            total += self.lattice.levels[position].cost[self.who, self.choices[:, position]]
        for name in self.space.prices.overlapping:
            total -= self.space.prices.each[name] * (self._amounts(name).sum(axis=0) - self.spend[name])
        return total

    @cached_property
    def move_count(self) -> np.ndarray:
        return np.count_nonzero(self.choices[:, [action.is_move for action in self.space.actions]], axis=1)

    @cached_property
    def paid_step_up(self) -> np.ndarray:
        return self.choices[:, [isinstance(action, StepUp) for action in self.space.actions]].sum(axis=1) > 0

    @cached_property
    def gain(self) -> np.ndarray:
        """What each record pays the attacker if it is approved: nothing, where that is not declared or is missing."""
        formula = self.space.spec.gain
        return np.nan_to_num(_column(formula.evaluate(self.columns) if formula else 0.0, len(self)), posinf=0, neginf=0)

    @cached_property
    def possible(self) -> np.ndarray:
        """Whether each point uses open levels and keeps the constraints, whatever it costs."""
        possible = np.isfinite(self.cost) & self._edited[1]
        for constraint, kept in zip(self.space.constraints, self.lattice.kept, strict=True):
            possible &= constraint.holds(self.columns) | ~kept[self.who]
        return possible

    @cached_property
    def allowed(self) -> np.ndarray:
        """Whether each point is possible, and within the budget, the caps and the number of moves."""
        allowed = self.possible & (self.cost <= self.space.prices.budget) & (self.move_count <= self.space.max_moves)
        for name, cap in self.space.prices.caps.items():
            allowed &= self.spend[name] <= cap
        return allowed
