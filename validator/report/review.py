"""What a validator may add to a result on issuing it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from validator.assessment.history.trail import SEVERITIES
from validator.assessment.result import Result
from validator.assessment.review import Comment, Conclusion, Review, SeverityChange, Signed
from validator.errors import CannotRun, Problem, suggest

CONCLUSIONS = ("within_tolerance", "breach")


@dataclass(frozen=True)
class Judgement:
    by: str
    on: date | None = None
    """By default today, or the report's own date if that is later."""
    comments: Sequence[str] = ()
    severities: Mapping[str, str] = field(default_factory=dict)
    """By the finding's ID."""
    conclusion: str | None = None
    why: str = ""
    """For the changes of severity and the conclusion."""


def reviewed(result: Result, judgement: Judgement) -> Result:
    """Adds to any earlier review, and changes nothing that was measured."""
    if problems := _problems(result, judgement):
        raise CannotRun(*problems)
    earlier, measured = result.review, {finding.id: finding.severity for finding in result.findings}
    signed: dict[str, Any] = {"by": judgement.by.strip(), "date": judgement.on or max(date.today(), _dated(result))}
    reasoned = signed | {"why": judgement.why.strip()}
    said = {comment.text for comment in earlier.commentary}
    comments = [
        Comment(text=text, **signed) for text in map(str.strip, judgement.comments) if text and text not in said
    ]
    changes = [
        SeverityChange.model_validate(reasoned | {"finding": name, "measured": measured[name], "severity": level})
        for name, level in judgement.severities.items()
    ]
    concluded = (
        Conclusion.model_validate(reasoned | {"outcome": judgement.conclusion}) if judgement.conclusion else None
    )
    review = Review(
        commentary=[*earlier.commentary, *comments],
        severity_changes=[*earlier.severity_changes, *changes],
        conclusion=concluded or earlier.conclusion,
        issued=Signed(**signed),
    )
    return result.model_copy(update={"review": review})


def _dated(result: Result) -> date:
    return result.review.issued.date if result.review.issued else result.as_of


def _problems(result: Result, judgement: Judgement) -> list[Problem]:
    problems, known = [], [finding.id for finding in result.findings]
    if not judgement.by.strip():
        problems.append(Problem("A report is issued in a person's name.", "Give --by NAME."))
    if judgement.on and judgement.on < (latest := _dated(result)):
        problems.append(
            Problem(f"The report already bears the date {latest}.", "Give --as-of that date or a later one.")
        )
    if (judgement.severities or judgement.conclusion) and not judgement.why.strip():
        problems.append(Problem("A changed severity or a conclusion needs a reason.", "Give --why TEXT."))
    if judgement.why.strip() and not (judgement.severities or judgement.conclusion):
        problems.append(Problem("--why explains --severity or --conclude, and neither is given.", "Use --comment."))
    for name, level in judgement.severities.items():
        if name not in known:
            fix = suggest(name, known) or (f"Use one of: {', '.join(known)}." if known else "It has no findings.")
            problems.append(Problem(f"The report has no finding {name!r}.", fix))
        if level not in SEVERITIES:
            problems.append(Problem(f"{level!r} is not a severity.", f"Write {name}=low, medium or high."))
    if judgement.conclusion and judgement.conclusion not in CONCLUSIONS:
        problems.append(Problem(f"{judgement.conclusion!r} is not a conclusion.", f"Use {' or '.join(CONCLUSIONS)}."))
    if judgement.conclusion and result.outcome != "inconclusive":
        cause = f"Only an inconclusive run can be concluded, and this one's outcome is {result.outcome}."
        problems.append(Problem(cause, "Give your view with --comment, or change a severity."))
    return problems
