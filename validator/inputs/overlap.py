"""Finds held-out records that the model has already seen, and those that are copies."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from validator.inputs.dataset import Dataset

SAMPLE = 20_000


def shared_rows(holdout: pd.DataFrame, training: pd.DataFrame, columns: Iterable[str]) -> np.ndarray:
    """True for each held-out record that equals a training record in all of these columns."""
    names = [name for name in columns if name in holdout and name in training]
    return _fingerprints(holdout, names).isin(_fingerprints(training, names)).to_numpy() & bool(names)


def copied_frauds(data: Dataset) -> list[str]:
    """A sentence if most frauds are copies, unless records are often alike anyway, as with few categories."""
    frauds = np.flatnonzero(data.fraud)[:SAMPLE]
    others = np.flatnonzero(~data.fraud)[:: max(1, (~data.fraud).sum() // max(len(frauds), 1))]
    copied, alike = (_fingerprints(data.table.iloc[it], list(data.table)).duplicated() for it in (frauds, others))
    if copied.mean() > 0.5 and alike.mean() < 0.1:
        return ["Most of the frauds are copies of others, so every interval is too narrow. Keep each once."]
    return []


def _fingerprints(table: pd.DataFrame, names: list[str]) -> pd.Series:
    total = np.zeros(len(table), np.uint64)
    for name in names:
        column = table[name]
        if column.dtype.kind in "biuf":
            # A spreadsheet keeps 15 digits, so the last bits of the same record can differ between two files.
            fraction, exponent = np.frexp(column.to_numpy(np.float64))
            column = pd.Series(np.ldexp(fraction.round(11), exponent) + 0.0).fillna(np.nan)
        elif column.dtype == object:
            column = column.map(str, na_action="ignore")
        total = total * np.uint64(1_000_003) + pd.util.hash_pandas_object(column, index=False).to_numpy()
    return pd.Series(total)
