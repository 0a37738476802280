"""The columns and categories that exist, against which names, values and formulas are checked."""

import ast
import difflib
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache

import pandas as pd

from validator.errors import suggest
from validator.inputs.action_space import Value
from validator.inputs.dataset import Dataset
from validator.inputs.formula import Formula
from validator.inputs.tables.cells import fold
from validator.inputs.tables.dummies import category_like
from validator.inputs.tables.values import ANSWERS
from validator.space.columns import as_column

FEW_VALUES = 30


class Misfit(Exception):
    """Its arguments are the cause and the fix."""


def loosely(value: object) -> str:
    """What two spellings of one category share: Yes and y, 01234 and 1234, or 1 and 1.0."""
    text = fold(str(value)).removesuffix(".0").rstrip(".")
    return str(ANSWERS.get(text, text.lstrip("0")))


class Catalogue:
    def __init__(self, data: Dataset, categories: Mapping[str, Sequence[object]], header: Sequence[str]) -> None:
        self.table, self.integers, self.header = data.table, data.integers - data.maybe_fractional, header
        self.is_text = {name: not _is_numeric(column) for name, column in data.table.items()}
        self.categories = dict(categories)
        self.unseen: list[str] = []
        """Sentences on categories that are named, and that neither the data nor the model has."""
        self.doubts: list[str] = []
        """Sentences on moves that go only to such categories."""
        self.cleaned: Collection[str] = ()
        """Columns whose categories the model knows only from the names of flags, which may have lost characters."""
        self.withheld: dict[str, tuple[str, str]] = {}
        """Columns of the file that cannot be named, each with the reason and the fix."""
        self.values = cache(self._values)

    def _values(self, name: str) -> list[str]:
        stored = self.table[name].dropna().unique() if name in self.table else ()
        return list(dict.fromkeys(map(str, [*self.categories.get(name, ()), *stored])))

    def require(self, name: str) -> None:
        if name in self.is_text:
            return
        if name in self.withheld:
            raise Misfit(f"{name!r} {self.withheld[name][0]}.", self.withheld[name][1])
        spellings = {fold(known): known for known in (*self.header, *self.is_text)}
        fix = suggest(name, spellings.values()) or "Name a column of the data, and put quotes round any text."
        if any(is_text and name in self.values(column) for column, is_text in self.is_text.items()):
            fix = f'If it is a value, put quotes round it: "{name}".'
        raise Misfit(f"The data has no column {name!r}.", fix)

    def typed(self, name: str, value: Value, beside: Collection[object] = ()) -> Value:
        """A value in its column's own type. `beside` are the values that are listed with it."""
        if value is None:
            return None
        if self.is_text[name]:
            text = str(value)
            if isinstance(value, bool):
                text = next((it for it in self.values(name) if it.lower() == text.lower()), text.lower())
            self.check_category(name, text, beside)
            return text
        number = self.number(name, value)
        if name in self.integers and not float(number).is_integer():
            raise Misfit(f"{name!r} holds whole numbers, and cannot be {value}.", "Give a whole number.")
        return number

    def number(self, name: str, value: Value) -> float:
        if not isinstance(value, str):
            return value or 0
        if value.lower() in ANSWERS:
            return ANSWERS[value.lower()]
        with suppress(ValueError):
            if math.isfinite(number := float(value)):
                return number
        raise Misfit(f"{name!r} holds numbers, and {value!r} is not one.", "Give a number, or null for missing.")

    def _knows(self, name: str, text: str) -> bool:
        """Where a record has the value, only its spelling will do, since a rule compares the texts."""
        if text in self.values(name) or name not in self.cleaned:
            return text in self.values(name)
        only_trained = set(self.values(name)).difference(self.table[name].unique())
        return category_like(text, only_trained) in only_trained

    def check_targets(self, name: str, values: Iterable[Value]) -> None:
        """Among many values, such as device names, a new one is a real attack. Among few, it is more likely a slip."""
        texts = [value for value in values if isinstance(value, str)]
        if texts and 0 < len(self.values(name)) <= FEW_VALUES and not any(self._knows(name, it) for it in texts):
            self.doubts.append(
                f"A move sets {name} only to {', '.join(map(repr, texts))}, which neither the data nor the model has. "
                "Correct that, or list a real value too."
            )

    def check_category(self, name: str, text: str, beside: Collection[object] = ()) -> None:
        known = self.values(name)
        if self._knows(name, text) or not known:
            return
        unlisted = [value for value in known[:5000] if value not in set(map(str, beside))]
        slips = [value for value in known if loosely(value) == loosely(text)]
        if not any(map(str.isdigit, text)):
            slips += difflib.get_close_matches(text, unlisted, n=1, cutoff=0.8)
        if slips:
            raise Misfit(f"No record has {text!r} as its {name!r}.", f"Did you mean {slips[0]!r}?")
        self.unseen.append(f"The inputs name {text!r} as a value of {name}, and no record has it.")

    def check_condition(self, formula: Formula) -> None:
        if _is_a_number(formula.tree):
            raise Misfit(f"`{formula}` is a number and not a condition.", "Write numbers with no commas, as in 1500.")
        self.check_formula(formula)

    def check_formula(self, formula: Formula, gives_text: bool | None = False) -> bool:
        """Whether it gives text, which it must if `gives_text` says so."""
        for name in sorted(formula.names):
            self.require(name)
        for part in (part for node in ast.walk(formula.tree) if isinstance(node, ast.BoolOp) for part in node.values):
            if _is_a_number(part):
                cause = f"In `{formula}`, {formula.part(part)} is a number where a condition belongs."
                raise Misfit(cause, "Compare it with a column, or write a list, as in `code in [7995, 6051]`.")
        is_text = self._gives_text(formula.tree, formula)
        if gives_text not in (None, is_text):
            wanted, given = ("text", "a number") if gives_text else ("a number or a condition", "text")
            raise Misfit(f"`{formula}` gives {given}.", f"Make it give {wanted}.")
        return is_text

    def _gives_text(self, node: ast.expr, formula: Formula) -> bool:
        match node:
            case ast.Name():
                return self.is_text[node.id]
            case ast.Constant():
                return isinstance(node.value, str)
            case ast.Call(func=ast.Name(id="missing")):
                self._gives_text(node.args[0], formula)
                return False
            case ast.IfExp():
                self._numbers([node.test], formula)
                return self._alike([node.body, node.orelse], formula)
            case ast.Compare() if all(isinstance(op, ast.Eq | ast.NotEq | ast.In | ast.NotIn) for op in node.ops):
                sides = [node.left, *(one for side in node.comparators for one in getattr(side, "elts", [side]))]
                if self._alike(sides, formula):
                    texts = [str(side.value) for side in sides if isinstance(side, ast.Constant)]
                    for name in (side.id for side in sides if isinstance(side, ast.Name)):
                        for text in texts:
                            self.check_category(name, text, texts)
                return False
        parts = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
        self._numbers([part for part in parts if isinstance(part, ast.expr)], formula)
        return False

    def _numbers(self, nodes: Sequence[ast.expr], formula: Formula) -> None:
        for node in nodes:
            if self._gives_text(node, formula):
                cause = f"In `{formula}`, {formula.part(node)} is not a number."
                raise Misfit(cause, "Text can only be compared with ==, != or `in`.")

    def _alike(self, nodes: Sequence[ast.expr], formula: Formula) -> bool:
        kinds = {self._gives_text(node, formula): node for node in nodes}
        if len(kinds) > 1:
            cause = f"In `{formula}`, {formula.part(kinds[True])} is text and {formula.part(kinds[False])} is a number."
            raise Misfit(cause, "Put quotes round text, and none round numbers, true or false.")
        return True in kinds


def _is_a_number(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and not isinstance(node.value, bool | str)


def _is_numeric(column: pd.Series) -> bool:
    return as_column(column.iloc[:0]).dtype != object
