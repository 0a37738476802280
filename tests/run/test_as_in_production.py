"""Inputs that could make a run score or decide otherwise than production, with no sign of it."""

import json

import catboost
import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, OneHotEncoder, StandardScaler

from validator import CannotRun, validate

RNG = np.random.default_rng(0)
FLAG = RNG.random(1000) < 0.3
TABLE = pd.DataFrame({"amount": RNG.uniform(5, 9000, 1000).round(2), "count": RNG.integers(1, 6, 1000)})
FRAUD = TABLE.amount / 2000 + 3 * FLAG + TABLE["count"] / 2 + RNG.logistic(size=1000) / 2 > 6
LINEAR = make_pipeline(StandardScaler(), LogisticRegression()).fit(TABLE, FRAUD)
SMALLER = "features: {amount: {scale: [0.99, 1], step: 0.01}}"


@pytest.fixture
def run(tmp_path):
    def validated(model=LINEAR, table=TABLE, space=SMALLER, keys="threshold: 0.8"):
        joblib.dump(model, tmp_path / "model.pkl")
        table.assign(y=FRAUD).to_parquet(tmp_path / "data.parquet", index=False)
        (tmp_path / "space.yaml").write_text(space)
        record = "id: M, name: M, owner: O, artifact: model.pkl, data: data.parquet, label: y, action_space: space.yaml"
        (inventory := tmp_path / "inventory.yaml").write_text(f"models: [{{{record}, {keys}}}]")
        options = {"only": "cost-to-evade", "formats": "json", "trial": True, "jobs": 1, "out": tmp_path / "out"}
        return validate(inventory=inventory, inventory_id="M", **options)

    return validated


def caught(scores):
    return (FRAUD & (scores >= 0.8)).sum()


def test_a_boosters_predict_is_its_probability(run):
    booster = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(TABLE, FRAUD), 30)
    with pytest.raises(CannotRun, match="would have no effect"):
        run(keys="threshold: 0.8, score: predict")
    assert run(booster, keys="threshold: 0.8, score: predict").population.caught == caught(booster.predict(TABLE))


@pytest.mark.parametrize("name", ["mcc", "mcc code"])
def test_a_bundles_encoder_of_numbers_is_applied(run, name):
    table = TABLE.assign(**{name: np.where(FLAG, 5411, 7995)})
    encoder = LabelEncoder().fit(table[name])
    coded = table.assign(**{name: encoder.transform(table[name])})
    model = lightgbm.LGBMClassifier(n_estimators=30, verbose=-1).fit(coded, FRAUD)
    result = run({"model": model, "encoders": {name: encoder}}, table)
    assert result.population.caught == caught(model.predict_proba(coded)[:, 1])


def test_an_encoder_that_learnt_none_gets_none(run):
    table = TABLE.assign(shop=pd.Series(np.where(FLAG, None, "known"), dtype=object))
    steps = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["shop"]), remainder=StandardScaler())
    model = make_pipeline(steps, LogisticRegression()).fit(table, FRAUD)
    assert run(model, table).population.caught == caught(model.predict_proba(table)[:, 1])


def test_a_bundle_with_two_orders_of_columns_stops(run):
    scaler = StandardScaler().fit(TABLE[["count", "amount"]])
    with pytest.raises(CannotRun, match="two orders"):
        run({"model": LINEAR[-1], "scaler": scaler, "features": list(TABLE)})


def test_categories_that_catboost_knows_in_another_spelling_stop(run):
    table = TABLE.assign(channel=np.where(FLAG, "web", "shop"))
    settings = {"verbose": 0, "thread_count": 1, "allow_writing_files": False, "cat_features": ["channel"]}
    model = catboost.CatBoostClassifier(20, depth=3, **settings).fit(table, FRAUD)
    with pytest.raises(CannotRun, match="knows them in lower case"):
        run(model, table.assign(channel=table.channel.str.upper()))


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("amount > 5,000", "makes two items"),
        ("amount > 1,500", "a number and not a condition"),
        ("count == 4 or 5", "a number where a condition belongs"),
        ("amount > 5.000", "this rule alone 100%"),
    ],
)
def test_a_mistyped_rule_stops(run, rule, words):
    with pytest.raises(CannotRun, match=words):
        run(keys=f"decision: {{rules: [{rule}], thresholds: [{{decline: 0.8}}]}}")


def test_a_condition_that_no_record_meets_bars_a_pass(run):
    result = run(space="missing: {count: 1}\nfeatures: {count: {set: [2], when: count == 1}}")
    assert result.outcome != "within_tolerance"
    assert "missing(count)" in result.attackers[0].doubts[0]


def test_frauds_that_are_mostly_copies_bar_a_pass(run):
    table = TABLE.copy()
    table.loc[FRAUD, ["amount", "count"]] = 8999.0, 5
    assert "copies" in run(table=table).outcome_reason


def test_a_formula_keeps_an_integer_column_whole(run, tmp_path):
    run(space="actions: {halve: {formulas: {count: count / 2}}}")
    lines = map(json.loads, (tmp_path / "out/evasions.jsonl").read_text().splitlines())
    assert {action["value"]["count"] for line in lines for action in line.get("actions", ())} <= {0, 1, 2}
