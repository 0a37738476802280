"""Shares of records with their confidence intervals, and the aggregates that are safe to publish."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict
from scipy.special import betaincinv, stdtrit

SMALLEST_GROUP = 5
"""A sum or a quantile over fewer records comes too near to one customer's values, and is withheld."""


class Aggregate(BaseModel):
    """A part of `result.json`."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True, allow_inf_nan=False)


class Rate(Aggregate):
    count: int
    total: int
    rate: float
    """Weighted where the sample is, and so not always count over total. With no records, 0 in an interval of 0 to 1."""
    low: float
    high: float


class Spread(Aggregate):
    """A distribution without its extremes, each of which is one record."""

    mean: float
    p10: float
    p25: float
    median: float
    p75: float
    p90: float


def spread(values: Collection[float], weights: np.ndarray | None = None) -> Spread | None:
    if len(values) < SMALLEST_GROUP:
        return None
    unequal = weights if weights is not None and np.ptp(weights) else None
    method: Any = "linear" if unequal is None else "inverted_cdf"
    quantiles = np.percentile(list(values), [10, 25, 50, 75, 90], method=method, weights=unequal)
    p10, p25, median, p75, p90 = quantiles.tolist()
    return Spread(mean=np.average(list(values), weights=unequal), p10=p10, p25=p25, median=median, p75=p75, p90=p90)


def interval(share: float, size: float, confidence: float) -> tuple[float, float]:
    """Clopper and Pearson's two-sided limits. The size need not be whole."""
    hits, tail = share * size, (1 - confidence) / 2
    low = betaincinv(hits, size - hits + 1, tail) if hits > 0 else 0.0
    high = betaincinv(hits + 1, size - hits, 1 - tail) if hits < size else 1.0
    return float(low), float(high)


def _evenly_weighted(weights: np.ndarray) -> float:
    """How many records of equal weight these are worth (Kish)."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


@dataclass(frozen=True)
class Rates:
    """Makes the rates of one sample. The arrays are indexed by a record's row in the data file."""

    confidence: float = 0.95
    weight: np.ndarray | None = None
    account: np.ndarray | None = None
    """A whole number for each account."""

    def weights(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows)) if self.weight is None else self.weight[rows]

    def of(self, hits: Iterable[int], rows: Iterable[int]) -> Rate:
        """The share of these rows that are among the hits."""
        among = np.fromiter(rows, np.int64)
        return self.where(np.isin(among, np.fromiter(hits, np.int64)), among)

    def where(self, hit: np.ndarray, rows: np.ndarray, sample_of: np.ndarray | None = None) -> Rate:
        """The share of these rows at which the mask is true. They may be a random sample of more rows."""
        if not len(rows):
            return Rate(count=0, total=0, rate=0, low=0, high=1)
        weights = self.weights(rows)
        share = 1.0 if hit.all() else float(weights[hit].sum() / weights.sum())
        size = self.effective_size(hit, rows)
        if sample_of is not None and self.weight is not None:  # the sample may have missed the few heavy records
            size = min(size, len(rows) * _evenly_weighted(self.weights(sample_of)) / len(sample_of))
        low, high = interval(share, size, self.confidence)
        if self.account is not None:  # a few hits must not make a rate surer than none do
            accounts = self.effective_size(np.zeros(len(rows), bool), rows)
            low = min(low, interval(1, accounts, self.confidence)[0])
            high = max(high, interval(0, accounts, self.confidence)[1])
        return Rate(count=int(hit.sum()), total=len(rows), rate=share, low=low, high=high)

    def spread(self, by_row: Mapping[int, float]) -> Spread | None:
        """Of the values that are finite."""
        finite = {row: value for row, value in by_row.items() if math.isfinite(value)}
        return spread(finite.values(), self.weights(np.fromiter(finite, np.int64)))

    def median(self, by_row: Mapping[int, float]) -> float | None:
        known = self.spread(by_row)
        return known.median if known else None

    def effective_size(self, hit: np.ndarray, rows: np.ndarray) -> float:
        """How many independent records of equal weight would give the share as precisely (Korn and Graubard)."""
        if self.weight is None and self.account is None:
            return len(rows)
        weights = self.weights(rows) / self.weights(rows).sum()
        accounts = np.unique(rows if self.account is None else self.account[rows], return_inverse=True)[1]
        if hit.all() or not hit.any() or not accounts.any():
            # Nothing shows how alike one account's records are, so each account counts once.
            return _evenly_weighted(np.bincount(accounts, weights))
        share = weights[hit].sum()
        residuals = np.bincount(accounts, weights * (hit - share))
        variance = np.square(residuals).sum() * len(residuals) / (len(residuals) - 1)
        # A variance from few accounts is itself uncertain.
        by_records, by_accounts = stdtrit([len(rows) - 1, len(residuals) - 1], (1 + self.confidence) / 2)
        size = min(_evenly_weighted(weights), share * (1 - share) / max(variance, 1e-300))
        return float(size * (by_records / by_accounts) ** 2)
