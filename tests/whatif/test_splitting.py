import json
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from tests.whatif.whatifs import at, make_case, run, weighted_sum
from validator.attacks import splitting
from validator.attacks.splits.replay import replay_splits
from validator.attacks.test import Skipped
from validator.whatif import remediation
from validator.whatif.levers import Lever, closed


def thefts(amounts, threshold, rules=(), velocity=0.0, **spec):
    """The score is amount + 10 velocity + 40 at night."""
    table = pd.DataFrame({"amount": np.array(amounts, float), "velocity": velocity, "night": 1.0})
    spec = {"split": {"amount": "amount", "raises": {"velocity": 1}, "cost": 2}, "gain": "amount"} | spec
    model = weighted_sum(amount=1, velocity=10, night=40)
    return make_case(model, table, np.ones(len(table), bool), spec, at(threshold, *rules))


@pytest.mark.parametrize("seed", range(6))
def test_the_value_that_gets_through_matches_a_plain_count(seed):
    random = np.random.default_rng(seed)
    amounts, velocity, budget = random.integers(150, 900, 12), random.integers(0, 5, 12), int(random.integers(3, 20))
    outcome = splitting.run(thefts(amounts, 180.001, velocity=velocity * 1.0, budget=budget), {})

    def through(amount, velocity, parts):
        each = amount * 100 // parts / 100
        paid = sum(each + 10 * (velocity + before) + 40 <= 180 and 2 * before <= budget for before in range(parts))
        return paid * each if paid > 1 else 0

    for most, found in outcome.summary.by_payments.items():
        best = [
            max(through(*each, parts) for parts in range(2, most + 1)) for each in zip(amounts, velocity, strict=True)
        ]
        assert found.evaded.count == np.count_nonzero(best)
        assert found.through == (None if 0 < found.evaded.count < 5 else pytest.approx(sum(best), abs=1))


def test_splitting_passes_a_rule_on_amounts_and_meets_one_on_velocity():
    assert splitting.run(thefts([9000] * 5, 1e6, ["amount > 5000"]), {}).summary.alone.through == 45000
    outcome = splitting.run(thefts([9000] * 5, 1e6, ["amount > 2000", "velocity >= 3"]), {})
    assert (outcome.summary.alone.through, outcome.summary.alone.whole.count) == (5 * 3 * 1800, 0)


def test_each_payment_pays_for_its_own_moves_and_the_theft_replays():
    features = {"night": {"set": [0], "cost": 5}, "amount": {"scale": [0.01, 1], "cost": 0}}
    case = thefts([100] * 5, 61, features=features)
    outcome = splitting.run(case, {})
    assert (outcome.summary.alone.whole.count, outcome.summary.with_moves.through) == (0, 500)
    evasion = next(line.evasion for line in outcome.evidence if line.attack == "split-and-move")
    assert (evasion.cost, evasion.move_count, evasion.gain) == (12, 2, 100)

    records, value = case.attacked.loc[[evasion.row] * 4], json.loads(json.dumps(evasion.moves[0].value))
    too_long = value | {"payments": value["payments"] * 2}
    claims = [too_long, value | {"payments": [[], []]}, value, value | {"parts": 1}]
    assert replay_splits(case.space, case.decision, records, claims) == [None, None, evasion, None]
    assert replay_splits(case.space.changed(budget=11), case.decision, records, claims) == [None] * 4
    assert splitting.run(thefts([100] * 5, 61, features=features, max_moves=1), {}).summary.with_moves.whole.count == 0


def test_a_remedy_is_not_credited_for_a_record_that_can_still_be_split():
    case = thefts([200] * 60, 180, features={"amount": {"scale": [0.5, 1]}})
    summary = run(remediation.TEST, case, splitting=splitting.run(case, {}))
    assert [remedy.removed.at_most for remedy in summary.remedies if remedy.kind == "close"] == [0, 0]
    assert sorted(summary.closing_set.remedy.actions) == ["amount", "split"]


