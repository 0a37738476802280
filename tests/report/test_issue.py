import json
import stat

import pytest

from tests.report.pages import pdf_pages, text_of
from tests.run.shop import caught, payments
from validator.assessment.result import read_result
from validator.cli import main
from validator.report import writing
from validator.run.verification.verify import verify

NAME = "M-1-2027-01-04"
SIGNED = ["--by", "Zoë Ng", "--as-of", "2027-01-08"]


def command(*words):
    with pytest.raises(SystemExit) as stop:
        main([str(word) for word in words])
    return stop.value.code


@pytest.fixture
def html_only(monkeypatch):
    monkeypatch.setattr(writing, "can_print", lambda: False)


def test_a_changed_severity_is_issued_beside_the_measured_one(shop, capsys):
    draft = shop.write().run(formats="html", trial=False)
    folder, finding, model = draft.folder, draft.findings[0], shop.folder / "model.pkl"
    before = (folder / f"{NAME}.html").read_bytes()
    model.rename(hidden := shop.folder / "away")
    change = ["--severity", f"{finding.id}=Low", "--why", "Calls cover it.", "--comment", "See <memo> 7."]
    assert command("issue", folder, *SIGNED, *change) == 0

    pages = pdf_pages(folder / f"{NAME}.pdf")
    assert all(words in pages[0] for words in ("breach of tolerance", "Low measured: high", "Final, issued by Zoë Ng"))
    assert all(words in " ".join(pages) for words in ("Calls cover it.", "See <memo> 7."))
    assert "Draft" not in " ".join(pages)
    assert (folder / "superseded" / "draft" / f"{NAME}.html").read_bytes() == before
    assert read_result(folder).findings == draft.findings
    hidden.rename(model)
    assert verify(folder, jobs=1).differences == []
    capsys.readouterr()
    command("findings", "--inventory", shop.inventory, "--format", "json")
    (listed,) = json.loads(capsys.readouterr().out)
    assert (listed["severity"], listed["due"]) == ("low", str(finding.due))


def test_a_conclusion_outlasts_a_second_issue(shop, html_only):
    folder = shop.write().run(only="performance").folder
    assert command("issue", folder, *SIGNED, "--conclude", "within tolerance", "--why", "It is being retired.") == 0
    assert command("issue", folder, *SIGNED, "--comment", "Seen by the committee.") == 0
    text = text_of((folder / f"{NAME}.html").read_text(encoding="utf-8"))
    assert "Measured outcome: inconclusive" in text
    assert "Concluded by Zoë Ng: within tolerance. It is being retired." in text
    assert read_result(folder).outcome == "inconclusive"
    assert (folder / "superseded" / "issued" / f"{NAME}.html").exists()


def test_what_may_not_be_issued_changes_nothing(shop, capsys):
    result = shop.write().run()
    folder, finding = result.folder, result.findings[0].id
    files = {path: path.read_bytes() for path in folder.iterdir()}
    for words, message in [
        (["--conclude", "within_tolerance", "--why", "Fine."], "Only an inconclusive run"),
        (["--severity", f"{finding}=low"], "needs a reason"),
        (["--severity", f"{finding}x=low", "--why", "So."], f"Did you mean '{finding}'"),
        (["--severity", finding, "--why", "So."], "is not a severity"),
        (["--by", " "], "in a person's name"),
        (["--as-of", "2026-01-01"], "already bears the date"),
    ]:
        assert command("issue", folder, *SIGNED, *words) == 2
        assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == files

    (folder / "result.json").write_text(result.to_json().replace('"breach"', '"within_tolerance"'), encoding="utf-8")
    assert command("issue", folder, *SIGNED) == 2
    assert "has been edited" in capsys.readouterr().err


def test_worked_examples_are_marked_private_and_apart(shop, html_only):
    folder = shop.write().run().folder
    assert command("worked-examples", folder, "--count", 3) == 0
    (edition,) = folder.rglob("*.html")
    assert edition.parent.name == "restricted"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (edition, edition.parent)] == [0o600, 0o700]
    text = text_of(edition.read_text(encoding="utf-8"))
    assert "RESTRICTED" in text[:100]
    recipes = [
        f"{row} x: from {fraud.x:.10g} to {fraud.x - fraud.cost / 10:.10g} EUR {fraud.cost:.2f}"
        for row, fraud in caught(payments()).iterrows()
    ]
    assert sum(recipe in text for recipe in recipes) == 3
