"""Labelled records, as read from a data file."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from validator.inputs.sequence_columns import SequenceColumns


@dataclass(frozen=True)
class Dataset:
    table: pd.DataFrame
    """Every column that the run needs but the label. The index is each record's position in the file, from 0."""
    fraud: np.ndarray
    """True for each confirmed fraud, in the table's order."""
    path: Path | None = None
    integers: frozenset[str] = frozenset()
    """The file's integer columns, which the table holds as floats wherever a value is missing."""
    sequence: SequenceColumns | None = None
    """Which columns hold sessions."""
    maybe_fractional: frozenset[str] = frozenset()
    """The integer columns that may really take fractions, since their file writes 3 and 3.0 alike."""

    def with_fractions(self, names: Iterable[str]) -> "Dataset":
        """Those of these columns that may take fractions become floats."""
        if not (floats := self.maybe_fractional.intersection(names)):
            return self
        table, rest = self.table.astype(dict.fromkeys(floats, float)), self.maybe_fractional - floats
        return replace(self, table=table, integers=self.integers - floats, maybe_fractional=rest)
