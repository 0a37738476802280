"""The action space in words, with what it leaves out."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from validator.assessment.attacker import ActionRow, Frozen, Threat
from validator.assessment.wording import counted, figure, listed
from validator.attacks.test import Case
from validator.inputs.action_space import ActionSpace, Move, NamedAction
from validator.inputs.cost import Cost
from validator.inputs.formula import Formula
from validator.inputs.sequence_moves import SequenceMoves
from validator.space.feature_action import FeatureAction
from validator.space.lattice import Lattice

RECORDS_FOR_OPEN_SHARE = 1000


def describe_threat(case: Case, influence: Mapping[str, float]) -> Threat:
    spec, open_share = case.space.spec, _open_shares(case)
    ways: list[tuple[str, int | None, str, str, Formula | None, str | None]] = [
        (name, way, _change(move), _move_cost(move, spec), move.when, move.rationale)
        for (_, name, way), move in spec.moves()
    ]
    ways += [
        (name, None, _effect(it), _price(it.cost, spec), it.when, it.rationale) for name, it in spec.actions.items()
    ]
    ways += [(name, None, change, cost, None, why) for name, change, cost, why in _edits(spec.sequence, spec)]
    return Threat(
        currency=spec.currency,
        prices=spec.prices,
        budget=spec.budget,
        max_moves=spec.max_moves,
        gain=str(spec.gain) if spec.gain else None,
        actions=[
            ActionRow(
                action=name,
                change=change,
                cost=cost,
                when=str(when) if when else None,
                rationale=rationale,
                open_share=open_share.get((name, way)),
            )
            for name, way, change, cost, when, rationale in ways
        ],
        terms=list(_terms(spec)),
        derived={name: str(formula) for name, formula in spec.derived.items()},
        constraints=[str(formula) for formula in spec.constraints],
        frozen_count=sum(name not in case.space.movers for name in case.decision.model.info.features or ()),
        frozen=[
            Frozen(feature=name, influence=influence.get(name), reason=spec.frozen.get(name))
            for name in {**influence, **spec.frozen}
        ],
        mostly_closed=[name for (name, way), share in open_share.items() if way is None and share < 0.5],
        approved_by=spec.approved_by,
        approved_until=spec.approved_until,
        draft=spec.draft,
    )


def _open_shares(case: Case) -> dict[tuple[str, int | None], float]:
    """For each action as a whole, and for each of a feature's ways by its position."""
    is_open: dict[tuple[str, int | None], list[bool]] = defaultdict(list)
    for batch in case.space.batches(case.attacked.head(RECORDS_FOR_OPEN_SHARE)):
        for action, levels in zip(case.space.actions, Lattice(case.space, batch).levels, strict=True):
            if action.kind != "edit":
                is_open[action.name, None].extend(levels.count > 1)
            for way in range(len(action.ways) if isinstance(action, FeatureAction) else 0):
                is_open[action.name, way].extend((np.isfinite(levels.cost) & (levels.alternative == way)).any(axis=1))
    return {key: float(np.mean(records)) for key, records in is_open.items()}


def _price(cost: Cost | None, spec: ActionSpace) -> str:
    if isinstance(cost, dict):
        return " + ".join(f"{figure(quantity)} {_unit(resource, quantity)}" for resource, quantity in cost.items())
    return f"{spec.currency or ''} {figure(cost)}".strip() if cost else "free"


def _unit(resource: str, quantity: float) -> str:
    """One day, one proxy. A name whose singular is not plain stays as it is."""
    return re.sub(r"(?<=[^isu])(?<!ie|se|xe|he)s$", "", re.sub("ies$", "y", resource)) if quantity == 1 else resource


