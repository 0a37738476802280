"""Reads every file that an inventory record names but the model, and checks each against the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from validator.assessment.findings import finding_id
from validator.errors import CannotRun, Problem, collecting
from validator.inputs.action_space import ActionSpace
from validator.inputs.dataset import Dataset
from validator.inputs.formula import Formula
from validator.inputs.inventory import ModelRecord
from validator.inputs.monitoring import newest_file
from validator.inputs.overlap import copied_frauds, shared_rows
from validator.inputs.policy import Policy, read_policy
from validator.inputs.reading import salvage
from validator.inputs.tables.cells import Wanted
from validator.inputs.tables.dummies import Dummies, columns_behind, read_for_model
from validator.inputs.tables.reader import Table
from validator.space.checks.binding import bind_action_space
from validator.space.checks.catalogue import Catalogue, Misfit
from validator.space.checks.categories import check_categories
from validator.space.checks.reach import check_reach, unmet_conditions
from validator.space.checks.unread import unread_inputs


@dataclass(frozen=True)
class Bundle:
    data: Dataset
    training: Dataset | None
    spaces: tuple[ActionSpace, ...]
    policy: Policy
    notes: tuple[str, ...]
    """Sentences for the report."""
    doubts: dict[str, list[str]]
    """By attacker, sentences on moves that may make evasion seem harder or easier than it is."""
    features: tuple[str, ...] | None
    """The model's columns as the table spells them: LightGBM stores `tx amount` as `tx_amount`."""
    dummies: Dummies
    """The table's columns that the model reads as flags."""
    seen_in_training: np.ndarray
    """True for each held-out record that the training data has too."""
    if_derived: dict[str, dict[str, Formula]] = field(default_factory=dict)
    """For each doubt that a second search can settle, the formula to try it with."""


def read_inputs(
    record: ModelRecord,
    features: Sequence[str] | None = None,
    numbers: Sequence[str] = (),
    categories: Mapping[str, Sequence[object]] | None = None,
) -> Bundle:
    """The other arguments are what the model knows of its columns. Raises every problem at once."""
    return _Reading(record, features, numbers, categories or {}).bundle()


