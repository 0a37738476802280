"""Everything that a run found. The JSON, the report, the exit status and the history all come from it."""

from __future__ import annotations

from datetime import date
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, computed_field

from validator.assessment.attacker import Attacker, CriterionResult, Severity, TestResult, Verdict
from validator.assessment.history.section import HistorySection
from validator.assessment.review import Review
from validator.assessment.subject import DataFacts, ModelFacts, PolicyFacts, Provenance, RunFacts
from validator.attacks.rates import Aggregate
from validator.errors import CannotRun, Problem
from validator.models.digest import fingerprint, sha256

RESULT_FILE = "result.json"
EVIDENCE_FILE = "evasions.jsonl"
RESTORE = "Restore the file, or validate the model again."
EXIT_STATUS: dict[Verdict, int] = {"breach": 1, "inconclusive": 3, "within_tolerance": 0}
"""The worst outcome first."""


class Population(Aggregate):
    frauds: int
    missed: int
    caught: int
    attacked: int
    evaded: int
    """By any attack of the strongest attacker."""


class Finding(Aggregate):
    id: str
    """From the inventory ID, the test and the attacker."""
    title: str
    test: str
    attacker: str
    severity: Severity
    severity_reason: str
    condition: str
    criterion: str
    cause: str
    effect: str
    recommendation: str
    closure_test: str
    owner: str
    raised: date
    due: date
    criteria: list[CriterionResult] = []
    """Those that are breached."""


class Statement(Aggregate):
    """A plain sentence that the reader must not miss."""

    kind: str
    text: str
    page_one: bool
    """Otherwise it belongs with the limitations."""


class Result(Aggregate):
    schema_version: Literal[1] = 1
    outcome: Verdict
    outcome_reason: str
    as_of: date
    model: ModelFacts
    data: DataFacts
    policy: PolicyFacts
    population: Population
    findings: list[Finding]
    """The most severe first."""
    cleared: list[str] = []
    """The IDs of the findings that this run retested, and whose criteria are all met."""
    statements: list[Statement] = []
    attackers: list[Attacker] = Field(min_length=1)
    """The strongest first."""
    history: HistorySection | None = None
    review: Review = Field(default_factory=Review)
    provenance: Provenance
    run: RunFacts

    @computed_field  # type: ignore[prop-decorator]
    @property
    def tests(self) -> dict[str, TestResult]:
        """Those of the strongest attacker."""
        return self.attackers[0].tests

    @property
    def exit_status(self) -> int:
        return EXIT_STATUS[self.outcome]

    @property
    def folder(self) -> Path:
        return Path(self.run.folder)

    def reproducible(self) -> dict[str, Any]:
        """As JSON values, less the timings, the paths and the job count."""
        content = self.model_dump(mode="json", exclude={"run"})
        for holder in (content, *content["attackers"]):
            for name, test in holder["tests"].items():
                holder["tests"][name] = {key: value for key, value in test.items() if not key.endswith("seconds")}
        return content

    def content_hash(self) -> str:
        return fingerprint(self.reproducible())

    def sealed(self, reports: list[Path]) -> Result:
        """With the hashes by which a later edit to it, or to these files, shows."""
        hashes = {
            "reports": [path.name for path in reports],
            "reports_sha256": [sha256(path) for path in reports],
            "content_sha256": self.content_hash(),
        }
        return self.model_copy(update={"run": self.run.model_copy(update=hashes)})

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"


def read_result(folder: str | Path) -> Result:
    file = Path(folder, RESULT_FILE)
    try:
        return Result.model_validate_json(file.read_text("utf-8-sig", "replace"))
    except OSError as error:
        raise CannotRun(Problem(f"{error.strerror}.", "Give the folder of a finished run.", file)) from None
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"This is not a run's result: {'.'.join(map(str, first['loc'])) or 'the file'}: {first['msg']}."
        raise CannotRun(Problem(cause, RESTORE, file)) from None


def read_unedited(folder: Path) -> Result:
    """For whatever passes a result on in the run's name."""
    result = read_result(folder)
    if result.content_hash() != result.run.content_sha256:
        raise CannotRun(Problem("The result has been edited since the run.", RESTORE, folder / RESULT_FILE))
    return result
