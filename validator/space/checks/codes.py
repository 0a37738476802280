"""Stops a move from doing arithmetic on a code for missing."""

from validator.errors import CannotRun
from validator.inputs.yaml_text import yaml_word
from validator.space.checks.derived import MOST_MISSES
from validator.space.checks.encodings import is_surely_a_code, missing_codes
from validator.space.space import Space


def check_codes(space: Space) -> list[str]:
    """Sentences for the report, on codes that are unsure, or too rare among frauds to move a rate."""
    spec, data = space.spec, space.data
    shifted = {
        name: keys
        for keys, move in spec.moves()
        for name in ([keys[1]] if move.set is None else []) + list(move.also)
        if name in data.table and name not in spec.missing and not (move.when and name in move.when.names)
    }
    notes, problems = [], []
    for name, code in missing_codes(data.table[list(shifted)]).items():
        cause = f"In {name}, {code} looks like a code for missing, but the action space moves it as a real value."
        column, key = data.table[name], yaml_word(name)
        if is_surely_a_code(code, column) and (column[data.fraud] == code).mean() > MOST_MISSES:
            fix = f"Add `missing: {{{key}: {code}}}` or, if it is a real value, `missing: {{{key}: null}}`."
            problems.append(spec.problem(cause, fix, *shifted[name]))
        else:
            notes.append(cause)
    if problems:
        raise CannotRun(*problems)
    return notes
