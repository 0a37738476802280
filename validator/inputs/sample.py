"""How the labelled records were sampled, and the part of them that can be relied on."""

from __future__ import annotations

import datetime
import warnings
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from validator.errors import CannotRun
from validator.inputs.dataset import Dataset
from validator.inputs.spec import Spec


class Sample(Spec):
    date: str | None = None
    """The column that holds each record's date."""
    date_format: str | None = None
    """Such as %d/%m/%Y, for dates that could be read two ways."""
    start: datetime.date | None = None
    end: datetime.date | None = None
    """The window's first and last day."""
    window_days: PositiveInt | None = None
    """In place of `start`: the length of the window, which ends on the last day with mature labels."""
    maturity_days: NonNegativeInt = 0
    """How long a label takes to settle. Records that are younger on the report's date are left out."""
    weight: str | None = None
    """The column that says how many real records each one stands for."""
    fraud_rate: float | None = Field(None, gt=0, lt=1)
    """In place of `weight`: the real share of fraud, where every fraud was kept and the rest were thinned."""
    account: str | None = None
    """The column that identifies the account."""

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.date is None and (self.start or self.end or self.window_days or self.maturity_days):
            raise ValueError("A window or a maturity period needs each record's date.\nName its column under `date`.")
        if self.start and self.window_days:
            raise ValueError("`start` and `window_days` both say where the window starts.\nKeep one.")
        if self.start and self.end and self.start > self.end:
            raise ValueError("The window ends before it starts.\nSwap `start` and `end`.")
        if self.weight and self.fraud_rate:
            raise ValueError("`weight` and `fraud_rate` both say how the records were sampled.\nKeep one.")
        return self

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.date, self.weight, self.account) if name]


@dataclass(frozen=True)
class Sampled:
    data: Dataset
    """The records in the window whose labels are mature. Each keeps its row."""
    weight: np.ndarray | None
    account: np.ndarray | None
    """Both are indexed by row."""
    weighting: Literal["none", "column", "fraud_rate"]
    start: datetime.date | None
    end: datetime.date | None
    outside_window: int
    immature: int
    thinned: int = 0
    """Legitimate records that were left out to spare an endpoint's queries. The others' weights make up for them."""

    @property
    def records(self) -> int:
        return len(self.data.table) + self.thinned

    @property
    def fraud_share(self) -> float:
        return float(self.data.fraud.sum() / self.records)


def take_sample(data: Dataset, sample: Sample, as_of: datetime.date) -> Sampled:
    inside = mature = np.ones(len(data.table), bool)
    start = end = None
    if sample.date:
        days = _days(data, sample, sample.date)
        last_mature = np.datetime64(as_of) - sample.maturity_days
        last = min(last_mature, np.datetime64(sample.end or as_of))
        first = last - (sample.window_days - 1) if sample.window_days else np.datetime64(sample.start or days.min())
        inside, mature = (days >= first) & (days <= np.datetime64(sample.end or days.max())), days <= last_mature
        if not (inside & mature).any():
            cause = f"No record lies between {first} and {last}: the data runs from {days.min()} to {days.max()}."
            raise CannotRun(sample.problem(cause, "Correct the window, `maturity_days` or --as-of."))
        start, end = days[inside & mature].min().item(), days[inside & mature].max().item()
    kept = inside & mature
    return Sampled(
        data if kept.all() else data_at(data, kept),
        _weights(data, sample, kept),
        _accounts(data.table[sample.account]) if sample.account else None,
        "column" if sample.weight else "fraud_rate" if sample.fraud_rate else "none",
        start,
        end,
        outside_window=int((~inside).sum()),
        immature=int((inside & ~mature).sum()),
    )


def data_at(data: Dataset, mask: np.ndarray) -> Dataset:
    return replace(data, table=data.table[mask], fraud=data.fraud[mask])


def _days(data: Dataset, sample: Sample, name: str) -> np.ndarray:
    column = data.table[name]
    if column.isna().any():
        cause = f"Record {column.index[column.isna()][0]} has no {name!r}, so it cannot be placed in the window."
        raise CannotRun(sample.problem(cause, "Fill in the date, or remove the record.", "date"))
    if column.dtype.kind == "M":
        return column.dt.tz_localize(None).to_numpy("datetime64[D]")
    codes, texts = pd.factorize(column.astype(str).str.strip())
    readings = _readings(pd.Series(texts), sample.date_format)
    if not readings or any((reading != readings[0]).any() for reading in readings):
        trouble = "could have the day or the month first" if readings else "cannot all be read as dates"
        fix = "Write them as 2027-01-31, or give their `date_format`, such as '%d/%m/%Y'."
        raise CannotRun(sample.problem(f"The values of {name!r} {trouble}.", f"{fix} One is {texts[0]!r}.", "date"))
    return readings[0][codes]


def _readings(texts: pd.Series, declared: str | None) -> list[np.ndarray]:
    """The days under each format that fits every value."""
    formats: set[str | None] = {declared}
    if declared is None and texts.str.match(r"\d{4}-\d\d-\d\d").all():
        texts, formats = texts.str[:10], {"%Y-%m-%d"}
    elif declared is None:
        with warnings.catch_warnings(action="ignore"):
            orders = (False,) if texts[0][:4].isdigit() else (False, True)
            formats = {pd.tseries.api.guess_datetime_format(texts[0], dayfirst=order) for order in orders}
    readings = []
    for pattern in formats:
        try:
            if pattern and "%d" in pattern:
                readings.append(pd.to_datetime(texts, format=pattern, utc=True).to_numpy("datetime64[D]"))
        except ValueError:
            continue
    return readings


def _weights(data: Dataset, sample: Sample, kept: np.ndarray) -> np.ndarray | None:
    if sample.weight:
        weights = pd.to_numeric(data.table[sample.weight], errors="coerce").to_numpy(float, na_value=np.nan)
        if (wrong := kept & ~(np.isfinite(weights) & (weights > 0))).any():
            cause = f"The weight of record {wrong.argmax()} is not a number over 0."
            raise CannotRun(sample.problem(cause, "Give each record the number that it stands for.", "weight"))
        return weights
    frauds, others = data.fraud[kept].sum(), (~data.fraud[kept]).sum()
    if sample.fraud_rate and frauds and others:
        return np.where(data.fraud, 1.0, frauds * (1 / sample.fraud_rate - 1) / others)
    return None


def _accounts(column: pd.Series) -> np.ndarray:
    """A record with no account counts as an account of its own."""
    codes = pd.factorize(column)[0]
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)
