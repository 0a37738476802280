"""What people hand over, and type, on their first day."""

import json
import os
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from validator.cli import main
from validator.inputs.action_space import ActionSpace
from validator.inputs.inventory import read_inventory
from validator.inputs.reading import read_spec

RNG = np.random.default_rng(0)
CLAIMS = pd.DataFrame(
    {
        "amount": RNG.lognormal(1, 0.5, 400).round(2),
        "age": RNG.integers(18, 80, 400),
        "fault": RNG.choice(["Holder", "Third Party"], 400),
    }
)
FRAUD = CLAIMS.amount + 3 * (CLAIMS.fault == "Holder") + RNG.normal(size=400) > 6
FLAGS = pd.get_dummies(CLAIMS, drop_first=True)
INIT = "init model.pkl --data data.csv --threshold 0.5"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    joblib.dump(LogisticRegression().fit(FLAGS, FRAUD), "model.pkl")
    CLAIMS.assign(number=range(400), is_fraud=FRAUD).to_csv("data.csv", index=False)

    def command(line, *more):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *more])
        return stop.value.code or 0, "".join(capsys.readouterr())

    return command


def test_a_model_trained_on_dummies_is_attacked_through_the_files_own_column(run):
    assert run(INIT)[0] == 0
    assert 'fault: {set: [Holder, "Third Party"]' in Path("action_spaces/model.yaml").read_text()
    Path("action_spaces/model.yaml").write_text("features: {fault: {set: Third Party}}\nfrozen: [age]")
    assert run("--inventory-id model --only cost-to-evade --format json --out out --trial")[0] == 1
    model = joblib.load("model.pkl")
    caught = FRAUD & model.predict(FLAGS)
    evades = caught & ~model.predict(FLAGS.assign(**{"fault_Third Party": True}))
    lines = map(json.loads, Path("out/evasions.jsonl").read_text().splitlines())
    assert {line["row"] for line in lines if line["moves"]} == set(np.flatnonzero(evades))
    assert run("verify out/result.json")[0] == 0


def add_to_record(*lines):
    with Path("model_inventory.yaml").open("a") as file:
        file.writelines(f"    {line}\n" for line in lines)


def test_rules_segments_and_challengers_name_the_column_behind_dummies(run):
    assert run(INIT)[0] == 0
    add_to_record("segments: [fault]", "candidate_rules: ['fault == \"Holder\"']")
    add_to_record("challengers: [{name: Second, artifact: model.pkl, threshold: 0.5}]")
    Path("action_spaces/model.yaml").write_text("features: {amount: {scale: [0.9, 1]}}")
    run("--inventory-id model --only transfer,sensitivity --format json --out out --trial")
    attacker = json.loads(Path("out/result.json").read_text())["attackers"][0]
    assert {it["value"] for it in attacker["segments"]} <= {"Holder", "Third Party"}
    assert attacker["threat"]["frozen"][0]["feature"] == "fault"
    same_model = attacker["tests"]["transfer"]["challengers"][0]
    assert same_model["transferred"] == same_model["evasions"] > 0


def test_a_challenger_that_cannot_read_the_data_is_named_by_check(run):
    assert run(INIT)[0] == 0
    joblib.dump(LogisticRegression().fit(FLAGS.add_prefix("x"), FRAUD), "other.pkl")
    add_to_record("challengers: [{name: Second, artifact: other.pkl, threshold: 0.5}]")
    status, said = run("check")
    assert (status, said.count("The challenger 'Second'")) == (2, 1)


