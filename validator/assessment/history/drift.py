"""Drift in the movable features, and whether missed frauds are going where the cheapest evasions go."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from validator.assessment.history.runs import Profile, Snapshot
from validator.assessment.history.section import Drift, Shift
from validator.assessment.history.trends import p_of_rise
from validator.assessment.wording import percent

MIN_GROUP = 20
"""No category or median is kept for fewer records than this, so that none can stand for one customer."""
MAX_CATEGORIES = 20
MIN_USE = 0.1
MIN_AGREEMENT = 0.75


@dataclass(frozen=True)
class Observed:
    table: pd.DataFrame
    """The movable features of every record."""
    missed: np.ndarray
    """True for each fraud that was approved."""
    evasions: list[dict[str, tuple[Any, Any]]]
    """For each cheapest evasion, the features that it moves, with their values before and after."""


def profiles(observed: Observed) -> list[Profile]:
    return [_count(_bins(column, observed.missed), column, observed.missed) for _, column in observed.table.items()]


def drift(then: Snapshot, observed: Observed, confidence: float) -> list[Drift]:
    pairs = [
        (before, _count(before, column, observed.missed))
        for before in then.profiles
        if (column := observed.table.get(before.feature)) is not None
        and _is_numeric(column) == (before.edges is not None)
    ]
    sides = {before.feature: side for before, _ in pairs if (side := _evasion_side(before, observed))}
    alpha = (1 - confidence) / max(len(sides), 1)
    found = []
    for before, now in pairs:
        psi = _stability_index(before.records, now.records)
        level = "stable" if psi < 0.1 else "moderate" if psi < 0.25 else "large"
        shift = _shift(before, now, *sides[now.feature], alpha) if now.feature in sides else None
        found.append(Drift(feature=now.feature, psi=psi, level=level, shift=shift))
    return sorted(found, key=lambda feature: -feature.psi)


def summarise_drift(found: list[Drift]) -> list[str]:
    if not found:
        return []
    drifted = ", ".join(f"{feature.feature} ({feature.level})" for feature in found if feature.level != "stable")
    sentences = [f"Movable features that have drifted: {drifted}." if drifted else "No movable feature has drifted."]
    shifts = {feature.feature: feature.shift for feature in found if feature.shift}
    following = [
        f"Missed frauds are moving the way that the cheapest evasions do: {percent(shift.missed_now)} have {name} "
        f"{shift.side}, up from {percent(shift.missed_before)}."
        for name, shift in shifts.items()
        if shift.following
    ]
    if not shifts:
        return [*sentences, "There are too few missed frauds, or evasions of one kind, to compare their directions."]
    return sentences + (following or ["Missed frauds show no significant move in the cheapest evasions' direction."])


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def _bins(column: pd.Series, missed: np.ndarray) -> Profile:
    empty = Profile(feature=str(column.name), records=[], missed=[])
    counts = column.value_counts()
    common = counts[counts >= MIN_GROUP].index[:MAX_CATEGORIES]
    if not _is_numeric(column):
        return empty.model_copy(update={"categories": sorted(map(str, common))})
    values = column.to_numpy(dtype=float, na_value=np.nan)
    known = np.isfinite(values)
    if len(counts) <= MAX_CATEGORIES or known.sum() < MIN_GROUP:
        return empty.model_copy(update={"edges": sorted(float(value) for value in common if np.isfinite(value))})
    edges = list(np.quantile(values[known], np.arange(1, 10) / 10))
    if (known & missed).sum() >= MIN_GROUP:
        edges.append(np.median(values[known & missed]))
    decimals = 2 - int(np.floor(np.log10(np.ptp(edges) or 1)))
    return empty.model_copy(update={"edges": np.unique(np.round(edges, decimals)).tolist()})


def _count(bins: Profile, column: pd.Series, missed: np.ndarray) -> Profile:
    if bins.edges is not None:
        size, codes = len(bins.edges), np.searchsorted(bins.edges, column.to_numpy(dtype=float, na_value=np.nan))
    else:
        position = {name: index for index, name in enumerate(bins.categories or [])}
        size = len(position)
        codes, values = pd.factorize(column, use_na_sentinel=False)
        codes = np.array([position.get(str(value), size) for value in values])[codes]
    codes[column.isna().to_numpy()] = size + 1
    counts = {"records": codes, "missed": codes[missed]}
    return bins.model_copy(update={key: np.bincount(of, minlength=size + 2).tolist() for key, of in counts.items()})


def _stability_index(before: list[int], now: list[int]) -> float:
    then, later = ((np.array(counts) + 0.5) / (sum(counts) + len(counts) / 2) for counts in (before, now))
    return float(((later - then) * np.log(later / then)).sum())


def _evasion_side(before: Profile, observed: Observed) -> tuple[str, slice] | None:
    """The bins that most evasions move this feature towards. Today's missed frauds play no part in the choice."""
    moves = [evasion[before.feature] for evasion in observed.evasions if before.feature in evasion]
    moves = [(old, new) for old, new in moves if not (pd.isna(old) or pd.isna(new))]
    if not moves or len(moves) < MIN_USE * len(observed.evasions):
        return None
    if min(sum(before.missed), observed.missed.sum()) < MIN_GROUP:
        return None
    if before.categories is not None:
        [(target, _)] = Counter(str(new) for _, new in moves).most_common(1)
        if target not in before.categories:
            return None
        return target, slice(before.categories.index(target), before.categories.index(target) + 1)
    down = np.mean([new < old for old, new in moves])
    if not before.edges or max(down, 1 - down) < MIN_AGREEMENT:
        return None
    cut = int(np.abs(np.cumsum(before.missed[:-2]) - sum(before.missed[:-1]) / 2).argmin())
    edge = f"{before.edges[cut]:,.10g}"
    return (f"at most {edge}", slice(cut + 1)) if down > 0.5 else (f"over {edge}", slice(cut + 1, -1))


def _shift(before: Profile, now: Profile, side: str, bins: slice, alpha: float) -> Shift:
    missed_before, missed_now, all_before, all_now = (
        sum(counts[bins]) / sum(counts) for counts in (before.missed, now.missed, before.records, now.records)
    )
    # Part of a rise can be every customer's, so the test starts from where that alone would have taken them.
    expected = min(missed_before + max(all_now - all_before, 0), 1)
    p_value = p_of_rise(expected, sum(before.missed), missed_now, sum(now.missed))
    return Shift(
        side=side,
        missed_before=missed_before,
        missed_now=missed_now,
        all_before=all_before,
        all_now=all_now,
        p_value=p_value,
        following=p_value < alpha,
    )
