"""Pickles are made here by the real old libraries. Their environments are built once and kept in the user's cache."""

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tests.models.records import FRAUD, LABELS, NUMBERS, TABLE, assert_proof_agrees, load, save
from validator.errors import CannotRun
from validator.models.environment import wire
from validator.models.environment.build import environment_with
from validator.models.environment.needs import find_needs
from validator.models.plan import Contents

TRAIN = """
import json, sys, joblib, pandas as pd
from sklearn import compose, ensemble, linear_model, pipeline, preprocessing
table = pd.DataFrame(json.load(open("table.json")))
labels = table.pop("label")
columns = compose.make_column_transformer((preprocessing.OneHotEncoder(sparse_output=False), ["channel"]),
                                          (preprocessing.StandardScaler(), ["amount"]), remainder="passthrough")
model = pipeline.make_pipeline(columns, {learner}).fit(table, labels)
joblib.dump({{"preprocessor": model[0], "model": model[1]}}, "model.pkl", compress=3)
json.dump(model.predict_proba(table)[:, 1].tolist(), open("scores.json", "w"))
"""
FOREST = "ensemble.RandomForestClassifier(4, max_depth=4, random_state=0)"
BOOSTING = "ensemble.GradientBoostingClassifier(n_estimators=4, random_state=0)"
HISTOGRAM = "ensemble.HistGradientBoostingClassifier(max_iter=4)"
LINEAR = "linear_model.LogisticRegression(max_iter=500)"


def run(python, script, folder):
    (folder / "table.json").write_text(json.dumps(TABLE.assign(label=LABELS).to_dict("list")))
    (folder / "train.py").write_text(script)
    subprocess.run([python, "-E", "train.py"], cwd=folder, check=True)
    return np.array(json.loads((folder / "scores.json").read_text()))


def python_with(version, folder):
    return environment_with(*find_needs(Contents(versions={("sklearn", version)}), [], folder).recipe(), folder)


def claiming(version, folder):
    """A pickle of today's library that records another version."""
    fitted = LogisticRegression().fit(TABLE[NUMBERS], LABELS)
    path, own = save(folder, fitted), fitted.__getstate__()["_sklearn_version"].encode()
    path.write_bytes(path.read_bytes().replace(own, version.encode().ljust(len(own), b"0")))
    return path


@pytest.mark.parametrize(
    ("version", "learner"),
    [
        ("1.2.2", HISTOGRAM),
        ("1.3.2", FOREST),
        ("1.4.2", BOOSTING),
        ("1.5.2", LINEAR),
        ("1.6.1", FOREST),
        ("1.7.2", HISTOGRAM),
        ("1.8.0", BOOSTING),
    ],
)
def test_an_old_model_scores_as_in_its_own_environment_and_is_proven(tmp_path, version, learner):
    expected = run(python_with(version, tmp_path), TRAIN.format(learner=learner), tmp_path)
    model = load(tmp_path / "model.pkl")
    assert model.info.versions["scikit-learn"] == version
    assert np.array_equal(model.score(TABLE.iloc[:, ::-1]), expected)
    assert_proof_agrees(model)
    assert np.allclose(model.refit(TABLE, FRAUD, 0).score(TABLE), expected)
    with pytest.raises(CannotRun, match="unknown categories"):
        model.score(TABLE.assign(channel="post"))
    model.close()


def test_a_named_environment_needs_only_the_models_own_libraries(tmp_path):
    python = environment_with(["3.11"], ["scikit-learn==1.3.2", "scipy<1.12"], tmp_path)
    script = """
import json, pickle
from sklearn.tree import DecisionTreeClassifier
table = json.load(open("table.json"))
rows = list(zip(table["amount"], table["age"]))
model = DecisionTreeClassifier(max_depth=3).fit(rows, table["label"])
pickle.dump(model, open("model.pkl", "wb"))
json.dump(model.predict_proba(rows)[:, 1].tolist(), open("scores.json", "w"))
"""
    expected = run(python, script, tmp_path)
    model = load(tmp_path / "model.pkl", python=python.parents[1], features=["amount", "age"])
    assert np.array_equal(model.score(TABLE), expected)
    assert not list(python.parents[1].glob("lib/*/site-packages/pandas"))
    model.close()