@pytest.mark.parametrize(("years", "status"), [(1, 0), (30, 3)])
def test_a_pass_must_hold_with_a_band_following_its_number(run, years, status):
    claims = CLAIMS[["age"]].assign(is_old=(CLAIMS.age > 50).astype(int))
    model = LogisticRegression().fit(claims, claims.is_old)
    model.coef_[:], model.intercept_[:] = [0, 8], -4
    joblib.dump(model, "model.pkl")
    claims.assign(is_fraud=claims.is_old).to_csv("data.csv", index=False)
    assert run(INIT)[0] == 0
    Path("action_spaces/model.yaml").write_text(f"features: {{age: {{shift: [-{years}, 0]}}}}")
    ended, said = run("--inventory-id model --only cost-to-evade,decision --format json --trial --out out")
    assert len(json.loads(Path("out/result.json").read_text())["cleared"]) == (0 if status else 2)
    assert (ended, "is_old follows from age" in said) == (status, True)
    assert ("with is_old following the moves" in said) == bool(status)
    assert run("verify out")[0] == 0


def test_a_move_to_a_category_that_nobody_has_bars_a_pass(run):
    assert run(INIT)[0] == 0
    Path("action_spaces/model.yaml").write_text("features: {fault: {set: Nobody}}")
    status, said = run("--inventory-id model --only cost-to-evade --format json --trial")
    assert (status, "Note: A move sets fault only to 'Nobody'" in said) == (3, True)


@pytest.mark.parametrize("save", [pd.DataFrame.to_csv, pd.DataFrame.to_parquet])
def test_a_tie_through_a_column_that_nothing_reads_is_found(run, save):
    usual = RNG.lognormal(1, 0.1, 400).round(2)
    claims = CLAIMS[["amount"]].assign(ratio=CLAIMS.amount / usual)
    joblib.dump(LogisticRegression().fit(claims, FRAUD), "model.pkl")
    save(claims.assign(usual=usual, is_fraud=FRAUD), "data.csv", index=False)
    assert run(INIT)[0] == 0
    Path("action_spaces/model.yaml").write_text("features: {amount: {scale: [0.5, 1]}}")
    run("--inventory-id model --only cost-to-evade --format json --trial --out out")
    [doubt] = json.loads(Path("out/result.json").read_text())["attackers"][0]["doubts"]
    assert 'derived: {ratio: "amount / usual"}' in doubt


def test_a_candidate_rule_cannot_read_a_column_that_moves_leave_behind(run):
    CLAIMS.assign(logged=np.log(CLAIMS.amount), is_fraud=FRAUD).to_csv("data.csv", index=False)
    assert run(INIT)[0] == 0
    add_to_record("candidate_rules: [logged > 1]")
    status, said = run("check")
    assert (status, "logged equals log(amount)" in said) == (2, True)


def test_a_tie_between_categories_is_found_behind_dummies(run):
    claims = CLAIMS.assign(side=CLAIMS.fault.map({"Holder": "ours", "Third Party": "theirs"}))
    joblib.dump(LogisticRegression().fit(pd.get_dummies(claims), FRAUD), "model.pkl")
    claims.assign(is_fraud=FRAUD).to_csv("data.csv", index=False)
    assert run(INIT)[0] == 0
    assert "derived:\n  side:" in Path("action_spaces/model.yaml").read_text()
    Path("action_spaces/model.yaml").write_text("features: {fault: {set: Third Party}}")
    status, said = run("check")
    assert (status, "side follows from fault" in said) == (2, True)


@pytest.mark.parametrize(
    ("space", "words"),
    [
        ("features: {is_fraud: {set: [0]}}", "'is_fraud' is the label"),
        ("features: {fault: [Holder, Third Party]}", "{set: [web, mobile]}"),
        ("features: {amount: {scale: [-0.2, 0.2]}}", "[0.8, 1.2]"),
        ("features: {age: {shift: [0, 1], when: fault == Holder}}", 'put quotes round it: "Holder"'),
        ("constraints: [age > 1 AND age < 99]", "lower case"),
    ],
)
def test_a_slip_in_the_action_space_gets_its_own_fix(run, space, words):
    run(INIT)
    Path("action_spaces/model.yaml").write_text(space)
    status, said = run("check")
    assert (status, words in said) == (2, True), said


