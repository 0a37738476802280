"""The lines of `evasions.jsonl`."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from validator.assessment.tested import Tested
from validator.attacks.test import Case, Evidence
from validator.search.answers import Answer
from validator.space.levels import Move, plain
from validator.space.referee import Evasion

Line = dict[str, Any]


def evidence_file(every: Iterable[Tested]) -> bytes:
    lines = (line for tested in every for line in lines_of(tested.case, tested.evidence))
    return "".join(json.dumps(line, default=_as_json) + "\n" for line in lines).encode()


def _as_json(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else str(value)


def lines_of(case: Case, evidence: Mapping[str, list[Evidence]]) -> list[Line]:
    space, records = case.space, case.data.table.loc[case.caught]
    place = {row: position for position, row in enumerate(records.index.tolist())}
    changed = {name for _, name in space.spec.changes() if name in records or name in space.spec.one_hot}
    own = {name: space.codec.read(records, name) for name in changed}
    lines = []
    for test, found in evidence.items():
        for item in found:
            fewest = item.fewest or Answer(item.evasion, 0, item.status == "impossible")
            moved = (name for evasion in item.evasions for move in evasion.moves for name in _sets(move) if name in own)
            line = {"test": test, "attack": item.attack, "attacker": space.spec.name, "row": item.row}
            line |= {"status": item.status, **_evasion(item.evasion)}
            line |= {
                "lower_bound": space.spec.budget if item.status == "impossible" else item.lower_bound,
                "fewest_moves": fewest.evasion.move_count if fewest.evasion else None,
                "fewest_moves_status": fewest.status,
                "queries": item.queries,
                "before": {name: plain(own[name][place[item.row]]) for name in moved},
            }
            for key, answer in (("fewest", item.fewest), ("most_profitable", item.richest)):
                if answer:
                    bound = answer.bound if math.isfinite(answer.bound) else None
                    line[key] = {"status": answer.status, "bound": bound, **_evasion(answer.evasion)}
            lines.append(line | ({key: value for key, value in item.extra.items() if key not in line}))
    return lines


def _sets(move: Move) -> Iterable[str]:
    return [move.action] if move.kind == "feature" else move.value if move.kind == "action" else ()


def _evasion(evasion: Evasion | None) -> Line:
    if evasion is None:
        return {"cost": None, "moves": None}
    features = [move for move in evasion.moves if move.kind == "feature"]
    optional = {
        "alternatives": {move.action: move.alternative for move in features if move.alternative},
        "actions": [vars(move) for move in evasion.moves if move.kind not in ("feature", "edit")],
        "edits": [vars(move) for move in evasion.moves if move.kind == "edit"],
        "spend": evasion.spend,
        "gain": evasion.gain,
    }
    moves = {move.action: move.value for move in features}
    return {"cost": evasion.cost, "moves": moves} | {key: value for key, value in optional.items() if value}


def moves_of(part: Line) -> list[Move]:
    """Of a line, or of its `fewest` or `most_profitable`."""
    alternatives = part.get("alternatives", {})
    features = [Move(name, value, alternatives.get(name, 0)) for name, value in part["moves"].items()]
    return features + [Move(**move) for key in ("actions", "edits") for move in part.get(key, ())]
