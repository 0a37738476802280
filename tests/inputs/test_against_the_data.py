import numpy as np
import pandas as pd
import pytest

from validator.errors import CannotRun
from validator.inputs.inventory import read_inventory
from validator.run.bundle import read_inputs

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "amount": RNG.lognormal(4, 1, 200).round(2),
        "usual": RNG.lognormal(4, 1, 200).round(2),
        "age days": RNG.integers(0, 900, 200),
        "months": pd.array([None, *RNG.integers(-1, 9, 199)], "Int64"),
        "channel": RNG.choice(["Web", "Mobile"], 200),
        "reported": RNG.choice(["Yes", "No"], 200),
        "country": RNG.choice(["NO", "NA"], 200),
        "zip": RNG.choice(["01234", "010", "7"], 200),
        "is_new": RNG.random(200) < 0.5,
        "card_visa": np.arange(200) % 3 == 0,
        "card_amex": np.arange(200) % 3 == 1,
        "y": np.arange(200) % 2,
    }
).assign(ratio=lambda table: (table.amount / table.usual).round(3), unread=1.5)
FEATURES = [name.replace(" ", "_") for name in TABLE if name not in ("y", "unread")]
MOVE = "features:\n  amount: {scale: [0.5, 1]}\n"
DERIVED = "derived: {ratio: amount / usual}\n"


@pytest.fixture
def read(tmp_path):
    def bundle(space, record="", table=TABLE, **model):
        table.to_csv(tmp_path / "data.csv", index=False)
        TABLE[150:].to_parquet(tmp_path / "train.parquet")
        (tmp_path / "space.yaml").write_text(space)
        keys = f"id: A, name: N, owner: O, label: y, data: data.csv, action_space: space.yaml,\n{record}"
        (tmp_path / "inventory.yaml").write_text(f"models: [{{{keys}}}]")
        return read_inputs(read_inventory(tmp_path / "inventory.yaml").record("A"), FEATURES, **model)

    return bundle


def test_values_take_their_columns_types(read):
    [space] = read(
        "missing: {months: -1}\n"
        "features:\n"
        "  reported: {set: {Yes: 2, No: 1}, also_set: {is_new: Yes}}\n"
        "  country: {set: [NO, NA]}\n"
        "  zip: {set: [01234, 010, 7]}\n"
        "  months: {set: [010, -1]}\n"
        "  amount: {set: [1.50, 1e2]}\n"
        "actions: {reset: {set: {is_new: FALSE, zip: 7}}}"
    ).spaces
    assert {name: moves[0].set for name, moves in space.features.items()} == {
        "reported": {"Yes": 2, "No": 1},
        "country": ["NO", "NA"],
        "zip": ["01234", "010", "7"],
        "months": [10, None],
        "amount": [1.5, 100],
    }
    assert space.features["reported"][0].also_set == {"is_new": True}
    assert space.actions["reset"].set == {"is_new": False, "zip": "7"}
    assert space.features["months"][0].round == 0


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("  amont: {shift: [0, 1]}", "'amount'"),
        ("  Usual: {shift: [0, 1]}", "'usual'"),
        ("  channel: {shift: [0, 1]}", "not a number"),
        ("  channel: {set: [Web], cost_per_unit: 1}", "cost_per_unit"),
        ("  channel: {set: [web]}", "'Web'"),
        ("  channel: {set: [Mobil]}", "'Mobile'"),
        ("  reported: {set: [true]}", "'Yes'"),
        ("  zip: {set: [1234]}", "'01234'"),
        ("  usual: {set: [low]}", "'low' is not one"),
        ("  age days: {set: [1.5]}", "whole"),
        ("  months: {set: [1.5]}", "whole"),
        ("  usual: {set: {1: 2, 1.00: 3}}", "2 costs"),
        ("  usual: {shift: [0, 1], cost: {days: 1}}", "no price"),
        ("  usual: {shift: [0, 1], also: {channel: 1}}", "cannot be added"),
        ("  usual: {shift: [0, 1], when: channel == 'web'}", "'Web'"),
        ("  usual: {shift: [0, 1], when: channel == Web}", "quotes"),
        ("constraints: [channel > 1]", "not a number"),
        ("constraints: [zip == 7]", "is text"),
        ("gain: channel", "gives text"),
        ("derived: {ratio: amount * usual}", "misses its column"),
        ("derived: {ratio: amount / usual + 0.002}", "misses its column"),
        ("derived: {ration: amount / usual}", "'ratio'"),
        ("derived: {ratio: amount * inverse, inverse: 1 / usual}", "not worked out before"),
        ("frozen: {amont: Fixed.}", "'amount'"),
        ("resources: {days: {cap: 1}}", "no price"),
        ("one_hot: {card: {visa: card_visa, new: is_new}}", "single 1"),
        ("actions: {a: {formulas: {channel: amount}}}", "gives a number"),
        ("actions: {a: {draw: [usaul]}}", "'usual'"),
        ("split: {amount: amount, raises: {chanel: 1}}", "'channel'"),
    ],
)
def test_a_misfit_is_told_at_its_line(read, line, words):
    with pytest.raises(CannotRun, match=words) as caught:
        read(MOVE + line)
    assert [(problem.file.name, problem.line) for problem in caught.value.problems] == [("space.yaml", 3)]


