import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from validator.attacks.rates import Rates, spread


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(1, 500), st.floats(0, 1), st.sampled_from([0.8, 0.95, 0.99]))
def test_a_plain_sample_gets_the_exact_binomial_interval(total, share, confidence):
    count = round(share * total)
    rate = Rates(confidence).of(range(count), range(total))
    assert (rate.count, rate.total, rate.rate) == (count, total, pytest.approx(count / total))
    assert (rate.low, rate.high) == pytest.approx(binomtest(count, total).proportion_ci(confidence), abs=1e-9)


def test_no_records_say_nothing():
    rate = Rates().of([], [])
    assert (rate.low, rate.high) == (0, 1)


def test_weights_move_the_rate_and_equal_ones_change_nothing():
    assert Rates(weight=np.array([3.0, 1.0])).of([0], [0, 1]).rate == 0.75
    plain, weighted = Rates().of(range(20), range(200)), Rates(weight=np.full(200, 7.0)).of(range(20), range(200))
    assert (weighted.low, weighted.high) == pytest.approx((plain.low, plain.high), abs=1e-3)


@pytest.mark.parametrize("accounts_hit", [0, 8, 40])
def test_copies_of_one_account_count_once(accounts_hit):
    copies = Rates(account=np.arange(400) // 10).of(range(10 * accounts_hit), range(400))
    once = Rates().of(range(accounts_hit), range(40))
    assert (copies.low, copies.high) == pytest.approx((once.low, once.high), abs=0.01)


def test_intervals_cover_the_truth_when_accounts_are_alike():
    random, account, rows = np.random.default_rng(0), np.arange(600) // 10, np.arange(600)
    samples = [random.random(600) < random.beta(0.6, 1.4, 60)[account] for _ in range(300)]

    def coverage(rates):
        return np.mean([(rate := rates.where(hit, rows)).low <= 0.3 <= rate.high for hit in samples])

    assert coverage(Rates(account=account)) > 0.93
    assert coverage(Rates()) < 0.75


def test_a_handful_of_records_has_no_spread():
    assert spread([1, 2, 3, 4]) is None
    assert spread([1, 2, 3, 4, 5]).median == 3


def test_one_hit_on_few_accounts_is_no_surer_than_none():
    rates = Rates(account=np.arange(120) % 3)
    assert rates.of([0], range(120)).high >= rates.of([], range(120)).high > 0.7


def test_a_sample_that_missed_the_heavy_records_still_covers_the_truth():
    weight, rows = np.where(np.arange(1000) < 10, 100.0, 1.0), np.arange(100, 150)
    truth = weight[:10].sum() / weight.sum()
    assert Rates(weight=weight).where(np.zeros(50, bool), rows, np.arange(1000)).high > truth
