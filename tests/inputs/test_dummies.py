import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from validator.errors import CannotRun
from validator.inputs.tables.cells import Wanted
from validator.inputs.tables.dummies import category_like, find_dummies, read_for_model
from validator.models.dummies import DummiesModel
from validator.models.estimator import EstimatorModel

RNG = np.random.default_rng(0)
RAW = pd.DataFrame(
    {
        "days": RNG.integers(0, 9, 300),
        "days_claim": RNG.choice(["1 to 7", "None", "over_30"], 300),
        "fault": RNG.choice(["Policy Holder", "Third Party", None], 300),
        "year": RNG.choice([1994, 1995, 1996], 300),
    }
)
CATEGORIES = ["days_claim", "fault", "year"]


def read(table, features, tmp_path):
    table.to_csv(tmp_path / "data.csv", index=False)
    return read_for_model(tmp_path / "data.csv", Wanted(features, others=False, numbers=features), features)


@pytest.mark.parametrize("drop_first", [False, True])
@pytest.mark.parametrize("dummy_na", [False, True])
@pytest.mark.parametrize("as_text", [False, True])
def test_the_flags_are_those_that_pandas_makes(tmp_path, drop_first, dummy_na, as_text):
    expected = pd.get_dummies(RAW, columns=CATEGORIES, drop_first=drop_first, dummy_na=False, dtype="int64")
    if dummy_na:
        expected["fault_nan"] = pd.get_dummies(RAW[["fault"]], dummy_na=True, dtype="int64")["fault_nan"]
    table, dummies = read(RAW, list(expected), tmp_path)
    frame, dummies = (table.frame, dummies) if as_text else (RAW, find_dummies(RAW, list(expected), None))
    model = DummiesModel(EstimatorModel(LogisticRegression().fit(expected, RAW.days > 4)), dummies)
    assert model.info.features == tuple(RAW)
    pd.testing.assert_frame_equal(model.flagged(frame), expected, check_like=True)
    assert dummies["year"]["1994" if as_text else 1994] == (None if drop_first else "year_1994")


@pytest.mark.parametrize(("old", "new"), [("Policy Holder", "Holder"), ("Third Party", "THIRD PARTY")])
def test_a_respelt_category_is_not_taken_for_the_dropped_one(tmp_path, old, new):
    with pytest.raises(CannotRun, match=f"has none for '{new}'"):
        read(RAW.replace(old, new), ["fault_Policy Holder", "fault_Third Party"], tmp_path)


def test_a_feature_that_only_shares_a_prefix_is_not_made_up(tmp_path):
    assert not read(RAW, ["days", "year_log"], tmp_path)[1]


@pytest.mark.parametrize(("pattern", "mark"), [(" ", "_"), ("[^A-Za-z0-9_]+", ""), ("[^A-Za-z0-9_]", "_")])
def test_flags_with_cleaned_names_match_their_values_also_where_the_file_lacks_one(tmp_path, pattern, mark):
    raw = RAW[["days", "days_claim"]].replace("over_30", "over 30, or so")
    expected = pd.get_dummies(raw, dtype="int64").rename(columns=lambda name: re.sub(pattern, mark, name))
    dummies = read(raw[raw.days_claim != "over 30, or so"], list(expected), tmp_path)[1]
    model = DummiesModel(EstimatorModel(LogisticRegression().fit(expected, RAW.days > 4)), dummies)
    pd.testing.assert_frame_equal(model.flagged(raw), expected, check_like=True)


def test_a_sign_is_not_punctuation():
    assert category_like("-1", ["1"]) == "-1"


@pytest.mark.parametrize(
    ("values", "keep_default_na"),
    [
        (["app", "web", "NA"], True),
        (["app", "web", "None"], True),
        (["app", "NULL"], False),
        (["-", "web"], True),
        ([1, 2], True),
        ([" a", " b"], True),
    ],
)
def test_a_file_gives_the_flags_that_pandas_made_of_it(tmp_path, values, keep_default_na):
    raw = RAW[["days"]].assign(code=RNG.choice(values, 300))
    raw.to_csv(tmp_path / "data.csv", index=False)
    as_read = pd.read_csv(tmp_path / "data.csv", keep_default_na=keep_default_na)
    expected = pd.get_dummies(as_read, columns=["code"], dummy_na=True, dtype="int64")
    table, dummies = read(raw, list(expected), tmp_path)
    model = DummiesModel(EstimatorModel(LogisticRegression().fit(expected, RAW.days > 4)), dummies)
    pd.testing.assert_frame_equal(model.flagged(table.frame), expected, check_like=True)


def test_an_ordered_category_can_be_the_one_left_out_and_a_new_one_gets_no_flag(tmp_path):
    sizes = pd.cut(RNG.random(300), 3, labels=["low", "Bet365", "high"])
    expected = pd.get_dummies(RAW[["days"]].assign(size=sizes), drop_first=True, dtype="int64")
    raw = RAW[["days"]].assign(size=sizes.astype(str))
    model = EstimatorModel(LogisticRegression().fit(expected, RAW.days > 4))
    model = DummiesModel(model, read(raw, list(expected), tmp_path)[1])
    pd.testing.assert_frame_equal(model.flagged(raw), expected, check_like=True)
    assert not model.flagged(raw.assign(size="Bet-365")).size_Bet365.any()
