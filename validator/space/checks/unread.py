"""Finds the columns of a file that nothing names, and that a column which is read follows from."""

from dataclasses import replace

import pandas as pd

from validator.errors import CannotRun
from validator.inputs.tables.cells import Wanted, fold
from validator.inputs.tables.reader import Table, read_table
from validator.space.checks.derived import find_formulas

BLOCK = 50


def unread_inputs(table: Table, wanted: Wanted) -> list[str]:
    """Without `usual`, no check could see that a move on `amount` leaves `amount / usual` behind."""
    if {fold(name) for name in table.cells.header if name} <= set(map(fold, table.frame)):
        return []
    try:
        first = read_table(table.path, replace(wanted, others=True, glance=True, sequence=None)).frame
    except CannotRun:  # past a limit that the columns which the run needs keep to
        return []
    read = [name for name in table.frame.select_dtypes("number") if name in first]
    others = first.drop(columns=list(table.frame), errors="ignore").select_dtypes("number")
    found: set[str] = set()
    for start in range(0, others.shape[1], BLOCK):
        columns = pd.concat([others.iloc[:, start : start + BLOCK], first[read]], axis=1)
        found.update(*(formula.names for _, formula in find_formulas(columns, read)))
    return sorted(found.difference(read))
