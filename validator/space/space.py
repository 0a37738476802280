"""An action space, bound to the data that its defaults come from."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from validator.errors import CannotRun
from validator.inputs.action_space import ActionSpace
from validator.inputs.dataset import Dataset
from validator.inputs.formula import Formula
from validator.space.columns import Codec, Columns
from validator.space.edit_action import bind_edits
from validator.space.feature_action import FeatureAction
from validator.space.levels import Action
from validator.space.named_action import NamedAction, StepUp
from validator.space.prices import Prices
from validator.space.session_editor import Editor

MAX_ACTIONS = 500
MAX_TOTAL_LEVELS = 200_000
LEVELS_IN_A_BATCH = 2_000_000


@dataclass(frozen=True)
class Defined:
    """The unwritten constraint that a derived feature has a value: no record holds the result of dividing by zero."""

    feature: str
    formula: Formula

    @property
    def names(self) -> frozenset[str]:
        return frozenset([self.feature])

    def holds(self, columns: Columns) -> np.ndarray:
        value = columns[self.feature]
        if value.dtype == object:
            return np.ones(value.shape, bool)
        input_is_missing = np.any([pd.isna(columns[name]) for name in self.formula.names], axis=0)
        return np.isfinite(value) | (np.isnan(value) & input_is_missing)


Constraint = Formula | Defined


class Space:
    def __init__(self, spec: ActionSpace, data: Dataset, seed: int = 0, declared: ActionSpace | None = None) -> None:
        self.declared = declared or spec
        """As the file has it, before any what-if."""
        self.spec, self.data, self.seed = spec, data.with_fractions(spec.fractional), seed
        self.codec, self.prices = Codec(spec), Prices(spec)
        self.max_moves: float = math.inf if spec.max_moves is None else spec.max_moves
        self.editor = None if spec.sequence is None else Editor(spec.sequence, data)
        self.actions: tuple[Action, ...] = tuple(self._bind_actions())
        self._levels = sum(action.width for action in self.actions if not action.is_twin)
        self._check_size()
        self.movers = self._find_movers()
        """For each feature that can change, the positions of the actions that can change it."""
        self.derived = {name: formula for name, formula in spec.derived.items() if formula.names & self.movers.keys()}
        self.constraints: tuple[Constraint, ...] = (
            *(formula for formula in spec.constraints if formula.names & self.movers.keys()),
            *(Defined(name, formula) for name, formula in self.derived.items()),
        )

    def changed(self, **keys: object) -> Space:
        """The same space with these keys of its file replaced."""
        return Space(self.spec.model_copy(update=keys), self.data, self.seed, self.declared)

    @cached_property
    def legitimate(self) -> Columns:
        """Each movable feature in a sample of the legitimate records."""
        rows = np.flatnonzero(~self.data.fraud)
        sample = self.data.table.iloc[rows[:: max(1, len(rows) // 1000)]]
        return {name: self.codec.read(sample, name) for name in self.spec.features}

    def batches(self, records: pd.DataFrame, most: int = LEVELS_IN_A_BATCH) -> Iterator[pd.DataFrame]:
        """The records in parts whose lattices fit in memory."""
        size = max(1, min(most, LEVELS_IN_A_BATCH // max(1, self._levels)))
        return (records.iloc[start : start + size] for start in range(0, len(records), size))

    def _bind_actions(self) -> Iterator[Action]:
        for feature, ways in self.spec.features.items():
            yield FeatureAction.bind(feature, ways, self.data.table, self.prices, self.codec)
        for name, action in self.spec.actions.items():
            yield NamedAction.bind(name, action, self.data, self.prices, self.codec, self.seed)
        if self.editor:
            yield from bind_edits(self.editor, self.prices, self.max_moves)
        if self.spec.step_up_cost is not None:
            yield StepUp.bind(self.spec.step_up_cost, self.prices)

    def _check_size(self) -> None:
        if len(self.actions) > MAX_ACTIONS:
            cause = f"{self.actions[MAX_ACTIONS].name!r} is past the limit of {MAX_ACTIONS} features and actions."
            raise CannotRun(self.spec.problem(cause, "List only what an attacker can really change.", "features"))
        if self._levels > MAX_TOTAL_LEVELS:
            widest = max(self.actions, key=lambda action: action.width)
            cause = f"The action space has {self._levels:,} levels, and the limit is {MAX_TOTAL_LEVELS:,}."
            if widest.kind == "edit":
                raise CannotRun(self.spec.problem(cause, "List fewer actions to insert.", "sequence", "insert"))
            fix = f"Use larger steps, starting with {widest.name!r} ({widest.width:,})."
            raise CannotRun(self.spec.problem(cause, fix, "features", widest.name))

    def _find_movers(self) -> dict[str, frozenset[int]]:
        movers: dict[str, frozenset[int]] = {}
        for position, action in enumerate(self.actions):
            for feature in action.writes:
                movers[feature] = movers.get(feature, frozenset()) | {position}
        for feature, formula in self.spec.derived.items():
            if reached := frozenset().union(*(movers.get(name, ()) for name in formula.names)):
                movers[feature] = movers.get(feature, frozenset()) | reached
        for feature in self.spec.one_hot.keys() & movers.keys():
            movers |= dict.fromkeys(self.codec.stored_in(feature), movers[feature])
        return movers
