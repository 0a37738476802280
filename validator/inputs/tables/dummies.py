"""Matches the flags that `pandas.get_dummies` made for training to a file that holds the categories themselves."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from validator.errors import CannotRun, Problem
from validator.inputs.tables.cells import Wanted, fold
from validator.inputs.tables.reader import Table, read_table
from validator.inputs.tables.values import MISSING_WORDS

CLEANED = (" ", "[^A-Za-z0-9_]", "[^A-Za-z0-9_]+")
RARE = 0.01
"""Of the records, the most that can have a category which training never met."""

Dummies = dict[str, dict[Any, str | None]]
"""For each column, the flag of each category. None is a missing value, or the flag that `drop_first` left out."""


class Unmatched(str):
    """A category that no record has, and so is known only as a flag's name spells it."""


def read_for_model(path: Path, wanted: Wanted, features: Sequence[str]) -> tuple[Table, Dummies]:
    """Where the model reads `channel_web` and the file has only `channel`, that column is read, as text."""
    table = read_table(path, wanted)
    if groups := _absent_flags([*map(str.strip, table.cells.header), *table.frame], features):
        known = {name: [it for it in flags if it != "nan"] for name, flags in groups.items()}
        texts = {**wanted.categories, **known}
        table = read_table(path, replace(wanted, names=[*wanted.names, *groups], categories=texts))
    return table, find_dummies(table.frame, features, path)


def find_dummies(table: pd.DataFrame, features: Sequence[str], path: Path | None) -> Dummies:
    groups = _absent_flags(list(table), features)
    return {name: group for name, flags in groups.items() if (group := _by_category(table[name], flags, path))}


def columns_behind(features: Iterable[str], dummies: Dummies) -> tuple[str, ...]:
    """The features, with each group of flags as its one column."""
    source = {flag: name for name, group in dummies.items() for flag in group.values()}
    return tuple(dict.fromkeys(source.get(name, name) for name in features))


def category_like(value: Any, categories: Collection[Any]) -> Any:
    """The category that is this value as a flag's name has it, or else the value itself.

    LightGBM stores a space as an underscore and refuses some punctuation, which authors then strip from names. pandas
    writes a whole number as 1.0 beside missing values.
    """
    if not isinstance(value, str) or value in categories:
        return value
    if re.search(r"[^\W\d]", value):
        forms = [re.sub(pattern, mark, value) for pattern in CLEANED for mark in ("_", "")]
        forms += [value.title()] * (value in ("true", "false"))
    else:
        forms = [f"{value}.0", value.removesuffix(".0")]
    return next((form for form in forms if form in categories), value)


def _absent_flags(columns: Sequence[str], features: Sequence[str]) -> dict[str, dict[str, str]]:
    """For each column, the model's features that are named after it, by what follows its name."""
    present, read = set(map(fold, columns)), set(map(fold, features))
    unread = {fold(name): name for name in columns if fold(name) not in read}
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for flag in (name for name in features if fold(name) not in present):
        if cuts := [cut.start() for cut in re.finditer("(?<=.)_(?=.)", flag) if fold(flag[: cut.start()]) in unread]:
            groups[unread[fold(flag[: cuts[-1]])]][flag[cuts[-1] + 1 :]] = flag
    return groups


def _by_category(column: pd.Series, flags: dict[str, str], path: Path | None) -> dict[Any, str | None]:
    """Nothing where no value has a flag, since `amount_log` is then no category of `amount`."""
    counts = column.value_counts()
    alike = defaultdict(list)
    for value in counts.index:
        alike[category_like(str(value), flags)].append(value)
    spelt = {name: values[0] for name, values in alike.items() if len(values) == 1} | {
        str(it): it for it in counts.index
    }
    group: dict[Any, str | None] = {}
    for category in (it for it in flags if it != "nan"):
        with suppress(ValueError):
            value = spelt.get(category, Unmatched(category))
            group[float(value) if column.dtype.kind in "biuf" else value] = flags[category]
    others = counts[[value not in group for value in counts.index]]
    blank: dict[Any, str | None] = {None: flags["nan"]} if "nan" in flags else {}  # from `dummy_na`
    if len(others) == len(counts):
        return {} if group else blank
    unused = {fold(str(category)) for category in group.keys() - set(counts.index)}
    # `drop_first` leaves out the category that sorts first. If the first flag is unused, it may be that one respelt.
    dropped = [it for it in others.index if _sorts_before(it, group)][:1] if min(group) in set(counts.index) else []
    dropped = dropped if unused else dropped or list(others.index[:1])  # ordered categories sort in their own way
    # Beside a flag for missing, NA could be that or the category that was left out.
    respelt = [it for it in others.index if fold(str(it)) in unused or (blank and it in MISSING_WORDS)]
    strays = others.drop(dropped)
    if respelt or strays.sum() > RARE * len(column):
        odd = [*respelt, *strays.index][0]
        cause = f"The model reads {column.name!r} as one-hot columns, and has none for {odd!r}."
        fix = f"Spell its values as in training ({', '.join(list(flags)[:20])}), or export the one-hot columns."
        raise CannotRun(Problem(cause, fix, path))
    return dict.fromkeys(dropped) | group | blank


def _sorts_before(value: Any, others: Iterable[Any]) -> bool:
    """As text, or as the numbers that the column may have held in training."""
    with suppress(ValueError):
        if float(value) < min(map(float, others)):
            return True
    return value < min(others)
