"""Checks a finished run against its inputs, trusting nothing in its folder."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from validator.assessment.result import EVIDENCE_FILE, RESULT_FILE, Result, read_result
from validator.assessment.subject import InputFile
from validator.errors import CannotRun, Problem
from validator.inputs.inventory import ModelRecord, read_inventory
from validator.models.digest import sha256
from validator.run.facts import CHALLENGER, input_files
from validator.run.inputs import load_inputs
from validator.run.options import Options, overridden
from validator.run.testing import make_cases
from validator.run.verification.recount import Verification, recount

HARMLESS_OVERRIDES = ("artifact", "data", "action_space", "policy", "preprocessing")
"""The options that are taken from the run. Those that run code or send records must be given again."""


def verify(folder: str | Path, model: str | Path | None = None, **keywords: Any) -> Verification:
    """The keywords are those of `validate` that say where the inputs are now, and how to load the model."""
    folder, verification = Path(folder), Verification()
    result, evidence = read_result(folder), _read(folder / EVIDENCE_FILE)
    verification.add(list(_edits(result, folder, evidence)), "The outputs match their hashes.")
    record, options = _as_it_ran(result, model, keywords)
    challengers = any(file.role == CHALLENGER for file in result.provenance.files)
    loading = load_inputs(record, jobs=options.jobs, seed=options.seed, as_of=result.as_of, challengers=challengers)
    with loading as inputs, threadpool_limits(1):
        changed = _changed(result.provenance.files, input_files(inputs))
        verification.add(changed, f"The {len(result.provenance.files)} input files match their hashes.")
        if not changed:
            recount(result, evidence, inputs, make_cases(inputs, options), verification)
    return verification


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise CannotRun(Problem(f"{error.strerror}.", "Give the whole folder of a finished run.", file)) from None


def _edits(result: Result, folder: Path, evidence: bytes) -> Iterator[str]:
    if hashlib.sha256(evidence).hexdigest() != result.provenance.evidence_sha256:
        yield f"{EVIDENCE_FILE} has changed since the run."
    as_read = json.loads(result.to_json())  # it differs from the file if the copy of the tests at its top was edited
    if result.content_hash() != result.run.content_sha256 or json.loads(_read(folder / RESULT_FILE)) != as_read:
        yield f"{RESULT_FILE} has changed since the run."
    for name, digest in zip(result.run.reports, result.run.reports_sha256, strict=False):
        report = folder / Path(name).name
        if report.is_file() and sha256(report) != digest:
            yield f"{name} has changed since the run."


def _changed(then: list[InputFile], now: list[InputFile]) -> list[str]:
    before, after = ({(file.role, file.sha256): file.name for file in files} for files in (then, now))
    names = {role: (before | after)[role, digest] for role, digest in sorted(before.keys() ^ after.keys())}
    return [f"The {role} ({name}) is not the one that the run used: its hash differs." for role, name in names.items()]


def _as_it_ran(result: Result, model: str | Path | None, keywords: dict[str, Any]) -> tuple[ModelRecord, Options]:
    ran = result.provenance.model_dump(include={"seed", "search", "probes"})
    keywords["inventory"] = keywords.get("inventory") or result.run.inventory
    options = Options.given(inventory_id=result.model.id, records=max(1, result.population.attacked), **ran, **keywords)
    record = read_inventory(Path(keywords["inventory"])).record(result.model.id)
    earlier = {key: value for key, value in result.run.overrides.items() if key in HARMLESS_OVERRIDES}
    if record.data and not record.data.exists():
        earlier["data"] = result.run.data  # a pattern, which a newer file may match by now
    # Where the run's own paths are gone, as on another machine, the record's are tried: the hashes decide.
    still_there = {key: value for key, value in earlier.items() if not isinstance(value, str) or Path(value).exists()}
    return overridden(overridden(record, still_there), options.overrides(model)), options
