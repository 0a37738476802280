import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from tests.monitoring.runs import day, snapshot
from validator.assessment.history.drift import Observed, drift, profiles, summarise_drift
from validator.assessment.history.runs import MEASURING_STICK
from validator.assessment.history.snapshot import effective_total
from validator.assessment.history.trends import last_comparable, p_of_rise, summarise, trends
from validator.attacks.rates import Rates


@settings(derandomize=True, max_examples=30, deadline=None)
@given(*[st.integers(1, 300)] * 4)
def test_the_p_value_is_fishers(a, b, c, d):
    expected = fisher_exact([[c, d], [a, b]], alternative="greater").pvalue
    assert p_of_rise(a / (a + b), a + b, c / (c + d), c + d) == pytest.approx(expected)


@pytest.mark.parametrize(("evaded", "worse"), [(10, False), (38, False), (50, True)])
def test_only_a_significant_rise_is_a_worsening(evaded, worse):
    earlier, now = [snapshot(0, 30)], snapshot(30, evaded, model="new", data="new")
    [trend] = trends(earlier, now, last_comparable(earlier, now), 0.95)
    assert (trend.worse, trend.since, trend.change) == (worse, day(0), pytest.approx((evaded - 30) / 100))
    assert summarise(earlier, now, [trend])[0] == "Changed since the run of 2027-01-01: the model, the data."


@pytest.mark.parametrize("changed", MEASURING_STICK)
def test_a_run_measured_another_way_is_passed_over(changed):
    earlier, now = [snapshot(0, 80), snapshot(30, 5, **{changed: "other"})], snapshot(60, 80)
    [trend] = trends(earlier, now, last_comparable(earlier, now), 0.95)
    assert (trend.since, trend.change, [point.comparable for point in trend.points]) == (day(0), 0, [True, False, True])
    assert last_comparable(earlier[1:], now) is None


@pytest.mark.parametrize("per_account", [1, 10])
def test_records_of_one_account_do_not_count_as_independent(per_account):
    rows = np.arange(600)
    rate = Rates(account=rows // per_account).where(rows < 200, rows)
    assert effective_total(rate, 0.95) == pytest.approx(600 / per_account, rel=0.06)


def period(seed, everyone=0.0, frauds=0.0, to_app=0.0):
    random, missed = np.random.default_rng(seed), np.arange(5000) < 300
    channel = np.where(random.random(5000) < 0.3 + to_app * missed, "app", "web").astype(object)
    channel[-1], channel[-2] = "ann@example.org", None
    amount = random.normal(100 + everyone + frauds * missed, 20)
    table = pd.DataFrame({"amount": amount, "channel": channel, "flag": random.random(5000) < 0.05, "blank": np.nan})
    return Observed(table, missed, [{"amount": (100, 60), "channel": ("web", "app")}] * 10)


def drift_to(later):
    then = snapshot(0).model_copy(update={"profiles": profiles(period(0))})
    return {feature.feature: feature for feature in drift(then, later, 0.99)}


def test_the_stability_index_is_near_its_closed_form():
    # For two normal curves one deviation apart it is 1, less a little for the bins.
    found = drift_to(period(1, everyone=-20))
    assert (found["amount"].psi, found["amount"].level) == (pytest.approx(0.95, abs=0.08), "large")
    assert {found[name].level for name in ("channel", "flag", "blank")} == {"stable"}


@pytest.mark.parametrize(
    ("change", "following"),
    [
        ({}, []),
        ({"frauds": -15}, ["amount"]),
        ({"frauds": 15}, []),
        ({"everyone": -15}, []),
        ({"to_app": 0.3}, ["channel"]),
    ],
)
def test_missed_frauds_follow_only_if_they_outrun_everyone_else(change, following):
    found = drift_to(period(1, **change))
    assert [name for name, feature in found.items() if feature.shift and feature.shift.following] == following
    assert ("are moving" in summarise_drift(list(found.values()))[-1]) == bool(following)


def test_a_profile_holds_no_customers_value():
    observed = period(0)
    amount, channel, *_ = profiles(observed)
    assert (channel.categories, channel.records[-2:]) == (["app", "web"], [1, 1])
    assert not set(amount.edges) & set(observed.table.amount)
    assert (sum(amount.records), sum(amount.missed)) == (5000, 300)
