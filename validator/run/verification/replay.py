"""Turns the lines of `evasions.jsonl` back into evidence, through the referee."""

from __future__ import annotations

import math

from validator.attacks import splitting
from validator.attacks.splits.payments import SPLIT
from validator.attacks.splits.replay import replay_splits
from validator.attacks.test import Case, Evidence
from validator.run.evidence import Line, moves_of
from validator.search.answers import Answer, Goal
from validator.space.referee import Evasion
from validator.space.replay import Claim, judge_again

PARTS = {"fewest": Goal.MOVES, "most_profitable": Goal.PROFIT}


def replay(case: Case, lines: list[Line]) -> dict[str, list[Evidence]]:
    """By test. A claimed evasion that the referee does not accept comes back as no evasion."""
    claims = [part for line in lines for part in (line, *(line[key] for key in PARTS if key in line))]
    rows = [line["row"] for line in lines for _ in range(1 + sum(key in line for key in PARTS))]
    verdicts = iter(_judged(case, rows, claims))
    evidence: dict[str, list[Evidence]] = {}
    for line in lines:
        cheapest = _answer(Goal.COST, line["status"], line["lower_bound"], next(verdicts))
        others = {
            key: _answer(goal, line[key]["status"], line[key]["bound"], next(verdicts))
            for key, goal in PARTS.items()
            if key in line
        }
        evidence.setdefault(line["test"], []).append(
            Evidence(
                line["attack"],
                line["row"],
                cheapest.status,
                cheapest.evasion,
                cheapest.bound,
                line["queries"],
                extra={key: value for key, value in line.items() if key in ("first_success", splitting.SPLIT_BOUND)},
                fewest=others.get("fewest"),
                richest=others.get("most_profitable"),
            )
        )
    return evidence


def _answer(goal: Goal, status: str, bound: float | None, evasion: Evasion | None) -> Answer:
    if status == "impossible":
        return Answer(evasion, math.inf, proven=True)
    return Answer(evasion, goal.floor if bound is None else bound, proven=status == "optimal" and evasion is not None)


def _judged(case: Case, rows: list[int], claims: list[Line]) -> list[Evasion | None]:
    splits, singles = {}, {}
    for place, (row, claim) in enumerate(zip(rows, claims, strict=True)):
        if split := next((action for action in claim.get("actions", ()) if action["kind"] == SPLIT), None):
            splits[place] = split["value"]
        elif claim["moves"] is not None:
            singles[place] = Claim(row, moves_of(claim))
    space, decision, split_records = case.space, case.decision, case.attacked.loc[[rows[place] for place in splits]]
    verdicts = dict(zip(splits, replay_splits(space, decision, split_records, list(splits.values())), strict=True))
    verdicts |= zip(singles, judge_again(space, decision, case.attacked, list(singles.values())), strict=True)
    return [verdicts.get(place) for place in range(len(claims))]
