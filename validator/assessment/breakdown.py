"""The evasions by level of access, by number of probes and by segment."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from validator.assessment.attacker import AccessRow, ProbeLimit, SegmentRow
from validator.assessment.criteria import OVER_ALL_FRAUDS, describe
from validator.assessment.known import Known, pool
from validator.assessment.tested import SPLITTING, Tested
from validator.assessment.wording import figure
from validator.attacks.cost_to_evade import NAME
from validator.attacks.rates import SMALLEST_GROUP, Rate
from validator.attacks.summaries import DecisionSummary
from validator.attacks.test import Case, Evidence
from validator.search.answers import Goal

MOST_SEGMENTS = 20
POOLED = "(others)"


def compare_access(tested: Tested) -> list[AccessRow]:
    attacks: dict[tuple[str, str], dict[int, Evidence]] = {}
    for test, lines in tested.evidence.items():
        for line in lines if test != SPLITTING else ():
            attacks.setdefault((test, line.attack), {})[line.row] = line
    if (NAME, "exact") in attacks:  # it is still one attack where it finishes a few records on scores
        attacks[NAME, "exact"] |= attacks.pop((NAME, "blackbox"), {})
    if len(attacks) < 2:
        return []
    common, known = sorted(set.intersection(*map(set, attacks.values()))), pool(tested.single_payments)
    table, rates = [], tested.case.rates
    for (test, attack), by_row in attacks.items() if common else ():
        costs = {row: evasion.cost for row in common if (evasion := by_row[row].evasion)}
        cheapest = {row: known[row].found(Goal.COST) for row in costs}
        table.append(
            AccessRow(
                test=test,
                attack=attack,
                access=tested.tests[test].attack_access[attack],
                evaded=rates.of(costs, common),
                median_cost=rates.median(costs),
                cost_ratio=rates.median({row: costs[row] / cheapest[row] for row in costs if cheapest[row] > 0}),
                mean_queries=float(np.mean([by_row[row].queries for row in common])),
            )
        )
    return table


def probe_limit(tested: Tested) -> ProbeLimit | None:
    """The lowest limit that a criterion on caught frauds calls for."""
    if (probing := tested.summary("decision", DecisionSummary)) is None:
        return None
    known, names = pool(tested.evidence["decision"]), sorted(tested.case.policy.criteria.keys() - {OVER_ALL_FRAUDS})
    limits = [limit for name in names if (limit := _limit_for(tested.case, name, known, probing.max_probes))]
    return min(limits, key=lambda limit: (limit.probes, -limit.tolerance), default=None)


def _limit_for(case: Case, name: str, known: Mapping[int, Known], max_probes: int) -> ProbeLimit | None:
    criterion, rows = case.policy.criteria[name], np.fromiter(known, np.int64)
    first = np.array(
        [min(line.extra.get("first_success") or math.inf for line in it.lines) for it in known.values()], float
    )
    # A record's fewest moves may have been found after its first success, which errs towards a lower limit.
    first[[it.found(Goal.MOVES) > (criterion.max_moves or math.inf) for it in known.values()]] = math.inf

    def within(probes: float) -> Rate:
        return case.rates.where(first <= probes, rows)

    if within(0).high >= criterion.tolerance:
        return None  # too few records for any limit to be shown to hold
    tried = np.unique(first[np.isfinite(first)])
    too_many = next((int(probes) for probes in tried if within(probes).high >= criterion.tolerance), None)
    probes = max_probes if too_many is None else too_many - 1
    return ProbeLimit(
        probes=probes,
        binding=too_many is not None,
        description=describe(name, criterion),
        evaded=within(max(probes, 1)),
        tolerance=criterion.tolerance,
    )


def by_segment(tested: Tested) -> list[SegmentRow]:
    case, known = tested.case, pool(tested.lines)
    table = []
    for column in case.record.segments:
        groups = _groups(case.data.table[column][case.data.fraud])
        for value, members in groups.groupby(groups, sort=False).groups.items():
            if len(members) >= SMALLEST_GROUP:
                costs = {row: known[row].found(Goal.COST) for row in members if row in known}
                table.append(
                    SegmentRow(
                        column=column,
                        value=str(value),
                        frauds=len(members),
                        recall=case.rates.of(case.caught, members),
                        evaded=case.rates.of((row for row in costs if math.isfinite(costs[row])), costs),
                        median_cost=case.rates.median(costs),
                    )
                )
    return table


def _groups(values: pd.Series) -> pd.Series:
    """Each record's segment, in the order of the table's rows: quarters of a number, or the commonest values."""
    values = values.sort_values(kind="stable")
    if values.dtype.kind in "iuf" and values.nunique() > MOST_SEGMENTS:
        edges = sorted({float(f"{edge:.2g}") for edge in values[np.isfinite(values)].quantile([0.25, 0.5, 0.75])})
        names = [f"under {figure(edges[0])}", *(f"{figure(a)} to under {figure(b)}" for a, b in pairwise(edges))]
        labels = pd.cut(
            values, [-math.inf, *edges, math.inf], right=False, labels=[*names, f"{figure(edges[-1])} and over"]
        )
    else:
        labels = values.map(lambda value: f"{value:.15g}" if isinstance(value, float) else value, na_action="ignore")
    labels = labels.astype(object).fillna("(missing)").astype(str)
    counts = labels.value_counts().head(MOST_SEGMENTS)
    shown = labels.isin(counts.index[counts >= SMALLEST_GROUP])
    return pd.concat([labels[shown], pd.Series(POOLED, labels.index[~shown])])
