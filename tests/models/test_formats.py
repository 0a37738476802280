import json
import os
import sys

import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
import yaml
from catboost import CatBoostClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from tests.models.networks import write_network
from tests.models.records import FRAUD, LABELS, NUMBERS, TABLE, assert_proof_agrees, load, save
from validator.errors import CannotRun
from validator.models.model import Unavailable

X = TABLE[NUMBERS]
CATEGORICAL = TABLE.assign(channel=pd.Categorical(TABLE.channel, ["web", "café", "shop", "NA"]))


def to_onnx(*arguments, **options):
    """The converter lags behind scikit-learn's releases."""
    return pytest.importorskip("skl2onnx", exc_type=ImportError).to_onnx(*arguments, **options)


def assert_scores(model, expected, tolerance=0):
    assert np.allclose(model.score(TABLE.iloc[:, ::-1]), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("name", ["model.json", "model.ubj", "booster.pkl"])
def test_xgboost(tmp_path, name):
    fitted = xgboost.XGBClassifier(n_estimators=30, enable_categorical=True, early_stopping_rounds=2, max_depth=3)
    fitted.fit(CATEGORICAL[:200], LABELS[:200], eval_set=[(CATEGORICAL[200:], LABELS[200:])], verbose=False)
    save(tmp_path, fitted.get_booster(), name) if name.endswith("pkl") else fitted.save_model(tmp_path / name)
    with pytest.raises(CannotRun, match="does not record the categories of 'channel'"):
        load(tmp_path / name)  # it garbles a name that is not ASCII
    model = load(tmp_path / name, categories={"channel": list(CATEGORICAL.channel.cat.categories)})
    every_tree = (0, fitted.get_booster().num_boosted_rounds()) if name == "booster.pkl" else None
    assert_scores(model, fitted.predict_proba(CATEGORICAL, iteration_range=every_tree)[:, 1])
    assert_proof_agrees(model)
    with pytest.raises(Unavailable, match="does not record how it was trained"):
        model.refit_work(100)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_lightgbm(tmp_path, newline):
    settings = {"objective": "binary", "verbose": -1, "num_leaves": 5, "min_data_per_group": 5, "lambda_l2": 3}
    booster, path = lightgbm.train(settings, lightgbm.Dataset(CATEGORICAL, LABELS), 8), tmp_path / "model.txt"
    booster.save_model(path)
    path.write_text(path.read_text(), newline=newline)
    for model in (load(path), load(save(tmp_path, booster))):
        assert_scores(model, booster.predict(CATEGORICAL))
        assert_scores(model.refit(TABLE, FRAUD, 0), booster.predict(CATEGORICAL), 1e-9)
        assert_proof_agrees(model)
    path.write_text(path.read_text()[:1500])
    with pytest.raises(CannotRun, match="ends early"):
        load(path)


@pytest.mark.parametrize("layout", ["cbm", "json"])
def test_catboost(tmp_path, layout):
    fitted = CatBoostClassifier(iterations=5, depth=3, verbose=0, allow_writing_files=False, thread_count=1)
    fitted.fit(X, LABELS).save_model(str(tmp_path / "model"), layout)
    model = load(tmp_path / "model")
    assert_scores(model, fitted.predict_proba(X)[:, 1], 1e-12)
    assert_proof_agrees(model)


def test_skops(tmp_path):
    fitted = make_pipeline(StandardScaler(), RandomForestClassifier(3)).fit(X, LABELS)
    skops.io.dump({"model": fitted, "threshold": 0.4}, tmp_path / "model.skops")
    model = load(tmp_path / "model.skops")
    assert_scores(model, fitted.predict_proba(X)[:, 1])
    assert model.info.threshold == 0.4
    skops.io.dump(make_pipeline(FunctionTransformer(os.getcwd), fitted), tmp_path / "model.skops")
    with pytest.raises(CannotRun, match=r"\.getcwd"):
        load(tmp_path / "model.skops")


@pytest.mark.parametrize("zipmap", [True, False])
@pytest.mark.parametrize(("fraud", "legitimate"), [(1, 0), ("fraud", "legit"), ("suspect", "fine")])
def test_onnx_with_one_input_and_a_separate_scaler(tmp_path, fraud, legitimate, zipmap):
    scaler = StandardScaler().fit(X)
    fitted = LogisticRegression().fit(scaler.transform(X), np.where(FRAUD, fraud, legitimate))
    network = to_onnx(fitted, np.zeros((1, 3), np.float32), options={"zipmap": zipmap})
    (tmp_path / "model.onnx").write_bytes(network.SerializeToString())
    model = load(tmp_path / "model.onnx", preprocessing=save(tmp_path, scaler), fraud_label=fraud)
    assert_scores(model, fitted.predict_proba(scaler.transform(X))[:, list(fitted.classes_).index(fraud)], 1e-6)


def test_onnx_with_an_input_for_each_column(tmp_path):
    table = TABLE.astype({"channel": object, **dict.fromkeys(NUMBERS, np.float32)})
    columns = make_column_transformer((OneHotEncoder(), ["channel"]), (StandardScaler(), NUMBERS))
    fitted = make_pipeline(columns, LogisticRegression()).fit(table, LABELS)
    (tmp_path / "model.onnx").write_bytes(to_onnx(fitted, table[:1]).SerializeToString())
    for features in (None, list(TABLE.columns[::-1])):
        model = load(tmp_path / "model.onnx", features=features)
        assert_scores(model, fitted.predict_proba(table)[:, 1], 1e-5)
        assert list(model.info.categories) == ["channel"]


@pytest.mark.parametrize(("kind", "numbers", "batch"), [("lstm", 1, "N"), ("cnn", 0, 2), ("tcn", 1, "N")])
def test_networks_read_sessions(tmp_path, kind, numbers, batch):
    score = write_network(tmp_path / "model.onnx", kind, ids=4, length=4, numbers=numbers, batch=batch)
    (tmp_path / "ids.json").write_text(json.dumps({"login": 1, "look": 2, "pay": 3}))
    table = pd.DataFrame({"amount": [0.1, 0.5, -1], "session": ["login pay", "", "login look look look pay"]})
    for padding, first in (("start", [0, 0, 1, 3]), ("end", [1, 3, 0, 0])):
        vocabulary = {"column": "session", "file": tmp_path / "ids.json", "padding": padding}
        model = load(tmp_path / "model.onnx", vocabulary=vocabulary, features=["amount"] if numbers else None)
        expected = score(np.array([first, [0, 0, 0, 0], [2, 2, 2, 3]]), *[table.amount] * numbers)
        assert np.allclose(model.score(table), expected, atol=1e-5)
    with pytest.raises(CannotRun, match="'steal' is not in the network's vocabulary"):
        model.score(table.assign(session="login steal"))


def test_an_mlflow_folder_names_the_file_and_its_columns(tmp_path):
    fitted = LogisticRegression().fit(X.to_numpy(), LABELS)
    save(tmp_path, fitted)
    signature = {"inputs": json.dumps([{"type": "double", "name": name} for name in NUMBERS])}

    def describe(**flavours):
        (tmp_path / "MLmodel").write_text(yaml.safe_dump({"flavors": flavours, "signature": signature}))
        return load(tmp_path)

    assert_scores(describe(sklearn={"pickled_model": "model.pkl"}), fitted.predict_proba(X.to_numpy())[:, 1], 1e-12)
    with pytest.raises(CannotRun, match="outside its folder"):
        describe(sklearn={"pickled_model": "../model.pkl"})
    with pytest.raises(CannotRun, match="mlflow models serve"):
        describe(python_function={})


def test_a_missing_library_is_named_with_its_command(tmp_path, monkeypatch):
    write_network(tmp_path / "model.onnx", "cnn", ids=4, length=4)
    pickle = save(tmp_path, lightgbm.LGBMClassifier(n_estimators=1, verbose=-1).fit(X, LABELS))
    for name in ("onnxruntime", "lightgbm", "lightgbm.sklearn"):
        monkeypatch.setitem(sys.modules, name, None)
    for path, extra in ((tmp_path / "model.onnx", "onnx"), (pickle, "lightgbm")):
        with pytest.raises(CannotRun, match=rf'pip install "\.\[{extra}\]"'):
            load(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("amount,age\n1,2\n", "not a model file"), ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull")],
)
def test_another_kind_of_file_is_named(tmp_path, text, cause):
    (tmp_path / "model.pkl").write_text(text)
    with pytest.raises(CannotRun, match=cause):
        load(tmp_path / "model.pkl")
