"""The action-space file: what an attacker can change, and at what cost."""

from collections.abc import Iterator
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from validator.inputs.cost import Cost
from validator.inputs.formula import Formula
from validator.inputs.sequence_moves import SequenceMoves
from validator.inputs.spec import Keys, Spec, one_or_more

Value = bool | int | float | str | None
_Values = list[Value] | dict[Value, Cost] | None


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, int | float | str) else given


def _without_reasons(given: Any) -> Any:
    return dict.fromkeys(map(str, given), "") if isinstance(given, list) else given


class Move(Spec):
    """One way to change one feature."""

    shift: tuple[float, float] | None = None
    scale: tuple[float, float] | None = None
    set: Annotated[_Values, BeforeValidator(_listed, _Values | Value)] = None
    step: PositiveFloat | None = None
    units: Literal["raw", "std"] = "raw"
    min: float | None = None
    max: float | None = None
    round: Annotated[int, Field(ge=-15, le=15)] | None = None
    wrap: PositiveFloat | None = None
    cost: Cost | None = None
    cost_per_unit: Cost | None = None
    also: dict[str, float] = Field(default_factory=dict)
    also_set: dict[str, Value] = Field(default_factory=dict)
    when: Formula | None = None
    rationale: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _is_a_block(cls, given: Any) -> Any:
        if not isinstance(given, dict | Move):
            raise ValueError("This is not a move.\nWrite one such as {set: [web, mobile]} or {shift: [0, 30]}.")
        return given | {"set": [None]} if isinstance(given, dict) and given.get("set", ()) is None else given

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if sum(way is not None for way in (self.shift, self.scale, self.set)) != 1:
            fix = "Give one, as in `shift: [-5, 5]`. Alternative moves go in a list."
            raise ValueError(f"A move needs exactly one of shift, scale and set.\n{fix}")
        if (ends := self.shift or self.scale) and ends[0] > ends[1]:
            raise ValueError(f"The range runs backwards.\nWrite [{ends[1]:g}, {ends[0]:g}].")
        if self.scale and self.scale[0] < 0 and self.scale[1] < 1:
            raise ValueError("`scale` holds factors, and these flip the sign.\nFor 20% either way, write [0.8, 1.2].")
        if self.wrap and self.also and self.shift and max(0, self.shift[1]) - min(0, self.shift[0]) >= self.wrap:
            fix = "Keep the range under one period, or shift the other feature and derive this one from it."
            raise ValueError(f"This range reaches a value twice, with two results for `also`.\n{fix}")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is over `max`, which drops every level.\nSwap them.")
        if self.set is not None and not self.set:
            raise ValueError("`set` has no values.\nList them, or remove the move.")
        if self.set and self.step:
            raise ValueError("`set` takes no `step`.\nRemove it, or use `shift` for a range.")
        if self.scale and self.units == "std":
            raise ValueError("`scale` is a factor, and has no units.\nRemove `units`, or use `shift`.")
        return self


class NamedAction(Spec):
    """One move that changes several features at one price. It is applied after the features' own moves."""

    cost: Cost = 1.0
    set: dict[str, Value] = Field(default_factory=dict)
    formulas: dict[str, Formula] = Field(default_factory=dict)
    """New values, worked out from the record before any move."""
    draw: list[str] = Field(default_factory=list)
    """Features that take, together, the values of one legitimate record."""
    draws: PositiveInt = 20
    """How many legitimate records the attacker can choose between."""
    when: Formula | None = None
    rationale: str | None = None

    @model_validator(mode="after")
    def _changes_each_once(self) -> Self:
        changed = [*self.set, *self.formulas, *self.draw]
        if not changed:
            raise ValueError("The action changes nothing.\nGive it `set`, `formulas` or `draw`.")
        if twice := [name for name in changed if changed.count(name) > 1]:
            raise ValueError(f"The action changes {twice[0]!r} twice.\nKeep one.")
        return self


class Resource(Spec):
    cap: NonNegativeFloat | None = None
    """The most that the attacker spends of it on one record."""
    overlap: bool = False
    """Moves share it, as waits do: a record pays for the largest amount, not the sum."""
    uses: PositiveInt = 1
    """The records that one purchase serves. Each bears that share of the price."""


class Split(Spec):
    """One theft as several smaller payments."""

    amount: str
    max_payments: PositiveInt = 10
    raises: dict[str, float] = Field(default_factory=dict)
    """What each earlier payment adds to a feature of the next."""
    running: dict[str, float] | None = None
    """The factor by which each earlier payment's amount adds to a feature of the next, such as a day's spending."""
    cost: Cost = 0.0
    """Of each payment after the first."""