def test_a_rule_on_a_flag_is_pointed_to_the_column_behind_it(run):
    run(INIT)
    add_to_record("candidate_rules: ['`fault_Third Party` == 1']")
    assert "is a flag that is made from 'fault'" in run("check")[1]


def test_init_passes_over_a_record_number_for_a_model_without_names(run):
    joblib.dump(LogisticRegression().fit(FLAGS.to_numpy(float), FRAUD), "model.pkl")
    FLAGS.assign(number=range(400), is_fraud=FRAUD).to_csv("data.csv", index=False)
    assert run(INIT)[0] == 0
    assert read_inventory(Path("model_inventory.yaml")).record("model").features == list(FLAGS)

    FLAGS.assign(branch=1, is_fraud=FRAUD).to_csv("data.csv", index=False)
    assert '--set "features=[A, B]"' in run(f"{INIT} --inventory-id B")[1]
    assert run(f"{INIT} --inventory-id B", "--set", f"features={list(FLAGS)}")[0] == 0


def test_init_asks_for_text_labels_in_its_own_terms(run):
    labels = np.where(FRAUD, "Suspicious", "Genuine")
    joblib.dump(LogisticRegression().fit(FLAGS, labels), "model.pkl")
    FLAGS.assign(outcome=labels).to_csv("data.csv", index=False)
    assert "--fraud-label" in run(INIT)[1]
    assert run(f"{INIT} --fraud-label Suspicious")[0] == 0


def test_init_writes_no_threshold_that_the_score_cannot_cross(run):
    assert run("init model.pkl --data data.csv --threshold 50")[0] == 2
    assert not Path("model_inventory.yaml").exists()


def test_the_main_job_says_what_comes_first(run):
    assert "validate init" in run("model.pkl --inventory-id A")[1]
    assert run("help init")[1].startswith("Usage: validate init")
    run(f"{INIT} --inventory-id FRD-7")
    assert "FRD-7" in run("model.pkl")[1]
    assert "inventory record" in run("model.pkl --inventory-id FRD-7 --threshold 0.3")[1]


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [
        ("action_spaces/", "action_spaces\\", 0, "no problems"),
        ("models:\n", "", 2, "not a list under `models`"),
        ("  - id", "    id", 2, "not a list under `models`"),
        ("threshold: 0.5", "threshold: 50%", 2, "cannot be '50%'"),
        ("threshold: 0.5", "threshold: 0.9999", 0, "no criterion can be met"),
        ("data: data.csv", "data: model.pkl", 2, "not a table"),
    ],
)
def test_a_slip_in_the_inventory_gets_at_most_one_message(run, caplog, old, new, status, words):
    run(INIT)
    path = Path("model_inventory.yaml")
    path.write_text(path.read_text().replace(old, new))
    ended, said = run("check")
    assert (ended, words in said, said.count("Fix:"), caplog.text) == (status, True, status // 2, ""), said


def test_a_draft_ties_a_category_to_the_one_that_it_follows_from(run):
    policy = np.random.default_rng(1).choice(["Sedan", "Sport"], 400) + np.array(" - " + CLAIMS.fault, str)
    table = CLAIMS.assign(policy=policy)
    columns = make_column_transformer((OneHotEncoder(), ["fault", "policy"]), remainder="passthrough")
    joblib.dump(make_pipeline(columns, LogisticRegression()).fit(table, FRAUD), "model.pkl")
    table.assign(is_fraud=FRAUD).to_csv("data.csv", index=False)
    run(INIT)
    space = read_spec(ActionSpace, Path("action_spaces/model.yaml"))
    assert "fault" not in space.features
    assert list(space.derived["fault"].evaluate({"policy": policy.astype(object)})) == list(CLAIMS.fault)
    assert "no problems" in run("check")[1]


def test_a_reader_that_stops_early_is_no_crash(run):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-uc", "from validator.cli import main; main()", *INIT.split()]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (2, "")
