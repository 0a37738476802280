import json
import math
from datetime import date
from pathlib import Path

import joblib
import jsonschema
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import validator
from tests.run.shop import CREW, LOWER_X, caught, lines, payments
from tests.whatif.whatifs import at, make_case, weighted_sum
from validator import CannotRun, read_result
from validator.assessment.threat import describe_threat
from validator.attacks.cost_to_evade_summary import CostToEvade
from validator.attacks.performance_summary import Performance
from validator.run.schema import result_schema

SCHEMA = Path(__file__).parents[2] / "docs/schemas/result.schema.json"
ROBUST = payments(fraud_mean=6)


def kinds(result):
    return {statement.kind for statement in result.statements if statement.page_one}


def test_a_breach_matches_the_closed_form(shop):
    result, truth = shop.write(segments="channel").run(), caught(payments())
    evading = truth[np.isfinite(truth.cost)]
    assert {line["row"]: line["cost"] or math.inf for line in lines(result)} == truth.cost.to_dict()
    assert result.population.model_dump() == {
        "frauds": 200, "missed": 200 - len(truth), "caught": len(truth), "attacked": len(truth), "evaded": len(evading)
    }  # fmt: skip
    search = result.tests["cost-to-evade"].read(CostToEvade)
    assert search.cost.median == evading.cost.median()
    assert all(step.found.rate == step.at_most == (truth.cost <= step.limit).mean() for step in search.by_cost)
    (finding,) = result.findings
    assert (finding.id, finding.severity, finding.owner) == ("M-1-cost-to-evade-crew", "high", "Ann")
    assert (finding.raised, finding.due, result.exit_status) == (date(2027, 1, 4), date(2027, 4, 4), 1)
    money = result.attackers[0].money
    assert (money.caught, money.kept) == pytest.approx((truth.amount.sum(), evading.amount.sum()))
    assert money.profit == pytest.approx((evading.amount - evading.cost).clip(lower=0).sum())
    assert money.unprofitable.count == (evading.amount <= evading.cost).sum()
    by_channel = {row.value: row.evaded.count for row in result.attackers[0].segments}
    assert by_channel == evading.channel.value_counts()[["web", "shop"]].to_dict()  # phone is too small to show


