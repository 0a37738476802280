"""Checks an action space against the data, and gives its values their columns' types."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from validator.errors import CannotRun, Problem, suggest
from validator.inputs.action_space import ActionSpace, Move, Value
from validator.inputs.cost import Cost
from validator.inputs.dataset import Dataset
from validator.inputs.spec import Key, Keys
from validator.space.checks.catalogue import Catalogue, Misfit
from validator.space.checks.derived import check_derived
from validator.space.checks.sessions import session_problems
from validator.space.columns import as_column


def bind_action_space(spec: ActionSpace, data: Dataset, catalogue: Catalogue) -> ActionSpace:
    """The catalogue gains the space's own one-hot and derived features."""
    binder = _Binder(spec, data, catalogue)
    bound = binder.bind()
    if binder.problems:
        raise CannotRun(*sorted(dict.fromkeys(binder.problems), key=lambda problem: problem.line or 0))
    return bound


class _Binder:
    def __init__(self, spec: ActionSpace, data: Dataset, catalogue: Catalogue) -> None:
        self.spec, self.data, self.known = spec, data.with_fractions(spec.fractional), catalogue
        self.problems: list[Problem] = []

    @contextmanager
    def at(self, *keys: Key) -> Iterator[None]:
        try:
            yield
        except Misfit as misfit:
            self.refuse(keys, *misfit.args)

    def refuse(self, keys: Keys, cause: str, fix: str) -> None:
        self.problems.append(self.spec.problem(cause, fix, *keys))

    def bind(self) -> ActionSpace:
        spec = self.spec
        self.one_hot()
        bound = spec.model_copy(update={"missing": self.missing()})
        self.derived(bound)
        self.names()
        self.prices()
        self.split()
        self.problems += session_problems(spec, spec.sequence, self.data) if spec.sequence else ()
        for keys, formula in spec.formulas():
            if keys[0] != "derived":
                with self.at(*keys):
                    target = self.known.is_text.get(str(keys[-1])) if keys[-2:-1] == ("formulas",) else False
                    is_condition = keys[0] == "constraints" or keys[-1] == "when"
                    self.known.check_condition(formula) if is_condition else self.known.check_formula(formula, target)
        features = {
            name: [self.move(name, move, ("features", name, index)) for index, move in enumerate(moves)]
            for name, moves in spec.features.items()
            if name in self.known.is_text
        }
        actions = {
            name: action.model_copy(update={"set": self.values(action.set, ("actions", name, "set"))})
            for name, action in spec.actions.items()
        }
        return bound.model_copy(update={"features": features, "actions": actions})

    def split(self) -> None:
        split, also = self.spec.split, self.spec.with_the_amount
        if split and split.running is None and also:
            name, factor = next(iter(also.items()))
            cause = f"The amount moves {', '.join(also)} too, which may or may not count a split's earlier payments."
            fix = f"Say what they add, as in `running: {{{name}: {factor:g}}}`, or write `running: {{}}`."
            self.refuse(("split",), cause, fix)

    def one_hot(self) -> None:
        for feature, group in self.spec.one_hot.items():
            with self.at("one_hot", feature):
                columns = [name for name in group.values() if name]
                self.known.is_text[feature], self.known.categories[feature] = True, list(group)
                if feature in columns:
                    raise Misfit(f"{feature!r} is already a column.", "Give the group another name.")
                if len(set(columns)) < max(len(columns), len(group) - 1, 1):
                    raise Misfit(f"Categories of {feature!r} share a column.", "Give each its own. One may be null.")
                for name in columns:
                    self.known.require(name)
                flags = np.array([as_column(self.data.table[name]) for name in columns])
                if (wrong := ((flags != 0) & (flags != 1)).any(axis=0) | ((flags == 1).sum(axis=0) > 1)).any():
                    cause = f"In {wrong.sum():,} records, the columns of {feature!r} are not a single 1 among 0s."
                    raise Misfit(cause, "List only the columns of this feature.")

    def missing(self) -> dict[str, Value]:
        codes = {}
        for name, code in self.spec.missing.items():
            with self.at("missing", name):
                self.known.require(name)
                codes[name] = self.known.typed(name, code)
        return codes

    def derived(self, bound: ActionSpace) -> None:
        spec = self.spec
        used = {name for _, formula in spec.formulas() for name in formula.names}
        waiting = set(spec.derived)
        for name, formula in spec.derived.items():
            with self.at("derived", name):
                if early := sorted(formula.names & waiting):
                    cause = f"{name!r} is worked out from {early[0]!r}, which is not worked out before it."
                    raise Misfit(cause, "List each derived feature after those that it needs.")
                if name not in used:
                    self.known.require(name)
                self.known.is_text[name] = self.known.check_formula(formula, self.known.is_text.get(name))
                are_inputs_sound = not self.problems or formula.names <= set(self.data.table)
                if name in self.data.table and are_inputs_sound:
                    check_derived(name, bound, self.data.table)
            waiting.discard(name)
            self.known.is_text.setdefault(name, False)

    def names(self) -> None:
        spec = self.spec
        grouped = {name: feature for feature, group in spec.one_hot.items() for name in group.values()}
        for keys, name in spec.mentions():
            with self.at(*keys):
                self.known.require(name)
        for keys, name in spec.changes():
            if name in spec.derived:
                self.refuse(keys, f"{name!r} is derived, so it cannot be moved by itself.", "Move its inputs instead.")
            if name in grouped:
                self.refuse(keys, f"{name!r} is one column of {grouped[name]!r}.", f"Move {grouped[name]!r} instead.")
            if name in spec.frozen:
                self.refuse(keys, f"{name!r} is moved here, and listed under `frozen`.", "Keep one of the two.")
            if self.known.is_text.get(name) and (keys[-2] in ("also", "raises") or keys[0] == "split"):
                self.refuse(keys, f"{name!r} is not a number, so it cannot be added to.", "Use `set` or `also_set`.")
        for name in spec.actions.keys() & spec.features.keys():
            self.refuse(("actions", name), f"{name!r} names both an action and a feature.", "Rename the action.")

    def prices(self) -> None:
        named = [(keys, name) for keys, cost in self.spec.costs() if isinstance(cost, dict) for name in cost]
        for keys, name in [*named, *((("resources", name), name) for name in self.spec.resources)]:
            if name not in self.spec.prices:
                fix = suggest(name, self.spec.prices) or f"Say what one is worth, as in `prices: {{{name}: 5}}`."
                self.refuse(keys, f"The resource {name!r} has no price.", fix)

    def values(self, values: dict[str, Value], keys: Keys) -> dict[str, Value]:
        typed = {}
        for name in filter(self.known.is_text.__contains__, values):
            with self.at(*keys, name):
                typed[name] = self.known.typed(name, values[name])
                self.known.check_targets(name, [typed[name]])
        return typed

    def move(self, name: str, move: Move, keys: Keys) -> Move:
        update: dict[str, Any] = {"also_set": self.values(move.also_set, (*keys, "also_set"))}
        if self.known.is_text[name]:
            for key in ("shift", "scale", "min", "max", "round", "wrap", "cost_per_unit", "also"):
                if getattr(move, key) not in (None, {}):
                    fix = "Use `set` with a list of its values, and `cost`."
                    self.refuse((*keys, key), f"{name!r} is not a number, so `{key}` cannot apply to it.", fix)
        if move.set is not None:
            update["set"] = self.levels(name, move.set, (*keys, "set"))
        move = move.model_copy(update=update)
        if name in self.data.maybe_fractional and _asks_for_fractions(move):
            cause = f"This move gives fractions, and the data's file does not show whether {name!r} can hold them."
            self.refuse(keys, cause, "Add `round: 0` to keep it whole, or the decimals to keep, as in `round: 2`.")
        if name in self.data.integers and self.data.table[name].dtype.kind == "f":
            return move.model_copy(update={"round": min(move.round or 0, 0)})
        return move

    def levels(self, name: str, given: list[Value] | dict[Value, Cost], keys: Keys) -> list[Value] | dict[Value, Cost]:
        typed = {}
        for index, value in enumerate(given):
            with self.at(*keys, value if isinstance(given, dict) else index):
                typed[value] = self.known.typed(name, value, given)
                if name in self.spec.missing and str(value) == str(self.spec.missing[name]):
                    typed[value] = None
        self.known.check_targets(name, typed.values())
        if isinstance(given, list):
            return list(dict.fromkeys(typed.values()))
        for level, count in Counter(typed.values()).items():
            if count > 1:
                self.refuse(keys, f"{name!r} has {count} costs for the value {level}.", "Keep one.")
        return {level: given[value] for value, level in typed.items()}


def _asks_for_fractions(move: Move) -> bool:
    """Those of a `scale` or of standard deviations are incidental, and a column that has only whole values stays so."""
    written = (*move.shift, move.step or 1) if move.shift and move.units == "raw" else move.set or ()
    return move.round is None and any(number % 1 for number in written if isinstance(number, float))