@pytest.mark.parametrize(
    ("space", "words"),
    [
        ("features: {unread: {shift: [0, 1]}}", "No move changes"),
        ("name: Empty", "No move changes"),
        (MOVE + "frozen: {amount: Fixed.}", "frozen"),
        (DERIVED + "features: {ratio: {shift: [0, 1]}}", "is derived"),
        ("one_hot: {card: {visa: card_visa, other: null}}\nfeatures: {card_visa: {set: [1]}}", "Move 'card'"),
    ],
)
def test_a_space_that_could_not_be_meant_is_refused(read, space, words):
    with pytest.raises(CannotRun, match=words):
        read(space)


@pytest.mark.parametrize(("wrong", "passes"), [(2, True), (3, False)])
def test_a_derived_column_may_be_wrong_in_one_record_of_a_hundred(read, wrong, passes):
    table = TABLE.assign(ratio=TABLE.ratio + (TABLE.index < wrong))
    space = MOVE + "derived: {inverse: 1 / usual, ratio: amount * inverse}"
    if passes:
        assert read(space, table=table).notes == ()
    else:
        with pytest.raises(CannotRun, match=r"1\.5% of the data"):
            read(space, table=table)


@pytest.mark.parametrize(
    ("space", "words"),
    [
        (DERIVED + MOVE + "  unread: {shift: [0, 1]}", "unread, which neither"),
        (DERIVED + MOVE + "  channel: {set: [Branch]}", "'Branch'"),
    ],
)
def test_what_may_be_meant_is_said_in_the_report(read, space, words):
    [note] = read(space).notes
    assert words in note


def test_faults_in_every_file_come_at_once(read):
    record = "policy: none.yaml, segments: [chanel], decision: {rules: [amont > 1], thresholds: [{decline: 1}]}"
    with pytest.raises(CannotRun) as caught:
        read("budgt: 1\n" + MOVE + "  zap: {set: [1]}", record, TABLE.drop(columns="usual").assign(y="maybe"))
    places = sorted((problem.file.name, problem.line or 0) for problem in caught.value.problems)
    expected = [("data.csv", 0), ("data.csv", 2), ("inventory.yaml", 2), ("inventory.yaml", 2), ("none.yaml", 0)]
    assert places == [*expected, ("space.yaml", 1), ("space.yaml", 4)]


def test_a_name_that_the_model_stores_with_underscores_is_one_column(read):
    bundle = read("features: {age days: {shift: [0, 1]}}")
    assert "age days" in bundle.features
    assert set(bundle.data.table) == set(bundle.features)


@pytest.mark.parametrize("categories", [{"channel": ("web", "mobile")}, {"zip": ("01234", "010", "007")}])
def test_categories_spelt_otherwise_than_in_training_are_refused(read, categories):
    with pytest.raises(CannotRun, match="where the model knows"):
        read(DERIVED + MOVE, categories=categories)


def test_records_that_were_trained_on_are_marked(read):
    assert read(MOVE, "training_data: train.parquet").seen_in_training.tolist() == [False] * 150 + [True] * 50


def test_columns_that_are_all_spelt_otherwise_get_one_message(read):
    with pytest.raises(CannotRun, match=r"The same goes for: reported\.") as refusal:
        read(DERIVED + MOVE, categories={"channel": ["web", "mobile"], "reported": ["Y", "N"]})
    assert len(refusal.value.problems) == 1


def test_attackers_whose_findings_would_share_an_id_are_refused(read, tmp_path):
    read("name: Crew A\n" + MOVE)
    (tmp_path / "other.yaml").write_text("name: crew-a\n" + MOVE)
    record = read_inventory(tmp_path / "inventory.yaml").record("A")
    with pytest.raises(CannotRun, match="Two attackers"):
        read_inputs(record.model_copy(update={"action_space": [*record.action_space, tmp_path / "other.yaml"]}))
