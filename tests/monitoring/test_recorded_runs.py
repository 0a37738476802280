"""Whole validations, with their register."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from tests.monitoring.bank import ACTION_SPACE, EASY, HARD, endpoint, scores, write_bank, write_data
from tests.monitoring.runs import day
from tests.services.loopback import Reply, serving
from validator import CannotRun, read_result, validate
from validator.assessment.history.trail import standings
from validator.register.store import Register


def run(folder, on, model=None, **options):
    defaults = {"only": "cost-to-evade", "formats": "json", "jobs": 1, "out": folder / f"run-{on}"}
    inventory = folder / "model_inventory.yaml"
    return validate(model, inventory=inventory, inventory_id="A", as_of=day(on), **defaults | options)


def states(result):
    return {
        standing.id.removeprefix("A-").removesuffix("-crew"): standing.state for standing in result.history.findings
    }


def test_a_worsening_stays_open_until_the_rate_is_back(tmp_path):
    write_bank(tmp_path, A={"data": "data_*.csv"})
    results, truths = [], []
    for month, mean in enumerate([HARD, EASY, EASY, HARD], 1):
        truths.append(write_data(tmp_path / f"data_2027-0{month}.csv", mean, seed=month))
        results.append(run(tmp_path, 31 * month))
    first, worse, same, back = results
    assert first.findings == [] and first.history.trends == []
    assert [states(result)["trend"] for result in (worse, same, back)] == ["new", "persisting", "eligible_for_closure"]
    assert {(f.raised, f.due) for f in same.findings} == {(day(62), f.due) for f in worse.findings}
    assert states(back)["cost-to-evade"] == "eligible_for_closure"
    trend = next(trend for trend in back.history.trends if trend.criterion == "evasion")
    assert [point.rate for point in trend.points] == pytest.approx(truths)
    [drift] = worse.history.drift
    assert (worse.history.changes, worse.history.drift_since, drift.feature) == (["data"], day(31), "x")


def test_only_a_change_of_substance_breaks_the_trend(tmp_path):
    write_bank(tmp_path, A={})
    run(tmp_path, 0)
    move = ACTION_SPACE["features"]["x"]
    (tmp_path / "attacker.yaml").write_text(
        str(ACTION_SPACE | {"approved_by": "Bo", "features": {"x": move | {"rationale": "Seen in March"}}})
    )
    assert run(tmp_path, 1).history.changes == []
    (tmp_path / "attacker.yaml").write_text(str(ACTION_SPACE | {"features": {"x": move | {"step": 0.5}}}))
    history = run(tmp_path, 2).history
    assert (history.changes, history.trends[0].since) == (["action space"], None)
    assert states(run(tmp_path, 3, only="performance")) == {"cost-to-evade": "not_retested"}


def test_a_trial_run_reads_the_register_and_adds_nothing(tmp_path):
    write_bank(tmp_path, A={})
    file = tmp_path / "validation_register.sqlite"
    run(tmp_path, 0, trial=True)
    assert not file.exists()
    run(tmp_path, 1)
    before = file.read_bytes()
    assert run(tmp_path, 2, trial=True).findings[0].raised == day(1)
    assert file.read_bytes() == before


def test_concurrent_runs_print_the_registers_dates(tmp_path, location, monkeypatch):
    write_bank(tmp_path, A={})
    monkeypatch.setenv("VALIDATE_REGISTER", location)
    with ThreadPoolExecutor(3) as pool:
        folders = list(pool.map(lambda on: run(tmp_path, on).folder, range(3)))
    history = Register(location).history("A")
    [standing] = standings(history.trail, day(3))
    assert {(f.raised, f.due) for folder in folders for f in read_result(folder).findings} == {
        (standing.raised, standing.due)
    }
    assert [run.finished for run in history.runs] == [True] * 3


def test_an_endpoint_gives_its_models_result_and_its_cap_gives_no_pass(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret")
    with serving(lambda request: Reply(200, scores(request))) as server:
        write_bank(tmp_path, A={"endpoint": endpoint(server, credentials={"token_env": "TOKEN"})})
        result = run(tmp_path, 0, f"{server.url}/v1/invocations")
        assert result.population.evaded / result.population.attacked == write_data(tmp_path / "easy.csv", EASY)
        assert {request.path for request in server.requests} == {"/v1/invocations"}
        assert not any(b"s3cret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

        write_bank(tmp_path, A={"data": "hard.csv", "endpoint": endpoint(server, max_queries=300)})
        capped = run(tmp_path, 1, records=150)
        assert (capped.outcome, capped.cleared) == ("inconclusive", [])
        assert capped.model.queries <= 300 and "cap of 300" in capped.attackers[0].cut_short

        server.faults += [server.answer, Reply(200, {"predictions": []})]
        with pytest.raises(CannotRun, match="0 answers"):
            run(tmp_path, 2)


def test_a_clean_retest_whose_report_is_lost_clears_nothing(tmp_path, monkeypatch):
    write_bank(tmp_path, A={})
    run(tmp_path, 0)
    monkeypatch.setattr("validator.report.document.write_report", Mock(side_effect=MemoryError))
    with pytest.raises(MemoryError):
        run(tmp_path, 1, data=tmp_path / "hard.csv", formats="html")
    register = Register(str(tmp_path / "validation_register.sqlite"))
    assert [entry.kind for entry in register.trail()] == ["new"]
    run(tmp_path, 2, data=tmp_path / "hard.csv")
    assert [entry.kind for entry in register.trail()] == ["new", "eligible_for_closure"]
