import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from tests.models.records import FRAUD, LABELS, NUMBERS, TABLE, load, make_records, save
from validator.errors import CannotRun
from validator.inputs.dataset import Dataset
from validator.models.checks.naming import settle_features
from validator.models.checks.ranking import auc_gain, placements
from validator.models.checks.sanity import check_scores
from validator.models.estimator import EstimatorModel
from validator.models.model import Unavailable

HOLDOUT = Dataset(*make_records(600, seed=1))
FITTED = make_pipeline(StandardScaler(), LogisticRegression()).fit(TABLE[NUMBERS], LABELS)
TRUE = FITTED.predict_proba(HOLDOUT.table[NUMBERS])[:, 1]


class Altered:
    def __init__(self, change):
        self.change = change

    def predict_proba(self, table):
        return self.change(FITTED.predict_proba(table)[:, 1])


def check(change=lambda scores: scores, dataset=HOLDOUT, **keys):
    model = EstimatorModel(Altered(change), features=NUMBERS)
    return " ".join(check_scores(model, dataset, model.score(dataset.table), **keys))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(0, 4), min_size=4, max_size=30))
def test_the_auc_is_scikit_learns(scores):
    fraud = np.arange(len(scores)) % 2 == 0
    assert auc_gain(*placements(np.array(scores), fraud))[0] == pytest.approx(roc_auc_score(fraud, scores))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda scores: scores * 117, "outside 0 to 1"),
        (lambda scores: np.where(scores > 0.9, np.nan, scores), "not finite"),
        (lambda scores: scores * np.random.default_rng().uniform(0.9, 1, len(scores)), "not repeatable"),
        (lambda scores: scores / 99 / scores.mean(), "not repeatable"),
        (lambda scores: 1 - scores, "flipped"),
        (np.ones_like, "no better than chance"),
    ],
)
def test_the_wrong_model_is_named_and_not_reported_on(change, cause):
    with pytest.raises(CannotRun, match=cause):
        check(change)


def test_too_few_frauds_are_said_to_be():
    assert "too few" in check(dataset=Dataset(TABLE.head(12), FRAUD[:12]))


def test_a_weak_model_is_not_taken_for_the_wrong_one_on_a_dozen_frauds():
    table = HOLDOUT.table.iloc[np.argsort(TRUE)[:600:6]]
    fraud = np.isin(np.arange(100), np.arange(15, 100, 7.6).astype(int))
    assert 0.55 < roc_auc_score(fraud, np.arange(100)) < 0.6
    assert "too few" in check(dataset=Dataset(table, fraud))


def test_production_scores_agree_to_their_own_rounding():
    for production in (TRUE, TRUE.round(2), TRUE.round(4).astype(np.float32), np.where(TRUE < 0.1, np.nan, TRUE)):
        assert "agree with production" in check(production=production)
    assert "agree with production" in check(production=TRUE >= 0.3, threshold=0.3)
    for production in (TRUE + 0.001, (TRUE * 0.95).round(2), TRUE >= 0.5):
        with pytest.raises(CannotRun, match="differ from the production scores"):
            check(production=production, threshold=0.3)


@pytest.mark.parametrize(
    "learner", [make_pipeline(StandardScaler(), LogisticRegression()), RandomForestClassifier(10, random_state=0)]
)
def test_a_nameless_model_gets_the_right_columns_or_none(learner):
    learner.fit(TABLE[NUMBERS].to_numpy(), LABELS)

    def settled(columns, **keys):
        model = EstimatorModel(learner)
        settle_features(model, Dataset(HOLDOUT.table[columns], HOLDOUT.fraud), **keys)
        return model

    model = settled(list(TABLE.columns), exclude=["channel"])
    assert np.allclose(model.score(TABLE), learner.predict_proba(TABLE[NUMBERS].to_numpy())[:, 1])
    assert "amount, age, velocity" in model.info.notes[0]
    assert not model.info.order_is_assumed
    for columns in (list(TABLE.columns), ["age", "amount", "velocity"], ["amount", "velocity", "age"], NUMBERS[::-1]):
        with pytest.raises(CannotRun, match="under `features`"):
            settled(columns)
    with pytest.raises(CannotRun, match="under `features`"):
        EstimatorModel(learner).score(TABLE[NUMBERS])


def test_columns_that_nothing_tells_apart_are_not_taken_on_trust():
    def alike(table, seed):
        return table[NUMBERS].assign(other=np.random.default_rng(seed).normal(size=len(table)))

    fitted = make_pipeline(StandardScaler(), LogisticRegression()).fit(alike(TABLE, 2).to_numpy(), LABELS)
    data = Dataset(alike(HOLDOUT.table, 3), HOLDOUT.fraud)
    for is_reconciled in (False, True):
        settle_features(model := EstimatorModel(fitted), data, is_reconciled=is_reconciled)
        assert (model.info.features, model.info.order_is_assumed) == (tuple(data.table), not is_reconciled)


@pytest.mark.parametrize("learner", [LogisticRegression(), LinearSVC()])
def test_a_missing_scaler_that_keeps_the_ranking_stops_the_run(learner):
    def small(table):
        return table[NUMBERS].assign(amount=table.amount / 2000 - 9, age=table.age / 300)

    fitted = make_pipeline(StandardScaler(), learner).fit(small(TABLE), LABELS)[-1]
    model, data = EstimatorModel(fitted, features=NUMBERS), Dataset(small(HOLDOUT.table), HOLDOUT.fraud)
    scores, limits = model.score(data.table), np.full(600, 0.5)
    assert roc_auc_score(data.fraud, scores) > 0.8
    with pytest.raises(CannotRun, match="once its columns are scaled"):
        check_scores(model, data, scores, limits=limits)
    assert check_scores(model, data, scores, limits=limits, production=scores)


@pytest.mark.parametrize("threshold", [0.5, 0.999999])
@pytest.mark.parametrize(
    "learner",
    [
        LogisticRegression(C=1e-7),
        LogisticRegression(class_weight={0: 500}),
        RandomForestClassifier(3, max_depth=1, random_state=0),
    ],
)
def test_a_weak_model_or_a_high_threshold_is_no_missing_scaler(learner, threshold):
    model = EstimatorModel(learner.fit(TABLE[NUMBERS], LABELS))
    assert check_scores(model, HOLDOUT, model.score(HOLDOUT.table), limits=np.full(600, threshold))


def test_gaps_that_production_would_fill_are_not_scored_as_gaps(tmp_path):
    forest = RandomForestClassifier(5, random_state=0).fit(TABLE[NUMBERS], LABELS)
    artifact = save(tmp_path, {"model": forest, "medians": TABLE[NUMBERS].median()})
    gaps = Dataset(HOLDOUT.table.assign(age=HOLDOUT.table.age.where(HOLDOUT.table.index > 9)), HOLDOUT.fraud)
    for model, data in ((load(artifact), HOLDOUT), (load(artifact, bundle=["model"]), gaps)):
        assert check_scores(model, data, model.score(data.table))
    with pytest.raises(CannotRun, match="'age' has missing values"):
        check_scores(load(artifact), gaps, model.score(gaps.table))


def test_a_cause_that_can_reach_a_report_quotes_no_record():
    model, table = EstimatorModel(FITTED), TABLE.assign(amount="Ada Lovelace")
    with pytest.raises(CannotRun, match="Ada Lovelace") as refusal:
        model.score(table)
    with pytest.raises(Unavailable) as reason:
        model.refit(table, FRAUD, 0)
    assert "Ada" not in refusal.value.problems[0].cause + str(reason.value)
