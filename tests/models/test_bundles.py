import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, MinMaxScaler, OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from tests.models.records import FRAUD, LABELS, NUMBERS, TABLE, assert_proof_agrees, load, save
from validator.errors import CannotRun
from validator.inputs.dataset import Dataset
from validator.models.checks.naming import settle_features
from validator.models.threshold import settle_threshold

X = TABLE[NUMBERS]
SCALER = StandardScaler().fit(X)
LINEAR = LogisticRegression().fit(SCALER.transform(X), LABELS)
EXPECTED = LINEAR.predict_proba(SCALER.transform(X))[:, 1]


def assert_reads_as(model, expected):
    shuffled = TABLE.iloc[:, ::-1]
    assert np.allclose(model.score(shuffled), expected, rtol=0, atol=1e-12)
    assert np.corrcoef(model.refit(shuffled, FRAUD, 0).score(shuffled), expected)[0, 1] > 0.9
    assert_proof_agrees(model)


def test_a_bundle_gives_its_scaler_threshold_and_names(tmp_path):
    nameless = StandardScaler().fit(X.to_numpy())
    bundle = {"model": LINEAR, "scaler": nameless, "threshold": np.float64(0.3), "feature_names": X.columns, "auc": 0.9}
    model = load(save(tmp_path, bundle))
    assert_reads_as(model, EXPECTED)
    assert settle_threshold(model.info, None) == 0.3


def test_a_tuple_is_a_bundle_too(tmp_path):
    assert_reads_as(load(save(tmp_path, (LINEAR, SCALER, 0.3))), EXPECTED)


def test_preprocessing_can_be_in_other_files(tmp_path):
    files = [save(tmp_path, NUMBERS, "columns.pkl"), save(tmp_path, StandardScaler().fit(X.to_numpy()), "scaler.pkl")]
    model = load(save(tmp_path, LINEAR), preprocessing=files)
    assert_reads_as(model, EXPECTED)
    assert set(model.info.companions) == {"columns.pkl", "scaler.pkl"}


def test_feature_names_may_be_those_after_the_preprocessor(tmp_path):
    columns = make_column_transformer((OneHotEncoder(), ["channel"]), (StandardScaler(), NUMBERS)).fit(TABLE)
    fitted = LogisticRegression().fit(columns.transform(TABLE), LABELS)
    bundle = {"preprocessor": columns, "classifier": fitted, "feature_names": columns.get_feature_names_out()}
    assert_reads_as(load(save(tmp_path, bundle)), fitted.predict_proba(columns.transform(TABLE))[:, 1])


@pytest.mark.parametrize("scaled", [["velocity", "amount"], list(TABLE.columns), []])
@pytest.mark.parametrize(
    "learner",
    [
        RandomForestClassifier(4, max_depth=4, random_state=0),
        XGBClassifier(n_estimators=4),
        LGBMClassifier(n_estimators=4, verbose=-1),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_encoders_and_a_scaler_replace_their_own_columns(tmp_path, learner, scaled):
    encoder = LabelEncoder().fit(TABLE.channel)
    ready, bundle = TABLE.assign(channel=encoder.transform(TABLE.channel)), {"label_encoders": {"channel": encoder}}
    if scaled:
        bundle["scaler"] = StandardScaler().fit(ready[scaled])
        ready[scaled] = bundle["scaler"].transform(ready[scaled])
    model = load(save(tmp_path, {"model": learner.fit(ready, LABELS), **bundle}))
    assert set(model.info.categories["channel"]) == set(TABLE.channel)
    assert_reads_as(model, learner.predict_proba(ready)[:, 1])


def test_an_imputer_comes_before_a_scaler(tmp_path):
    gaps = X.assign(amount=X.amount.where(X.age > 9))
    whole = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression()).fit(gaps, LABELS)
    model = load(save(tmp_path, {"scaler": whole[1], "model": whole[2], "imputer": whole[0]}))
    assert np.array_equal(model.score(gaps), whole.predict_proba(gaps)[:, 1])


def test_an_encoder_of_the_label_says_which_class_is_fraud(tmp_path):
    encoder = LabelEncoder()
    fitted = LogisticRegression().fit(X, encoder.fit_transform(np.where(FRAUD, "fraud", "legit")))
    model = load(save(tmp_path, {"model": fitted, "label_encoder": encoder}), fraud_label="fraud")
    assert np.array_equal(model.score(TABLE), fitted.predict_proba(X)[:, 0])


def test_lightgbm_takes_names_with_spaces(tmp_path):
    spaced = X.rename(columns={"amount": "paid amount"})
    fitted = LGBMClassifier(n_estimators=4, verbose=-1).fit(spaced, LABELS)
    for keys in ({}, {"features": list(spaced.columns)}):
        model = load(save(tmp_path, fitted), **keys)
        settle_features(model, Dataset(spaced, FRAUD))
        assert np.array_equal(model.score(spaced), fitted.predict_proba(spaced)[:, 1])
        assert_proof_agrees(model, spaced)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ({"other": LogisticRegression().fit(X, LABELS)}, "several models"),
        ({"unit": MinMaxScaler().fit(X)}, "in which order"),
        ({"model": make_pipeline(SCALER, LINEAR)}, "already has one"),
        ({"threshold": 0.5, "best_threshold": 0.3}, "several thresholds"),
        ({"le": LabelEncoder().fit(list("abc"))}, "does not read"),
        ({"prepare": np.log1p}, "how the bundle's 'prepare' applies"),
        ({"scaler": StandardScaler().fit(X[["amount"]])}, "takes 1 of the model's 3"),
        ({"model": None}, "no model"),
        ({"scaler": StandardScaler().fit(np.eye(2)), "features": NUMBERS}, "nothing says which"),
    ],
)
def test_an_ambiguous_bundle_is_not_guessed(tmp_path, extra, cause):
    with pytest.raises(CannotRun, match=rf"model\.pkl.*{cause}"):
        load(save(tmp_path, {"model": LINEAR, "scaler": SCALER, **extra}))


def test_the_record_settles_an_ambiguous_bundle(tmp_path):
    bundle = {"a": LINEAR, "b": LINEAR, "unit": MinMaxScaler().fit(X), "z": SCALER, "threshold": 0.5, "cutoff": 0.3}
    model = load(save(tmp_path, bundle), bundle=["z", "b"], threshold=0.3)
    assert np.array_equal(model.score(TABLE), EXPECTED)
    assert model.info.threshold == 0.3


def test_a_function_applies_where_the_record_lists_it(tmp_path):
    fitted = LogisticRegression().fit(np.tanh(X), LABELS)
    model = load(save(tmp_path, {"model": fitted, "prepare": np.tanh}), bundle=["prepare", "model"], features=NUMBERS)
    assert np.allclose(model.score(TABLE), fitted.predict_proba(np.tanh(X))[:, 1])


def test_a_scaler_alone_is_no_model(tmp_path):
    for thing in (SCALER, pd.DataFrame(), 3):
        with pytest.raises(CannotRun, match=f"holds a {type(thing).__name__}"):
            load(save(tmp_path, thing))
