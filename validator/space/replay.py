"""Makes known moves again: in another action space, against another decision, or to see the records that result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from validator.space.decision import Decision
from validator.space.lattice import Lattice, Points
from validator.space.levels import Move
from validator.space.referee import Evasion, judge
from validator.space.space import Space


class Claim(NamedTuple):
    """Moves on a record, which the referee has not seen."""

    row: int
    moves: Sequence[Move]


def locate(lattice: Lattice, claims: Iterable[Claim | Evasion]) -> tuple[list[int], Points]:
    """The places of the claims that this lattice has the record and the levels for, and their points."""
    position = {row: record for record, row in enumerate(lattice.records.index.tolist())}
    places, who, choices = [], [], [lattice.unmoved(0)]
    for place, claim in enumerate(claims):
        if claim.row in position and (choice := lattice.locate(position[claim.row], claim.moves)) is not None:
            places.append(place)
            who.append(position[claim.row])
            choices.append(choice)
    return places, lattice.at(np.array(who, int), np.vstack(choices))


def located(space: Space, table: pd.DataFrame, claims: Sequence[Claim | Evasion]) -> Iterator[tuple[list[int], Points]]:
    """The same, batch by batch."""
    by_row: dict[int, list[int]] = {}
    for place, claim in enumerate(claims):
        by_row.setdefault(claim.row, []).append(place)
    for batch in space.batches(table.loc[list(by_row)]):
        places = [place for row in batch.index.tolist() for place in by_row[row]]
        found, points = locate(Lattice(space, batch), (claims[place] for place in places))
        if found:
            yield [places[at] for at in found], points


def moved_records(space: Space, table: pd.DataFrame, evasions: Sequence[Evasion]) -> pd.DataFrame:
    moved = [points.table for _, points in located(space, table, evasions)]
    return pd.concat(moved or [table.iloc[:0]], ignore_index=True)


def judge_again(
    space: Space, decision: Decision, table: pd.DataFrame, claims: Sequence[Claim | Evasion]
) -> list[Evasion | None]:
    verdicts: dict[int, Evasion | None] = {}
    for places, points in located(space, table, claims):
        verdicts |= zip(places, judge(points.lattice, decision, points.who, points.choices), strict=True)
    return [verdicts.get(place) for place in range(len(claims))]
