"""Stops moves that part columns which the data shows to be tied, and so make records that nobody could."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, product

import numpy as np
import pandas as pd

from validator.errors import CannotRun
from validator.inputs.formula import Formula
from validator.inputs.yaml_text import yaml_word
from validator.models.checks.ranking import balanced_rows
from validator.space.checks.bands import find_bands
from validator.space.checks.derived import MOST_MISSES, agreement, find_formulas
from validator.space.checks.encodings import are_surely_exclusive, decoded, one_hot_groups
from validator.space.checks.implied import with_splits_as_moves
from validator.space.checks.lookups import find_dependents, find_lookups, keeps_lookup
from validator.space.lattice import Lattice
from validator.space.space import Space

RECORDS_TRIED = 100
LEVELS_TRIED = 20


@dataclass(frozen=True)
class Tie:
    columns: frozenset[str]
    holds: Callable[[pd.DataFrame], np.ndarray]
    fact: str
    fix: str
    is_certain: bool = True
    is_inexact: bool = False
    """The data cannot show its formula, or which column is the derived one, so the run goes ahead in doubt."""
    derived: dict[str, Formula] = field(default_factory=dict)
    """What would keep an inexact tie, where a formula can."""


@dataclass
class BrokenTies:
    """Sentences for the report."""

    notes: list[str] = field(default_factory=list)
    """On ties that are unsure, or that `frozen` waives."""
    doubts: list[str] = field(default_factory=list)
    if_derived: dict[str, dict[str, Formula]] = field(default_factory=dict)
    """For each doubt that a second search can settle, the formula to try it with."""


def check_ties(space: Space, read: Sequence[str]) -> BrokenTies:
    """`read` are the bank's columns."""
    spec = space.spec
    space = with_splits_as_moves(space)
    broken, problems, told = BrokenTies(), [], set()
    for tie in _ties(space, list(dict.fromkeys(read))):
        if tie.columns in told or not (mover := _breaker(tie, space)):
            continue
        told.add(tie.columns)
        is_declared = mover in spec.features or mover in spec.actions
        breaker = f"The move on {mover}" if is_declared else mover.capitalize()
        cause = f"In the data, {tie.fact}. {breaker} breaks that, which no real record would."
        still = sorted(tie.columns.intersection(read) - space.movers.keys())
        if not tie.is_certain or (still and spec.frozen.keys() >= set(still)):
            broken.notes.append(cause)
        elif tie.is_inexact:
            broken.doubts.append(doubt := f"{cause} {tie.fix}")
            if tie.derived and tie.derived.keys().isdisjoint(space.movers):
                broken.if_derived[doubt] = tie.derived
        else:
            listed = ", ".join(still)
            waiver = f" If the attacker really can leave {listed} unchanged, list that under `frozen`." * bool(still)
            problems.append(
                spec.problem(cause, tie.fix + waiver, "features" if mover in spec.features else "actions", mover)
            )
    if problems:
        raise CannotRun(*problems)
    return broken


