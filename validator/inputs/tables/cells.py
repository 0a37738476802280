"""What is asked of a data file, and what each format hands back before any value is interpreted."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from validator.errors import CannotRun, Problem
from validator.inputs.inventory import ModelRecord
from validator.inputs.sequence_columns import SequenceColumns

MAX_BYTES = 2_000_000_000
"""Of a file, and of its contents once decompressed."""
MAX_CELLS = 250_000_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
TITLE_ROWS = 100
GLANCE_ROWS = 2000


@dataclass(frozen=True)
class Wanted:
    names: Sequence[str] = ()
    """Columns to read where the file has them, under these spellings."""
    others: bool = True
    """Read the file's other columns too."""
    numbers: Sequence[str] = ()
    categories: Mapping[str, Sequence[object]] = field(default_factory=dict)
    """The values that the model knows for each categorical column. None at all means text."""
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    sequence: SequenceColumns | None = None
    glance: bool = False
    """The first records are enough, and no column is refused."""
    spare: Collection[str] = ()
    """Columns of numbers that only a check reads, in which a faulty cell counts as missing."""

    @classmethod
    def of(cls, record: ModelRecord, names: Sequence[str], **known: Any) -> "Wanted":
        """With what the record says about how its files are written."""
        written = {key: getattr(record, key) for key in ("decimal", "encoding", "sheet", "sequence")}
        return cls(names, **known, **written)


@dataclass(frozen=True)
class Cells:
    header: list[str]
    columns: dict[str, pa.ChunkedArray]
    line: Callable[[int], int | None]
    """The line of the file that holds a record."""
    typed: bool = False
    """The file itself says which columns are text."""
    commas_separate: bool = False


def fold(name: str) -> str:
    """What is left of a name when case and spacing do not count. `code_-` is a flag of `code`, and keeps its end."""
    return re.sub(r"(?!_-$|(?<=_)-$)[\s_\-\ufeff\u200b]", "", unicodedata.normalize("NFKC", name).casefold())


def header_likeness(row: Sequence[str], wanted: Wanted) -> tuple[int, int]:
    """A header has more of the wanted names than a title or a record has, or failing that, more words."""
    names = set(map(fold, row))
    return len(names.intersection(map(fold, wanted.names))), sum(name[:1].isalpha() for name in names)


def choose_columns(header: Sequence[str], wanted: Wanted, path: Path, line: int | None) -> dict[str, int]:
    """The position of each column to read, in the file's order."""
    if len(header) > MAX_COLUMNS:
        raise too_large(path, f"over {MAX_COLUMNS:,} columns")
    alike = defaultdict(list)
    for position, cell in enumerate(header):
        # pandas gives an index with no name this one, and some models were trained with it.
        alike[fold(cell or f"Unnamed: {position}")].append(position)
    exact = set(wanted.names)
    chosen: dict[int, str] = {}
    others = (cell.strip() for cell in header if wanted.others and fold(cell) and not cell.startswith("Unnamed: "))
    for name in dict.fromkeys([*wanted.names, *others]):
        near = alike[fold(name)]
        same = [at for at in near if header[at] == name] or [at for at in near if header[at].strip() == name]
        found = same or [at for at in near if header[at] not in exact]
        if len(found) > 1 and not wanted.glance:
            cause = f"Columns {found[0] + 1} and {found[1] + 1} could both be {name!r}."
            raise CannotRun(Problem(cause, "Remove or rename one.", path, line))
        if found:
            chosen.setdefault(found[0], name)
    return {chosen[position]: position for position in sorted(chosen)}


def too_large(path: Path, what: str) -> CannotRun:
    fix = "Keep only the columns that are needed, or a sample of the legitimate records with its weight."
    return CannotRun(Problem(f"The file has {what}, which is past the limit.", fix, path))


def check_cells(path: Path, count: int, limit: int = MAX_CELLS) -> None:
    if count > limit:
        raise too_large(path, f"over {limit:,} cells")


def check_rows(path: Path, count: int) -> None:
    if count > MAX_ROWS:
        raise too_large(path, f"over {MAX_ROWS:,} rows")


def check_bytes(path: Path, count: int) -> None:
    if count > MAX_BYTES:
        raise too_large(path, f"over {MAX_BYTES / 1e9:g} GB of contents once decompressed")
