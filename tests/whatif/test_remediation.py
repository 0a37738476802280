from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tests.whatif.whatifs import at, make_case, run, weighted_sum
from validator.assessment import advice
from validator.attacks.rates import Rates
from validator.attacks.test import Skipped
from validator.inputs.dataset import Dataset
from validator.models.estimator import EstimatorModel
from validator.space.decision import Decision, Segment
from validator.whatif import remediation
from validator.whatif.lab import deciding
from validator.whatif.thresholds import MULTIPLES, LegitimateScores, moved


def ladder(**fields):
    """Legitimate scores of 0 to 9.99, and 100 frauds at 9.005 to 10.985. `a` takes off 0.5 and `b` takes off 3."""
    base = np.r_[np.arange(1000) / 100, 9.005 + np.arange(100) / 50]
    table = pd.DataFrame({"base": base, "a": 0.0, "b": 0.0, "value": 100.0})
    features = {"a": {"set": [-0.5], "cost": 1}, "b": {"set": [-3], "cost": {"days": 4}}}
    spec = {"features": features, "prices": {"days": 1}, "budget": 20, "gain": "value"}
    return make_case(weighted_sum(base=1, a=1, b=1), table, np.arange(1100) >= 1000, spec, at(9.2), **fields)


@pytest.fixture(scope="module")
def summary():
    return run(remediation.TEST, ladder())


def titled(summary, start):
    return next(remedy for remedy in summary.remedies if remedy.title.startswith(start))


def test_closing_an_action_removes_only_the_records_that_need_it(summary):
    # 90 are caught, and the 25 under 9.7 can use `a`.
    assert titled(summary, "Verify or lock a").removed.at_most == 0
    locked = titled(summary, "Verify or lock b")
    assert (locked.removed.at_least, locked.after.evaded) == (pytest.approx(0.65), 25)
    assert locked.profit_removed.at_least == pytest.approx(65 * 96)


def test_a_dearer_action_cuts_profit_and_a_slower_one_passes_the_budget(summary):
    dearer, slower = titled(summary, "Add 10.00 to the cost of changing a"), titled(summary, "Make changing b take 30")
    assert (dearer.removed.at_most, dearer.profit_removed.at_least) == (0, pytest.approx(25 * 3))
    assert slower.removed.at_least == pytest.approx(0.65)


def test_the_threshold_curve_counts_false_declines_and_the_frauds_newly_caught(summary):
    rates = [point.after.false_positive_rate for point in summary.threshold_curve]
    assert rates == pytest.approx([0.04, 0.08, 0.12, 0.16, 0.24, 0.4, 0.5])
    assert [point.current for point in summary.threshold_curve].index(True) == 1
    assert summary.threshold_curve[0].after.missed == pytest.approx(0.3, abs=0.011)
    doubled = next(remedy for remedy in summary.remedies if remedy.added_false_declines == 80)
    assert (doubled.newly_caught, doubled.after.attacked, doubled.removed.at_most) == (10, 100, 0)


def test_a_wide_step_up_band_never_loosens_again_at_a_larger_multiple():
    case = ladder()
    band = Segment(None, 8.0, 9.8)
    today = LegitimateScores(case, case.scores)
    steps = [moved(replace(case.decision, segments=(band,)), today, it).segments[0] for it in MULTIPLES]
    assert [today.share_stopped(it.step_up) for it in steps] == pytest.approx([0.1, 0.3, 0.4, 0.5, 0.5, 0.5])
    assert [it.decline for it in steps] == sorted((it.decline for it in steps), reverse=True)


def test_a_rule_that_only_covers_the_declared_steps_does_not_pass():
    table = pd.DataFrame({"age": np.r_[np.zeros(100), np.arange(30.0, 130)]})
    spec, record = {"features": {"age": {"shift": [0, 20], "step": 20}}}, {"candidate_rules": ["age == 20"]}
    case = make_case(weighted_sum(age=-1), table, table.age == 0, spec, at(-6), record=record)
    summary = run(remediation.TEST, case)
    rule = titled(summary, "Add the rule: decline if age == 20")
    assert (rule.after.evaded, rule.coarse_only, rule.after.outcome) == (0, True, "inconclusive")
    assert summary.recommended.title == "Verify or lock age"


def test_the_advice_says_when_misses_alone_breach_the_policy():
    case = ladder()
    case = deciding(case, Decision.at(case.decision.model, 10.3))
    case = replace(case, attacked=case.data.table.loc[case.caught])
    summary = run(remediation.TEST, case)
    text = advice.recommend(case, titled(summary, "Verify or lock b"), summary)
    assert "still breaches the policy" in text
    assert "65% of frauds are missed with no attack, against a tolerance of 50%" in text


def test_no_remedy_is_recommended_that_multiplies_false_declines(summary):
    assert summary.recommended.added_false_declines <= 88
    assert summary.recommended.after.outcome == "within_tolerance"