def test_a_named_environment_of_another_version_is_refused(tmp_path):
    with pytest.raises(CannotRun, match=r"saved with scikit-learn 1\.3\.20?, and this environment has"):
        load(claiming("1.3.2", tmp_path), python=sys.prefix)
    with pytest.raises(CannotRun, match="cannot be started"):
        load(tmp_path / "model.pkl", python=tmp_path / "absent")


def test_without_an_environment_the_run_stops_and_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("VALIDATE_ENVIRONMENTS", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_NO_CACHE", "1")
    with pytest.raises(CannotRun, match=r"(?s)could not be built.*--python.*pip install .*scikit-learn==1\.5\.1"):
        load(claiming("1.5.1", tmp_path))
    assert not any((tmp_path / "cache").iterdir())


def test_a_file_chooses_only_versions_of_known_packages(tmp_path):
    contents = Contents(packages={"stranger", "lightgbm"}, versions={("sklearn", "1.3.2")}, bounds={"lightgbm<4"})
    requirements = find_needs(contents, [], tmp_path).recipe()[1]
    assert {"scikit-learn==1.3.2", "lightgbm<4", "numpy<2"} <= set(requirements)
    assert "stranger" not in requirements
    for versions, cause in ((["1.3.2 --index-url x"], "as its version"), (["1.3.2", "1.6.1"], "Parts of the model")):
        with pytest.raises(CannotRun, match=cause):
            find_needs(Contents(versions={("sklearn", version) for version in versions}), [], tmp_path)


def test_the_authors_code_is_used_without_running_the_training_script(tmp_path):
    (tmp_path / "ratios.py").write_text(
        "from os import mkdir\ndef per_year(table): return table.amount / (table.age + 1)"
    )
    script = """
import json, joblib, pandas as pd
from sklearn import base, linear_model, pipeline, preprocessing
from ratios import per_year
RISK = {"web": 2}
RISK["shop"] = 1
table = pd.DataFrame(json.load(open("table.json")))
labels = table.pop("label")
class Features(base.BaseEstimator, base.TransformerMixin):
    def __init__(self, ratio): self.ratio = ratio
    def fit(self, table, labels): return self
    def transform(self, table):
        print("noise on standard output")
        return pd.DataFrame({"ratio": self.ratio(table), "risk": table.channel.map(RISK).fillna(0)})
model = pipeline.make_pipeline(Features(per_year), linear_model.LogisticRegression()).fit(table, labels)
joblib.dump(model, "model.pkl")
json.dump(model.predict_proba(table)[:, 1].tolist(), open("scores.json", "w"))
"""
    expected = run(sys.executable, script, tmp_path)
    (tmp_path / "table.json").unlink()  # the script as a whole would now fail
    with pytest.raises(CannotRun, match=r"(?s)__main__\.Features.*ratios\.per_year.*--code"):
        load(tmp_path / "model.pkl")
    model = load(tmp_path / "model.pkl", code=[tmp_path / "train.py", tmp_path / "ratios.py"])
    model.name_features(TABLE.columns)
    assert np.array_equal(model.score(TABLE), expected)
    assert set(model.info.companions) == {"train.py", "ratios.py"}
    model.close()
    (tmp_path / "model.pkl").write_bytes(b"\x80\x02cratios\nmkdir\n.")
    with pytest.raises(CannotRun, match=r"ratios\.mkdir"):
        load(tmp_path / "model.pkl", code=tmp_path)


def test_tables_cross_the_line_unchanged():
    table = pd.DataFrame(
        {
            "number": np.float32([1.5, np.nan]),
            "flag": [True, False],
            "text": pd.Series(["NA", np.nan], dtype=object),
            "kind": pd.Categorical(["b", None], ["b", "a"], ordered=True),
            "when": pd.to_datetime(["2024-01-01", None]).tz_localize("Europe/London").as_unit("ns"),
        }
    )
    stream = io.BytesIO()
    wire.send(stream, table.assign(count=pd.array([1, None], "Int64"), whole=pd.array([1, 2], "Int64")))
    assert b"pandas" not in stream.getvalue() and b"numpy" not in stream.getvalue()
    received = wire.receive(io.BytesIO(stream.getvalue()))
    expected = table.assign(count=[1, np.nan], whole=[1, 2])
    pd.testing.assert_frame_equal(received.astype({"text": object}), expected)