def test_the_result_round_trips_and_keeps_to_its_published_schema(shop):
    result = shop.write().run()
    assert read_result(result.folder).to_json() == result.to_json()
    written = json.loads((result.folder / "result.json").read_text())
    jsonschema.validate(written, result_schema())
    del written["tests"]["cost-to-evade"]["evaded"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(written, result_schema())


def test_the_published_schema_is_current():
    assert json.loads(SCHEMA.read_text()) == result_schema(), f"Run: python -m validator.run.schema > {SCHEMA}"


def test_the_most_profitable_evasion_need_not_be_the_cheapest(shop):
    table = payments().assign(amount=100.0)
    ways = {"x": LOWER_X, "y": {"shift": [-9, 0], "step": 9, "cost": 1, "also": {"amount": 10}}}
    result = shop.write(table, [CREW | {"features": ways}]).run()
    cost = caught(table).cost
    assert {line["cost"] for line in lines(result)} == {1}
    assert result.attackers[0].money.profit == pytest.approx(np.maximum(100 - cost, 10 - 1).sum())


@pytest.mark.parametrize("weighted", [False, True])
def test_performance_agrees_with_scikit_learn(shop, weighted):
    table = payments(fraud_mean=0.5).assign(w=np.random.default_rng(1).integers(1, 9, 2000))
    found = shop.write(table, sample={"weight": "w"} if weighted else None).run(only="performance")
    found = found.tests["performance"].read(Performance)
    truth, score, weight = table.fraud, table.x + table.y, {"sample_weight": table.w if weighted else None}
    assert found.confusion.false_declines == metrics.confusion_matrix(truth, score >= 0)[0, 1]
    assert [found.precision.rate, found.recall.rate, found.accuracy, found.auprc, found.auroc] == pytest.approx(
        [
            it(truth, score >= 0, **weight)
            for it in (metrics.precision_score, metrics.recall_score, metrics.accuracy_score)
        ]
        + [it(truth, score, **weight) for it in (metrics.average_precision_score, metrics.roc_auc_score)]
    )
    f_scores = [metrics.fbeta_score(truth, score >= 0, beta=beta, **weight) for beta in (0.5, 1, 2)]
    assert [found.f05, found.f1, found.f2] == pytest.approx(f_scores)
    for point in found.imbalance:
        each = np.where(truth, point.fraud_share, 1 - point.fraud_share) * (table.w if weighted else 1)
        each /= (table.w if weighted else table.w * 0 + 1).groupby(truth).transform("sum")
        assert point.auprc == pytest.approx(metrics.average_precision_score(truth, score, sample_weight=each))
    online, offline = found.best_thresholds
    assert online.best.threshold > offline.best.threshold
    assert online.production.threshold == 0.5


def test_the_imbalance_curve_is_refitted_on_request(shop):
    payments(others=4000).to_parquet(shop.folder / "training.parquet")
    result = shop.write(training_data="training.parquet").run(only="performance", refit=True)
    curve = result.tests["performance"].read(Performance).imbalance
    assert curve[0].auprc_refitted is None  # 4 frauds are too few to train on
    assert curve[-1].auprc_refitted == pytest.approx(curve[-1].auprc, abs=0.03)


def test_a_resampled_sample_has_no_precision_until_its_rate_is_given(shop):
    table = payments(others=200, fraud_mean=0.5)
    result = shop.write(table).run(only="performance")
    found = result.tests["performance"].read(Performance)
    assert (found.precision, found.auprc, found.f1, found.best_thresholds) == (None, None, None, [])
    assert "resampled" in kinds(result)
    weighted = shop.write(table, sample={"fraud_rate": 0.01}).run("weighted", only="performance")
    recall, false_alarms = found.recall.rate, found.false_positive_rate.rate
    precision = weighted.tests["performance"].read(Performance).precision.rate
    assert precision == pytest.approx(0.01 * recall / (0.01 * recall + 0.99 * false_alarms))


def test_rows_keep_their_place_in_the_file_when_the_window_drops_some(shop):
    table = payments().assign(day=np.where(np.arange(2000) % 2, "2026-12-30", "2026-10-01"))
    result = shop.write(table, sample={"date": "day", "maturity_days": 30}).run()
    assert {line["row"] for line in lines(result)} == set(caught(table[::2]).index)
    assert result.data.immature == 1000


def test_a_pass_needs_proofs_and_the_search(shop):
    passed = shop.write(ROBUST).run()
    assert (passed.exit_status, passed.findings, passed.cleared) == (0, [], ["M-1-cost-to-evade-crew"])
    for index, options in enumerate([{"only": "performance"}, {"search": "blackbox", "records": 40}, {"records": 29}]):
        weaker = shop.run(f"weaker{index}", **options)
        assert (weaker.exit_status, weaker.cleared) == (3, [])
    assert "too_few" in kinds(weaker)


def test_a_pass_that_rests_on_coarse_steps_is_no_pass(shop):
    coarse = {"features": {"x": {"shift": [-20, 0], "step": 20}}, "constraints": ["x > -10"]}
    result = shop.write(ROBUST, [coarse]).run()
    assert {criterion.status for criterion in result.attackers[0].criteria} == {"met"}
    assert (result.outcome, result.cleared) == ("inconclusive", [])
    assert "finer" in result.outcome_reason


def test_a_pass_that_rests_on_an_assumed_order_of_columns_is_no_pass(shop):
    def run(out, **record):
        shop.write(
            ROBUST[["x", "y", "fraud"]].assign(z=lambda it: it.y[::-1].to_numpy()), [CREW | {"gain": None}], **record
        )
        model = LogisticRegression().fit([[-1, 0, 0], [1, 0, 0]], [0, 1])
        model.coef_, model.intercept_ = np.array([[1, 0.1, -0.1]]), np.zeros(1)
        joblib.dump(model, shop.folder / "model.pkl")
        return shop.run(out)

    assumed = run("assumed")
    assert (assumed.outcome, assumed.cleared, "assumed_order" in kinds(assumed)) == ("inconclusive", [], True)
    assert not validator.verify(assumed.folder).differences
    assert run("stated", features=["x", "y", "z"]).outcome == "within_tolerance"


def test_the_strongest_attacker_decides(shop):
    strong = CREW | {"name": "Strong crew", "features": {"x": LOWER_X | {"shift": [-12, 0]}}}
    result = shop.write(ROBUST, [CREW, strong]).run()
    assert [(it.name, it.outcome) for it in result.attackers] == [
        ("Strong crew", "breach"),
        ("Crew", "within_tolerance"),
    ]
    assert result.tests["cost-to-evade"].read(CostToEvade).evaded.count == result.population.evaded == 200
    assert [finding.id for finding in result.findings] == ["M-1-cost-to-evade-strong-crew"]
    assert len({(line["attacker"], line["row"]) for line in lines(result)}) == len(lines(result)) == 400


@pytest.mark.parametrize(
    ("table", "kind", "outcome"),
    [
        (payments(frauds=0), "no_frauds", "inconclusive"),
        (payments().assign(y=-20.0), "no_caught_frauds", "breach"),
    ],
)
def test_nothing_to_attack_is_said_plainly(shop, table, kind, outcome):
    result = shop.write(table).run(only=None)
    assert (result.outcome, result.tests["cost-to-evade"].status, lines(result)) == (outcome, "skipped", [])
    assert kind in kinds(result)


def test_page_one_hears_of_drafts_lapsed_approvals_and_records_seen_in_training(shop):
    payments()[:300].to_parquet(shop.folder / "training.parquet")
    lapsed = CREW | {"name": "Old", "approved_by": "Bo", "approved_until": "2026-01-01"}
    result = shop.write(attackers=[CREW | {"draft": True}, lapsed], training_data="training.parquet").run(records=30)
    assert kinds(result) == {"draft", "approval_expired", "seen_in_training"}
    assert result.data.shared_with_training == 300


def test_sums_over_a_few_records_are_withheld(shop):
    table = ROBUST.copy()
    table.loc[table.index[table.fraud == 1][0], ["x", "amount"]] = 1.0, 987654.32
    result = shop.write(table).run()
    assert (result.population.evaded, result.attackers[0].money.kept) == (1, None)
    assert "987654" not in result.to_json()


def test_a_campaign_buys_whole_mules(shop):
    mule = {"prices": {"mules": 90}, "resources": {"mules": {"uses": 30}}}
    mule["features"] = {"x": {"shift": [-20, 0], "step": 20, "cost": {"mules": 1}}}
    campaign = shop.write(ROBUST, [mule]).run().attackers[0].campaign
    assert (campaign.purchases[0].bought, campaign.cost) == (7, pytest.approx(7 * 90))


def test_evasions_far_from_any_legitimate_record_are_counted(shop):
    def unusual(move, out):
        return shop.write(attackers=[{"features": {"x": move}}]).run(out, only="sensitivity", records=30).attackers[0]

    assert unusual({"set": [-40]}, "far").realism.unusual.rate == 1
    assert unusual({"set": [-2]}, "near").realism.unusual.rate < 0.1


def test_less_access_has_its_own_finding_on_the_same_records(shop):
    result = shop.write().run(only="cost-to-evade,decision,remediation", probe_records=40, probes=20)
    assert [finding.test for finding in result.findings] == ["cost-to-evade", "decision"]
    assert " x" in result.findings[0].cause
    assert "When tested" in result.findings[0].recommendation
    attacker, probed = result.attackers[0], [line for line in lines(result) if line["attack"] == "prober"]
    table = {row.attack: row for row in attacker.access}
    assert {row.evaded.total for row in table.values()} == {40}
    assert table["exact"].evaded.count == np.isfinite(caught(payments()).cost[[line["row"] for line in probed]]).sum()
    assert table["prober"].evaded.count == sum(line["moves"] is not None for line in probed)
    limit = attacker.probe_limit
    early = {line["row"] for line in lines(result) if (line.get("first_success") or math.inf) <= max(limit.probes, 1)}
    assert limit.binding
    assert limit.evaded.count == len(early)


def test_a_cap_on_queries_thins_the_legitimate_records_and_weights_make_up_for_it(shop, monkeypatch):
    whole = shop.write(payments(others=20_000)).run(only="performance").tests["performance"].read(Performance)
    monkeypatch.setattr("validator.models.model.Model.queries_left", 25_000)
    result = shop.run("thinned", only="performance")
    thinned = result.tests["performance"].read(Performance)
    assert (thinned.recall.rate, thinned.false_positive_rate.total) == (pytest.approx(whole.recall.rate), 5000)
    assert thinned.precision.low < whole.precision.rate < thinned.precision.high
    assert (result.data.records, result.data.represents) == (20_200, pytest.approx(20_200))


def test_a_model_that_declines_nearly_everything_gets_no_pass_unless_production_agrees(shop):
    unscaled = payments().assign(y=9.0, live=lambda table: 1 / (1 + np.exp(-table.x - table.y)))
    with pytest.raises(CannotRun, match="declines 100% of legitimate records"):
        shop.write(unscaled).run()
    assert shop.write(unscaled, production_score="live").run().outcome == "within_tolerance"


def test_the_typical_cost_is_that_of_the_weighted_frauds(shop):
    table = payments().assign(w=lambda it: np.where(it.x > 1.2, 9, 1))
    evading = caught(table).query("cost < inf")
    cost = shop.write(table, sample={"weight": "w"}).run().tests["cost-to-evade"].read(CostToEvade).cost
    repeated = np.repeat(evading.cost, evading.w)
    assert (cost.median, cost.mean) == pytest.approx((repeated.median(), repeated.mean()))
    assert cost.median != evading.cost.median()


def test_each_way_to_move_a_feature_has_its_own_open_share():
    table = pd.DataFrame({"a": np.arange(100.0)})
    ways = [{"shift": [-1, 0]}, {"set": [-5], "when": "a >= 90"}]
    case = make_case(weighted_sum(a=1), table, table.a >= 50, {"features": {"a": ways}}, at(50))
    assert [row.open_share for row in describe_threat(case, {}).actions] == [1, 0.2]
