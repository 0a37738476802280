"""Finds categories that are spelt otherwise than in training, for a model that does not list those that it knows."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd

from validator.errors import CannotRun, Problem
from validator.inputs.dataset import Dataset
from validator.models.checks.ranking import balanced_rows
from validator.models.model import Model

_RESPELLINGS: dict[str, Callable[[str], str]] = {
    "in lower case": str.lower,
    "in capitals": str.upper,
    "with a first capital": str.title,
    "as 1 and 0": lambda text: {"true": "1", "false": "0"}.get(text.lower(), text),
    "with a space after them, which only Parquet keeps": lambda text: f"{text} ",
    "with a space before them, which only Parquet keeps": lambda text: f" {text}",
}
_INVENTED = "zqxj"


def check_spelling(model: Model, dataset: Dataset) -> None:
    """Stops where the model takes every value of a column for unknown, and knows them in another spelling."""
    table = dataset.table.iloc[balanced_rows(dataset.fraud, 100)]
    sessions = dataset.sequence.columns if dataset.sequence else ()
    unlisted = [name for name, known in model.info.categories.items() if not known and name not in sessions]
    for name in (name for name in unlisted if pd.api.types.is_string_dtype(table[name].dropna())):

        def scores(spell: Callable[[str], str], name: str = name) -> np.ndarray:
            return model.score(table.assign(**{name: table[name].map(spell, na_action="ignore")}))

        try:
            unknown = scores(lambda text: _INVENTED)
            tried = _RESPELLINGS if np.array_equal(unknown, scores(str)) else {}
            how = next((how for how, spell in tried.items() if not np.array_equal(unknown, scores(spell))), None)
        except CannotRun:  # it refuses a value that it does not know, and so knows the data's
            continue
        if how:
            cause = f"The model knows none of the values of {name!r}, and knows them {how}."
            raise CannotRun(Problem(cause, "Export them that way.", dataset.path))
