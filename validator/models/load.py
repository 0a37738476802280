"""Opens the model that an inventory record names: checks its files, and then picks the interpreter that reads them."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from validator.errors import CannotRun
from validator.inputs.model_source import ModelSource
from validator.models import formats
from validator.models.environment.build import environment_with, interpreter, supplement
from validator.models.environment.client import Worker
from validator.models.environment.needs import Needs, find_needs
from validator.models.environment.packages import distributions, versions_here
from validator.models.files import checked_digest, companions_of
from validator.models.gate.allowlist import allowed_names, check_names
from validator.models.gate.author_code import defined_names
from validator.models.mlflow_folder import MlflowFolder, read_mlflow_folder
from validator.models.model import Model
from validator.models.plan import Contents, Plan


def load_model(source: ModelSource, *, jobs: int = 1) -> Model:
    if source.endpoint:
        from validator.models.endpoint.model import EndpointModel

        return EndpointModel(source.endpoint, fraud_label=source.fraud_label, higher_is=source.higher_is)
    if source.artifact is None:
        raise CannotRun(source.problem("The record names no model.", "Add `artifact` or `endpoint`."))
    is_folder = source.artifact.is_dir()
    folder = read_mlflow_folder(source.artifact) if is_folder else MlflowFolder(source.artifact, None, [])
    digest = checked_digest(folder.model, source.sha256)
    companions = companions_of(source, folder.model)

    files = [(path, formats.recognise(path)) for path in (*source.preprocessing, folder.model)]
    contents, trusted = _pass_gate(files, source)
    needs = find_needs(contents, source.requirements, folder.model, folder.pins)
    model, versions, notes = _open(_plan(source, files, trusted, folder, jobs), needs, source, folder.model)
    if trusted:
        notes.append(f"The model ran code that is not on the allowlist, on the user's word: {', '.join(trusted)}.")
    model.info = replace(
        model.info,
        format=("MLflow folder, " if is_folder else "") + formats.by_name(files[-1][1]).NAME,
        sha256=digest,
        companions=companions,
        versions=versions,
        notes=(*model.info.notes, *notes),
    )
    return model


def _pass_gate(files: list[tuple[Path, str]], source: ModelSource) -> tuple[Contents, list[str]]:
    """What all the files need, and the names beyond the allowlist that the user has vouched for."""
    together, trusted = Contents(), set()
    for path, format_name in files:
        with formats.reading(path, format_name) as reader:
            contents = reader.inspect(path)
        beyond = contents.names - allowed_names()
        trusted |= beyond & set(source.trust) | defined_names(list(map(str, source.code)), beyond)
        check_names(contents.names, trusted, path)
        together.packages |= contents.packages
        together.versions |= contents.versions
        together.bounds |= contents.bounds
    return together, sorted(trusted)


def _plan(
    source: ModelSource, files: list[tuple[Path, str]], trusted: list[str], folder: MlflowFolder, jobs: int
) -> Plan:
    vocabulary: dict[str, Any] | None = None
    if source.vocabulary:
        vocabulary = {**source.vocabulary.model_dump(mode="json"), "ids": source.vocabulary.read_ids()}
        vocabulary["separator"] = getattr(getattr(source, "sequence", None), "separator", None) or " "
    decision = getattr(source, "decision", None)
    return Plan(
        files=[(str(path), format_name) for path, format_name in files],
        jobs=jobs,
        trust=trusted,
        code=[str(path.absolute()) for path in source.code],
        signature=folder.signature,
        vocabulary=vocabulary,
        has_threshold=source.threshold is not None or bool(decision and decision.thresholds),
        **source.model_dump(
            include={"bundle", "features", "categories", "score", "threshold", "fraud_label", "higher_is"}
        ),
    )


def _open(plan: Plan, needs: Needs, source: ModelSource, artifact: Path) -> tuple[Model, dict[str, str], list[str]]:
    """The model, the versions that run it, and notes on them."""
    if source.python:
        python = interpreter(source.python)
    elif needs.unmet():
        python = environment_with(*needs.recipe(), artifact)
    elif source.code:
        python = Path(sys.executable)  # in a process of its own, since two models' modules may share a name
    else:
        from validator.models.opening import open_model

        return open_model(plan), versions_here(needs.packages), []
    worker = Worker(python)
    try:
        notes = needs.check(worker.versions, python)
        if lacking := [name for name in distributions(()) if name not in worker.versions]:
            worker.close()
            worker = Worker(python, supplement(python, worker.versions, lacking))
        used = ("python", *distributions(needs.packages))
        return worker.open(plan), {name: version for name, version in worker.versions.items() if name in used}, notes
    except BaseException:
        worker.close()
        raise
