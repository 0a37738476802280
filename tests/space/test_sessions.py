"""Session edits, against worked values and against edits made one after another."""

import math
import statistics

import numpy as np
import pandas as pd
import pytest

from validator.errors import CannotRun
from validator.inputs.action_space import ActionSpace
from validator.inputs.dataset import Dataset
from validator.inputs.sequence_columns import SequenceColumns
from validator.search.answers import Goal
from validator.search.blackbox.enumeration import Region
from validator.search.blackbox.trials import Trials
from validator.space.checks.binding import bind_action_space
from validator.space.checks.catalogue import Catalogue
from validator.space.lattice import Lattice
from validator.space.levels import Move
from validator.space.session import MEASURES, Clicks, Sessions
from validator.space.space import Space

TABLE = pd.DataFrame(
    {
        "actions": ["in a b c pay", "in pay", "", "in x y x pay", "in x pay"],
        "times": ["0 1 2 3 4", "6", "", "0 10 7 20 1", "0 30 1"],
        "length": [5, 2, 0, 5, 3],
        "xs": [0, 0, 0, 2, 1],
        "minutes": [10 / 60, 0.1, 0, 38 / 60, 31 / 60],
        "idle": [0.0] * 5,
    }
)
DATA = Dataset(TABLE, np.arange(5) < 3, sequence=SequenceColumns(column="actions", times="times"))
EDITS = {"insert": {"actions": {"x": 0.5, "y": 2}}, "drop": {"actions": ["a", "b"], "cost": 3}, "swap": {}}
FOLLOW = {"counts": {"xs": "x"}, "derived": {"length": "length", "minutes": "total_time / 60"}}


def lattice(sequence, data=DATA, **spec):
    spec = ActionSpace.model_validate({"sequence": sequence, **spec})
    return Lattice(Space(bind_action_space(spec, data, Catalogue(data, {}, list(TABLE))), data), TABLE[:3])


def edit(kind, at, action=None):
    return Move(kind, {"at": at} | ({"action": action} if action else {}), kind="edit")


def point(made, *moves, record=0):
    choice = made.locate(record, moves)
    assert choice is None or made.describe(record, choice) == moves
    found = None if choice is None else made.at(np.array([record]), choice[None])
    return found if found is not None and found.allowed.item() else None


@pytest.mark.parametrize(
    ("moves", "actions", "times", "cost"),
    [
        ([edit("insert", 1, "x")], "in x a b c pay", "0 20 1 2 3 4", 0.5),
        ([edit("insert", 4, "y"), edit("insert", 4, "x")], "in a b c y x pay", "0 1 2 3 7 20 4", 2.5),
        ([edit("drop", 2)], "in a c pay", "0 1 3 4", 3),
        ([edit("swap", 1), edit("swap", 1)], "in b c a pay", "0 2 3 1 4", 2),
        ([edit("insert", 2, "y"), edit("swap", 1), edit("drop", 2)], "in y c a pay", "0 7 3 1 4", 6),
        ([edit("insert", 1, "y"), Move("slow", {"factor": 2}, kind="edit")], "in y a b c pay", "0 7 2 4 6 8", 4),
    ],
)
def test_edits_and_the_columns_that_follow(moves, actions, times, cost):
    slow = {"factors": [2, 3], "cost": 1, "cost_per_unit": 0.1}
    edited = point(lattice(EDITS | FOLLOW | {"slow": slow}), *moves)
    minutes = sum(map(float, times.split())) / 60
    assert edited.table.iloc[0].tolist() == [actions, times, len(actions.split()), actions.count("x"), minutes, 0]
    assert (edited.cost.item(), edited.move_count.item()) == (cost, len(moves))


@pytest.mark.parametrize(
    ("rules", "moves", "allowed"),
    [
        ({}, [edit("insert", 0, "x")], False),
        ({"first": []}, [edit("insert", 0, "x")], True),
        ({}, [edit("insert", 5, "x")], False),
        ({"last": "c"}, [edit("insert", 5, "x")], True),
        ({"last": "pay"}, [edit("swap", 3)], False),
        ({}, [edit("drop", 3)], False),
        ({"drop": {}, "keep": "a"}, [edit("drop", 3)], True),
        ({"drop": {}, "keep": "a"}, [edit("drop", 1)], False),
        ({}, [edit("drop", 1), edit("drop", 1)], False),
        ({"order": [["a", "b"]]}, [edit("swap", 1)], False),
        ({"order": [["a", "b"]]}, [edit("drop", 1)], False),
        ({"order": [["a", "b"]]}, [edit("drop", 1), edit("drop", 2)], True),
        ({"order": [["b", "a"]]}, [edit("drop", 2)], True),
        ({"order": [["b", "x"]]}, [edit("insert", 2, "x")], False),
        ({"max_length": 5}, [edit("insert", 1, "x")], False),
        ({"max_length": 5}, [edit("insert", 1, "x"), edit("drop", 2)], True),
        ({"max_edits": 1}, [edit("insert", 1, "x")] * 2, False),
    ],
)
def test_the_rules_of_a_session(rules, moves, allowed):
    assert (point(lattice(EDITS | rules), *moves) is not None) == allowed


