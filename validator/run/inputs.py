"""Loads and checks everything that a record names. `validate check` is this step alone."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from validator.errors import CannotRun, Problem, collecting
from validator.inputs.inventory import ModelRecord
from validator.inputs.model_source import ModelSource
from validator.inputs.sample import Sample, Sampled, data_at, take_sample
from validator.inputs.tables.dummies import columns_behind
from validator.models.checks.sanity import FEWEST_TO_JUDGE, MOST_DECLINED, check_scores
from validator.models.dummies import DummiesModel
from validator.models.load import load_model
from validator.models.model import Model
from validator.models.threshold import settle_threshold
from validator.run.bundle import Bundle, read_inputs
from validator.run.model_columns import challenger_model, production_model
from validator.space.checks.codes import check_codes
from validator.space.checks.ties import check_ties
from validator.space.decision import Decision, holds
from validator.space.space import Space

log = logging.getLogger("validator")

SHARE_OF_A_CAP = 0.2
"""Of an endpoint's queries, the most that go on scoring legitimate records."""
RESAMPLED_FROM = 0.2
"""No real stream of payments, claims or applications has such a share of fraud."""
ENRICHED_FROM = 5
"""Nor does the share grow so many times over between the training data and the holdout."""


@dataclass(frozen=True)
class Inputs:
    record: ModelRecord
    model: Model
    bundle: Bundle
    sample: Sampled
    """Its `data` is what the run uses."""
    spaces: list[Space]
    decision: Decision
    challengers: dict[str, Decision]
    scores: np.ndarray
    stopped: np.ndarray
    notes: tuple[str, ...]
    """What was confirmed of the model's scores."""

    @property
    def resampled(self) -> bool:
        training, frauds = self.bundle.training, self.sample.data.fraud.sum()
        enriched = training and frauds >= 30 and self.sample.fraud_share > ENRICHED_FROM * training.fraud.mean()
        return self.sample.weighting == "none" and bool(self.sample.fraud_share >= RESAMPLED_FROM or enriched)


@contextmanager
def load_inputs(
    record: ModelRecord,
    *,
    jobs: int = 1,
    seed: int = 0,
    as_of: date | None = None,
    score: bool = True,
    challengers: bool = True,
    model: Model | None = None,
) -> Iterator[Inputs]:
    """Raises the problems of independent steps together. Without `score`, an endpoint is sent nothing."""
    problems: list[Problem] = []
    with ExitStack() as loaded:

        def load(source: ModelSource) -> Model:
            opened = load_model(source, jobs=jobs)
            loaded.callback(opened.close)
            if score and (notice := getattr(opened, "notice", None)):
                log.warning(notice)
            return opened

        with collecting(problems):
            if model is None and not (record.artifact or record.endpoint):
                raise CannotRun(record.problem(f"{record.id} names no model.", "Give MODEL, or add `artifact`."))
            model = model or load(record)
            decision = _decide(model, record)
        others: dict[str, Decision] = {}
        for challenger in record.challengers if challengers else ():
            with collecting(problems):
                other = load(challenger)
                others[challenger.name] = Decision.at(other, settle_threshold(other.info, challenger.threshold))
        with collecting(problems):
            known = (model.info.features, model.info.numbers, model.info.categories) if model else ()
            bundle = read_inputs(record, *known)
            spaces: list[Space] = []
            notes, doubts, if_derived = list(bundle.notes), {}, dict(bundle.if_derived)
            rules = sorted(record.decision.columns) if record.decision else []
            candidates = sorted({name for rule in record.candidate_rules for name in rule.names})
            read = [*columns_behind(bundle.features or bundle.data.table, bundle.dummies), *rules]
            for spec in bundle.spaces:
                with collecting(problems):
                    spaces.append(space := Space(spec, bundle.data, seed))
                    with collecting(problems):
                        notes += check_codes(space)
                    ties = check_ties(space, read)
                    notes, doubts[spec.name] = notes + ties.notes, bundle.doubts[spec.name] + ties.doubts
                    if_derived |= ties.if_derived
                    if candidates:  # a doubt about a rule that is only tried says nothing of today's decision
                        notes += [it for it in check_ties(space, read + candidates).doubts if it not in ties.doubts]
            bundle = replace(bundle, notes=tuple(dict.fromkeys(notes)), doubts=doubts, if_derived=if_derived)
            sample = take_sample(bundle.data, record.sample or Sample(), as_of or date.today())
        if problems or model is None:
            raise CannotRun(*dict.fromkeys(problems))
        model = production_model(record, model, bundle)
        decision = replace(decision, model=model)
        others = {
            name: replace(it, model=challenger_model(record, name, it.model, bundle)) for name, it in others.items()
        }
        sample = _within_cap(sample, model.queries_left, seed)
        inputs = Inputs(record, model, bundle, sample, spaces, decision, others, np.zeros(0), np.zeros(0, bool), ())
        yield _scored(inputs) if score or not model.info.remote else inputs


