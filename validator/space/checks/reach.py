"""Whether the attacker's moves reach what the bank reads."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from validator.errors import CannotRun
from validator.inputs.action_space import ActionSpace
from validator.space.columns import Codec


def check_reach(spec: ActionSpace, read: Collection[str]) -> list[str]:
    """Sentences for the report. `read` are the columns of the model and of the bank's rules."""
    reached = {name: _reached_by(name, spec) for _, name in spec.changes()}
    moving = set().union(*reached.values())
    if moving.isdisjoint(read) and spec.sequence is None and spec.step_up_cost is None:
        cause = "No move changes a column that the model reads, so it would pass whatever it did."
        raise CannotRun(spec.problem(cause, f"Give moves for some of: {', '.join(list(read)[:20])}.", "features"))
    paid = spec.gain.names if spec.gain else frozenset()
    used = {*read, *paid, *(name for constraint in spec.constraints for name in constraint.names)}
    return [
        f"{spec.name} can move {name}, which neither the model nor the bank's rules read."
        for name in spec.features
        if reached[name].isdisjoint(used)
    ]


def _reached_by(name: str, spec: ActionSpace) -> set[str]:
    reached = {name, *(other for move in spec.features.get(name, ()) for other in (*move.also, *move.also_set))}
    for feature, formula in spec.derived.items():
        if formula.names & reached:
            reached.add(feature)
    return reached.union(*map(Codec(spec).stored_in, reached))


def unmet_conditions(spec: ActionSpace, table: pd.DataFrame) -> Iterator[str]:
    """Sentences on each `when` that closes its move to every record, as a slip in it would."""
    codec = Codec(spec)
    for keys, when in spec.formulas():
        can_read = keys[-1] == "when" and when.names and all(it in table or it in spec.one_hot for it in when.names)
        if can_read and not np.any(when.holds({name: codec.read(table, name) for name in when.names})):
            coded = sorted(name for name in when.names if spec.missing.get(name) is not None)
            fix = f"A code for missing reads as `missing({coded[0]})`." if coded else "Correct it, or remove the move."
            yield f"No record meets the condition `{when}`, so {keys[1]} was not tried that way. {fix}"