def test_short_and_empty_sessions_and_side_effects():
    made = lattice({"insert": {"takes": 2, "also": {"idle": 1.5}}}, features={"length": {"set": [9]}})
    assert made.space.editor.insertable == ["x", "y"]
    both = point(made, Move("length", 9.0), edit("insert", 1, "x"), edit("insert", 1, "x"), record=1)
    assert both.table.iloc[0, [0, 1, 2, 5]].tolist() == ["in x x pay", "2 2 6", 9, 3]
    assert point(made, edit("insert", 0, "y"), record=2).table["actions"].item() == "y"


def test_the_measures_of_sessions_with_more_or_fewer_times_than_actions():
    generator = np.random.default_rng(0)
    sizes = generator.integers(5, size=(60, 2))
    each = [Clicks(generator.choice(list("abc"), n).tolist(), generator.random(m).tolist()) for n, m in sizes]
    of_times = {"mean_time": statistics.mean, "std_time": statistics.pstdev, "min_time": min, "max_time": max}
    truth = pd.DataFrame(
        {"length": len(names), "distinct": len(set(names)), "total_time": sum(times)}
        | {name: measure(times) if times else math.nan for name, measure in of_times.items()}
        for names, times in each
    )
    for name, measure in MEASURES.items():
        np.testing.assert_allclose(measure(Sessions.of(each)), truth[name])


def one_edit(session):
    for at in range(1, len(session)):
        before, after = session[:at], session[at:]
        yield from (((*before, name, *after), price) for name, price in (("x", 0.5), ("y", 2)))
        yield from [((*before, *after[1:]), 3)] * (after[0] in "ab")
        yield from [((*before, after[1], after[0], *after[2:]), 1)] if len(after) > 2 else []


def test_enumerating_the_slots_reaches_all_that_three_edits_in_a_row_do_and_no_more():
    truth = {("in", "a", "b", "c", "pay"): 0}
    for _ in range(3):
        for session, spent in list(truth.items()):
            for edited, price in one_edit(session):
                truth[edited] = min(truth.get(edited, np.inf), spent + price)
    made = lattice(EDITS, max_moves=3)
    choices = np.concatenate([part for _, part in Region.within(Trials(made, 0, [Goal.COST], 0), 10_000).parts()])
    assert len(choices) < made.levels[0].count[0] ** 3 / 2
    points = made.at(np.zeros(len(choices), int), choices)
    reached = pd.Series(points.cost, points.table["actions"])[points.allowed].groupby(level=0).min()
    assert reached.to_dict() == {" ".join(session): cost for session, cost in truth.items()}


@pytest.mark.parametrize(
    ("sequence", "spec", "message"),
    [
        ({"keep": "pya", "swap": {}}, {}, "No session has the action 'pya'.*\n.*Did you mean 'pay'"),
        ({"derived": {"length": "lenght"}}, {}, "Did you mean 'length'"),
        ({"derived": {"minutes": "total_time"}}, {}, "misses its column on 80.0%"),
        ({"counts": {"sx": "x"}}, {}, "'sx'"),
        ({"swap": {"cost": {"days": 1}}}, {}, "'days' has no price"),
        (FOLLOW, {"features": {"length": {"shift": [0, 1]}}}, "follows from the session"),
        ({"slow": {}}, {"data": Dataset(TABLE, DATA.fraud, sequence=SequenceColumns(column="actions"))}, "times"),
        (EDITS, {"data": Dataset(TABLE, DATA.fraud)}, "which column holds the sessions"),
    ],
)
def test_a_block_that_does_not_fit_the_data_is_refused(sequence, spec, message):
    with pytest.raises(CannotRun, match=message):
        lattice(sequence, **spec)
