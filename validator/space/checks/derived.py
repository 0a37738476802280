"""Whether a formula gives its column, and which columns follow from others without saying so."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from graphlib import TopologicalSorter

import numpy as np
import pandas as pd

from validator.inputs.action_space import ActionSpace
from validator.inputs.formula import Formula
from validator.inputs.formula_syntax import quote
from validator.space.checks.catalogue import Misfit
from validator.space.columns import Codec, Columns, as_column, differs

MOST_MISSES = 0.01
_FLOAT32 = 1e-6
_MOST_COLUMNS = 200
_FEWEST_CHANGED = 20
_SHAPES = ["log1p({a})", "log({a})", "log10({a})", "sqrt({a})", "{a} ** 2"]
_SHAPES += ["{a} / {b}", "{a} / ({b} + 1)", "{a} * {b}", "{a} - {b}", "{a} + {b}"]


def check_derived(name: str, spec: ActionSpace, table: pd.DataFrame) -> None:
    check_matches(name, _worked_out(name, spec, table), Codec(spec).read(table, name), np.arange(len(table)))


def check_matches(name: str, worked_out: np.ndarray, stored: np.ndarray, rows: np.ndarray) -> None:
    missed = _misses(worked_out, stored, _slack(stored))
    if missed.mean() > MOST_MISSES:
        at = int(missed.argmax())
        fix = (
            "Write it as the feature pipeline does, with any clipping or filling of missing values. "
            f"For record {rows[at] + 1:,} it gives {worked_out[at]}, and the data has {stored[at]}."
        )
        raise Misfit(f"The formula for {name!r} misses its column on {missed.mean():.1%} of the data.", fix)


def in_working_order(derived: Mapping[str, Formula]) -> dict[str, Formula]:
    """Each after the derived columns that it reads."""
    order = TopologicalSorter({name: sorted(formula.names) for name, formula in derived.items()}).static_order()
    return {name: derived[name] for name in order if name in derived}


def agreement(name: str, formula: Formula, table: pd.DataFrame) -> Callable[[pd.DataFrame], np.ndarray]:
    """Tells the records in which a formula gives its column, to the rounding that the column has in this table."""
    slack = _slack(as_column(table[name]))

    def agrees(records: pd.DataFrame) -> np.ndarray:
        worked_out = formula.evaluate({needed: as_column(records[needed]) for needed in formula.names})
        return ~_misses(worked_out, as_column(records[name]), slack)

    return agrees


def _worked_out(name: str, spec: ActionSpace, table: pd.DataFrame) -> np.ndarray:
    formula, codec = spec.derived[name], Codec(spec)
    inputs = {
        needed: codec.read(table, needed)
        if needed in table or needed in spec.one_hot
        else _worked_out(needed, spec, table)
        for needed in formula.names
    }
    return np.broadcast_to(formula.evaluate(inputs), len(table))


def _slack(stored: np.ndarray) -> float:
    """Half of the last decimal that the column keeps, and what float32 would lose."""
    known = stored[np.isfinite(stored)][:10_000] if stored.dtype != object else []
    if not len(known):
        return 0.0
    decimals = next((kept for kept in range(7) if np.allclose(known, np.round(known, kept), 2e-7, 0)), 15)
    return 0.5 * 10.0**-decimals + _FLOAT32 * float(np.median(np.abs(known)))


def _misses(worked_out: np.ndarray, stored: np.ndarray, slack: float | np.ndarray) -> np.ndarray:
    if stored.dtype == object:
        return differs(worked_out, stored)
    with np.errstate(all="ignore"):
        is_close = np.abs(worked_out - stored) <= slack + _FLOAT32 * np.abs(worked_out)
    return np.where(np.isfinite(worked_out), ~is_close, np.isfinite(stored))


def find_formulas(table: pd.DataFrame, targets: Sequence[str]) -> Iterator[tuple[str, Formula]]:
    """The targets that are a simple function of one or two other columns."""
    sample = table.iloc[:: max(1, len(table) // 2000)]
    numbers = {name: as_column(column) for name, column in sample.items() if column.dtype.kind in "iuf"}
    columns = {name: values for name, values in list(numbers.items())[:_MOST_COLUMNS] if len(np.unique(values)) > 10}
    for target in filter(columns.__contains__, targets):
        formulas = _formulas_for(target, [name for name in columns if name != target], columns)
        if formula := next((it for it in formulas if _is_real(target, it, sample, table)), None):
            yield target, formula


def _is_real(name: str, formula: Formula, sample: pd.DataFrame, table: pd.DataFrame) -> bool:
    """Shuffling each input must matter: one that is lost in the rounding, or is nearly always 0, fits by chance."""
    agrees = agreement(name, formula, table)
    shuffled = (sample.assign(**{it: np.roll(sample[it], len(sample) // 3)}) for it in formula.names)
    return all((~agrees(it)).sum() >= _FEWEST_CHANGED for it in shuffled) and (~agrees(table)).mean() <= MOST_MISSES


def _formulas_for(target: str, others: list[str], columns: Columns) -> Iterator[Formula]:
    stored = columns[target]
    slack = _slack(stored)
    # Rows with large, distinct values rule out nearly every pair at once, and keep zeros from passing for a match.
    values, rows = np.unique(stored, return_index=True)
    rows = rows[np.isfinite(values) & (np.abs(values) > 4 * slack)]
    if len(rows) < 8 or not others:
        return
    rows = rows[np.linspace(0, len(rows) - 1, 8).astype(int)]
    few = np.array([columns[name][rows] for name in others])
    for shape in _SHAPES:
        trial = Formula(shape.format(a="a", b="b"))
        # A pair may miss one of the rows, so it meets the first or the last.
        ends = (
            _misses(trial.evaluate({"a": few[:, [at]], "b": few[:, at]}), stored[rows[[at]]], slack) for at in (0, -1)
        )
        pairs = np.argwhere(~np.logical_and(*ends))
        tried = trial.evaluate({"a": few[pairs[:, 0]], "b": few[pairs[:, 1]]})
        for a, b in pairs[_misses(tried, stored[rows], slack).sum(axis=-1) <= 1][:20]:
            formula = Formula(shape.format(a=quote(others[a]), b=quote(others[b])))
            if _misses(formula.evaluate(columns), stored, slack).mean() <= MOST_MISSES:
                yield formula
