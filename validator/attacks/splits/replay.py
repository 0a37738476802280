"""Has the referee judge each payment of recorded splits again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from validator.attacks.splits.payments import Instalments, Payments
from validator.attacks.splits.search import PAYMENTS_IN_A_BATCH, counts, moves_of_a_payment
from validator.space.decision import Decision
from validator.space.levels import Move
from validator.space.referee import Evasion
from validator.space.replay import Claim, judge_again
from validator.space.space import Space

Split = Mapping[str, Any]
"""The `value` of a split's move."""


def replay_splits(
    space: Space, decision: Decision, records: pd.DataFrame, splits: Sequence[Split]
) -> list[Evasion | None]:
    """For each record and its split, the evasion, or None unless just those payments get through."""
    verdicts: dict[int, Evasion] = {}
    moving = moves_of_a_payment(space) if space.spec.split else None
    for parts in counts(space):
        places, size = [at for at, split in enumerate(splits) if split["parts"] == parts], PAYMENTS_IN_A_BATCH // parts
        for batch in (places[start : start + size] for start in range(0, len(places), size)):
            # A record can have several splits, so each goes by its place.
            payments = Payments(space, Instalments(space, [parts]), decision, records.iloc[batch].set_axis(batch))
            if moving is not None:
                _make_moves(payments, moving, decision, [splits[place] for place in batch])
            for place, thefts in payments.thefts().items():
                if thefts and thefts[0].evasion.moves[0].value == splits[place]:
                    verdicts[place] = replace(thefts[0].evasion, row=int(records.index[place]))
    return [verdicts.get(place) for place in range(len(splits))]


def _make_moves(payments: Payments, moving: Space, decision: Decision, splits: Sequence[Split]) -> None:
    declined = payments.declined()
    claims = [
        Claim(place, [Move(**move) for move in moves])
        for number, split in enumerate(splits)
        for place, moves in enumerate(split["payments"][: split["parts"]], number * split["parts"])
        if place in declined.index
    ]
    for verdict in filter(None, judge_again(moving, decision, declined, claims)):
        payments.rescue(verdict.row, verdict)
