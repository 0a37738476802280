import hashlib
import json
import shutil

import joblib
import pytest

from tests.run.shop import CREW, LOWER_X, Shop, lines, payments
from validator import read_result, verify
from validator.assessment.attacker import FinerSteps
from validator.report.review import Judgement
from validator.run.issuing import issue

EVERY_KIND_OF_MOVE = CREW | {
    "features": {"x": [LOWER_X | {"shift": [-0.5, 0]}, {"shift": [-1, 0], "step": 1, "cost": 7}]},
    "actions": {"new device": {"cost": 9, "formulas": {"y": "y - 0.7"}}},
    "step_up_cost": 6,
}
DECISION = {"rules": ["amount > 38"], "thresholds": [{"step_up": 0.5, "decline": 0.6}]}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("shop"))
    return shop.write(attackers=[EVERY_KIND_OF_MOVE], threshold=None, decision=DECISION).run(records=60)


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original.folder, tmp_path / "run")


def forge(folder, change_lines=lambda evidence: None, change_result=lambda result: None):
    """Edits a run and renews its hashes, so that only the replay can tell."""
    evidence, written = lines(read_result(folder)), json.loads((folder / "result.json").read_text())
    change_lines(evidence)
    change_result(written)
    content = "".join(json.dumps(line) + "\n" for line in evidence).encode()
    (folder / "evasions.jsonl").write_bytes(content)
    written["provenance"]["evidence_sha256"] = hashlib.sha256(content).hexdigest()
    (folder / "result.json").write_text(json.dumps(written))
    result = read_result(folder)
    run = result.run.model_copy(update={"content_sha256": result.content_hash()})
    (folder / "result.json").write_text(result.model_copy(update={"run": run}).to_json())


def first(evidence, status):
    return next(line for line in evidence if line["status"] == status)


def test_an_untouched_run_verifies(original, folder):
    kinds = {action["kind"] for line in lines(original) for action in line.get("actions", ())}
    assert kinds == {"action", "step_up"}
    forge(folder)
    assert verify(folder).differences == []


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        (lambda it: first(it, "optimal").update(cost=0.5), "cost is 0.5"),
        (lambda it: first(it, "optimal").update(moves={"x": -99.0}), "status is 'optimal'"),
        (lambda it: first(it, "optimal").update(moves={}, actions=[]), "status is 'optimal'"),
        (lambda it: first(it, "optimal")["most_profitable"].update(gain=1e6), "gain is"),
        (lambda it: first(it, "optimal").update(row=10**6), "not a caught fraud"),
        (lambda it: it.remove(first(it, "optimal")), "not one for each"),
        (lambda it: it.append(it[0]), "not one for each"),
        (lambda it: it[0].pop("moves"), "not the evidence"),
        (lambda it: it.append(it[0] | {"attacker": "Nobody"}), "Nobody"),
        (
            lambda it: first(it, "optimal").update(first(it, "impossible") | {"row": first(it, "optimal")["row"]}),
            "proven",
        ),
    ],
)
def test_forged_evidence_is_noticed(folder, change, difference):
    forge(folder, change_lines=change)
    assert difference in "\n".join(verify(folder).differences)


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        (lambda it: it.update(outcome="within_tolerance"), "outcome"),
        (lambda it: it.update(findings=[]), "M-1-cost-to-evade-crew"),
        (lambda it: it.update(cleared=["M-1-cost-to-evade-crew"]), "cleared"),
        (lambda it: it["findings"][0].update(severity="low"), "severity"),
        (lambda it: it["population"].update(caught=1), "caught"),
        (lambda it: it["attackers"][0]["money"].update(kept=1.0), "kept"),
        (lambda it: it["attackers"][0]["criteria"][0]["found"].update(count=0), "count"),
        (lambda it: it["attackers"][0]["tests"]["performance"].update(auprc=1.0), "auprc"),
        (lambda it: it["attackers"][0]["tests"]["cost-to-evade"]["cost"].update(median=99.0), "median"),
    ],
)
def test_forged_totals_are_noticed(folder, change, difference):
    forge(folder, change_result=change)
    assert difference in "\n".join(verify(folder).differences)


