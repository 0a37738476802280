"""Moves that would make a record unlike any real one."""

import re

import numpy as np
import pandas as pd
import pytest

from validator.errors import CannotRun
from validator.inputs.action_space import ActionSpace
from validator.inputs.reading import read_spec
from validator.inputs.tables.reader import read_dataset
from validator.space.checks.bands import find_bands
from validator.space.checks.binding import bind_action_space
from validator.space.checks.catalogue import Catalogue
from validator.space.checks.codes import check_codes
from validator.space.checks.ties import BrokenTies, check_ties
from validator.space.lattice import Lattice
from validator.space.space import Space
from validator.starter.draft_space import draft_space

RNG = np.random.default_rng(0)
ROW = np.arange(300)
TABLE = pd.DataFrame(
    {
        "amount": RNG.lognormal(4, 1, 300).round(2),
        "usual": RNG.lognormal(4, 1, 300).round(2),
        "device age": RNG.integers(0, 90, 300),
        "gap": RNG.integers(0, 900, 300),
        "months": np.where(ROW % 5 == 0, -1, RNG.integers(0, 60, 300)),
        "change": RNG.poisson(1.5, 300) - 1,
        "country": RNG.choice(["NO", "DE", "US"], 300),
        "card_visa": ROW % 3 == 0,
        "card_amex": ROW % 3 == 1,
        "is_staff": ROW < 4,
        "is_minor": ROW > 295,
    }
).assign(
    ratio=lambda it: it.amount / it.usual,
    account_age=lambda it: it["device age"] + it.gap,
    region=lambda it: np.where(it.country == "US", "other", "Europe"),
)
AMOUNT = "features: {amount: {scale: [0.5, 1]}}\n"


@pytest.fixture
def space(tmp_path):
    def bound(text, table=TABLE, save=pd.DataFrame.to_parquet):
        save(table.assign(y=np.arange(len(table)) % 2), tmp_path / "data")
        (tmp_path / "space.yaml").write_text(text)
        data, spec = read_dataset(tmp_path / "data", "y"), read_spec(ActionSpace, tmp_path / "space.yaml")
        return Space(bind_action_space(spec, data, Catalogue(data, {}, [])), data)

    return bound


def notes(space):
    return check_codes(space) + check_ties(space, list(space.data.table)).notes


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (AMOUNT, 'derived: {ratio: "amount / usual"}'),
        ("actions: {drain: {formulas: {amount: usual}}}\n", 'derived: {ratio: "amount / usual"}'),
        ("split: {amount: amount}\n", 'derived: {ratio: "amount / usual"}'),
        ("features: {device age: {shift: [0, 9]}}\n", 'derived: {account_age: "`device age` + gap"}'),
        ("features: {country: {set: [NO]}}\n", "derived: {region: "),
        ("features: {months: {shift: [0, 3]}}\n", "missing: {months: -1}"),
    ],
)
def test_the_run_stops_with_the_line_that_puts_it_right(space, text, line):
    with pytest.raises(CannotRun) as refusal:
        notes(space(text))
    [problem] = refusal.value.problems
    added = re.search(r"`(\w+: \{.*?\})`", problem.fix)[1]
    assert added.startswith(line)
    assert notes(space(text + added)) == []


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("features: {card_visa: {set: [1]}}", '{card: {"visa": "card_visa", "amex": "card_amex", "(other)": null}}'),
        ("features: {region: {set: [other]}}", "in place of region"),
        (
            "features: {amount: {scale: [0.5, 1]}, usual: {shift: [0, 9]}, ratio: {set: [1]}}",
            "in place of ratio",
        ),
        (AMOUNT + "frozen: [usual]", "leave ratio, usual unchanged, list that under `frozen`"),
    ],
)
def test_a_part_cannot_move_without_the_whole(space, text, fix):
    with pytest.raises(CannotRun, match=re.escape(fix)):
        notes(space(text))


@pytest.mark.parametrize(
    "text",
    [
        "features: {device age: {shift: [0, 9], also: {account_age: 1}}}",
        "features: {country: {set: [US], also_set: {region: other}}}",
        "features: {country: {set: [NO], when: region == 'Europe'}}",
        "features: {card_visa: {set: [0]}}",
        "features: {card_visa: {set: [1]}}\nconstraints: [card_visa + card_amex <= 1]",
        "one_hot: {card: {visa: card_visa, amex: card_amex, none: null}}\nfeatures: {card: {set: [visa, none]}}",
        "features: {months: {shift: [0, 3], when: months >= 0}}",
        "features: {months: {shift: [0, 3]}}\nmissing: {months: null}",
    ],
)
def test_a_move_that_keeps_records_real_is_left_alone(space, text):
    assert notes(space(text)) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (AMOUNT + "frozen: [usual, ratio]", "ratio equals amount / usual"),
        ("features: {is_staff: {set: [1]}}", "hold one category"),
        ("features: {change: {shift: [0, 1]}}", "-1 looks like a code"),
    ],
)
def test_what_is_waived_or_could_be_chance_is_only_stated(space, text, words):
    [note] = notes(space(text))
    assert words in note


def test_few_records_and_negligible_inputs_prove_no_formula(space):
    assert notes(space(AMOUNT, TABLE.head(15))) == []
    table = TABLE[["gap"]].assign(amount=RNG.random(300) / 10, copy=TABLE.gap)
    assert notes(space(AMOUNT, table)) == []


