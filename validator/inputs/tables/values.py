"""Gives each column its type, in the same way for every format."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from validator.errors import CannotRun, Problem
from validator.inputs.tables import numbers
from validator.inputs.tables.cells import Cells, Wanted

TRUTHS = {"true": True, "false": False}
ANSWERS = TRUTHS | {"yes": True, "no": False, "y": True, "n": False}
_NEVER_A_CATEGORY = {"NULL", "null", "NaN", "nan", "#N/A", "<NA>", "\\N"}
_MAYBE_A_CATEGORY = {"NA", "N/A", "n/a", "None"}
MISSING_WORDS = _NEVER_A_CATEGORY | _MAYBE_A_CATEGORY


class Typer:
    """Columns that read either way, as 1.234 does, wait until the others have shown the file's decimal mark."""

    def __init__(self, cells: Cells, wanted: Wanted, path: Path) -> None:
        self.cells, self.wanted, self.path = cells, wanted, path
        self.marks: set[str] = set()
        self.waiting: dict[str, pa.ChunkedArray] = {}
        self.problems: list[Problem] = []
        self.integers: set[str] = set()
        self.shows_types = cells.typed
        """The file declares its types, or writes a whole float as 3.0, which a spreadsheet does not."""

    def table(self) -> pd.DataFrame:
        order, series = list(self.cells.columns), {}
        for name in order:
            column = self.cells.columns.pop(name)
            series[name] = self._series(name, self._typed(name, column))
            if not self.shows_types and column.type == pa.string() and series[name].dtype.kind == "f":
                self.shows_types = bool(pc.any(pc.match_substring_regex(column[:20_000], r"\d[.,]0$")).as_py())
            pa.default_memory_pool().release_unused()
        series |= {name: self._series(name, self._settled(name, text)) for name, text in self.waiting.items()}
        if self.problems and not self.wanted.glance:
            raise CannotRun(*self.problems)
        return pd.DataFrame(series, columns=order, copy=False)

    def _series(self, name: str, column: pa.ChunkedArray) -> pd.Series:
        kind = column.type
        if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
            self.integers.add(name)
            whole = pa.int64() if pa.types.is_integer(kind) else kind
            column = column.cast(pa.float64() if column.null_count else whole, safe=False)
        elif pa.types.is_floating(kind) or pa.types.is_null(kind):
            column = column.cast(pa.float64())
        elif pa.types.is_date(kind):
            column = column.cast(pa.timestamp("us"))
        return column.to_pandas()

    def _typed(self, name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
        known = self.wanted.categories.get(name)
        is_text = known is not None and (not known or any(isinstance(value, str) for value in known))
        is_number = name in self.wanted.numbers or (known is not None and not is_text)
        if pa.types.is_decimal(column.type):
            # A direct cast can be one bit away from the nearest float.
            column = numbers.plain(column.cast(pa.string()))
        if column.type != pa.string():
            is_scalar = pa.types.is_primitive(column.type)
            return _text(column.cast(pa.string()), known or ()) if is_text and is_scalar else column
        if self.cells.typed and not is_number:
            return column
        found = None if is_text else self._interpreted(name, column, is_number)
        return _text(column, known or ()) if found is None else found

    def _interpreted(self, name: str, text: pa.ChunkedArray, is_number: bool) -> pa.ChunkedArray | None:
        raw, values = text, numbers.plain(text)
        if values is None and (with_commas := numbers.with_decimal_commas(text)) is not None:
            self.marks.add(",")
            return with_commas
        if values is None:
            values = numbers.plain(text := numbers.blanked(text))
        if not is_number and (_has_codes(text, values) or _is_all_words(raw, text)):
            return None
        if values is not None and (pa.types.is_integer(values.type) or values.null_count == len(values)):
            return values
        if values is not None and not numbers.reads_either_way(text):
            self.marks.add(".")
            return values
        words = ANSWERS if is_number else TRUTHS
        if numbers.all_match(text, f"(?i)^({'|'.join(words)})$"):
            truths = pa.array([word for word, truth in words.items() if truth])
            return pc.if_else(pc.is_null(text), None, pc.is_in(pc.utf8_lower(text), truths))
        if not is_number and numbers.all_match(text, r"^\d{4}-\d\d-\d\d"):
            with suppress(pa.ArrowInvalid):
                return text.cast(pa.timestamp("us"))
        return self._dressed_numbers(name, text, is_number)

    def _dressed_numbers(self, name: str, shown: pa.ChunkedArray, is_number: bool) -> pa.ChunkedArray | None:
        first = numbers.undressed(shown.drop_null()[:200])
        if not is_number and not any(pc.any(numbers.fits(first, mark)).as_py() for mark in ".,"):
            return None
        text = numbers.undressed(shown)
        marks = numbers.possible_marks(text)
        if len(marks) == 1:
            self.marks.add(marks)
        elif marks and pc.any(pc.match_substring_regex(text, "[.,]")).as_py():
            self.waiting[name] = text
        if marks:
            return numbers.parse(text, marks[0])
        fit, mark = max(((numbers.fits(text, it), it) for it in ".,"), key=lambda pair: pc.sum(pair[0]).as_py())
        if name in self.wanted.spare or (self.wanted.glance and pc.mean(fit).as_py() > 0.9):
            return numbers.parse(pc.if_else(fit, text, None), mark)
        # Codes such as 1, 2 and 3+ are text, but amounts with one slip among them are not.
        is_slip = pc.mean(fit).as_py() > 0.9 and pc.any(pc.match_substring_regex(text, r"\d[.,]\d")).as_py()
        if is_number or is_slip:
            record = pc.index(fit, False).as_py()
            cause = f"{name!r} holds numbers, but {shown[record].as_py()[:40]!r} is not one, or is written differently."
            self._refuse(record, cause, "Write it as a plain number like the others, or leave it empty if missing.")
        return None

    def _settled(self, name: str, text: pa.ChunkedArray) -> pa.ChunkedArray:
        self.integers.discard(name)
        record = pc.index(pc.match_substring_regex(text, "[.,]"), True).as_py()
        example = text[record].as_py()
        usual = {"."} if self.cells.commas_separate and "." in example else set()
        marks = {self.wanted.decimal} if self.wanted.decimal else self.marks or usual
        if len(marks) != 1:
            cause = f"In {name!r}, the mark in {example!r} could be a decimal one or could separate thousands."
            self._refuse(record, cause, 'Add `decimal: "."` or `decimal: ","` to the inventory record.')
        return numbers.parse(text, min(marks, default="."))

    def _refuse(self, record: int, cause: str, fix: str) -> None:
        self.problems.append(problem_at(self.cells, self.path, record, cause, fix))


def problem_at(cells: Cells, path: Path, record: int, cause: str, fix: str) -> Problem:
    line = cells.line(record)
    return Problem(cause if line else f"Record {record + 1:,}: {cause}", fix, path, line)


def _has_codes(text: pa.ChunkedArray, values: pa.ChunkedArray | None) -> bool:
    """01234 and a card number are not quantities."""
    if values is None or not (pa.types.is_integer(values.type) or numbers.all_match(text, r"^\w+$")):
        return False
    digits = pc.binary_length(text)
    is_padded = pc.and_(pc.starts_with(text, "0"), pc.greater(digits, 1))
    return bool(pc.any(pc.or_(is_padded, pc.greater(digits, 15))).as_py())


def _is_all_words(raw: pa.ChunkedArray, text: pa.ChunkedArray) -> bool:
    """A column that holds only NA is a country as likely as it is empty."""
    return text.null_count == len(text) and not numbers.all_match(raw, r"^\s*$")


def _text(column: pa.ChunkedArray, known: Sequence[object]) -> pa.ChunkedArray:
    """Trimmed, unless the model knows a value with its spaces."""
    spellings = {str(value).strip(): str(value) for value in known}
    are_codes = all(len(value) == 2 for value in spellings)
    blanks = (_NEVER_A_CATEGORY | (set() if are_codes else _MAYBE_A_CATEGORY) | {""}) - spellings.keys()
    trimmed = pc.utf8_trim_whitespace(column)
    if any(bare != value for bare, value in spellings.items()):
        theirs = pa.array(spellings.values()).take(pc.index_in(trimmed, pa.array(spellings)))
        trimmed = pc.if_else(pc.is_in(column, pa.array(map(str, known))), column, pc.coalesce(theirs, trimmed))
    return pc.if_else(pc.is_in(trimmed, pa.array(blanks)), None, trimmed)
