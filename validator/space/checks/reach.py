"""Whether the attacker's moves reach what the bank reads."""

from collections.abc import Collection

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
