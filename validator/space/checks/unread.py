"""Finds the columns of a file that nothing names, and that a column which is read follows from."""

from dataclasses import replace

from validator.errors import CannotRun
from validator.inputs.tables.cells import Wanted, fold
from validator.inputs.tables.reader import Table, read_table
from validator.space.checks.derived import find_formulas


def unread_inputs(table: Table, wanted: Wanted) -> list[str]:
    """Without `usual`, no check could see that a move on `amount` leaves `amount / usual` behind."""
    if {fold(name) for name in table.cells.header if name} <= set(map(fold, table.frame)):
        return []
    try:
        first = read_table(table.path, replace(wanted, others=True, glance=True, sequence=None)).frame
    except CannotRun:  # a fault in columns that the run does not need
        return []
    read = [name for name in table.frame if name in first]
    first = first[[*read, *(name for name in first if name not in read)]]
    return sorted({name for _, formula in find_formulas(first, read) for name in formula.names}.difference(read))
