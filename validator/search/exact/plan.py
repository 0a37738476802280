"""Decides which actions are tabulated together, and how each constraint reaches the kernel."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from validator.inputs.formula import Formula
from validator.models.model import Unavailable
from validator.search.exact.separate import Block, blocks, conjuncts, reach
from validator.space.decision import Decision
from validator.space.lattice import Lattice
from validator.space.named_action import StepUp
from validator.space.space import Constraint

MAX_GROUP_LEVELS = 100_000
NOT_FOR_SESSIONS = "Edits to a session change many of the model's inputs at once."
_ORDERINGS = ast.Lt | ast.LtE | ast.Gt | ast.GtE | ast.Eq


@dataclass(frozen=True)
class Requirement:
    """A condition that some records may not break."""

    condition: Constraint
    binds: np.ndarray
    actions: Block


def atoms(node: ast.expr) -> Iterator[ast.expr]:
    """The comparisons under `and`, `or` and `not`."""
    if isinstance(node, ast.BoolOp):
        for value in node.values:
            yield from atoms(value)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield from atoms(node.operand)
    else:
        yield node


def conditions_of(decision: Decision) -> list[Formula]:
    return [*decision.rules, *(segment.when for segment in decision.segments if segment.when is not None)]


class Plan:
    """Every column that the model reads, and every comparison in the decision, depends on one group of actions.

    A constraint becomes a filter on one group's levels, a sum over groups, or a tree. One that fits none of these is
    left to the referee: the bounds still hold, since they hold for an attacker who is free of it.
    """

    def __init__(self, lattice: Lattice, decision: Decision, column_reach: Iterable[Block], with_gain: bool) -> None:
        space = self.space = lattice.space
        if space.spec.sequence is not None:
            raise Unavailable(NOT_FOR_SESSIONS)
        self.widths = [levels.cost.shape[1] for levels in lattice.levels]
        self.owner = {position: frozenset([position]) for position in range(len(space.actions))}
        comparisons = [reach(space, atom) for formula in conditions_of(decision) for atom in atoms(formula.tree)]
        for block in (*column_reach, *comparisons):
            if not self._join([block]):
                joined = sorted(frozenset().union(*(self.owner[position] for position in block)))
                names = ", ".join(space.actions[position].name for position in joined)
                raise Unavailable(f"The moves on {names} act together, in more than {MAX_GROUP_LEVELS:,} ways.")
        self.gain = reach(space, space.spec.gain.tree) if space.spec.gain else frozenset()
        self.has_gain = with_gain and self._join([self.gain])
        self.step_up = frozenset(p for p, action in enumerate(space.actions) if isinstance(action, StepUp))

        usable = [(need, is_sum) for need, parts, is_sum in self._requirements(lattice) if self._join(parts)]
        self.groups = sorted({tuple(sorted(group)) for group in self.owner.values()})
        self._index = {position: index for index, group in enumerate(self.groups) for position in group}
        self.filters = [need for need, _ in usable if len(self.groups_of(need.actions)) == 1]
        spread = [(need, is_sum) for need, is_sum in usable if len(self.groups_of(need.actions)) > 1]
        self.sums = [need for need, is_sum in spread if is_sum]
        self.logic = [need for need, is_sum in spread if not is_sum]

    def groups_of(self, actions: Block) -> list[int]:
        return sorted({self._index[position] for position in actions})

    def group_of(self, actions: Block) -> int:
        """The one group that holds these actions, or -1 for none."""
        return self._index[min(actions)] if actions else -1

    @property
    def widest(self) -> int:
        return max((math.prod(self.widths[position] for position in group) for group in self.groups), default=1)

    def _join(self, parts: list[Block]) -> bool:
        """Put each block into one group, unless a group would grow too large."""
        owner = dict(self.owner) if any(len(part) > 1 for part in parts) else self.owner
        for part in (part for part in parts if len(part) > 1):
            group = frozenset().union(*(owner[position] for position in part))
            if math.prod(self.widths[position] for position in group) > MAX_GROUP_LEVELS:
                return False
            owner |= dict.fromkeys(group, group)
        self.owner = owner
        return True

    def _requirements(self, lattice: Lattice) -> Iterator[tuple[Requirement, list[Block], bool]]:
        for constraint, kept in zip(self.space.constraints, lattice.kept, strict=True):
            if not isinstance(constraint, Formula):
                name = ast.Name(constraint.feature)
                # A sum is defined wherever its parts are, so it is not worth the product of them.
                if len(set(blocks(lattice, name))) == 1:
                    yield Requirement(constraint, kept, reach(self.space, name)), [reach(self.space, name)], False
                continue
            for node in conjuncts(constraint.tree):
                need = Requirement(constraint.part(node), kept, reach(self.space, node))
                numeric = all(lattice.before[name].dtype != object for name in need.condition.names)
                if isinstance(node, ast.Compare) and isinstance(node.ops[0], _ORDERINGS) and numeric:
                    yield need, blocks(lattice, node.left) + blocks(lattice, node.comparators[0]), True
                else:
                    yield need, [reach(self.space, atom) for atom in atoms(node)], False