class Probes(Spec):
    """What it costs to ask the bank for a decision."""

    cost: Cost = 0.0
    raises: dict[str, float] = Field(default_factory=dict)
    """What each earlier probe adds to a feature of the next."""


class ActionSpace(Spec):
    name: str = "Attacker"
    currency: str | None = None
    prices: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    resources: dict[str, Resource] = Field(default_factory=dict)
    budget: NonNegativeFloat | None = None
    max_moves: PositiveInt | None = None
    missing: dict[str, Value] = Field(default_factory=dict)
    gain: Formula | None = None
    one_hot: dict[str, dict[str, str | None]] = Field(default_factory=dict)
    """A categorical feature that arrives encoded: each category's column, or null for the one that was dropped."""
    features: dict[str, Annotated[list[Move], one_or_more(Move)]] = Field(default_factory=dict)
    actions: dict[str, NamedAction] = Field(default_factory=dict)
    sequence: SequenceMoves | None = None
    derived: dict[str, Formula] = Field(default_factory=dict)
    constraints: list[Formula] = Field(default_factory=list)
    step_up_cost: Cost | None = None
    split: Split | None = None
    probes: Probes = Probes()
    frozen: Annotated[dict[str, str], BeforeValidator(_without_reasons, dict[str, str] | list[str])] = Field(
        default_factory=dict
    )
    """Why a feature cannot be moved."""
    approved_by: str | None = None
    approved_until: date | None = None
    draft: bool = False

    def formulas(self) -> Iterator[tuple[Keys, Formula]]:
        """Every formula, with the keys that lead to it."""
        if self.gain:
            yield ("gain",), self.gain
        for keys, move in self.moves():
            if move.when:
                yield (*keys, "when"), move.when
        for name, action in self.actions.items():
            yield from ((("actions", name, "formulas", column), new) for column, new in action.formulas.items())
            if action.when:
                yield ("actions", name, "when"), action.when
        yield from ((("derived", column), formula) for column, formula in self.derived.items())
        yield from ((("constraints", index), formula) for index, formula in enumerate(self.constraints))

    @property
    def with_the_amount(self) -> dict[str, float]:
        """The features that move with a split's amount, each by its factor."""
        ways = self.features.get(self.split.amount, []) if self.split else []
        return {name: factor for way in ways for name, factor in way.also.items()}

    def moves(self) -> Iterator[tuple[tuple[str, str, int], Move]]:
        for name, moves in self.features.items():
            yield from ((("features", name, index), move) for index, move in enumerate(moves))

    def costs(self) -> Iterator[tuple[Keys, Cost | None]]:
        for keys, move in self.moves():
            yield (*keys, "cost"), move.cost
            yield (*keys, "cost_per_unit"), move.cost_per_unit
            if isinstance(move.set, dict):
                yield from (((*keys, "set", value), cost) for value, cost in move.set.items())
        yield from ((("actions", name, "cost"), action.cost) for name, action in self.actions.items())
        yield ("step_up_cost",), self.step_up_cost
        yield ("split", "cost"), self.split.cost if self.split else None
        yield ("probes", "cost"), self.probes.cost
        yield from self.sequence.costs() if self.sequence else ()

    def changes(self) -> Iterator[tuple[Keys, str]]:
        """Every feature that the attacker changes, but for the derived ones."""
        for keys, move in self.moves():
            yield keys, keys[1]
            yield from (((*keys, "also", name), name) for name in move.also)
            yield from (((*keys, "also_set", name), name) for name in move.also_set)
        for title, action in self.actions.items():
            for way in ("set", "formulas", "draw"):
                yield from ((("actions", title, way, name), name) for name in getattr(action, way))
        if self.split:
            yield ("split", "amount"), self.split.amount
            yield from ((("split", "raises", name), name) for name in self.split.raises)
            yield from ((("split", "running", name), name) for name in self.split.running or ())
        yield from ((("probes", "raises", name), name) for name in self.probes.raises)
        yield from self.sequence.changes() if self.sequence else ()

    def mentions(self) -> Iterator[tuple[Keys, str]]:
        """Every place that names a feature."""
        yield from self.changes()
        for block in ("missing", "derived", "frozen"):
            yield from (((block, name), name) for name in getattr(self, block))
        for feature, columns in self.one_hot.items():
            yield from ((("one_hot", feature, category), name) for category, name in columns.items() if name)
        for keys, formula in self.formulas():
            yield from ((keys, name) for name in sorted(formula.names))

    @property
    def fractional(self) -> frozenset[str]:
        """The features whose moves keep decimals."""
        return frozenset(keys[1] for keys, move in self.moves() if (move.round or 0) > 0)

    @property
    def columns(self) -> frozenset[str]:
        """The columns of the data that it mentions. A one-hot feature is its columns."""
        return frozenset(name for _, name in self.mentions() if name not in self.one_hot)
