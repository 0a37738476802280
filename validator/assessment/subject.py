"""What was validated, and with what: the parts of a Result that describe its inputs."""

from __future__ import annotations

from datetime import date, datetime
from typing import Any, Literal

from validator.attacks.rates import Aggregate
from validator.inputs.inventory import Governance
from validator.inputs.policy import Policy


class Band(Aggregate):
    when: str | None
    step_up: float | None
    decline: float


class ModelFacts(Aggregate):
    id: str
    name: str
    owner: str
    tier: int | None
    governance: Governance
    kind: str
    """In plain words, such as "LightGBM, 300 trees"."""
    format: str
    output: str
    """Which of its outputs is the score."""
    features: list[str]
    versions: dict[str, str]
    """Of the environment that scored it."""
    remote: bool
    queries: int | None
    """The rows sent to an endpoint."""
    decisions_only: bool
    higher_is: Literal["fraud", "legitimate"]
    threshold: float | None
    """In the model's own units. None where it gives only decisions, or `rules` and `bands` apply."""
    rules: list[str]
    bands: list[Band]
    challengers: list[str]
    notes: list[str]
    """What was assumed, trusted or checked in reading it."""


class DataFacts(Aggregate):
    label: str
    records: int
    """In the window, with mature labels."""
    outside_window: int
    immature: int
    start: date | None
    end: date | None
    fraud_share: float
    """In the sample, unweighted."""
    weighting: Literal["none", "column", "fraud_rate"]
    represents: float | None
    """The records that the weighted sample stands for."""
    resampled: bool
    """The share of fraud looks resampled and no weight is given."""
    accounts: int | None
    training_records: int | None
    shared_with_training: int | None
    notes: list[str]


class PolicyFacts(Policy):
    default: bool
    """No policy file was given."""
    default_tolerances: list[str] = []
    """The criteria whose tolerance is the default one."""


class InputFile(Aggregate):
    role: str
    """model, data, training data, action space, policy, or the like."""
    name: str
    sha256: str


class Provenance(Aggregate):
    """The same for the same inputs, wherever they lie."""

    files: list[InputFile]
    evidence_sha256: str
    """Of `evasions.jsonl`."""
    versions: dict[str, str]
    seed: int
    search: str
    only: list[str] | None
    records: int | None
    probes: int
    command: str
    """Reproduces the run, from the inventory's folder."""


class RunFacts(Aggregate):
    """What differs from one run to the next. The report leaves it out."""

    started: datetime
    seconds: float
    jobs: int
    inventory: str
    overrides: dict[str, Any]
    """The keys of the inventory record that the command line replaced."""
    data: str
    """The file that was read, where the record gives a pattern."""
    folder: str
    reports: list[str] = []
    """The names of the report's files."""
    reports_sha256: list[str] = []
    content_sha256: str = ""
    """Of the rest of the result, so that an edit shows."""
