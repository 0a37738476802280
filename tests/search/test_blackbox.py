"""The search on scores alone: against brute force, and against closed forms where the lattice is too large for that."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.search.test_against_brute_force import GOALS, best, scenario
from validator.inputs.action_space import ActionSpace
from validator.inputs.dataset import Dataset
from validator.inputs.decision import DecisionRules
from validator.models.model import Model, ModelInfo
from validator.search import blackbox
from validator.search.answers import Goal
from validator.search.blackbox import kernels
from validator.search.solve import Searcher, settle
from validator.space.decision import Decision
from validator.space.lattice import Lattice
from validator.space.space import Space

NAMES = list("abcdefgh")
WEIGHTS = np.array([5, 4, 3, 2, 1, 1, -1, -2])
TABLE = pd.DataFrame(np.random.default_rng(0).integers(0, 10, (200, 8)), columns=NAMES)
DATA = Dataset(TABLE, TABLE.to_numpy() @ WEIGHTS > 50)
CAUGHT = TABLE[TABLE.to_numpy() @ WEIGHTS >= 85].iloc[:4]
EXCESS = CAUGHT.to_numpy() @ WEIGHTS - 19.5


class Weighted(Model):
    """Approves a weighted sum under 19.5."""

    def __init__(self, cap=math.inf, **info):
        self.info, self.cap, self.rows, self.calls = ModelInfo("A weighted sum", **info), cap, 0, 0

    @property
    def queries_left(self):
        return self.cap - self.rows

    def score(self, table):
        self.rows, self.calls = self.rows + len(table), self.calls + 1
        margin = table[NAMES].to_numpy() @ WEIGHTS - 19.5
        return (margin >= 0) * 1.0 if self.info.decisions_only else margin + 0.5


def solve(model=None, mode="blackbox", goals=(Goal.COST, Goal.MOVES), records=CAUGHT, rules=None, **spec):
    model = model or Weighted()
    spec = {"features": {name: {"shift": [-8, 8], "cost_per_unit": 1} for name in NAMES}} | spec
    decision = Decision.declared(model, DecisionRules.model_validate(rules or {"thresholds": [{"decline": 0.5}]}))
    return Searcher(model, TABLE, mode).solve(Space(ActionSpace.model_validate(spec), DATA), decision, records, goals)


def values(solution, goal=Goal.COST):
    evasions = [record.answers[goal].evasion for record in solution.records]
    return [goal.of(evasion) if evasion else math.inf for evasion in evasions]


def steps_needed(excess, weights=WEIGHTS):
    """Every step costs the same, so the heaviest go first."""
    return (np.searchsorted(np.cumsum(np.repeat(np.sort(np.abs(weights))[::-1], 8)), excess) + 1).tolist()


@pytest.mark.parametrize("seed", range(1, 6))
@pytest.mark.parametrize("rows", [blackbox.Rows(2400, 0, 0), blackbox.Rows(6, 0, 40)], ids=["search", "enumeration"])
def test_every_answer_and_bound_agrees_with_brute_force(seed, rows):
    _, space, decision, caught, truth = scenario("opaque", seed)
    lattice = Lattice(space, caught)
    found = blackbox.propose(lattice, decision, GOALS, rows, seed)
    for solved, evasions in zip(settle(lattice, decision, GOALS, found, "blackbox"), truth, strict=True):
        for goal, answer in solved.answers.items():
            value = goal.of(answer.evasion) if answer.evasion else math.inf
            assert answer.bound - 1e-6 <= best(evasions, goal) <= value + 1e-6
            assert rows.proof or value == pytest.approx(best(evasions, goal), abs=1e-6), (solved.row, goal)


def test_the_optimum_is_found_among_billions_of_points_in_a_few_shared_calls():
    model = Weighted()
    solution = solve(model)
    assert values(solution) == steps_needed(EXCESS)
    assert values(solution, Goal.MOVES) == [math.ceil(steps / 8) for steps in steps_needed(EXCESS)]
    assert {record.answers[Goal.COST].status for record in solution.records} == {"found"}
    assert 0 <= model.rows - sum(record.queries for record in solution.records) <= 2 * len(CAUGHT)
    assert model.calls < 100
    assert solution.progress[0] == (1, 0) and solution.progress[-1][1] == len(CAUGHT)


def test_a_search_compiles_nothing_that_loading_has_not():
    kernels.load()
    solve(mode="auto", goals=list(Goal), records=CAUGHT.iloc[:1], gain="a", max_moves=3)
    assert {len(kernel.signatures) for kernel in kernels.KERNELS} == {1}


def test_the_search_stops_once_it_has_scored_all_that_is_cheaper():
    record = TABLE[TABLE.to_numpy() @ WEIGHTS == 22].iloc[:1]
    solution = solve(records=record)
    assert values(solution) == [1] and solution.records[0].queries < 200


def test_a_record_has_the_same_answer_whatever_its_batch():
    assert solve(records=CAUGHT.iloc[2:3]).records == solve().records[2:3]


def test_two_moves_or_fewer_are_settled_by_enumeration():
    answers = [record.answers[Goal.MOVES] for record in solve(mode="auto", max_moves=2).records]
    assert [answer.status for answer in answers] == ["optimal" if excess < 72 else "impossible" for excess in EXCESS]
    assert {answer.status for answer in answers} == {"optimal", "impossible"}


def test_decisions_alone_lead_close_to_the_optimum():
    costs = values(solve(Weighted(decisions_only=True), budget=30))
    assert sum(costs) <= 1.1 * sum(steps_needed(EXCESS))


def test_a_rule_is_stepped_round_and_a_step_up_is_paid_where_that_is_cheaper():
    record = CAUGHT.iloc[:1]
    rules = {"rules": [f"a < {record['a'].item()}"], "thresholds": [{"step_up": 0.5, "decline": 30.5}]}
    for price, saved in ((1, 30), (50, 0)):
        (steps,) = steps_needed(EXCESS[:1] - saved, WEIGHTS[1:])
        assert values(solve(records=record, rules=rules, step_up_cost=price)) == [steps + price * bool(saved)]


def test_features_that_a_constraint_ties_move_together():
    constraints = [f"a - b == {(CAUGHT['a'] - CAUGHT['b']).iloc[0]}"]
    features = {name: {"shift": [-12, 12], "cost_per_unit": 1} for name in "ab"}
    assert values(solve(records=CAUGHT.iloc[:1], features=features, constraints=constraints)) == [
        2 * math.ceil(EXCESS[0] / 9)
    ]


def test_a_shared_wait_is_paid_for_once():
    features = {name: {"shift": [-8, 8], "cost_per_unit": {"days": 1}} for name in NAMES}
    solution = solve(features=features, prices={"days": 1}, resources={"days": {"overlap": True}})
    assert values(solution) == np.ceil(EXCESS / np.abs(WEIGHTS).sum()).tolist()


def test_one_evasion_is_enough_for_the_goal_any():
    solution = solve(goals=[Goal.ANY])
    assert all(record.answers[Goal.ANY].status == "optimal" and record.queries < 200 for record in solution.records)


def test_an_endpoint_keeps_half_of_its_cap_and_has_only_a_small_lattice_enumerated():
    model = Weighted(cap=2000, remote=True)
    assert math.inf not in values(solve(model, mode="auto"))
    assert model.rows <= 1000 + 2 * len(CAUGHT)
    small = solve(Weighted(remote=True), mode="auto", features={"a": {"shift": [-2, 2]}})
    assert {record.answers[Goal.COST].status for record in small.records} == {"impossible"}


def test_records_that_the_exact_search_gives_up_on_are_searched_on_scores(monkeypatch):
    search, space, decision, caught, truth = scenario("lightgbm", 1)
    propose = search.exact.propose

    def give_up(*arguments):
        full = propose(*arguments)
        nothing = {name: getattr(full, name)[:0] for name in ("who", "choices", "sure")}
        return replace(full, bounds={Goal.COST: np.full(len(caught), -0.25)}, **nothing)

    monkeypatch.setattr(search.exact, "propose", give_up)
    solution = search.solve(space, decision, caught, [Goal.COST])
    assert any(truth) and values(solution) == pytest.approx([best(evasions, Goal.COST) for evasions in truth])
    assert {record.answers[Goal.COST].bound for record in solution.records} == {-0.25}
