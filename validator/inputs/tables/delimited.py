"""CSV and TSV, with any usual separator, and with titles and blank rows."""

import csv
import io
import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from validator.errors import CannotRun, Problem
from validator.inputs.tables.cells import (
    GLANCE_ROWS,
    TITLE_ROWS,
    Cells,
    Wanted,
    check_bytes,
    check_cells,
    check_rows,
    choose_columns,
    header_likeness,
)

SEPARATORS = ",;\t|"
BLOCK = 4_000_000
"""Also the longest row."""


@dataclass(frozen=True)
class _Layout:
    path: Path
    encoding: str
    separator: str
    header: list[str]
    header_line: int

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """Each record with its line. This is slow, and only explains what the fast reader met."""
        with io.TextIOWrapper(pa.input_stream(self.path), self.encoding, "replace", newline="") as text:
            rows = csv.reader(islice(text, self.header_line, None), delimiter=self.separator, strict=True)
            line = self.header_line + 1
            try:
                for row in rows:
                    if "".join(row).strip():
                        yield line, row
                    line = self.header_line + rows.line_num + 1
            except csv.Error:
                fix = "Close the quote, and double any quote inside a value."
                raise CannotRun(
                    Problem("A value's quotes do not pair up, or it is very long.", fix, self.path, line)
                ) from None

    def explain_rows(self) -> None:
        for line, row in self.records():
            if len(row) != len(self.header):
                cause = f"The header on line {self.header_line} has {len(self.header)} values, and this row {len(row)}."
                fix = f"Remove the row if it is a note or a total. Put quotes round a value with {self.separator!r}."
                raise CannotRun(Problem(cause, fix, self.path, line))

    def line(self, record: int) -> int:
        return next(islice(self.records(), record, None))[0]


def read_delimited(path: Path, wanted: Wanted) -> Cells:
    layout, newlines, has_quotes = _survey(path, wanted)
    chosen = choose_columns(layout.header, wanted, path, layout.header_line)
    check_cells(path, newlines * len(chosen) * (not wanted.glance))
    names = [str(position) for position in range(len(layout.header))]
    used = [names[position] for position in chosen.values()] or names[:1]
    try:
        table = (_first_block if wanted.glance else pyarrow.csv.read_csv)(
            path,
            pyarrow.csv.ReadOptions(
                skip_rows=layout.header_line, column_names=names, encoding=layout.encoding, block_size=BLOCK
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=has_quotes,
                invalid_row_handler=lambda row: "error" if row.text.strip(f' \t"{layout.separator}') else "skip",
            ),
            pyarrow.csv.ConvertOptions(include_columns=used, column_types=dict.fromkeys(used, pa.string())),
        )
    except (pa.ArrowInvalid, UnicodeError):
        layout.explain_rows()
        if next(layout.records(), None):
            cause = f"The file is not {layout.encoding} text throughout, or has a row over {BLOCK / 1e6:g} MB."
            raise CannotRun(Problem(cause, "Export it again as UTF-8 CSV, xlsx or Parquet.", path)) from None
        table = pa.table(dict.fromkeys(used, pa.array([], pa.string())))
    if has_quotes and not wanted.glance and newlines > layout.header_line + len(table):
        # A quote left open in the last column would swallow the rows after it.
        layout.explain_rows()
    table = _without_blank_rows(table)
    columns = {name: table[str(position)] for name, position in chosen.items()}
    return Cells(layout.header, columns, layout.line, commas_separate=layout.separator == ",")


def _first_block(path: Path, *options: object) -> pa.Table:
    with pyarrow.csv.open_csv(path, *options) as blocks:
        return pa.Table.from_batches(islice(blocks, 1), blocks.schema).slice(0, GLANCE_ROWS)


def _survey(path: Path, wanted: Wanted) -> tuple[_Layout, int, bool]:
    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # what cannot be decoded is refused, with its own message
    size = newlines = 0
    with pa.input_stream(path) as stream:
        while block := stream.read(BLOCK):
            check_bytes(path, size := size + len(block))
            check_rows(path, newlines := newlines + (block.count(b"\n") or block.count(b"\r")))
    with pa.input_stream(path) as stream:
        named = [wanted.encoding] if wanted.encoding else []
        decoded = UnicodeDammit(stream.read(size), named, user_encodings=["utf-8", "cp1252"])
    text = decoded.unicode_markup or ""
    layouts = [
        _Layout(path, decoded.original_encoding or "utf-8", separator, row, line)
        for separator in SEPARATORS
        for line, row in _first_rows(text[:BLOCK], separator)
    ]
    if not layouts or "\0" in text[:1000]:
        cause = "This is not a table in text." if text.strip() else "The file is empty."
        raise CannotRun(Problem(cause, "Export the records as UTF-8 CSV, xlsx or Parquet.", path))
    best = max(layouts, key=lambda layout: (header_likeness(layout.header, wanted), -layout.header_line))
    return best, newlines, '"' in text


def _first_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    with suppress(csv.Error):
        yield from ((rows.line_num, row) for row in islice(rows, TITLE_ROWS) if "".join(row).strip())


def _without_blank_rows(table: pa.Table) -> pa.Table:
    def filled(column: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.not_equal(pc.utf8_trim_whitespace(column), "")

    if any(pc.all(filled(column)).as_py() for column in table.columns):
        return table
    return table.filter(reduce(pc.or_, map(filled, table.columns)))
