import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from validator.assessment.checks import require_sound_proofs
from validator.assessment.criteria import judge_criteria, records_to_pass, verdict
from validator.attacks.rates import interval
from validator.attacks.splitting import SPLIT_BOUND
from validator.attacks.test import Case, Evidence
from validator.errors import CannotRun
from validator.inputs.dataset import Dataset
from validator.inputs.policy import Policy
from validator.search.answers import Answer
from validator.space.referee import Evasion


def case(caught, missed=0, split=None, **policy):
    data = Dataset(pd.DataFrame(index=range(caught + missed)), np.ones(caught + missed, bool))
    stopped = np.arange(caught + missed) < caught
    space = SimpleNamespace(spec=SimpleNamespace(split=split))
    return Case(None, Policy(**policy), data, None, None, space, None, data.table[stopped], stopped=stopped)


def evades(row, moves=1, cost=1.0, proven=True, attack="exact"):
    evasion = Evasion(row, (), moves, cost, {}, 0.0)
    fewest = Answer(evasion, moves * proven, proven)
    return Evidence(attack, row, fewest.status, evasion, cost * proven, fewest=fewest)


def safe(row):
    return Evidence("exact", row, "impossible", None, math.inf)


def unknown(row, attack="blackbox"):
    return Evidence(attack, row, "not_found", None)


def statuses(*arguments):
    return [criterion.status for criterion in judge_criteria(*arguments)]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.tuples(*[st.sampled_from([0, 1, 4, 15, 40])] * 5), st.sampled_from([1, 25, 200]))
def test_each_criterion_follows_from_the_binomial_limits(counts, proven_safe):
    easy, hard, hard_unproven, open_records, missed = counts
    makers = [evades] * easy + [lambda row: evades(row, 3)] * hard + [safe] * proven_safe + [unknown] * open_records
    makers += [lambda row: evades(row, 3, proven=False)] * hard_unproven
    caught, found = len(makers), easy + hard + hard_unproven
    truth = [
        (easy, easy + hard_unproven + open_records, caught, (0.10, 0.25, 0.50)),
        (found, found + open_records, caught, (0.25, 0.40, 0.60)),
        (missed + found, missed + found + open_records, caught + missed, (0.50, 0.65, 0.80)),
    ]
    results = judge_criteria(case(caught, missed), [make(row) for row, make in enumerate(makers)])
    for result, (least, most, total, levels) in zip(results, truth, strict=True):
        low, high = binomtest(least, total).proportion_ci().low, binomtest(most, total).proportion_ci().high
        assert (result.found.count, result.at_most.count, result.found.total) == (least, most, total)
        assert result.status == (
            "breached" if low > levels[0] else "met" if high < levels[0] and caught >= 30 else "open"
        )
        assert result.severity == [None, "low", "medium", "high"][sum(low > level for level in levels)]


def test_a_search_that_finds_nothing_proves_nothing():
    assert verdict(judge_criteria(case(500), map(unknown, range(500)))) == "inconclusive"
    assert verdict(judge_criteria(case(500), map(safe, range(500)))) == "within_tolerance"


def test_too_few_records_can_breach_and_cannot_pass():
    assert statuses(case(100, min_records=101), map(safe, range(100))) == ["open"] * 3
    assert statuses(case(10), map(evades, range(10))) == ["breached"] * 3


def test_an_evasion_counts_once_whichever_attacks_found_it():
    others = [evades(row, proven=False, attack=name) for name in ("fgsm", "pgd") for row in range(60)]
    failures = [unknown(row, name) for name in ("fgsm", "pgd") for row in range(60, 100)]
    found = judge_criteria(case(100), [*map(unknown, range(100)), *others, *failures])[1].found
    assert (found.count, found.total) == (60, 100)


def test_an_attack_on_a_few_records_is_not_watered_down_by_the_rest():
    probed = [evades(row, proven=False, attack="prober") for row in range(50)]
    assert statuses(case(1000), [*map(unknown, range(1000)), *probed]) == ["breached"] * 3
    assert statuses(case(1000), [*map(evades, range(50)), *map(safe, range(50, 1000)), *probed]) == ["met"] * 3


def test_misses_alone_can_breach():
    assert statuses(case(10, missed=90), []) == ["open", "open", "breached"]


def test_a_sample_of_the_caught_frauds_stands_for_them_all():
    random, covered = np.random.default_rng(0), []
    for _ in range(200):
        caught = random.binomial(600, 0.8)
        evidence = [evades(row) if random.random() < 0.3 else safe(row) for row in range(40)]
        found = judge_criteria(case(caught, 600 - caught), evidence)[2].found
        covered.append(found.low <= 0.2 + 0.8 * 0.3 <= found.high)
    assert 0.94 <= np.mean(covered) < 1


@pytest.mark.parametrize("proof", [safe(0), evades(0, 2, cost=5), evades(0, 3, cost=1)])
def test_an_attack_that_beats_a_proof_stops_the_run(proof):
    attack = evades(0, 2, cost=2, proven=False, attack="prober")
    require_sound_proofs([evades(0, 2, cost=2), attack])
    with pytest.raises(CannotRun, match="prober"):
        require_sound_proofs([proof, attack])


def test_proofs_for_one_payment_say_nothing_of_splits():
    splits = [evades(row, proven=False, attack="split") if row % 2 else unknown(row, "split") for row in range(100)]
    untried = [replace(unknown(row, "alone"), extra={SPLIT_BOUND: 2}) for row in range(1000)]
    assert statuses(case(1000), [*map(safe, range(1000)), *untried]) == ["open"] * 3
    assert statuses(case(1000), [*map(safe, range(1000)), *untried, *splits]) == ["breached", "breached", "open"]
    ruled_out = [replace(line, attack="moved", extra={SPLIT_BOUND: None}) for line in untried]
    assert statuses(case(1000), [*map(safe, range(1000)), *untried, *ruled_out]) == ["met"] * 3
    assert statuses(case(1000, split=True), [*map(safe, range(1000)), *ruled_out[:100]]) == ["open"] * 3
    assert statuses(case(1000, split=True), [*map(safe, range(1000))]) == ["open"] * 3


@pytest.mark.parametrize(("tolerance", "confidence"), [(0.1, 0.95), (0.01, 0.99), (0.05, 0.8)])
def test_the_closure_test_asks_for_just_enough_records(tolerance, confidence):
    needed = records_to_pass(Policy(confidence=confidence, criteria={"easy-evasion": {"tolerance": tolerance}}))
    assert interval(0, needed, confidence)[1] < tolerance <= interval(0, needed - 1, confidence)[1]
