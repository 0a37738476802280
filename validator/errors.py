"""The one error that users see: what is wrong, where, and how to fix it."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Problem:
    cause: str
    fix: str = ""
    file: Path | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = "".join(f"{part}:" for part in (self.file, self.line) if part is not None)
        return f"{place} {self.cause}".lstrip() + (f"\n  Fix: {self.fix}" if self.fix else "")


class CannotRun(Exception):
    """The run stops with exit status 2, and these problems are all that it prints."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


@contextmanager
def collecting(problems: list[Problem]) -> Iterator[None]:
    """A step that fails adds to the list, so that those of independent steps can be raised together."""
    try:
        yield
    except CannotRun as error:
        problems += error.problems


def suggest(name: str, known: Iterable[str]) -> str:
    """A question that offers the nearest known name, or nothing where none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f"Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
