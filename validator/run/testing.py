"""Runs the chosen tests against each attacker."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from validator.assessment.attacker import FinerSteps, TestResult
from validator.assessment.criteria import judge_criteria, verdict
from validator.assessment.tested import Tested
from validator.assessment.whatif import Sensitivity
from validator.attacks.rates import Rates
from validator.attacks.test import Case, Outcome, Skipped, Test
from validator.errors import CannotRun
from validator.models.endpoint.model import QueryCapReached
from validator.models.model import Unavailable
from validator.run.inputs import Inputs
from validator.run.options import Options
from validator.run.suite import TESTS
from validator.search.blackbox import SEARCH_ROWS
from validator.search.solve import Searcher

MOST_RECORDS = 20_000
"""Attacked by default. More would narrow no interval by as much as a point."""
ROWS_TO_READ_STRUCTURE = 1000


def make_cases(inputs: Inputs, options: Options, search: bool = True) -> list[Case]:
    """Without `search`, the model's structure is not read."""
    data, generator = inputs.sample.data, np.random.default_rng(options.seed)
    caught = generator.permutation(np.flatnonzero(data.fraud & inputs.stopped))
    affordable = inputs.model.queries_left / (2 * SEARCH_ROWS * len(inputs.spaces))
    most = int(min(MOST_RECORDS, max(inputs.bundle.policy.min_records, affordable)))
    ordinary = generator.choice(len(data.table), min(len(data.table), ROWS_TO_READ_STRUCTURE), replace=False)
    sample = data.table.iloc[np.union1d(caught[:ROWS_TO_READ_STRUCTURE], ordinary)]
    mode, sessions = options.search if search else "blackbox", all(space.spec.sequence for space in inputs.spaces)
    searcher = Searcher(inputs.model, sample, mode, options.seed, options.jobs, sessions=sessions)
    return [
        Case(
            record=inputs.record,
            policy=inputs.bundle.policy,
            data=data,
            training=inputs.bundle.training,
            decision=inputs.decision,
            space=space,
            searcher=searcher,
            attacked=data.table.iloc[caught[: options.records or most]],
            seed=options.seed,
            jobs=options.jobs,
            challengers=inputs.challengers,
            doubts=tuple(inputs.bundle.doubts[space.spec.name]),
            if_derived=inputs.bundle.if_derived,
            rates=Rates(inputs.bundle.policy.confidence, inputs.sample.weight, inputs.sample.account),
            scores=inputs.scores,
            stopped=inputs.stopped,
            resampled=inputs.resampled,
            named=frozenset(options.only or ()),
            refit=options.refit,
            probe_records=options.probe_records,
            probes=options.probes,
        )
        for space in inputs.spaces
    ]


def run_tests(cases: Sequence[Case], tests: Sequence[Test], options: Options) -> Iterator[Tested]:
    shared: dict[str, Outcome | Skipped] = {}
    for case in cases:
        suffix = f": {case.space.spec.name}" if len(cases) > 1 else ""
        entries = dict.fromkeys(TESTS, TestResult(status="skipped", reason="It was not among the tests asked for."))
        outcomes: dict[str, Outcome] = {}
        cut_short = None
        for test in tests:
            report = partial(options.progress, test.name + suffix * test.attacks)
            try:
                outcome = shared.get(test.name) or _run(test, replace(case, progress=report), outcomes)
            except QueryCapReached as reached:
                outcome = Skipped(cut_short := reached.problems[0].cause)
            if not test.attacks:
                shared[test.name] = outcome
            if isinstance(outcome, Outcome):
                outcomes[test.name] = outcome
            entries[test.name] = entry(test, outcome)
        tested = Tested(case, entries, {name: it.evidence for name, it in outcomes.items()}, cut_short=cut_short)
        if tested.is_complete and verdict(judge_criteria(case, tested.lines)) == "within_tolerance":
            options.progress(f"finer steps{suffix}", 0)
            tested = replace(tested, finer_steps=on_finer_steps(case, tested.summary("sensitivity", Sensitivity)))
            options.progress(f"finer steps{suffix}", 1)
        yield tested


def _run(test: Test, case: Case, earlier: Mapping[str, Outcome]) -> Outcome | Skipped:
    if test.attacks and case.attacked.empty:
        return Skipped("There is no caught fraud to attack.")
    if missing := [name for name in test.needs if name not in earlier]:
        return Skipped(f"It builds on {missing[0]}, which did not finish.")
    case.progress(0)
    started = time.perf_counter()
    try:
        outcome = test.run(case, earlier)
    finally:
        case.progress(1)
    if isinstance(outcome, Outcome) and outcome.seconds is None:
        return replace(outcome, seconds=time.perf_counter() - started)
    return outcome


def entry(test: Test, outcome: Outcome | Skipped) -> TestResult:
    if isinstance(outcome, Skipped):
        return TestResult(status="skipped", reason=outcome.reason)
    own = {
        "status": "ran",
        "seconds": outcome.seconds,
        "attacked": outcome.attacked,
        "attack_access": {line.attack: outcome.access.get(line.attack, test.access) for line in outcome.evidence},
        "policy_rates": outcome.measured,
    }
    return TestResult.model_validate(outcome.summary.model_dump(mode="json") | own)


def on_finer_steps(case: Case, sensitivity: Sensitivity | None = None) -> FinerSteps:
    """Coarse steps can jump over the values that evade, so no pass rests on them alone."""
    from validator.whatif.finer import finer_criteria, with_bands

    try:
        criteria = [] if sensitivity and sensitivity.survives_finer_steps else finer_criteria(case)
        bands = {name: it for doubt in case.doubts for name, it in case.if_derived.get(doubt, {}).items()}
        following = finer_criteria(with_bands(case, bands)) if bands else []
    except (CannotRun, Unavailable) as error:
        cause = error.problems[0].cause if isinstance(error, CannotRun) else error
        return FinerSteps(survives=False, detail=f"Steps ten times finer could not be searched. {cause}")
    for judged, how in ((criteria, ""), (following, f" with {', '.join(bands)} following the moves,")):
        if lost := next((criterion for criterion in judged if criterion.status != "met"), None):
            detail = f"On steps ten times finer,{how} the criterion for {lost.description} is not met. {lost.reason}"
            return FinerSteps(survives=False, detail=detail)
    return FinerSteps(survives=True, detail="Every criterion is still met on steps ten times finer.")
