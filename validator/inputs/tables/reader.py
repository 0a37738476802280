"""Reads a data file of any format into a table, and a table into labelled records."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from validator.errors import CannotRun, Problem, suggest
from validator.inputs.dataset import Dataset
from validator.inputs.files import require_file
from validator.inputs.sequence_columns import SequenceColumns
from validator.inputs.sequence_reading import read_sessions
from validator.inputs.tables.cells import MAX_BYTES, Cells, Wanted
from validator.inputs.tables.delimited import read_delimited
from validator.inputs.tables.labels import mark_fraud
from validator.inputs.tables.parquet import read_parquet
from validator.inputs.tables.values import Typer, problem_at
from validator.inputs.tables.workbook import read_workbook

FORMATS = {b"PAR1": read_parquet, b"PK\x03\x04": read_workbook}
"""By a file's first bytes. Anything else is text."""


@dataclass(frozen=True)
class Table:
    path: Path
    frame: pd.DataFrame
    integers: frozenset[str]
    cells: Cells
    sequence: SequenceColumns | None
    maybe_fractional: frozenset[str]

    def require(self, names: Iterable[str], role: str) -> None:
        header = [cell for cell in self.cells.header if cell]
        add = f"Add it. The file has: {', '.join(cell[:40] for cell in header[:20])}."
        absent = [name for name in names if name not in self.frame]
        if len(absent) > 5:
            cause = f"The file lacks {len(absent)} columns {role}, such as {absent[0]!r} and {absent[1]!r}."
            raise CannotRun(Problem(cause, add.replace("Add it", "Check that it is the right file"), self.path))
        if absent:
            cause = "There is no column {!r}, {}."
            raise CannotRun(*(Problem(cause.format(it, role), suggest(it, header) or add, self.path) for it in absent))

    def labelled(self, label: str, fraud_label: object = None) -> Dataset:
        self.require([label], "which the inventory names as the label")
        fraud = mark_fraud(self.frame[label], fraud_label, partial(problem_at, self.cells, self.path))
        table = self.frame.drop(columns=label)
        return Dataset(table, fraud, self.path, self.integers, self.sequence, self.maybe_fractional)


def read_table(path: Path, wanted: Wanted) -> Table:
    """Numbers are int64 or float64. A wanted column that the file lacks is left out."""
    require_file(path, MAX_BYTES)
    with path.open("rb") as file:
        read = FORMATS.get(file.read(4), read_delimited)
    try:
        cells = read(path, wanted)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError, zlib.error, UnicodeError) as error:
        cause = f"The file is damaged or cut short: {str(error).splitlines()[0][:200]}"
        raise CannotRun(Problem(cause, "Export or copy it again.", path)) from None
    if cells.columns and not any(map(len, cells.columns.values())):
        raise CannotRun(Problem("The file has a header and no records.", "Export the records again.", path))
    order, sessions = list(cells.columns), {}
    if wanted.sequence and cells.columns.keys() >= set(wanted.sequence.columns):
        stored = {name: cells.columns.pop(name) for name in wanted.sequence.columns}
        sessions = read_sessions(stored, wanted.sequence, partial(problem_at, cells, path))
    typer = Typer(cells, wanted, path)
    frame = typer.table().assign(**sessions)[order] if sessions else typer.table()
    unsure = frozenset(name for name in typer.integers if not typer.shows_types and frame[name].dtype != bool)
    return Table(path, frame, frozenset(typer.integers), cells, wanted.sequence, unsure)


def read_dataset(path: Path, label: str, wanted: Wanted | None = None, fraud_label: object = None) -> Dataset:
    wanted = wanted or Wanted()
    return read_table(path, replace(wanted, names=[*wanted.names, label])).labelled(label, fraud_label)
