"""Describes the inputs of a run, for its Result."""

from __future__ import annotations

import hashlib
import platform
import shlex
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from validator.assessment.subject import Band, DataFacts, InputFile, ModelFacts, PolicyFacts, Provenance
from validator.inputs.inventory import Governance
from validator.inputs.policy import DEFAULT_CRITERIA
from validator.models.digest import sha256
from validator.models.model import ModelInfo
from validator.run.inputs import Inputs
from validator.run.options import Options

LIBRARIES = ("fraud-model-validator", "numpy", "pandas", "scipy", "scikit-learn", "numba")
CHALLENGER = "challenger"


def model_facts(inputs: Inputs) -> ModelFacts:
    record, info, declared = inputs.record, inputs.model.info, inputs.record.decision
    return ModelFacts(
        id=record.id,
        name=record.name,
        owner=record.owner,
        tier=record.tier,
        governance=Governance(**record.model_dump(include=set(Governance.model_fields))),
        kind=info.description,
        format=info.format,
        output=info.output,
        features=list(info.features or ()),
        versions=info.versions,
        remote=info.remote,
        queries=getattr(inputs.model, "queries", None),
        decisions_only=info.decisions_only,
        higher_is="fraud" if info.sign > 0 else "legitimate",
        threshold=None if declared or info.decisions_only else info.sign * inputs.decision.segments[0].decline,
        rules=[str(rule) for rule in inputs.decision.rules],
        bands=[
            Band(when=str(band.when) if band.when else None, step_up=band.step_up, decline=band.decline)
            for band in (declared.thresholds if declared else ())
        ],
        challengers=[challenger.name for challenger in record.challengers],
        notes=[*info.notes, *inputs.notes],
    )


def data_facts(inputs: Inputs) -> DataFacts:
    sample, bundle = inputs.sample, inputs.bundle
    rows, notes = sample.data.table.index.to_numpy(), list(bundle.notes)
    if sample.thinned:
        notes.append(f"To spare the endpoint, {sample.thinned:,} legitimate records were left out, and weighted for.")
    if sample.weighting == "fraud_rate":
        notes.append("The sample is taken to hold every fraud of the period, and a random part of the other records.")
    return DataFacts(
        label=inputs.record.label,
        records=sample.records,
        outside_window=sample.outside_window,
        immature=sample.immature,
        start=sample.start,
        end=sample.end,
        fraud_share=sample.fraud_share,
        weighting=sample.weighting,
        represents=None if sample.weight is None else float(sample.weight[rows].sum()),
        resampled=inputs.resampled,
        accounts=None if sample.account is None else len(set(sample.account[rows].tolist())),
        training_records=len(bundle.training.table) if bundle.training else None,
        shared_with_training=int(bundle.seen_in_training[rows].sum()) if bundle.training else None,
        notes=notes,
    )


def policy_facts(inputs: Inputs) -> PolicyFacts:
    policy = inputs.bundle.policy
    usual = [name for name, it in policy.criteria.items() if it.tolerance == DEFAULT_CRITERIA[name]["tolerance"]]
    return PolicyFacts(**policy.model_dump(), default=inputs.record.policy is None, default_tolerances=usual)


def input_files(inputs: Inputs) -> list[InputFile]:
    record, bundle = inputs.record, inputs.bundle
    files = _model_files("model", record.artifact, inputs.model.info)
    for source in record.challengers if inputs.challengers else ():
        files += _model_files(CHALLENGER, source.artifact, inputs.challengers[source.name].model.info)
    paths = [("data", bundle.data.path), ("training data", bundle.training.path if bundle.training else None)]
    paths += [*(("action space", path) for path in record.action_space), ("policy", record.policy)]
    return files + [InputFile(role=role, name=path.name, sha256=sha256(path)) for role, path in paths if path]


def _model_files(role: str, artifact: Path | None, info: ModelInfo) -> list[InputFile]:
    own = [InputFile(role=role, name=artifact.name, sha256=info.sha256)] if artifact and info.sha256 else []
    return own + [InputFile(role=f"{role} companion", name=name, sha256=it) for name, it in info.companions.items()]


def provenance(
    files: list[InputFile], evidence: bytes, options: Options, overrides: dict[str, Any], inventory: Path | None
) -> Provenance:
    """With no `inventory` the model was in memory, and no command repeats the run."""
    return Provenance(
        files=files,
        evidence_sha256=hashlib.sha256(evidence).hexdigest(),
        versions={"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
        seed=options.seed,
        search=options.search,
        only=list(options.only) if options.only else None,
        records=options.records,
        probes=options.probes,
        command=shlex.join(_command(options, overrides, inventory)) if inventory else "",
    )


def _command(options: Options, overrides: dict[str, Any], inventory: Path) -> Iterator[str]:
    def short(location: str) -> str:
        path, home = Path(location), inventory.absolute().parent
        return str(path.relative_to(home)) if path.is_relative_to(home) else path.name

    yield "validate"
    if "artifact" in overrides or "endpoint" in overrides:
        yield short(overrides["artifact"]) if "artifact" in overrides else overrides["endpoint"].partition("?")[0]
    yield from ("--inventory", inventory.name, "--inventory-id", options.inventory_id)
    for key, values in overrides.items():
        for value in () if key in ("artifact", "endpoint") else values if isinstance(values, list) else [values]:
            yield from (f"--{key.replace('_', '-')}", value if key == "trust" else short(value))
    yield from ("--as-of", str(options.as_of), "--seed", str(options.seed))
    for key in ("only", "records", "search", "probes", "probe_records", "refit"):
        if (value := getattr(options, key)) and value != getattr(Options, key):
            yield f"--{key.replace('_', '-')}"
            yield from () if value is True else [",".join(value) if key == "only" else str(value)]
