"""One validation, from the inventory to the folder of outputs."""

from __future__ import annotations

import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from validator.assessment.assess import assess
from validator.assessment.result import Result
from validator.assessment.statements import plain_statements
from validator.assessment.subject import RunFacts
from validator.inputs.inventory import Inventory, read_inventory
from validator.models.model import Model
from validator.run import facts
from validator.run.evidence import evidence_file
from validator.run.folder import run_folder
from validator.run.inputs import load_inputs
from validator.run.options import Options, overridden
from validator.run.outputs import Outputs
from validator.run.suite import choose_tests
from validator.run.testing import make_cases, run_tests


def validate(model: str | Path | Model | None = None, **keywords: Any) -> Result:
    """Validate a model's file or URL, or with None the record's own, and write the outputs.

    The keywords are the fields of `Options`. Raises CannotRun, with nothing written, if an input is wrong.
    """
    started, clock, options = datetime.now(UTC), time.perf_counter(), Options.given(**keywords)
    tests, inventory = choose_tests(options.only), options.inventory
    if not isinstance(inventory, Inventory):
        inventory = read_inventory(Path(inventory))
    in_memory, location = (model, None) if isinstance(model, Model) else (None, model)
    overrides = options.overrides(location)
    record = overridden(inventory.record(options.inventory_id), overrides)
    if in_memory:
        record = record.model_copy(update={"artifact": None, "endpoint": None})
    # The register follows the bank's artifacts, and a model in memory is none of them.
    outputs = Outputs(inventory, record, options, trial=options.trial or in_memory is not None)
    options.progress("inputs", 0)
    challengers = any(test.name == "transfer" for test in tests)
    loading = load_inputs(
        record, jobs=options.jobs, seed=options.seed, as_of=options.as_of, challengers=challengers, model=in_memory
    )
    # A library's own threads add in an order that depends on their number, so only ours run in parallel.
    with loading as inputs, threadpool_limits(1):
        files, cases = facts.input_files(inputs), make_cases(inputs, options, any(test.attacks for test in tests))
        options.progress("inputs", 1)
        every = list(run_tests(cases, tests, options))
        options.progress("outputs", 0)
        assessment, data, evidence = assess(every, options.as_of), facts.data_facts(inputs), evidence_file(every)
        with run_folder(outputs.out, record.id, started) as folder:
            result = Result(
                **vars(assessment),
                as_of=options.as_of,
                model=facts.model_facts(inputs),
                data=data,
                policy=facts.policy_facts(inputs),
                statements=plain_statements(assessment, data, inputs.bundle.policy.min_records, options.as_of),
                provenance=facts.provenance(files, evidence, options, overrides, None if in_memory else inventory.path),
                run=RunFacts(
                    started=started,
                    seconds=time.perf_counter() - clock,
                    jobs=options.jobs,
                    inventory=str(inventory.path.absolute()),
                    overrides=overrides,
                    data=str(Path(inputs.bundle.data.path or "").absolute()),
                    folder=str(folder),
                ),
            )
            result = outputs.publish(result, every, evidence)
    options.progress("outputs", 1)
    outputs.attach(result)
    return result