@pytest.mark.parametrize(("least", "evaded"), [([300], 0), ([300, None], 1)])
def test_locking_the_amount_keeps_the_limit_on_a_payment_that_every_move_has(least, evaded):
    case = thefts([500], 320, features={"amount": [{"scale": [0.5, 1], "min": it} for it in least]})
    for space in (case.space, closed(case.space, [Lever("feature", "amount")])):
        assert splitting.run(replace(case, space=space), {}).summary.alone.evaded.count == evaded


def evaded(case, attack="alone"):
    return getattr(splitting.run(case, {}).summary, attack).evaded.count


@pytest.mark.parametrize(("running", "through"), [({}, 500), ({"velocity": 0.1}, 200)])
def test_the_amounts_also_follows_each_payment(running, through):
    """Here `velocity` is a tenth of the spending, so a payment scores its amount, the spending and 40."""
    split = {"amount": "amount", "max_payments": 5, "running": running}
    features = {"amount": {"scale": [0.99, 1], "also": {"velocity": 0.1}}}
    case = thefts([500] * 5, 345, velocity=50.0, split=split, features=features)
    assert splitting.run(case, {}).summary.alone.through == pytest.approx(5 * through)


def test_one_wait_serves_every_payment():
    wait = {"features": {"night": {"set": [0], "cost": {"days": 18}}}, "prices": {"days": 1}, "budget": 30}
    spec = wait | {"split": {"amount": "amount", "max_payments": 2}}
    assert evaded(thefts([500], 260, **spec), "with_moves") == 0
    assert evaded(thefts([500], 260, resources={"days": {"overlap": True}}, **spec), "with_moves") == 1


def test_a_payment_that_a_move_could_mend_is_not_ruled_out():
    spec = {"features": {"night": {"set": [0]}}, "constraints": ["amount >= 400 or night == 0"]}
    lines = splitting.run(thefts([500], 260, **spec), {}).evidence
    assert {line.extra[splitting.SPLIT_BOUND] for line in lines} == {2}


def test_a_debit_that_is_stored_as_negative_can_be_split():
    assert evaded(thefts([-500], 1000, ["amount < -300"])) == 1


def test_it_is_skipped_where_no_split_is_declared():
    assert isinstance(splitting.run(thefts([200], 100, split=None), {}), Skipped)


@pytest.mark.parametrize("seed", range(3))
def test_a_split_is_ruled_out_only_where_no_two_payments_can_be_afforded(seed):
    amounts, budget = np.random.default_rng(seed).integers(70, 500, 40), (6, 7, 12)[seed]
    split = {"amount": "amount", "raises": {"velocity": 1}, "cost": 2, "max_payments": 4}
    case = thefts(amounts, 100.001, features={"night": {"set": [0], "cost": 5}}, split=split, budget=budget)
    lines = [line for line in splitting.run(replace(case, probe_records=5), {}).evidence if line.attack != "split"]

    def fewest(amount):
        options = []
        for parts, first, second in product((2, 3, 4), (0, 1), (0, 1)):
            each = amount * 100 // parts / 100
            if each + 40 * (1 - first) <= 100 and each + 10 + 40 * (1 - second) <= 100:
                options += [1 + max(first, second)] * (2 + 5 * (first + second) <= budget)
        return min(options, default=None)

    for line in lines:
        assert line.extra[splitting.SPLIT_BOUND] == fewest(amounts[line.row])
        assert (line.fewest and line.fewest.evasion.move_count) == fewest(amounts[line.row])
    assert len(lines) == 40


def test_a_remedy_is_not_credited_for_a_record_that_a_split_with_moves_still_gets_through():
    features = {"amount": {"scale": [0.05, 1], "step": 0.05}, "night": {"set": [0]}}
    case = thefts([100] * 130, 55, features=features, split={"amount": "amount", "max_payments": 2})
    summary = run(remediation.TEST, case, splitting=splitting.run(case, {}))
    locked = next(remedy for remedy in summary.remedies if remedy.title == "Verify or lock amount")
    assert (locked.after.evaded, locked.removed.at_most) == (130, 0)
