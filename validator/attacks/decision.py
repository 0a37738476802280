"""The `decision` test: what an outsider can do, who sees only approve or decline and pays for every probe."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from validator.attacks.probing.hopskipjump import hopskipjump
from validator.attacks.probing.oracle import Oracle, Success
from validator.attacks.probing.prober import prober
from validator.attacks.rates import SMALLEST_GROUP
from validator.attacks.summaries import DecisionSummary, EvadedWithin, ProbingAttack
from validator.attacks.test import Case, Outcome, Skipped, Test
from validator.attacks.verdicts import evidence, spare_queries
from validator.space.lattice import Lattice

ATTACKS = {"hopskipjump": hopskipjump, "prober": prober}
CHECKPOINTS = (1, 5, 10, 20, 100, 200, 1000)
MOST_OF_THE_EVASIONS = 0.9


def run(case: Case, earlier: Mapping[str, Outcome]) -> Outcome | Skipped:
    lattice = Lattice(case.space, case.attacked.iloc[: case.probe_records])
    # HopSkipJump has no geometry for the edits to a session.
    only_edits = all(action.kind != "feature" and action.kind != "action" for action in case.space.actions)
    attacks = {name: attack for name, attack in ATTACKS.items() if attack is prober or not only_edits}
    limit = int(min(case.probes, spare_queries(case) / (len(attacks) * max(len(lattice), 1))))
    if not limit:
        return Skipped("The cap on queries leaves less than one probe for each record.")
    price = case.space.prices.of(case.space.spec.probes.cost)
    lines, summaries = [], []
    for name, attack in attacks.items():
        oracle = Oracle(lattice, case.decision, limit)
        attack(lattice, oracle.window, case.seed)
        successes = oracle.successes()
        for row, found, sent in zip(lattice.records.index.tolist(), successes, oracle.sent, strict=True):
            best, first = (found[-1].evasion, found[0].probe) if found else (None, None)
            lines.append(evidence(name, row, best, sent, first_success=first))
        summaries.append(_summarise(case, name, [found for found in successes if found], oracle.sent, limit, price))
        case.progress(len(summaries) / len(attacks))
    summary = DecisionSummary(
        max_probes=limit,
        probe_cost=price,
        raises=case.space.spec.probes.raises,
        evaded=len({line.row for line in lines if line.evasion}),
        attacks=summaries,
    )
    return Outcome(summary, len(lattice), lines)


def _summarise(
    case: Case, name: str, evaded: list[list[Success]], sent: np.ndarray, limit: int, price: float
) -> ProbingAttack:
    within = []
    for probes in [*(checkpoint for checkpoint in CHECKPOINTS if checkpoint < limit), limit]:
        by_then = ([success.evasion.cost for success in found if success.probe <= probes] for found in evaded)
        costs = [min(each) for each in by_then if each]
        spent = sum(costs) + price * np.minimum(sent, probes).sum()
        each = spent / len(costs) if len(costs) >= SMALLEST_GROUP else None
        within.append(EvadedWithin(probes=probes, evaded=len(costs), cost_with_probes=each))
    enough = next(point for point in within if point.evaded >= MOST_OF_THE_EVASIONS * len(evaded))
    return ProbingAttack(
        attack=name,
        evaded=len(evaded),
        within=within,
        probes=int(sent.sum()),
        median_first_success=case.rates.median({found[0].evasion.row: found[0].probe for found in evaded}),
        median_cost=case.rates.median({found[-1].evasion.row: found[-1].evasion.cost for found in evaded}),
        cost_with_probes=enough.cost_with_probes,
    )


TEST = Test("decision", run, summary=DecisionSummary, access="decisions")
