import hashlib
import os
from datetime import date

import pytest
from pydantic import ValidationError

from tests.monitoring.runs import snapshot
from validator.assessment.history.runs import History, Run
from validator.assessment.history.terms import as_declared
from validator.errors import CannotRun
from validator.inputs.inventory import ModelRecord
from validator.inputs.monitoring import Monitoring, newest_file
from validator.monitoring.schedule import next_due, validations, why_due


def model(**keys):
    return ModelRecord(id="FRD-1", name="Cards", owner="Ann", label="fraud", **keys)


def run(on, folder="nowhere", finished=True, full=True, **inputs):
    facts = {"date": date.fromisoformat(on), "full": full, "declared": as_declared(model())}
    taken = snapshot(0, **inputs).model_copy(update=facts)
    return Run(id=1, snapshot=taken, folder=str(folder), finished=finished)


@pytest.mark.parametrize(
    ("tier", "due"), [(1, "2028-01-01"), (2, "2028-06-01"), (3, "2028-12-01"), (None, "2028-01-01"), (9, "2028-01-01")]
)
def test_each_tier_has_its_period(tier, due):
    last, monitoring, due = run("2027-12-31"), Monitoring(every_months={2: 6}), date.fromisoformat(due)
    assert next_due(last, model(tier=tier), monitoring) == due
    assert why_due(History(runs=[last]), model(tier=tier), monitoring, due)
    assert not why_due(History(runs=[last]), model(tier=tier), monitoring, due - date.resolution)
    assert why_due(History(), model(tier=tier), monitoring, date.min)


def test_a_replaced_artifact_is_due_at_once(tmp_path):
    record, today = model(artifact=tmp_path / "model.pkl", tier=3), date(2027, 1, 2)
    record.artifact.write_bytes(b"first")
    last = History(runs=[run("2027-01-01", model=hashlib.sha256(b"first").hexdigest())])
    assert not why_due(last, record, Monitoring(), today)
    record.artifact.write_bytes(b"second")
    assert "artifact" in why_due(last, record, Monitoring(), today)


def test_so_is_one_in_an_mlflow_folder_and_one_whose_scaler_is_replaced(tmp_path):
    (tmp_path / "MLmodel").write_text("flavors: {sklearn: {pickled_model: model.pkl}}")
    record, today = model(artifact=tmp_path, preprocessing=[tmp_path / "scaler.pkl"], tier=3), date(2027, 1, 2)
    last = History(runs=[run("2027-01-01", model=" ".join([hashlib.sha256(b"first").hexdigest()] * 2))])
    for contents, due in (("first first", False), ("second first", True), ("first second", True)):
        for name, content in zip(("model.pkl", "scaler.pkl"), contents.split(), strict=True):
            (tmp_path / name).write_text(content)
        assert bool(why_due(last, record, Monitoring(), today)) == due
    assert why_due(last, model(artifact=tmp_path, tier=3), Monitoring(), today)


@pytest.mark.parametrize(
    "keys", [{"features": ["b", "a"]}, {"endpoint": {"url": "https://a.example", "features": ["a"]}}]
)
def test_so_is_one_that_is_scored_in_another_way(keys):
    assert "scoring" in why_due(History(runs=[run("2027-01-01")]), model(**keys), Monitoring(), date(2027, 1, 2))


def test_only_a_full_run_with_a_report_counts(tmp_path):
    (tmp_path / "result.json").touch()
    unnoted = run("2027-01-01", tmp_path, finished=False)
    runs = [unnoted, run("2027-01-02", finished=False), run("2027-01-03", full=False), run("2027-06-01")]
    assert validations(History(runs=runs), date(2027, 2, 1)) == [unnoted]
    assert "did not finish" in why_due(History(runs=runs), model(), Monitoring(), date(2027, 1, 5))


@pytest.mark.parametrize(
    ("saved_in_order", "newest"),
    [
        (["d_2027-01.csv", "d_2026-12.csv"], "d_2027-01.csv"),
        (["d_20270110.csv", "d_2027-01-09.csv", "~$d_20270111.csv", ".d_20270112.csv"], "d_20270110.csv"),
        (["d_march.csv", "d_april.csv"], "d_april.csv"),
        (["d_2027-01.csv", "d_2027-01 (2).csv"], "d_2027-01 (2).csv"),
        (["d_2027-10.csv", "d_2027-9.csv"], "d_2027-10.csv"),
        (["d_2027-02.csv", "d_sample.csv", "d_2027-01.csv"], None),
    ],
)
def test_the_newest_data(tmp_path, saved_in_order, newest):
    for moment, name in enumerate(saved_in_order):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (moment, moment))
    if newest:
        assert newest_file(tmp_path / "*.csv") == tmp_path / newest
    else:
        with pytest.raises(CannotRun, match=r"d_sample\.csv"):
            newest_file(tmp_path / "*.csv")


def test_files_saved_together_with_no_dates_are_not_guessed_between(tmp_path):
    for name in ("march.csv", "april.csv"):
        (tmp_path / name).touch()
    with pytest.raises(CannotRun, match="cannot be told"):
        newest_file(tmp_path / "*.csv")
    with pytest.raises(CannotRun, match="No data file matches"):
        newest_file(tmp_path / "*.parquet")


def test_the_inventory_takes_no_password():
    assert Monitoring(register="postgresql://ann@localhost:5432/risk").register_at
    with pytest.raises(ValidationError, match="PGPASSWORD"):
        Monitoring(register="postgresql://ann:secret@localhost/risk")
