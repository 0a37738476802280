import json
import re
from datetime import date

import numpy as np

from tests.report.pages import changed, reading, text_of
from tests.run.shop import CREW, LOWER_X, caught, lines, payments
from validator.assessment.history.portfolio import ModelStatus, Portfolio
from validator.attacks.poisoning import STAND_IN
from validator.inputs.branding import Branding
from validator.report.document import report_html
from validator.report.portfolio import write_portfolio


def test_page_one_gives_the_true_counts_the_money_and_the_due_date(shop):
    truth = caught(payments())
    evading = truth[np.isfinite(truth.cost)]
    summary, _ = reading(shop.write().run())
    assert "Outcome: breach of tolerance" in summary
    assert (
        f"200 confirmed frauds {200 - len(truth)} already missed {len(truth)} caught {len(truth)} attacked" in summary
    )
    assert f"At least {len(evading)} can be changed" in summary
    assert f"EUR {evading.cost.median():.2f} or less" in summary
    assert f"worth EUR {truth.amount.sum():,.0f}" in summary
    assert f"bring the attacker EUR {evading.amount.sum():,.0f}" in summary
    assert "Ann 4 April 2027" in summary
    assert "this tool's defaults" in summary


def test_every_test_has_its_section_and_its_tags(whole):
    assert {test.status for test in whole.tests.values()} == {"ran"}
    text, page = reading(whole)[1], report_html(whole, Branding())
    for caption in ("against cost", "against moves", "push grows", "of probes", "with mules"):
        assert re.search(f'<img [^>]*alt="Chart: [^"]*{caption}', page)
    for words in (
        "transfer matrix",
        "number of payments",
        "level of access",
        "The remedies, best first",
        "The model alone",
        "By channel",
    ):
        assert words in text
    for tag in ("T0015", "T0043.000", "T0043.001", "T0043.002", "T0005", "T0020"):
        assert f"AML.{tag}" in text
    assert all(file.sha256 in text for file in whole.provenance.files)
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r'id="([^"]+)"', page))


def test_it_claims_no_more_than_it_may(whole):
    text = reading(whole)[1]
    assert not re.search(r"compliant|required by|approved|\bNone\b(?! of)|\bnan\b", text)
    assert "Draft until signed" in text
    assert "It superseded SR 11-7" in text
    assert all("declared steps" in text[claim.start() :][:40] for claim in re.finditer(r"(is|\) are|:) proven", text))
    assert text.index("Unconstrained") > text.index("Software measured and drafted this report")


def test_it_holds_no_records_values(whole):
    values = {value for line in lines(whole) for value in line["before"].values()}
    page = report_html(whole, Branding()) + json.dumps(whole.reproducible())
    assert len(values) > 10
    assert not [value for value in values if f"{value:.9f}"[:9] in page]


def test_skipped_tests_show_their_reasons_and_no_tag(shop):
    result = shop.write().run(only="performance")
    summary, text = reading(result)
    assert text.count(f"Skipped. {result.tests['gradient'].reason}") == len(result.tests) - 1
    assert "AML.T" not in text
    assert "not a pass" in summary


def test_no_evasions(shop):
    weak = CREW | {"features": {"x": LOWER_X | {"shift": [0, 1]}}}
    summary, text = reading(shop.write(attackers=[weak]).run())
    assert "We found no way to get any of them through" in summary
    assert "proven on the declared steps" in summary
    assert "This run raises no finding" in text


def test_no_frauds(shop):
    summary, _ = reading(shop.write(payments(frauds=0)).run())
    assert "no confirmed frauds" in summary


def test_a_search_that_found_nothing_is_called_weak(brief):
    statuses = {"optimal": 0, "found": 33, "impossible": 0, "not_found": 7}
    summary, _ = reading(changed(brief, "cost-to-evade", statuses=statuses))
    assert "For 7, the search found nothing and proved nothing. That is a weak result" in summary


def test_a_stand_in_is_said_on_page_one(brief):
    model = brief.model.model_copy(update={"format": STAND_IN})
    assert "Nothing here measures the bank's model" in reading(brief.model_copy(update={"model": model}))[0]


def test_a_new_test_needs_no_template(brief):
    fields = {"status": "ran", "attacked": 12, "worst_share": 0.25, "sweep": [{"noise": 3, "evaded": 1234}]}
    text = reading(changed(brief, "random-noise", **fields))[1]
    assert "Random noise Frauds attacked 12 Worst share 0.25 Sweep Noise Evaded 3 1,234" in text


def test_a_later_run_shows_the_trend_and_the_first_dates(shop):
    shop.write().run("first", trial=False)
    later = shop.write(payments(fraud_mean=1)).run(as_of="2027-06-01", trial=False)
    summary, text = reading(later)
    assert "4 April 2027 Overdue" in summary
    assert "2027-01-04 2027-04-04 Persisting, overdue" in text
    assert "The criteria from run to run" in text
    assert "Drift since 4 January 2027" in text
    assert all(sentence in text for sentence in later.history.summary)


def test_the_portfolio_never_shows_a_failed_model_by_its_old_outcome_alone(tmp_path):
    common = {"name": "<b>Cards", "owner": "Ann", "tier": 1, "outcome": "within_tolerance"}
    models = [
        ModelStatus(id="A", action="failed", error="No such file.", **common),
        ModelStatus(id="B", action="validated", evasion=0.125, evasion_change=0.05, report="../B/1/", **common),
    ]
    portfolio = Portfolio(as_of=date(2027, 1, 4), models=models, findings=[], summary=["One failed."], exit_status=2)
    written = write_portfolio(portfolio, Branding(), tmp_path, ["html"])
    text = text_of(written.paths[0].read_text(encoding="utf-8"))
    assert "A <b>Cards Ann · Tier 1 Could not run Earlier: within tolerance" in text
    assert "A could not run. No such file." in text
    assert "12.5% +5.0 points" in text
