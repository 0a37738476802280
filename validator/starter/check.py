"""Checks an inventory and every file that it names, without attacking."""

from collections.abc import Iterator
from pathlib import Path

from validator.errors import CannotRun
from validator.inputs.inventory import Inventory, ModelRecord, require_inventory
from validator.inputs.reading import salvage
from validator.report.house_style import check_house_style
from validator.run.inputs import load_inputs


def check_inventory(path: Path, model_id: str | None) -> Iterator[str]:
    """Lines on each sound model, and then every problem of the others at once."""
    require_inventory(path)
    inventory, problems = salvage(Inventory, path)
    if inventory is None:
        raise CannotRun(*problems)
    problems += inventory.repeated_ids()
    try:
        check_house_style(inventory.report)
    except CannotRun as error:
        problems += error.problems
    records = inventory.models
    if model_id is not None:
        records = [record for record in records if record.id == model_id] if problems else [inventory.record(model_id)]
    if not records and not problems:
        problems.append(inventory.problem("The inventory has no models.", "Draft one with `validate init`.", "models"))
    is_whole = not problems
    for record in records:
        try:
            lines = _describe(record)
        except CannotRun as error:
            # A key that was left out for its fault is not also missing.
            problems += [it for it in error.problems if is_whole or it.file != path or not it.fix.startswith("Add `")]
        else:
            yield from lines if is_whole else ()
    if problems:
        raise CannotRun(*dict.fromkeys(problems))


def _describe(record: ModelRecord) -> list[str]:
    with load_inputs(record, score=False) as inputs:
        fraud, bundle = inputs.sample.data.fraud, inputs.bundle
        caught = f", {(fraud & inputs.stopped).sum():,} of them caught" if len(inputs.stopped) else ""
        notes = [*bundle.notes, *(f"{space.source_file} is a draft." for space in bundle.spaces if space.draft)]
        notes += [text for texts in bundle.doubts.values() for text in texts]
        if seen := bundle.seen_in_training.sum():
            notes.append(f"{seen:,} held-out records are in the training data too.")
        if len(inputs.stopped) and (fraud & inputs.stopped).sum() < (least := bundle.policy.min_records):
            notes.append(
                f"With under {least} caught frauds, no criterion can be met. Check the threshold and the data."
            )
        summary = f"{record.id}: no problems. {len(fraud):,} records, {fraud.sum():,} frauds{caught}."
        return [summary, *(f"  Note: {note}" for note in notes)]
