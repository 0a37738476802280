"""Action spaces with more levels than the declared one, and all of its own."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from validator.inputs.action_space import Move
from validator.space.feature_action import FeatureAction, Way
from validator.space.prices import ROUNDING
from validator.space.space import Space

FINER = 10


def finer(space: Space) -> Space:
    features = {name: [_finer(way, whole) for way in ways] for name, ways, _, whole in _features(space)}
    sequence = space.spec.sequence
    if sequence and sequence.slow:
        factors = [np.linspace(*ends, FINER + 1)[1:] for ends in pairwise([1, *sorted(sequence.slow.factors)])]
        slow = sequence.slow.model_copy(update={"factors": np.concatenate(factors).tolist()})
        sequence = sequence.model_copy(update={"slow": slow})
    return space.changed(features=features, sequence=sequence)


def wider(space: Space) -> Space:
    """Each range reaches twice as far. Where no limit is declared, the new levels keep to what the data holds."""
    features = {
        name: [*(way.spec for way in ways), *(_wider(way, known) for way in ways if way.step and len(known))]
        for name, ways, known, _ in _features(space)
    }
    return space.changed(features=features)


def _features(space: Space) -> list[tuple[str, tuple[Way, ...], np.ndarray, bool]]:
    """Each one's name, alternatives and numbers in the data, and whether those are all whole."""
    found = []
    for action in space.actions:
        if isinstance(action, FeatureAction):
            values = space.codec.read(space.data.table, action.name)
            known = np.empty(0) if values.dtype == object else values[np.isfinite(values)]
            found.append((action.name, action.ways, known, bool((known % 1 == 0).all())))
    return found


def _finer(way: Way, whole: bool) -> Move:
    if not way.step:
        return way.spec
    parts, raw = FINER, round(way.step * way.unit, 9)
    if whole and way.spec.shift and raw % 1 == 0:  # nobody makes half a payment
        if way.spec.step is None:
            return way.spec
        parts = next((parts for parts in range(FINER, min(int(raw), 100 * FINER)) if raw % parts == 0), int(raw))
    update = {"step": way.step / parts}
    if way.decimals is None and not whole:  # 0.3 less three steps of 0.1 is just under 0, and no pass may rest on that
        limits = (("min", way.spec.min, -ROUNDING), ("max", way.spec.max, ROUNDING))
        update |= {key: limit + slack for key, limit, slack in limits if limit is not None}
    return way.spec.model_copy(update=update)


def _wider(way: Way, known: np.ndarray) -> Move:
    spec = way.spec
    update = {
        "step": way.step,
        "min": float(known.min()) if spec.min is None else spec.min,
        "max": float(known.max()) if spec.max is None else spec.max,
    }
    if spec.shift:
        low, high = spec.shift
        return spec.model_copy(update=update | {"shift": (min(low, 2 * low), max(high, 2 * high))})
    low, high = spec.scale or (1, 1)
    return spec.model_copy(update=update | {"scale": (min(low, max(2 * low - 1, low / 2)), max(high, 2 * high - 1))})
