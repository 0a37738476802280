"""Drafts an inventory record and an action space for a model that has neither."""

import os
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from validator.assessment.wording import listed
from validator.errors import CannotRun, Problem
from validator.inputs.inventory import ModelRecord
from validator.inputs.monitoring import newest_file
from validator.inputs.reading import build_spec
from validator.inputs.tables.cells import Wanted
from validator.inputs.tables.dummies import columns_behind, read_for_model
from validator.inputs.yaml_text import yaml_word
from validator.models.checks.naming import settle_features
from validator.models.checks.ranking import balanced_rows
from validator.models.columns import LIST_FEATURES
from validator.models.dummies import reading_categories
from validator.models.load import load_model
from validator.models.threshold import settle_threshold
from validator.space.checks.encodings import missing_codes
from validator.starter.columns import find_label, identifiers, influence_on
from validator.starter.draft_space import draft_space
from validator.starter.new_files import write_new

_UNKNOWN = "?"
_OPTIONS = {"threshold": "--threshold SCORE", "fraud_label": "--fraud-label LABEL"}


@dataclass(frozen=True)
class Draft:
    inventory: Path
    action_space: Path
    needs_threshold: bool
    missing_codes: dict[str, int]


def write_draft(given: dict[str, object], more: list[str], path: Path) -> Draft:
    """`given` and `more` are keys of the record. If the inventory is there already, the record goes beside it."""
    try:
        return _write(_record(given, more), path)
    except CannotRun as error:
        raise CannotRun(*map(_with_its_option, error.problems)) from None


def _with_its_option(problem: Problem) -> Problem:
    """A fix that names a key of the record, which is not written yet."""
    keys = [key for key in re.findall(r"`(\w+)[`:]", problem.fix) if key in ModelRecord.model_fields]
    if not keys or "record" not in problem.fix:
        return problem
    value = "[A, B]" if "list" in str(ModelRecord.model_fields[keys[0]].annotation) else "VALUE"
    option = _OPTIONS.get(keys[0], f'--set "{keys[0]}={value}"')
    return replace(problem, fix=f"{problem.fix}\n  With `init`, give it as {option}.")


def _write(record: ModelRecord, path: Path) -> Draft:
    label = None if record.label == _UNKNOWN else record.label
    with closing(load_model(record)) as opened:
        info = opened.info
        if record.threshold is not None:
            settle_threshold(info, record.threshold)
        names = [*filter(None, [label]), *(info.features or ())]
        wanted = Wanted.of(record, names, numbers=info.numbers, categories=info.categories)
        table, dummies = read_for_model(newest_file(record.data or Path()), wanted, info.features or ())
        read = columns_behind(info.features or (), dummies)
        table.require(read, "which the model reads")
        label = label or find_label(table, read)
        dataset = table.labelled(label, record.fraud_label)
        spare = identifiers(dataset.table)
        spare = spare if info.feature_count == dataset.table.shape[1] - len(spare) else []
        settle_features(opened, dataset, spare)
        model = reading_categories(opened, dummies)
        if spare and model.info.order_is_assumed:
            cause = (
                f"The model does not name its columns. The data has more than it reads, and {listed(spare)} would have "
                f"to be left out on a guess. It seems to read {list(model.info.features or ())}."
            )
            raise CannotRun(Problem(cause, LIST_FEATURES, dataset.path))
        features = dataset.table[list(model.info.features or ())]
        coded = {name: "category" for name, known in model.info.categories.items() if known and name in features}
        influence = influence_on(model, features.iloc[balanced_rows(dataset.fraud, 250)])

    features = features.astype(coded)
    slug = re.sub(r"\W+", "-", record.id).strip("-").lower() or "model"
    space = path.parent / "action_spaces" / f"{slug}.yaml"
    inventory = path.with_stem(f"{path.stem}.{slug}") if path.exists() else path
    keys = {"id": record.id, "name": record.name, "owner": record.owner} | record.model_dump(exclude_defaults=True)
    keys |= {"label": label, "action_space": space, "sha256": info.sha256}
    # In the record, an assumed order would pass for the word of the model's author.
    keys |= {} if info.features or model.info.order_is_assumed else {"features": list(features)}
    needs_threshold = record.threshold is None and info.threshold is None and not info.decisions_only
    texts = {
        inventory: "\n".join(_lines(keys, path.parent, needs_threshold)) + "\n",
        space: draft_space(features, dataset.integers, influence),
    }
    write_new({file: text.encode() for file, text in texts.items()}, "Remove it, or give another --inventory-id.")
    return Draft(inventory, space, needs_threshold, missing_codes(features))


def _record(given: dict[str, object], more: list[str]) -> ModelRecord:
    keys: dict[str, object] = {"name": given["id"], "owner": "Not assigned", "label": _UNKNOWN}
    keys |= {key: value for key, value in given.items() if value is not None}
    for key, _, value in (pair.partition("=") for pair in more):
        try:
            keys[key] = yaml.load(value, yaml.BaseLoader) if value.startswith("[") else value
        except yaml.YAMLError:
            raise CannotRun(Problem(f"The list for {key} cannot be read.", f'Write --set "{key}=[A, B]".')) from None
    return build_spec(ModelRecord, keys)


def _lines(keys: dict[str, object], folder: Path, needs_threshold: bool) -> Iterator[str]:
    def relative(value: object) -> object:
        if isinstance(value, list):
            return list(map(relative, value))
        return Path(os.path.relpath(value, folder)).as_posix() if isinstance(value, Path) else value

    yield "# A draft from `validate init`. Fill in the name and the owner. Paths are relative to this file.\nmodels:"
    for key, value in keys.items():
        if value is not None:
            yield f"  {'-' if key == 'id' else ' '} {key}: {yaml_word(relative(value))}"
    if needs_threshold:
        yield "    threshold:   # REQUIRED: the score from which production declines"
    yield "    # tier: 1\n    # training_data: train.csv\n    # segments: [channel]"
