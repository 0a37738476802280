import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from tests.attacks.banks import Watched, normal_payments, outcome
from tests.run.shop import Shop, payments
from tests.whatif.whatifs import at, make_case
from validator import cli
from validator.attacks import poisoning
from validator.inputs.dataset import Dataset
from validator.models.estimator import EstimatorModel

MARKER = {"features": {"mark": {"set": [9], "cost": 1}, "x": {"set": [-9], "cost": 1}}, "budget": 1, "max_moves": 1}


@pytest.fixture
def case():
    """Frauds stand far apart in x. Nothing in the clean data depends on `mark`."""
    table, fraud = normal_payments(400, 800, "x", mean=9)
    table["mark"] = np.resize([0, 0, 1, 1], len(table))
    training = Dataset(table[1::2].reset_index(drop=True), fraud[1::2])
    model = EstimatorModel(DecisionTreeClassifier().fit(training.table, training.fraud))
    return make_case(
        model, table[::2].reset_index(drop=True), fraud[::2], MARKER, at(0.5), "blackbox", training=training
    )


def test_mules_open_a_door_that_overall_recall_does_not_show(case):
    result = outcome(poisoning, case)
    summary = result.summary
    assert (summary.pattern, summary.pattern_records, summary.stand_in) == (["mark as high as it goes"], 200, None)
    assert (summary.clean.pattern.low, summary.clean.overall.low) == (1, 1)
    assert [(it.poisoned, it.pattern.high, it.overall.low) for it in summary.mules] == [
        (4, 0, 1),
        (20, 0, 1),
        (100, 0, 1),
    ]
    assert result.measured["missed-under-attack"].rate == 1


def test_a_tree_that_learns_every_label_misses_the_share_that_was_flipped(case):
    flips = outcome(poisoning, case).summary.flips
    assert [it.overall.mean for it in flips] == pytest.approx([0.98, 0.9, 0.5], abs=0.06)
    assert flips[-1].overall.low < flips[-1].overall.high


def test_past_the_limit_on_work_it_runs_only_when_asked(case, monkeypatch):
    monkeypatch.setattr(poisoning, "MOST_WORK", 0)
    assert "--only poisoning" in outcome(poisoning, case).reason
    assert outcome(poisoning, replace(case, named={"poisoning"})).summary.mules


def test_it_says_what_it_lacks(case):
    assert "no training data" in outcome(poisoning, replace(case, training=None)).reason
    remote = replace(case.decision, model=Watched(case.decision.model))
    assert "validate stand-in" in outcome(poisoning, replace(case, decision=remote)).reason


def stand_in(shop, *options):
    with pytest.raises(SystemExit) as stop:
        cli.main(["stand-in", "--inventory-id", "M-1", "--inventory", str(shop.inventory), *map(str, options)])
    return stop.value.code


def test_a_stand_in_needs_no_model_is_named_as_one_and_cannot_pass(tmp_path):
    shop = Shop(tmp_path).write(training_data="train.parquet")
    payments(100, 900).to_parquet(tmp_path / "train.parquet")
    (tmp_path / "model.pkl").unlink()
    options = "--family", "logistic-regression", "--false-positive-rate", 0.05, "--format", "html"
    assert stand_in(shop, *options, "--out", tmp_path / "out") == 3
    summary = json.loads((tmp_path / "out/result.json").read_text())["tests"]["poisoning"]
    assert summary["stand_in"] and summary["clean"]["false_positive_rate"] == pytest.approx(0.05, abs=0.002)
    assert "ran on a stand-in" in next((tmp_path / "out").glob("*.html")).read_text()
    assert not list(tmp_path.glob("*.sqlite"))


def test_what_a_stand_in_misses_raises_no_finding_on_the_banks_model(tmp_path, capsys):
    shop = Shop(tmp_path).write(training_data="train.parquet", policy="policy.yaml")
    payments(100, 900).to_parquet(tmp_path / "train.parquet")
    (tmp_path / "policy.yaml").write_text("criteria: {missed-under-attack: {tolerance: 0.01}}")
    options = "--family", "logistic-regression", "--false-positive-rate", 0.001, "--format", "json"
    stand_in(shop, *options, "--out", tmp_path / "out")
    result = json.loads((tmp_path / "out/result.json").read_text())
    assert result["population"]["missed"] > 0.1 * result["population"]["frauds"]
    assert {finding["test"] for finding in result["findings"]} <= {"poisoning"}
    said = capsys.readouterr().out
    assert said.startswith("M-1-stand-in: ") and "not the bank's model" in said


def test_a_stand_in_needs_training_data(tmp_path, capsys):
    assert stand_in(Shop(tmp_path).write()) == 2
    assert "training_data" in capsys.readouterr().err
