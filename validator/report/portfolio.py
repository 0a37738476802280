"""The page that shows the whole inventory."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from validator.assessment.history.portfolio import Portfolio
from validator.inputs.branding import Branding
from validator.report.house_style import render
from validator.report.writing import Written, write_document


def write_portfolio(portfolio: Portfolio, branding: Branding, folder: Path, formats: Collection[str]) -> Written:
    html = render("portfolio.html", branding, portfolio=portfolio)
    return write_document(html, folder / "portfolio", formats, portfolio.as_of)