@pytest.mark.parametrize("seed", range(4))
def test_a_draft_passes_in_any_order_of_columns(space, seed):
    table = TABLE.assign(log_ratio=np.log(TABLE.ratio).round(4), log_amount=np.log1p(TABLE.amount))
    table = table.sample(frac=1, axis=1, random_state=seed)
    assert notes(space(draft_space(table, frozenset(), {}), table)) == []


BANDED = TABLE[["amount", "gap"]].assign(
    hour=ROW % 24,
    is_night=lambda it: (it.hour < 6) | (it.hour >= 22),
    size=lambda it: pd.cut(it.amount, [0, 30, 100, np.inf], labels=["small", "usual", "large"]).astype(str),
    chance=RNG.integers(0, 2, 300),
)


def test_a_draft_makes_bands_follow_their_numbers(space):
    drafted = space(draft_space(BANDED, frozenset(), {}), BANDED)
    assert {name: formula.text for name, formula in drafted.spec.derived.items()} == {
        "size": '"small" if amount < 30 else "usual" if amount < 100 else "large"',
        "is_night": "1 if hour < 6 else 0 if hour < 22 else 1",
    }
    assert check_ties(drafted, list(BANDED)) == BrokenTies()


@pytest.mark.parametrize("seed", range(20))
def test_a_band_is_found_exactly_where_it_holds_on_every_record(seed):
    rng = np.random.default_rng(seed)
    number = rng.normal(size=400) * 10.0 ** rng.integers(-6, 9)
    band = np.searchsorted(np.quantile(number, np.sort(rng.uniform(0.1, 0.9, rng.integers(1, 5)))), number)
    table = pd.DataFrame({"number": number, "band": band, "nearly": np.where(np.arange(400) < 9, band[::-1], band)})
    found = find_bands(table.assign(noise=rng.permutation(band)))
    assert found.keys() == {"band"}
    assert (found["band"].evaluate({"number": number}) == band).all()


def test_what_earlier_payments_and_probes_raise_is_tried_together(space):
    waiting = "features: {device age: {shift: [0, 9], also: {account_age: 1}}}\n"
    table = TABLE[["amount", "device age", "gap", "account_age"]]
    for block in ("split: {amount: amount, raises: %s}", "probes: {raises: %s}"):
        assert notes(space(waiting + block % "{device age: 1, account_age: 1}", table)) == []
        with pytest.raises(CannotRun, match="breaks that"):
            notes(space(waiting + block % "{device age: 1}", table))


RISKS = TABLE[["country", "gap"]].assign(risk=TABLE.country.map({"NO": 0.1, "DE": 0.2, "US": 0.1}))


@pytest.mark.parametrize(
    ("text", "table", "unread", "fact"),
    [
        (AMOUNT, BANDED.assign(amount=BANDED.amount.where(ROW > 0)), [], "size follows from amount"),
        (AMOUNT, BANDED, ["amount"], "size follows from amount"),
        ("split: {amount: amount}", BANDED, [], "size follows from amount"),
        ("features: {country: {set: [DE]}}", RISKS, [], "risk follows from country"),
        ("features: {country: {set: [DE]}}", RISKS, ["country"], "risk follows from country"),
    ],
)
def test_a_column_that_a_move_may_leave_behind_is_a_doubt(space, text, table, unread, fact):
    [doubt] = check_ties(space(text, table), list(table.drop(columns=unread))).doubts
    assert fact in doubt


def test_a_drafted_lookup_names_no_rare_value():
    shops = np.where(ROW < 2, "Jane Roe", np.array(["a", "b", "c"])[ROW % 3])
    draft = draft_space(pd.DataFrame({"shop": shops, "kind": np.where(shops < "b", "x", "y")}), frozenset(), {})
    assert "derived:" in draft
    assert "Jane" not in draft


def test_a_draft_prints_no_customers_own_value():
    table = TABLE[["usual"]].assign(email=[f"c{row // 2}@example.com" for row in ROW])
    draft = draft_space(table, frozenset(), {})
    assert "@" not in draft
    assert str(table.usual.max()) not in draft
    assert table.usual.max() <= float(re.search(r"max: ([\d.]+)", draft)[1]) < 1.1 * table.usual.max()


WHOLE = pd.DataFrame({"amount": np.arange(10.0, 40), "rate": np.arange(30) / 4})
SPREADSHEETS = [
    lambda table, path: table.to_csv(path, index=False, float_format="%g"),
    lambda table, path: (
        table.to_excel(path.with_suffix(".xlsx"), index=False) or path.with_suffix(".xlsx").rename(path)
    ),
]


@pytest.mark.parametrize("save", SPREADSHEETS)
def test_a_spreadsheets_whole_numbers_move_as_in_the_clean_file_or_get_a_message(space, save):
    def levels(move, *how):
        bound = space(f"features: {{amount: {move}}}", WHOLE, *how)
        return Lattice(bound, bound.data.table).levels[0].effects[0].values.tolist()

    for move in ("{scale: [0.5, 1], round: 2}", "{scale: [0.5, 1], round: 0}", "{shift: [-3, 3]}", "{set: [5]}"):
        assert levels(move, save) == levels(move)
    assert levels("{scale: [0.5, 1]}", save) == levels("{scale: [0.5, 1], round: 0}")
    for move in ("{shift: [0, 2], step: 0.5}", "{set: [1.5]}"):
        with pytest.raises(CannotRun, match="does not show whether 'amount' can hold them"):
            levels(move, save)


def test_a_csv_that_writes_floats_as_floats_has_real_integers(space):
    bound = space(AMOUNT, WHOLE.astype({"amount": int}), pd.DataFrame.to_csv)
    assert (Lattice(bound, bound.data.table).levels[0].effects[0].values % 1 == 0).all()