def test_a_pass_is_searched_again_on_finer_steps(shop, monkeypatch):
    result = shop.write(attackers=[CREW | {"features": {"x": {"shift": [-0.001, 0], "step": 0.001}}}]).run()
    assert (result.outcome, verify(result.folder).differences) == ("within_tolerance", [])
    monkeypatch.setattr(
        "validator.run.verification.recount.on_finer_steps", lambda case: FinerSteps(survives=False, detail="")
    )
    assert "outcome" in "\n".join(verify(result.folder).differences)


def test_a_result_saved_again_by_an_editor_verifies(folder):
    file = folder / "result.json"
    file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert verify(folder).differences == []


def test_any_plain_edit_breaks_a_hash(folder):
    written = json.loads((folder / "result.json").read_text())
    written["tests"]["cost-to-evade"]["attacked"] += 1
    (folder / "result.json").write_text(json.dumps(written))
    (folder / "evasions.jsonl").write_text((folder / "evasions.jsonl").read_text().replace(": ", ":"))
    assert verify(folder).differences == [
        f"{name} has changed since the run." for name in ("evasions.jsonl", "result.json")
    ]


def test_inputs_may_move_and_may_not_change(shop, tmp_path_factory):
    shop.write().run(records=30)
    moved = shop.folder.rename(tmp_path_factory.mktemp("elsewhere") / "bank")
    inventory = moved / "model_inventory.yaml"
    assert verify(moved / "out", inventory=inventory).differences == []
    inventory.write_text(inventory.read_text().replace("0.5", "0.5000001"))
    assert "threshold" in verify(moved / "out", inventory=inventory).differences[-1]
    payments(fraud_mean=2).to_parquet(moved / "data.parquet")
    assert "The data" in verify(moved / "out", inventory=inventory).differences[0]


def test_an_edited_report_is_noticed(shop):
    result = shop.write().run(records=30, formats="html")
    assert verify(result.folder).differences == []
    report = result.folder / result.run.reports[0]
    report.write_bytes(report.read_bytes().replace(b"Ann", b"Bob"))
    assert verify(result.folder).differences == [f"{report.name} has changed since the run."]


def test_splits_count_are_replayed_and_must_be_tried_before_a_pass(shop):
    table = payments(fraud_mean=-1).assign(amount=lambda it: it.amount + 100 * it.fraud)
    splitter = CREW | {"split": {"amount": "amount", "max_payments": 4, "raises": {"y": 0.2}, "cost": 1}}
    shop.write(table, [splitter], threshold=None, decision={"rules": ["amount > 60"], "thresholds": [{"decline": 0.5}]})
    assert shop.run("alone", records=40).outcome == "inconclusive"
    result = shop.run(only="splitting,remediation", records=40)
    assert [finding.test for finding in result.findings] == ["cost-to-evade", "splitting"]
    assert "When tested" in result.findings[1].recommendation
    assert verify(result.folder).differences == []
    forge(result.folder, lambda it: first(it, "found")["actions"][0]["value"].update(parts=9))
    assert "status is 'found'" in verify(result.folder).differences[0]


def test_an_issued_version_is_sealed_with_its_review(shop, monkeypatch):
    monkeypatch.setattr("validator.report.writing.can_print", lambda: False)
    folder = shop.write().run(only="performance").folder
    [report] = issue(folder, Judgement("Bo", conclusion="breach", why="It is known to leak.")).paths
    assert verify(folder).differences == []
    for path in (folder / "result.json", report):
        path.write_bytes(path.read_bytes().replace(b"It is known to leak.", b"No reason."))
    assert verify(folder).differences == [f"{name} has changed since the run." for name in ("result.json", report.name)]


def test_a_challenger_may_not_change(shop):
    shop.write(challengers=[{"name": "Next", "artifact": "next.pkl", "threshold": 0.4}])
    model = joblib.load(shop.folder / "model.pkl")
    joblib.dump(model, shop.folder / "next.pkl")
    folder = shop.run(only="transfer", records=5).folder
    assert verify(folder).differences == []
    joblib.dump(model.set_params(C=2), shop.folder / "next.pkl")
    assert "The challenger (next.pkl)" in verify(folder).differences[0]