def _ties(space: Space, read: list[str]) -> Iterator[Tie]:
    """Those that a move may touch. A column that the bank does not read can change unseen, so it binds no move."""
    moving, spec = space.movers.keys(), space.spec
    table = decoded(space.data.table, spec.missing)
    table = table[[*read, *(name for name in table if name not in read)]]
    # Of columns that each follow from the others, one that no move sets is most likely the derived one, or the last.
    targets = sorted((name for name in reversed(read) if name not in spec.derived), key=moving.__contains__)
    for name, formula in (*find_formulas(table, targets), *find_lookups(table[read]).items()):
        columns = formula.names | {name}
        if columns & moving and name not in spec.derived and (name not in moving or columns <= set(read)):
            line = f"`derived: {{{yaml_word(name)}: {yaml_word(formula.text)}}}`"
            sources = " or ".join(sorted(formula.names))
            fix = f"Move {sources} in place of {name}, and add {line}." if name in moving else f"Add {line}."
            # An input that the bank does not read may itself be the derived one, as a balance after a payment is.
            if is_inexact := not columns <= {*read, *moving}:
                fix = f"Add {line}, or put {name} under `frozen` if it really stays."
            holds, fact = agreement(name, formula, table), _follows(name, formula, table)
            yield Tie(columns, holds, fact, fix, is_inexact=is_inexact)
    yield from _inexact_ties(space, table, read)
    declared = {flag for group in spec.one_hot.values() for flag in group.values()}
    for feature, group in one_hot_groups(table[read]).items():
        flags = [flag for flag in group.values() if flag]
        if moved := [flag for flag in flags if flag in moving and flag not in declared]:
            line = f"`one_hot: {{{yaml_word(feature)}: {json.dumps(group, ensure_ascii=False)}}}`"
            yield Tie(
                frozenset(flags),
                partial(_has_one, flags, int(len(flags) == len(group))),
                f"{', '.join(flags[:3])}{' and others' * (len(flags) > 3)} hold one category",
                f"Add {line}, and move {feature} with `set` in place of its columns.",
                are_surely_exclusive(table[flags], moved),
            )


def _inexact_ties(space: Space, table: pd.DataFrame, read: list[str]) -> Iterator[Tie]:
    """Bands and lookups that the bank reads, of a column that it reads or that moves."""
    moving = [name for name in table if name in space.movers]
    unread, targets = [name for name in moving if name not in read], [it for it in read if it not in space.spec.derived]

    def tie(source: str, name: str, holds: Callable[[pd.DataFrame], np.ndarray]) -> Tie:
        fix = f"Put {name} under `derived`, or under `frozen` if it really stays."
        if name in moving:
            fix = f"Move {source} in its place and derive {name}, or put {source} under `frozen` if it really stays."
        return Tie(frozenset([source, name]), holds, f"{name} follows from {source}", fix, is_inexact=True)

    for name, formula in find_bands(table[[*read, *unread]], besides=[*space.spec.derived, *unread]).items():
        if (formula.names | {name}).intersection(moving):
            yield replace(tie(min(formula.names), name, agreement(name, formula, table)), derived={name: formula})
    pairs = chain(product(moving, targets), product(read, (name for name in targets if name in moving)))
    for source, name in find_dependents(table, pairs):
        yield tie(source, name, partial(keeps_lookup, source, name, table))


def _follows(name: str, formula: Formula, table: pd.DataFrame) -> str:
    """A lookup's formula lists the data's values, which stay out of the report."""
    return (
        f"{name} equals {formula}" if table[name].dtype.kind in "iuf" else f"{name} follows from {min(formula.names)}"
    )


def _has_one(flags: list[str], fewest: int, table: pd.DataFrame) -> np.ndarray:
    return table[flags].sum(axis=1).between(fewest, 1).to_numpy()


def _breaker(tie: Tie, space: Space) -> str | None:
    """Trying the moves leaves alone those that keep the tie, by `also`, a constraint or another derived feature."""
    records = next(space.batches(space.data.table.iloc[balanced_rows(space.data.fraud, RECORDS_TRIED // 2)]))
    lattice, held = Lattice(space, records), tie.holds(decoded(records, space.spec.missing))
    for position in sorted(frozenset().union(*(space.movers.get(name, ()) for name in tie.columns))):
        is_open = np.isfinite(lattice.levels[position].cost[:, 1:]) & held[:, None]
        who, level = np.argwhere(is_open)[:: 1 + is_open.sum() // (RECORDS_TRIED * LEVELS_TRIED)].T
        choices = lattice.unmoved(len(who))
        choices[:, position] = level + 1
        points = lattice.at(who, choices)
        broken = ~tie.holds(decoded(points.table, space.spec.missing)) & points.allowed
        if broken.sum() > MOST_MISSES * len(who):
            return space.actions[position].name
    return None
