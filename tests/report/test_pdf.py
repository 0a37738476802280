import json
import sys
from datetime import date

from PIL import Image
from pypdf import PdfReader

from tests.report.pages import pdf_pages
from tests.run.shop import Shop
from validator.assessment.history.portfolio import Portfolio
from validator.inputs.branding import Branding
from validator.report import pdf
from validator.report.document import write_report
from validator.report.portfolio import write_portfolio


def test_page_one_holds_the_whole_summary_and_every_page_its_header(unruly):
    pages = pdf_pages(unruly.folder / "M-1-2027-01-04.pdf")
    assert "unreviewed draft" in pages[0]
    assert "Causes, remedies and closure tests are under" in pages[0]
    assert pages[1].startswith("Document control")
    for number, page in enumerate(pages, 1):
        assert f"Page {number} of {len(pages)}" in page
        assert "Confidential" in page
    assert "feature_196" in " ".join(pages)


def test_it_is_an_archive_with_bookmarks_and_the_result(unruly):
    reader = PdfReader(unruly.folder / "M-1-2027-01-04.pdf")
    metadata = reader.trailer["/Root"]["/Metadata"].get_data().decode()
    assert 'pdfaid:part="3"' in metadata
    bookmarks = [item.title for item in reader.outline if not isinstance(item, list)]
    assert bookmarks[0] == "Summary"
    assert any(title.endswith("Findings") for title in bookmarks)
    (embedded,) = reader.attachments["result.json"]
    assert json.loads(embedded)["population"] == unruly.population.model_dump()
    assert not [word for word in ('seconds"', '"jobs"', str(unruly.folder.parent)) if word.encode() in embedded]


def test_the_same_inputs_and_date_give_the_same_bytes(tmp_path):
    made = []
    for jobs in (1, 2):
        (folder := tmp_path / str(jobs)).mkdir()
        result = Shop(folder).write().run(f"out{jobs}", only="performance", formats="pdf", jobs=jobs, trial=False)
        made.append((result.folder / "M-1-2027-01-04.pdf").read_bytes())
    assert made[0] == made[1]


def test_a_logo_is_embedded_as_an_archive_allows(tmp_path):
    Image.new("CMYK", (80, 40)).save(tmp_path / "logo.jpg")
    empty = Portfolio(as_of=date(2027, 1, 4), models=[], findings=[], summary=[], exit_status=0)
    (file,) = write_portfolio(empty, Branding(logo=tmp_path / "logo.jpg"), tmp_path, ["pdf"]).paths
    (logo,) = (image.indirect_reference.get_object() for image in PdfReader(file).pages[0].images)
    assert (logo["/Width"], logo["/ColorSpace"], logo["/Interpolate"].value) == (80, "/DeviceRGB", False)


def test_a_page_cannot_pull_a_local_file_into_the_pdf(brief, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("secret")
    (tmp_path / "out.pdf").write_bytes(pdf.to_pdf(f'<link rel="attachment" href="{secret.as_uri()}">', brief.as_of, {}))
    assert not PdfReader(tmp_path / "out.pdf").attachments


def test_without_pango_there_is_html_and_the_command_to_install_it(brief, tmp_path, monkeypatch, capsys):
    (tmp_path / "weasyprint.py").write_text("print('advice')\nraise OSError('cannot load library libpango-1.0-0')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    monkeypatch.setattr(pdf, "_weasyprint", pdf._weasyprint.__wrapped__)
    written = write_report(brief, Branding(), tmp_path, ["pdf"])
    assert [path.name for path in written.paths] == ["M-1-2027-01-04.html"]
    assert "pango" in written.notes[0].partition("Install it with:")[2]
    assert capsys.readouterr() == ("", "")