def _value(value: object) -> str:
    return "blank" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def _change(move: Move) -> str:
    if move.shift:
        unit = " standard deviations" if move.units == "std" else ""
        low, high = move.shift
        ways = [f"lower by up to {figure(-low)}"] * (low < 0) + [f"raise by up to {figure(high)}"] * (high > 0)
        reach = " or ".join(ways) if ways and low <= 0 <= high else f"change by {figure(low)} to {figure(high)}"
        parts = [f"{reach.capitalize()}{unit}"]
    elif move.scale:
        parts = [f"Multiply by {move.scale[0]:g} to {move.scale[1]:g}"]
    else:
        parts = [f"Set to {listed([_value(value) for value in move.set or ()], most=12, joined_by='or')}"]
    limits = {"in steps of": move.step, "never below": move.min, "never above": move.max, "in a cycle of": move.wrap}
    parts += [f"{words} {figure(limit)}" for words, limit in limits.items() if limit is not None]
    parts += [f"moving {name} {'with it' if by == 1 else f'{by:g} times as far'}" for name, by in move.also.items()]
    return ", ".join([*parts, *(f"setting {name} to {_value(value)}" for name, value in move.also_set.items())])


def _costs(fixed: Cost | None, per_unit: Cost | None, own: object, spec: ActionSpace) -> str:
    if fixed is None and per_unit is None and not isinstance(own, dict):
        return _price(1, spec)
    parts = [_price(fixed, spec)] if fixed else []
    parts += [f"{_price(per_unit, spec)} for each unit of change"] if per_unit else []
    if isinstance(own, dict):
        each = [f"{_price(cost, spec)} for {_value(value)}" for value, cost in own.items() if cost or not parts]
        parts.append(listed(each, most=12))
    return ", plus ".join(filter(None, parts)) or "free"


def _move_cost(move: Move, spec: ActionSpace) -> str:
    return _costs(move.cost, move.cost_per_unit, move.set, spec)


def _effect(action: NamedAction) -> str:
    parts = [f"{name} to {_value(value)}" for name, value in {**action.set, **action.formulas}.items()]
    parts += [f"{listed(action.draw)} to those of one of {action.draws} legitimate records"] if action.draw else []
    return f"Set {'; '.join(parts)}"


def _edits(moves: SequenceMoves | None, spec: ActionSpace) -> Iterator[tuple[str, str, str, str | None]]:
    if moves is None:
        return
    if insert := moves.insert:
        which = listed(list(insert.actions or ())) or f"the {insert.most_common} commonest in legitimate sessions"
        yield "insert", f"Insert an action: {which}", _costs(insert.cost, None, insert.actions, spec), insert.rationale
    if drop := moves.drop:
        which = listed(list(drop.actions or ())) or f"any but {listed(moves.keep)}"
        yield "drop", f"Leave out an action: {which}", _costs(drop.cost, None, drop.actions, spec), drop.rationale
    if swap := moves.swap:
        yield "swap", "Swap two neighbouring actions", _costs(swap.cost, None, None, spec), swap.rationale
    if slow := moves.slow:
        change = f"Take {min(slow.factors):g} to {max(slow.factors):g} times as long"
        yield "slow", change, _costs(slow.cost, slow.cost_per_unit, None, spec), slow.rationale


def _terms(spec: ActionSpace) -> Iterator[str]:
    for name, resource in spec.resources.items():
        if resource.cap is not None:
            yield f"The attacker spends at most {figure(resource.cap)} {name} on a record."
        if resource.overlap:
            yield f"Moves share their {name}: a record pays for the largest amount, not the sum."
        if resource.uses > 1:
            yield f"One purchase of {name} serves {counted(resource.uses, 'record')}, and each bears its share."
    if spec.step_up_cost is not None:
        yield f"The price of passing a step-up check: {_price(spec.step_up_cost, spec)}."
    if spec.split:
        yield f"One theft can be split into at most {counted(spec.split.max_payments, 'payment')}."
        if spec.split.running:
            yield f"The earlier payments of a split count towards {listed(list(spec.split.running))}."
    if spec.probes.cost:
        yield f"Each probe costs {_price(spec.probes.cost, spec)}."
    if spec.probes.raises:
        yield f"Each probe raises {listed(list(spec.probes.raises))} for the next."
    if moves := spec.sequence:
        length = f" and has at most {counted(moves.max_length, 'action')}" if moves.max_length else ""
        yield f"A session takes at most {counted(moves.max_edits, 'edit')}{length}."
        yield from (f"These actions stay in order: {', '.join(chain)}." for chain in moves.order)