class _Reading:
    def __init__(
        self,
        record: ModelRecord,
        features: Sequence[str] | None,
        numbers: Sequence[str],
        categories: Mapping[str, Sequence[object]],
    ) -> None:
        self.record = record
        self.problems: list[Problem] = []
        self.notes: list[str] = []
        self.doubts: dict[str, list[str]] = {}
        self.specs = self.read_spaces()
        named = [*self.record_columns().values(), *(name for _, rule in record.conditions() for name in rule.names)]
        named += [name for spec in self.specs for name in sorted(spec.columns)]
        spelt = {name.replace(" ", "_"): name for name in named if name not in (features or ())}
        self.features = None if features is None else tuple(spelt.get(name, name) for name in features)
        self.dummies: Dummies = {}
        self.categories = {spelt.get(name, name): values for name, values in categories.items()}
        self.wanted = Wanted.of(
            record,
            [record.label, *(self.features or ()), *named],
            others=features is None or bool(record.challengers),
            numbers=[spelt.get(name, name) for name in numbers],
            categories=self.categories,
        )

    def record_columns(self) -> dict[tuple[str | int, ...], str]:
        """The columns that the record names outside its formulas, by the keys that lead to them."""
        record = self.record
        named: dict[tuple[str | int, ...], str] = {("segments", at): name for at, name in enumerate(record.segments)}
        if record.production_score:
            named["production_score",] = record.production_score
        for key in ("sample", "sequence"):
            named |= {(key, name): name for name in getattr(getattr(record, key), "columns", ())}
        return named

    def read_spaces(self) -> list[ActionSpace]:
        if not self.record.action_space:
            fix = "Add `action_space:` to the record, or pass --action-space. `validate init` drafts one."
            self.problems.append(self.record.problem(f"{self.record.id} has no action space.", fix))
        specs: list[ActionSpace] = []
        for path in self.record.action_space:
            spec, problems = salvage(ActionSpace, path)
            self.problems += problems
            if spec and any(finding_id("", "", spec.name) == finding_id("", "", other.name) for other in specs):
                cause = f"Two attackers are named {spec.name!r}, apart from case and punctuation."
                self.problems.append(spec.problem(cause, "Give each action space its own `name`.", "name"))
            specs += [spec] if spec else []
        return specs

    def bundle(self) -> Bundle:
        data = training = None
        spaces: list[ActionSpace] = []
        with collecting(self.problems):
            policy = read_policy(self.record.policy)
        with collecting(self.problems):
            table = self.read_holdout()
            # A bad label need not hide the faults in the action space.
            data = Dataset(table.frame, np.zeros(len(table.frame), bool), table.path, table.integers)
            with collecting(self.problems):
                data = table.labelled(self.record.label, self.record.fraud_label)
            self.check_record(data, table)
            for spec in self.specs:
                with collecting(self.problems):
                    spaces.append(self.bind(spec, data, table))
        with collecting(self.problems):
            training = self.read_training(data)
        if self.problems or data is None:
            raise CannotRun(*dict.fromkeys(self.problems))
        seen = np.zeros(len(data.table), bool)
        if training:
            seen = shared_rows(data.table, training.table, self.read or data.table.columns)
        notes = tuple(dict.fromkeys(self.notes))
        return Bundle(data, training, tuple(spaces), policy, notes, self.doubts, self.features, self.dummies, seen)

    @property
    def read(self) -> tuple[str, ...]:
        return columns_behind(self.features or (), self.dummies)

    def read_holdout(self) -> Table:
        if self.record.data is None:
            fix = "Add `data:` to the record, or pass --data."
            raise CannotRun(self.record.problem(f"{self.record.id} has no held-out data.", fix))
        path = newest_file(self.record.data)
        table, self.dummies = read_for_model(path, self.wanted, self.features or ())
        if inputs := unread_inputs(table, self.wanted):
            self.wanted = replace(self.wanted, names=[*self.wanted.names, *inputs], spare=inputs)
            table, self.dummies = read_for_model(path, self.wanted, self.features or ())
        return self.with_features(table)

    def read_training(self, holdout: Dataset | None) -> Dataset | None:
        if self.record.training_data is None:
            return None
        wanted = self.wanted
        if holdout:
            # Each column takes the type that it has in the held-out data.
            types = holdout.table.dtypes
            texts = {name: () for name, kind in types.items() if kind == "str" or kind == "object"}
            numbers = [name for name, kind in types.items() if kind.kind in "iuf" and holdout.table[name].count()]
            names = [self.record.label, *types.index]
            wanted = replace(wanted, names=names, others=False, numbers=numbers, categories=texts | self.categories)
        table, dummies = read_for_model(newest_file(self.record.training_data), wanted, self.features or ())
        self.dummies = self.dummies if holdout else dummies
        if unlike := [name for name in self.dummies if name not in table.frame]:
            cause = f"The held-out data has the column {unlike[0]!r}, and the training data does not."
            raise CannotRun(
                Problem(cause, "Export both with their categories, or both as one-hot columns.", table.path)
            )
        return self.with_features(table).labelled(self.record.label, self.record.fraud_label)

    def with_features(self, table: Table) -> Table:
        with collecting(self.problems):
            table.require(self.read, "which the model reads")
        return table

    def catalogue(self, data: Dataset, table: Table) -> Catalogue:
        trained = {name: [it for it in group if it is not None] for name, group in self.dummies.items()}
        catalogue = Catalogue(data, self.categories | trained, table.cells.header)
        catalogue.cleaned = self.dummies
        catalogue.withheld[self.record.label] = "is the label", "Name a column that the bank sees when it decides."
        for name, group in self.dummies.items():
            reason = f"is a flag that is made from {name!r}", f"Name {name!r} and its values."
            catalogue.withheld |= dict.fromkeys(filter(None, group.values()), reason)
        return catalogue

    def check_record(self, data: Dataset, table: Table) -> None:
        record, catalogue = self.record, self.catalogue(data, table)
        if record.label in (self.features or ()):
            cause = f"The model reads {record.label!r}, which is the label."
            self.problems.append(record.problem(cause, "Name the column that marks confirmed fraud.", "label"))
        for keys, named in (*self.record_columns().items(), *record.conditions()):
            try:
                catalogue.check_condition(named) if isinstance(named, Formula) else catalogue.require(str(named))
            except Misfit as misfit:
                self.problems.append(record.problem(*misfit.args, *keys))
        self.notes += catalogue.unseen
        with collecting(self.problems):
            self.notes += check_categories(data, self.categories)

    def bind(self, spec: ActionSpace, data: Dataset, table: Table) -> ActionSpace:
        catalogue = self.catalogue(data, table)
        bound = bind_action_space(spec, data, catalogue)
        self.notes += catalogue.unseen
        copies = [] if self.record.sample and self.record.sample.account else copied_frauds(data)
        self.doubts[spec.name] = [*dict.fromkeys(catalogue.doubts), *unmet_conditions(bound, data.table), *copies]
        if not self.problems:
            rules = sorted(self.record.decision.columns) if self.record.decision else []
            self.notes += check_reach(bound, [*(self.read or data.table.columns), *rules])
        return bound
