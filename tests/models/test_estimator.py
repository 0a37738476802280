import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, IsolationForest, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from tests.models.records import FRAUD, LABELS, NUMBERS, TABLE, assert_proof_agrees, make_records
from validator.errors import CannotRun
from validator.inputs.dataset import Dataset
from validator.models.checks.naming import settle_features
from validator.models.estimator import EstimatorModel
from validator.models.model import ModelInfo, Unavailable
from validator.models.threshold import settle_threshold

X = TABLE[NUMBERS]
PLAIN = TABLE.replace("café", "cafe")
CATEGORICAL = PLAIN.assign(channel=pd.Categorical(PLAIN.channel, ["web", "cafe", "shop", "NA"]))


def linear(labels=LABELS, learner=LogisticRegression):
    return make_pipeline(StandardScaler(), learner()).fit(X, labels)


def declines(model, threshold=None):
    return model.score(TABLE) >= settle_threshold(model.info, threshold)


def test_columns_are_picked_by_name_from_a_wider_table():
    fitted = linear()
    assert np.array_equal(EstimatorModel(fitted).score(TABLE.iloc[:, ::-1]), fitted.predict_proba(X)[:, 1])
    with pytest.raises(CannotRun, match=r"(?s)'amount'.*'Amount'"):
        EstimatorModel(fitted).score(TABLE.rename(columns={"amount": "Amount"}))


def test_scores_have_the_same_bits_with_any_number_of_jobs():
    forest = RandomForestClassifier(12, min_samples_leaf=7, n_jobs=-1, random_state=0).fit(X, LABELS)
    large = make_records(10_000, seed=1)[0]
    assert np.array_equal(EstimatorModel(forest, 1).score(large), EstimatorModel(forest, 3).score(large))
    assert forest.n_jobs == 1


def test_a_column_that_the_pipeline_drops_is_not_needed():
    trained_on = X.assign(customer=range(len(X)))
    fitted = make_pipeline(make_column_transformer((StandardScaler(), [0, 1, 2])), LogisticRegression())
    model = EstimatorModel(fitted.fit(trained_on, LABELS))
    assert model.info.features == tuple(NUMBERS)
    assert np.array_equal(model.score(X), fitted.predict_proba(trained_on)[:, 1])
    assert_proof_agrees(model)


def test_the_data_reader_learns_which_columns_are_text():
    columns = make_column_transformer((OneHotEncoder(), ["channel"]), (StandardScaler(), NUMBERS))
    info = EstimatorModel(make_pipeline(columns, LogisticRegression()).fit(TABLE, LABELS)).info
    assert info.categories == {"channel": ("NA", "café", "shop", "web")}
    assert set(info.numbers) == set(NUMBERS)


