import re
import shutil

import pytest

import validator
from validator.errors import CannotRun
from validator.starter.demo import build_example
from validator.starter.new_files import write_new


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return build_example("cards", tmp_path_factory.mktemp("demo")).parent


def test_the_demo_is_breached_through_device_age_and_locking_it_is_enough(demo, tmp_path):
    folder = shutil.copytree(demo, tmp_path / "demo")
    options = {
        "only": ["cost-to-evade", "splitting"],
        "formats": ["json"],
        "jobs": 1,
        "trial": True,
        "inventory_id": "FRD-12",
    }
    before = validator.validate(inventory=folder / "model_inventory.yaml", out=tmp_path / "before", **options)
    space = folder / "action_spaces/card_fraud.yaml"
    space.write_text(re.sub(r"  device_age_days:\n(    .*\n)+", "", space.read_text()))
    after = validator.validate(inventory=folder / "model_inventory.yaml", out=tmp_path / "after", **options)
    assert (before.outcome, after.outcome) == ("breach", "within_tolerance")


def test_building_again_changes_nothing(demo):
    saved = {path: path.stat().st_mtime_ns for path in demo.rglob("*")}
    build_example("cards", demo)
    assert saved == {path: path.stat().st_mtime_ns for path in demo.rglob("*")}


@pytest.mark.parametrize("clash", ["mine", "mine/below"])
def test_one_file_in_the_way_stops_them_all(tmp_path, clash):
    (tmp_path / "mine").write_text("kept")
    with pytest.raises(CannotRun, match="mine"):
        write_new({tmp_path / "new": b"a", tmp_path / clash: b"b"}, "")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("mine", "kept")]
