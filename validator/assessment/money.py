"""What the evasions are worth to the attacker, and what they cost as one campaign."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from validator.assessment.attacker import Campaign, Money, Purchase
from validator.assessment.known import cheapest_evasions, pool
from validator.attacks.rates import SMALLEST_GROUP
from validator.attacks.test import Case, Evidence
from validator.search.answers import Goal
from validator.search.solve import SAME_VALUE
from validator.space.lattice import Lattice
from validator.space.prices import ROUNDING


def money(case: Case, evidence: Iterable[Evidence]) -> Money | None:
    known = pool(evidence)
    if case.space.spec.gain is None or not known:
        return None
    value = values(case)
    caught, attacked = value.loc[case.caught], value.loc[list(known)]
    # By value where there is any, so that no more can be kept than was caught.
    scale = caught.sum() / attacked.sum() if min(attacked.sum(), caught.sum()) > 0 else len(caught) / len(attacked)
    best = [evasion for record in known.values() if (evasion := record.best(Goal.PROFIT))]
    rows = np.array([evasion.row for evasion in best], np.int64)
    gain, cost = np.array([evasion.gain for evasion in best]), np.array([evasion.cost for evasion in best])
    weights, pays = scale * case.rates.weights(rows), gain > cost
    proven = [
        it.found(Goal.PROFIT) <= it.bound(Goal.PROFIT) + SAME_VALUE and it.split_bound(case) == math.inf
        for it in known.values()
    ]
    return Money(
        estimated=len(attacked) < len(caught) or bool((case.rates.weights(case.frauds) != 1).any()),
        missed=_total(value.drop(case.caught).to_numpy()),
        caught=_total(caught.to_numpy()),
        kept=_total(weights * gain),
        cost=_total(weights * cost),
        profit=_total((weights * (gain - cost))[pays]),
        unprofitable=case.rates.where(~pays, rows),
        proven=case.rates.where(np.array(proven), attacked.index.to_numpy()),
    )


def values(case: Case) -> pd.Series:
    """What each fraud pays as it stands, times its weight."""
    lattices = (Lattice(case.space, batch) for batch in case.space.batches(case.data.table[case.data.fraud]))
    gains = [lattice.at(np.arange(len(lattice)), lattice.unmoved(len(lattice))).gain for lattice in lattices]
    return pd.Series(np.concatenate(gains) * case.rates.weights(case.frauds), index=case.frauds)


def _total(parts: np.ndarray) -> float | None:
    return None if 0 < len(parts) < SMALLEST_GROUP else math.fsum(parts)


def campaign(case: Case, evidence: Iterable[Evidence]) -> Campaign | None:
    spec = case.space.spec
    shared = {name: resource.uses for name, resource in spec.resources.items() if resource.uses > 1}
    cheapest = cheapest_evasions(evidence)
    if not shared or len(cheapest) < SMALLEST_GROUP:
        return None
    cost, purchases = math.fsum(evasion.cost for evasion in cheapest), []
    for name, uses in shared.items():
        needed = [evasion.spend.get(name, 0.0) for evasion in cheapest]
        # A record that needs three at once needs three bought, however often each can be used.
        bought = math.ceil(max(sum(needed) / uses, *needed) - ROUNDING)
        cost += spec.prices[name] * (bought - sum(needed) / uses)
        purchases.append(Purchase(resource=name, uses=uses, bought=bought, cost=bought * spec.prices[name]))
    return Campaign(records=len(cheapest), cost=cost, purchases=purchases)