def test_false_declines_are_weighted_and_withheld_from_a_resampled_file():
    weighted = run(remediation.TEST, ladder(rates=Rates(weight=np.r_[np.full(1000, 10.0), np.ones(100)])))
    assert 800 in [remedy.added_false_declines for remedy in weighted.remedies]
    resampled = run(remediation.TEST, ladder(resampled=True))
    assert {remedy.added_false_declines for remedy in resampled.remedies if remedy.kind == "threshold"} == {None}


def test_a_search_on_scores_earns_a_remedy_nothing_by_failing():
    case = ladder(mode="blackbox")
    summary = run(remediation.TEST, replace(case, attacked=case.attacked[::9]))  # seven of these ten need `b`
    locked = titled(summary, "Verify or lock b")
    assert (locked.removed.at_least, locked.removed.at_most) == (0, pytest.approx(0.9 * 0.7))
    assert all(remedy.after.outcome != "within_tolerance" for remedy in summary.remedies)


def test_a_proposed_rule_stops_what_evasions_have_in_common(summary):
    rule = titled(summary, "Add the rule: decline if b < 0")
    assert (rule.added_false_declines, rule.removed.at_least) == (0, pytest.approx(0.65))


@pytest.mark.parametrize("seed", range(4))
def test_the_closing_set_is_the_smallest(seed):
    random, names = np.random.default_rng(seed), list("abcdef")
    room = random.integers(1, 4, (60, 6)) * (random.random((60, 6)) < random.uniform(0.03, 0.6, 6))
    table = pd.DataFrame(room.astype(float), columns=names).assign(base=2.5 - room.sum(axis=1))
    spec = {"features": {name: {"set": [0]} for name in names}}
    case = make_case(weighted_sum(**dict.fromkeys(table, 1)), table, np.ones(60, bool), spec, at(0))

    def passes(closed):
        left = np.sort(room[:, [name not in closed for name in names]], axis=1)
        easy, any_number = (left[:, -2:].sum(axis=1) >= 3).sum(), (left.sum(axis=1) >= 3).sum()
        return easy <= 1 and any_number <= 8  # the most of 60 whose upper 95% limits are under 10% and 25%

    found = run(remediation.TEST, case).closing_set
    size = len(found.remedy.actions)
    assert found.enough and found.smallest and passes(found.remedy.actions)
    assert not any(map(passes, combinations(names, size - 1)))


def test_refits_are_judged_by_a_fresh_attack_at_the_same_false_positive_rate():
    def records(seed):
        random, fraud = np.random.default_rng(seed), np.arange(500) < 100
        return pd.DataFrame({"firm": random.normal(3 * fraud), "soft": random.normal(4 * fraud)}), fraud

    training, (table, fraud) = Dataset(*records(0)), records(1)
    model = EstimatorModel(LogisticRegression().fit(training.table, training.fraud.astype(int)))
    spec = {"features": {"soft": {"shift": [-8, 0], "step": 1, "cost_per_unit": 1}}}
    case = make_case(model, table, fraud, spec, at(0.02), training=training, refit=True)
    summary = run(remediation.TEST, case)
    dropped = titled(summary, "Train the model again without soft")
    assert (dropped.after.evaded, dropped.after.unproven) == (0, 0)
    assert dropped.after.false_positive_rate == summary.before.false_positive_rate
    assert dropped.removed.at_least == pytest.approx(summary.before.missed_under_attack.at_least - dropped.after.missed)
    assert dropped.newly_missed > 0
    assert titled(summary, "Train the model again with evasions").removed.at_least > 0.3
    reasons = [each.reason for each in run(remediation.TEST, replace(case, training=None)).untried]
    assert "The inventory names no training data." in reasons


def test_an_endpoint_is_spared_unless_the_test_is_named():
    case = ladder(mode="blackbox")
    case = replace(case, attacked=case.attacked[:4])
    case.decision.model.info = replace(case.decision.model.info, remote=True)
    assert isinstance(remediation.run(case, {}), Skipped)
    assert run(remediation.TEST, replace(case, named=frozenset(["remediation"]))).before.attacked == 4


def test_a_long_closing_set_is_recommended_over_one_change_that_does_next_to_nothing():
    names = list("abcdef")
    table = pd.DataFrame(1.0, range(60), names)
    table.loc[0, names[1:]] = 0.0
    table["base"] = 0.5 - table.sum(axis=1)
    spec = {"features": {name: {"set": [0]} for name in names}}
    case = make_case(weighted_sum(**dict.fromkeys(table, 1)), table, np.ones(60, bool), spec, at(0))
    summary = run(remediation.TEST, case)
    assert titled(summary, "Verify or lock a").removed.at_least == pytest.approx(1 / 60)
    assert sorted(summary.recommended.actions) == names