@pytest.mark.parametrize(
    "learner",
    [
        LGBMClassifier(n_estimators=8, verbose=-1, min_data_per_group=5),
        XGBClassifier(n_estimators=8, enable_categorical=True),
        HistGradientBoostingClassifier(max_iter=8),
        CatBoostClassifier(iterations=8, cat_features=["channel"], verbose=0, allow_writing_files=False),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_native_categoricals_score_from_text_and_refit(learner):
    expected = learner.fit(CATEGORICAL, LABELS).predict_proba(CATEGORICAL)[:, 1]
    model, some = EstimatorModel(learner), (TABLE.channel != "café").to_numpy()
    assert "channel" in model.info.categories
    assert np.array_equal(model.score(PLAIN[some]), expected[some])
    again = model.refit(PLAIN, FRAUD, seed=0).score(PLAIN)
    assert np.array_equal(again, model.refit(PLAIN, FRAUD, seed=0).score(PLAIN))
    assert np.corrcoef(again, expected)[0, 1] > 0.95
    assert model.refit_work(10**6) > 10 * model.refit_work(10**4) > 0


def test_a_text_pipeline_takes_its_one_column():
    sessions = pd.DataFrame({"actions": np.where(FRAUD, "login pay", "login look pay"), "other": 1})
    fitted = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(sessions.actions, LABELS)
    settle_features(model := EstimatorModel(fitted), Dataset(sessions, FRAUD))
    assert np.array_equal(model.score(sessions), fitted.predict_proba(sessions.actions)[:, 1])
    with pytest.raises(CannotRun, match="one column of text"):
        settle_features(EstimatorModel(fitted), Dataset(sessions.assign(other="web"), FRAUD))


def test_a_vectorizer_of_lists_is_not_given_letters():
    lists = [["login", "pay"] if fraud else ["look"] for fraud in FRAUD]
    fitted = make_pipeline(TfidfVectorizer(analyzer=list), LogisticRegression()).fit(lists, LABELS)
    with pytest.raises(CannotRun, match="list of words"):
        EstimatorModel(fitted, features=["actions"])


@pytest.mark.parametrize("learner", [LogisticRegression, LinearSVC])
@pytest.mark.parametrize(("fraud", "legitimate"), [("fraud", "legit"), ("suspect", "fine"), (0, 1), (True, False)])
def test_either_class_can_be_fraud(fraud, legitimate, learner):
    fitted = linear(np.where(FRAUD, fraud, legitimate), learner)
    model = EstimatorModel(fitted, fraud_label=fraud)
    assert np.array_equal(declines(model, 0.5 if model.info.probability else 0), fitted.predict(X) == fraud)
    assert np.allclose(model.refit(TABLE, FRAUD, 0).score(TABLE), model.score(TABLE), atol=1e-3)
    assert_proof_agrees(model)


def test_classes_that_do_not_say_which_is_fraud_are_not_guessed():
    with pytest.raises(CannotRun, match="nothing says which is fraud"):
        EstimatorModel(linear(np.where(FRAUD, "A", "B")))
    with pytest.raises(CannotRun, match="a fraud model has two"):
        EstimatorModel(linear(np.arange(len(X)) % 3))


def test_a_score_for_legitimacy_declines_at_or_below_its_threshold():
    fitted = linear(1 - LABELS)
    model = EstimatorModel(fitted, higher_is="legitimate")
    assert np.array_equal(declines(model, 0.8), fitted.predict_proba(X)[:, 1] <= 0.8)


def test_an_anomaly_scorer_declines_its_outliers():
    forest = IsolationForest(n_estimators=5, random_state=0).fit(X)
    outliers = forest.predict(X) == -1
    assert np.array_equal(declines(EstimatorModel(forest), 0), outliers)
    assert np.array_equal(declines(EstimatorModel(forest, score="score_samples"), forest.offset_), outliers)
    assert np.array_equal(declines(EstimatorModel(forest, score="predict")), outliers)


class Rule:
    def __init__(self, yes, no):
        self.answers = yes, no

    def predict(self, table):
        return np.where(table.amount > 500, *self.answers)


def test_a_bare_predict_gives_decisions_and_an_unknown_one_is_no_approval():
    for answers, label in (((1, 0), None), (("fraud", "legit"), "yes"), (("stop", "go"), "stop"), ((1, 0), "yes")):
        model = EstimatorModel(Rule(*answers), features=NUMBERS, fraud_label=label)
        assert np.array_equal(declines(model), TABLE.amount > 500)
    for answers, label in ((("stop", "go"), None), ((0.9, 0.1), None)):
        with pytest.raises(CannotRun):
            EstimatorModel(Rule(*answers), features=NUMBERS, fraud_label=label).score(TABLE)


@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
@pytest.mark.parametrize("positive", [0, 1])
def test_a_threshold_wrapper_gives_the_threshold(method, positive):
    fixed = FixedThresholdClassifier(linear(), threshold=0.3, pos_label=positive, response_method=method)
    tuned = TunedThresholdClassifierCV(linear(), cv=2, thresholds=9, response_method=method)
    for wrapper in (fixed, tuned):
        assert np.array_equal(declines(EstimatorModel(wrapper.fit(X, LABELS))), wrapper.predict(X) == 1)


def test_the_threshold_is_never_assumed():
    assert settle_threshold(ModelInfo("", threshold=float(np.float32(0.31))), 0.31) == pytest.approx(0.31)
    for info, recorded, cause in (
        (ModelInfo(""), None, "Neither"),
        (ModelInfo("", threshold=0.3), 0.31, "0.31, and the artifact holds 0.3"),
        (ModelInfo("", probability=True), 31, "cannot cross"),
    ):
        with pytest.raises(CannotRun, match=cause):
            settle_threshold(info, recorded)


def test_a_refit_is_seeded_and_leaves_the_model_alone():
    model = EstimatorModel(RandomForestClassifier(5).fit(X, LABELS))
    before = model.score(TABLE)
    first, second, other = (model.refit(TABLE, ~FRAUD, seed).score(TABLE) for seed in (1, 1, 2))
    assert np.array_equal(first, second) and not np.array_equal(first, other)
    assert np.array_equal(model.score(TABLE), before)


def test_a_refit_without_a_feature_equals_one_that_never_had_it():
    blind = EstimatorModel(linear()).refit(TABLE, FRAUD, 0, without=["amount"])
    truth = make_pipeline(StandardScaler(), LogisticRegression()).fit(X[NUMBERS[1:]], LABELS)
    assert np.allclose(blind.score(TABLE), truth.predict_proba(X[NUMBERS[1:]])[:, 1])
    assert not blind.gradient(TABLE, ["amount", "age"])[:, 0].any()
    assert_proof_agrees(blind)


def test_a_refit_keeps_what_a_search_or_early_stopping_chose():
    search = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 3]}, cv=2).fit(X, LABELS)
    assert EstimatorModel(search).refit(TABLE, FRAUD, 0).estimator.max_depth == 3
    stopped = XGBClassifier(n_estimators=50, early_stopping_rounds=1).fit(
        X, LABELS, eval_set=[(X, 1 - LABELS)], verbose=0
    )
    assert np.array_equal(EstimatorModel(stopped).refit(TABLE, FRAUD, 0).score(TABLE), stopped.predict_proba(X)[:, 1])


