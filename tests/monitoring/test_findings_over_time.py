import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.monitoring.runs import day, observe
from validator.assessment.history.decisions import Signature
from validator.assessment.history.runs import History, Run
from validator.assessment.history.trail import standings
from validator.errors import CannotRun


class Life:
    def __init__(self):
        self.history = History()

    def run(self, on, found="high", **settings):
        now, entries = observe(self.history, on, found, **settings)
        runs = sorted(
            [*self.history.runs, Run(id=0, snapshot=now, folder="", finished=True)], key=lambda r: r.snapshot.date
        )
        self.history = History(runs=runs, trail=self.history.trail + entries)
        return self.on(on)

    def decide(self, on, action, *arguments):
        self.history.trail.append(getattr(Signature("Bo", "Because", day(on)), action)(self.on(on), *arguments))
        return self.on(on)

    def on(self, on):
        [standing] = standings(self.history.trail, day(on))
        return standing


@pytest.fixture
def life():
    life = Life()
    life.run(0)
    return life


def test_a_whole_life(life):
    assert life.run(0).status == "new"
    assert life.run(30).status == "persisting"
    assert life.run(90, None).status == "not retested"
    assert life.run(91).status == "persisting, overdue"
    assert life.run(120, "clean").state == "eligible_for_closure"
    assert life.run(121, None).state == "eligible_for_closure"
    assert life.decide(125, "close").status == "closed"
    assert life.run(150, "clean").status == "closed"
    reopened = life.run(180)
    assert (reopened.status, reopened.raised, reopened.due) == ("reopened, overdue", day(0), day(90))


@pytest.mark.parametrize("weaker", [{"attacked": 60}, {"search": "blackbox"}])
def test_a_weaker_test_neither_clears_nor_lowers(life, weaker):
    assert life.run(10, "clean", **weaker).state == "not_retested"
    assert life.run(20, "low", **weaker).severity == "high"
    assert life.run(25, "low", **weaker).severity == "high"
    assert life.run(28, "clean", **weaker).state == "not_retested"
    assert life.run(30, "low").severity == "low"


def test_a_clean_retest_says_when_the_assumptions_changed(life):
    assert "another policy" in life.run(10, "clean", policy="looser").note


def test_a_clean_retest_does_not_speak_for_a_later_model(life):
    life.run(10, "clean")
    assert life.run(20, None, model="new").state == "not_retested"


def test_a_run_on_an_earlier_period_changes_nothing(life):
    life.run(60)
    assert life.run(30, "clean").state == "persisting"


def test_extension_and_acceptance(life):
    extended = life.decide(80, "extend", day(120))
    assert (extended.first_due, extended.due, life.run(100).overdue) == (day(90), day(120), False)
    life.decide(110, "accept", day(200))
    assert (life.on(200).overdue, life.on(201).overdue) == (False, True)
    decisions = [(d.kind, d.by, d.date, d.why, d.until) for d in life.on(201).decisions]
    assert decisions == [
        ("extension", "Bo", day(80), "Because", day(120)),
        ("acceptance", "Bo", day(110), "Because", day(200)),
    ]


def test_a_persons_severity_stands_until_the_measurement_changes(life):
    life.run(5, "medium")
    life.decide(10, "change_severity", "low")
    assert (life.run(20, "medium").severity, life.run(30, "high").severity) == ("low", "high")


def test_decisions_that_make_no_sense_are_refused(life):
    for action, *arguments in (["close"], ["extend", day(90)], ["accept", day(10)]):
        with pytest.raises(CannotRun):
            life.decide(10, action, *arguments)
    with pytest.raises(CannotRun, match="name and a reason"):
        Signature(" ", "Because", day(1)).respond(life.on(1))
    assert "without a clean retest" in life.decide(10, "close", True).note
    with pytest.raises(CannotRun, match="is closed"):
        life.decide(11, "extend", day(400))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(-50, 400), st.sampled_from(["high", "low", "clean", None])), max_size=12))
def test_no_run_moves_a_date_closes_a_finding_or_counts_twice(runs):
    life = Life()
    life.run(0, "medium")
    for on, found in runs:
        standing = life.run(on, found)
        assert (standing.raised, standing.due) == (day(0), day(90))
        assert standing.state != "closed"
        entries = len(life.history.trail)
        assert (life.run(on, found), len(life.history.trail)) == (standing, entries)
