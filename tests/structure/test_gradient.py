import numpy as np
import pytest
from scipy.special import logit
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, OneHotEncoder, StandardScaler

from tests.structure.readings import NUMBERS, records
from validator.models.gradient import Gradient
from validator.models.model import Unavailable
from validator.models.structure.output import Output

pytestmark = pytest.mark.filterwarnings("ignore")


def gradient(model, table, features, column=1):
    output = Output("predict_proba", column)
    return Gradient(model, output, features=list(table), prepare=lambda rows: rows)(table, features)


@pytest.mark.parametrize("column", [0, 1])
def test_a_confident_record_keeps_the_linear_models_slope(column):
    table, fraud = records(0)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(table[NUMBERS], fraud)
    confident = table[NUMBERS][:5].assign(amount=1e6)
    assert (model.predict_proba(confident)[:, 1] == 1).all()
    expected = model[-1].coef_[0] / model[0].scale_ * (1 if column else -1)
    assert np.allclose(gradient(model, confident, NUMBERS, column), expected, rtol=1e-6)


@pytest.mark.parametrize("mixing", [False, True])
@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic", "identity"])
def test_a_networks_slope_matches_differences_of_its_own_scores(activation, mixing):
    table, fraud = records(1)
    numeric = make_pipeline(FunctionTransformer(np.arcsinh), PCA(3) if mixing else StandardScaler())
    columns = make_column_transformer((OneHotEncoder(), ["channel"]), (numeric, NUMBERS))
    network = MLPClassifier((6, 4), activation=activation, max_iter=10, random_state=0)
    model, table = make_pipeline(columns, network).fit(table, fraud), table[:20]

    def margin(feature, by):
        return logit(model.predict_proba(table.assign(**{feature: table[feature] + by}))[:, 1])

    expected = np.transpose([(margin(feature, 1e-6) - margin(feature, -1e-6)) / 2e-6 for feature in NUMBERS])
    assert np.allclose(gradient(model, table, NUMBERS), expected, atol=1e-6)


@pytest.mark.parametrize("learner", [LogisticRegression(), MLPClassifier((4,), activation="tanh", random_state=0)])
def test_the_slope_beside_a_text_follows_that_text(learner):
    table, fraud = records(4)
    columns = make_column_transformer((TfidfVectorizer(), "channel"), (PCA(2), NUMBERS), sparse_threshold=1)
    model = make_pipeline(columns, learner).fit(table, fraud)
    slopes = Gradient(model, Output("predict_proba", 1), features=list(table), prepare=lambda rows: rows)
    for rows in (table[:20], table[20:40]):
        moved = [[rows.assign(**{name: rows[name] + by}) for name in NUMBERS] for by in (1e-5, -1e-5)]
        above, below = ([logit(model.predict_proba(each)[:, 1]) for each in side] for side in moved)
        assert np.allclose(slopes(rows, NUMBERS), np.subtract(above, below).T / 2e-5, atol=1e-5)


def test_missing_and_encoded_values_have_no_slope():
    table, fraud = records(2, missing=True)
    columns = make_column_transformer((SimpleImputer(), ["age"]), (OneHotEncoder(), ["count"]))
    model = make_pipeline(columns, LogisticRegression()).fit(table, fraud)
    slopes = gradient(model, table, ["age", "count"])
    assert np.allclose(slopes[:, 0], np.where(table.age.isna(), 0, model[-1].coef_[0, 0]))
    assert not slopes[:, 1].any()


@pytest.mark.parametrize(
    "model",
    [RandomForestClassifier(2), make_pipeline(KBinsDiscretizer(2, strategy="kmeans"), LogisticRegression())],
)
def test_a_piecewise_constant_model_has_no_gradient(model):
    table, fraud = records(3)
    with pytest.raises(Unavailable, match="gradient"):
        gradient(model.fit(table[NUMBERS], fraud), table[NUMBERS], NUMBERS)
