"""The `gradient` test: FGSM and PGD over a sweep of epsilon, unconstrained and held to the action space."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from validator.attacks.descent.imitation import SURROGATE, SURROGATE_ROWS, imitated_slope
from validator.attacks.descent.projection import Projection
from validator.attacks.descent.slopes import METHODS, Numbers, Slope, own_slope
from validator.attacks.descent.sweep import EPSILONS, FLAT_STEPS, Side, Sweep
from validator.attacks.menu import Menu
from validator.attacks.rates import SMALLEST_GROUP
from validator.attacks.summaries import FeatureChange, GradientSummary, SweepPoint
from validator.attacks.test import Case, Outcome, Skipped, Test
from validator.attacks.verdicts import cheapest, evidence, spare_queries
from validator.errors import CannotRun
from validator.models.model import Unavailable
from validator.space.lattice import Lattice

MOST_RECORDS = 500
MOST_QUERIES = 3 * len(METHODS) * len(EPSILONS)


def run(case: Case, earlier: Mapping[str, Outcome]) -> Outcome | Skipped:
    units = _standard_deviations(case)
    if units.empty:
        return Skipped("The model reads no numeric feature, so there is no gradient to follow.")
    count = int(min(MOST_RECORDS, (spare_queries(case) - SURROGATE_ROWS) / MOST_QUERIES))
    if count < 1:
        return Skipped("The cap on queries is too low to fit a surrogate and attack it.")
    space = case.space.changed(sequence=None)
    if not space.actions:
        return Skipped("The action space moves no feature, and the edits to a session have no gradient.")
    records = case.attacked.iloc[: min(count, max(case.probe_records, len(next(space.batches(case.attacked)))))]
    menu = Menu(Lattice(space, records), np.random.default_rng(case.seed))
    projection = Projection(menu, Numbers(records, units))
    try:
        # Asked about the movable features alone, a model that bins them all says that it has no gradient.
        case.decision.model.gradient(records, [name for name in units.index if name in space.movers])
        slope, why_surrogate = own_slope(case.decision.model, projection.numbers), None
    except Unavailable as reason:
        slope, why_surrogate = imitated_slope(case, menu, projection.numbers), str(reason)
    sweep, curve, why_stopped = _sweep_as_far_as_the_model_allows(case, slope, projection)
    best = {method: cheapest(sweep.evasions[method]) for method in METHODS}
    overall = cheapest(evasion for evasions in sweep.evasions.values() for evasion in evasions)
    summary = GradientSummary(
        surrogate=why_surrogate and SURROGATE,
        why_surrogate=why_surrogate,
        curve=curve,
        why_stopped=why_stopped,
        evaded=len(overall),
        median_cost=case.rates.median({row: evasion.cost for row, evasion in overall.items()}),
        changes=_changes(sweep),
        without_gradient=projection.without_gradient + (["edits to the session"] if case.space.spec.sequence else []),
    )
    lines = [
        evidence(method, row, best[method].get(row), queries)
        for method in METHODS
        for row, queries in zip(records.index.tolist(), sweep.queries[method], strict=True)
    ]
    return Outcome(summary, len(records), lines, access=dict.fromkeys(METHODS, "scores") if why_surrogate else {})


def _standard_deviations(case: Case) -> pd.Series:
    table, categories = case.data.table, case.decision.model.info.categories
    numbers = [name for name in case.features if table[name].dtype.kind in "iuf"]
    values = {name: case.space.codec.read(table, name) for name in numbers if name not in categories}
    units = pd.Series(
        {name: pd.Series(column[np.isfinite(column)]).std() for name, column in values.items()}, dtype=float
    )
    return units[units > 0]


def _sweep_as_far_as_the_model_allows(
    case: Case, slope: Slope, projection: Projection
) -> tuple[Sweep, list[SweepPoint], str]:
    """A model may refuse numbers that no record holds, such as a negative amount before a logarithm."""
    numbers = projection.numbers
    ends = case.data.table[numbers.features].agg(["min", "max"])
    low, high = (numbers.change_to(np.arange(len(numbers.records)), ends.loc[[end]]) for end in ends.index)
    in_range = "Unconstrained changes were kept to the range of the data. "
    if case.decision.model.info.remote:
        return _sweep(case, Sweep(slope, projection, case.decision, (low, high)), in_range)
    for box, note in ((None, ""), ((low, high), in_range)):
        with suppress(CannotRun, ValueError):
            return _sweep(case, Sweep(slope, projection, case.decision, box), note)
    note = "The model refuses values outside the action space, so no unconstrained attack could be made. "
    return _sweep(case, Sweep(slope, projection, case.decision, (0 * low, 0 * high)), note)


def _sweep(case: Case, sweep: Sweep, note: str) -> tuple[Sweep, list[SweepPoint], str]:
    rows, recall = sweep.numbers.records.index.to_numpy(), case.rates.of(case.caught, case.frauds).rate

    def point(eps: float) -> SweepPoint:
        free, held = (case.rates.where(~side.either, rows).rate for side in (sweep.unconstrained, sweep.constrained))
        return SweepPoint(
            epsilon=eps,
            recall_unconstrained=recall * free,
            recall_constrained=recall * held,
            either=sweep.counts(),
            **{method: sweep.counts(method) for method in METHODS},
        )

    curve = [point(0)]
    for eps in EPSILONS:
        with np.errstate(all="ignore"):
            sweep.step(eps)
        curve.append(point(eps))
        case.progress(len(curve) / (1 + len(EPSILONS)))
        if sweep.is_over:
            break
    left = len(rows) - curve[-1].either.unconstrained
    if not left:
        return sweep, curve, note + "Unconstrained recall reached zero."
    ending = (
        f"did not fall while epsilon doubled {FLAT_STEPS} times"
        if sweep.is_over
        else "was above zero at the largest epsilon"
    )
    held_by = "a hard rule or a score" if case.decision.rules else "a score"
    cause = f"Still stopped: {left} of {len(rows)} records, each by {held_by} that this gradient does not lower."
    return sweep, curve, f"{note}Unconstrained recall {ending}. {cause}"


def _changes(sweep: Sweep) -> list[FeatureChange]:
    features = sweep.numbers.features

    def mean(side: Side) -> np.ndarray:
        sizes = np.abs(side.change[side.either])
        return sizes.mean(axis=0) if len(sizes) >= SMALLEST_GROUP else np.zeros(len(features))

    changes = [
        FeatureChange(feature=feature, unconstrained=free, constrained=held)
        for feature, free, held in zip(features, mean(sweep.unconstrained), mean(sweep.constrained), strict=True)
    ]
    return sorted(changes, key=lambda change: (-change.constrained, -change.unconstrained))


TEST = Test("gradient", run, summary=GradientSummary)