def test_a_refit_keeps_the_columns_that_a_selector_chose():
    categoricals, dates = (make_column_selector(dtype_include=kind) for kind in ("category", "datetime"))
    columns = make_column_transformer((OneHotEncoder(), categoricals), (OneHotEncoder(), dates))
    fitted = make_pipeline(columns, LogisticRegression()).fit(CATEGORICAL, LABELS)
    again = EstimatorModel(fitted).refit(PLAIN, FRAUD, 0)
    assert np.allclose(again.score(PLAIN), fitted.predict_proba(CATEGORICAL)[:, 1])


def test_a_frozen_model_is_not_passed_off_as_refitted():
    with pytest.raises(Unavailable, match="frozen"):
        EstimatorModel(CalibratedClassifierCV(FrozenEstimator(linear())).fit(X, LABELS)).refit(TABLE, FRAUD, 0)


@pytest.mark.parametrize("named", [True, False])
def test_a_scorecards_last_bit_does_not_depend_on_the_batch(named):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 30, (100, 7)) / 10, columns=list("abcdefg"))
    fitted = LogisticRegression().fit(table if named else table.to_numpy(), np.arange(100) % 2)
    fitted.coef_, fitted.intercept_ = np.array([[0.1, 0.2, 0.3, 0.7, 0.1, 0.3, 0.2]]), np.array([-3.6])
    model = EstimatorModel(fitted, features=list(table))
    by_rows = pd.DataFrame(np.ascontiguousarray(table), columns=table.columns, copy=False)
    assert model.score(by_rows).tolist() == model.score(table).tolist()
    for size in (1, 7, 33):
        parts = [model.score(table[start : start + size]) for start in range(0, 100, size)]
        assert np.concatenate(parts).tolist() == model.score(table).tolist()
