"""The changes that splits and probes make to a record, in the form of moves."""

from itertools import product

from validator.inputs.action_space import NamedAction
from validator.inputs.formula import Formula
from validator.inputs.formula_syntax import quote
from validator.space.space import Space


def with_splits_as_moves(space: Space) -> Space:
    """Some payments of a split, and some probes, each as a named action that is tried like any move."""
    spec, formulas = space.spec, {}
    if split := spec.split:
        own = quote(split.amount)
        for parts, earlier in product(sorted({2, max(split.max_payments, 2)}), (0, 1)):
            each = f"({own} // {parts})" if split.amount in space.data.integers else f"({own} / {parts})"
            added = [(name, f"{by!r} * {earlier}") for name, by in split.raises.items()]
            added += [(name, f"{by!r} * {earlier} * {each}") for name, by in (split.running or {}).items()]
            added += [(name, f"{by!r} * ({each} - {own})") for name, by in spec.with_the_amount.items()]
            formulas[f"a split (payment {earlier + 1} of {parts})"] = _sums(added) | {split.amount: Formula(each)}
    for earlier in (1, 9) if spec.probes.raises else ():
        formulas[f"probe {earlier + 1}"] = _sums([(it, f"{by!r} * {earlier}") for it, by in spec.probes.raises.items()])
    actions = {name: NamedAction(cost=0, formulas=each) for name, each in formulas.items()}
    return space.changed(actions=spec.actions | actions, split=None) if actions else space


def _sums(added: list[tuple[str, str]]) -> dict[str, Formula]:
    terms = {name: [quote(name), *(term for other, term in added if other == name)] for name, _ in added}
    return {name: Formula(" + ".join(parts)) for name, parts in terms.items()}