def _decide(model: Model, record: ModelRecord) -> Decision:
    if record.decision is None:
        try:
            return Decision.at(model, settle_threshold(model.info, record.threshold))
        except CannotRun as error:
            raise CannotRun(*(record.problem(it.cause, it.fix, "threshold") for it in error.problems)) from None
    if model.info.decisions_only:
        return replace(Decision.at(model, settle_threshold(model.info, None)), rules=tuple(record.decision.rules))
    decision, own = Decision.declared(model, record.decision), model.info.threshold
    if own is not None and all(own not in (band.step_up, band.decline) for band in record.decision.thresholds):
        note = f"The artifact holds the threshold {own}. The record's decision was used in its place."
        model.info = replace(model.info, notes=(*model.info.notes, note))
    for band, segment in zip(record.decision.thresholds, decision.segments, strict=True):
        for threshold in (band.decline, band.decline if band.step_up is None else band.step_up):
            settle_threshold(replace(model.info, threshold=None), threshold)
        if segment.step_up > segment.decline:
            raise CannotRun(band.problem("`step_up` lies beyond `decline`, so no record reaches it.", "Swap them."))
    return decision


def _within_cap(sample: Sampled, queries: float, seed: int) -> Sampled:
    """Keeps every fraud and as many legitimate records as an endpoint's cap can spare, weighted to stand for all."""
    data = sample.data
    legitimate = np.flatnonzero(~data.fraud)
    room = int(min(len(legitimate), max(1, SHARE_OF_A_CAP * queries)))
    if room == len(legitimate):
        return sample
    kept, rows = data.fraud.copy(), data.table.index.to_numpy()
    kept[np.random.default_rng(seed).choice(legitimate, room, replace=False)] = True
    weight = np.ones(rows.max() + 1) if sample.weight is None else sample.weight.copy()
    weight[rows[legitimate]] *= len(legitimate) / room
    return replace(sample, data=data_at(data, kept), weight=weight, thinned=len(legitimate) - room)


def _scored(inputs: Inputs) -> Inputs:
    record, data, decision = inputs.record, inputs.sample.data, inputs.decision
    scores, production = inputs.model.score(data.table), None
    if record.production_score:
        production = pd.to_numeric(data.table[record.production_score], errors="coerce").to_numpy(float)
    threshold = None if record.decision else decision.segments[0].decline
    limits = replace(decision, rules=()).limit(data.table)
    model, seen = inputs.model, data
    if isinstance(model, DummiesModel):  # a scaler that is missing would have scaled the flags too
        seen, model = replace(data, table=model.flagged(data.table)), model.inner
    notes = check_scores(model, seen, scores, production=production, threshold=threshold, limits=limits)
    stopped = ~(scores < decision.limit(data.table))
    _check_rules(inputs, stopped, scores >= limits)
    return replace(inputs, scores=scores, stopped=stopped, notes=notes)


def _check_rules(inputs: Inputs, stopped: np.ndarray, by_score: np.ndarray) -> None:
    """A mistyped rule that declines nearly everything cannot be evaded, and would pass."""
    data = inputs.sample.data
    if (legitimate := ~data.fraud).sum() < FEWEST_TO_JUDGE:
        return
    if (share := stopped[legitimate].mean()) > MOST_DECLINED >= by_score[legitimate].mean():
        declined = [holds(rule, data.table)[legitimate].mean() for rule in inputs.decision.rules]
        cause = f"The decision stops {share:.0%} of legitimate records, and this rule alone {max(declined):.0%}."
        keys = "decision", "rules", int(np.argmax(declined))
        raise CannotRun(inputs.record.problem(cause, "Write it as production has it.", *keys))
