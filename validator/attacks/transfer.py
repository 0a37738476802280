"""The `transfer` test: evasions made on one model and replayed on another."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from validator.attacks import surrogates
from validator.attacks.copies import Proposed, attack_copy, extract, matching_the_bank
from validator.attacks.summaries import Challenge, Transfer, TransferSummary
from validator.attacks.test import Case, Evidence, Outcome, Skipped, Test
from validator.attacks.verdicts import cheapest, evidence, replay
from validator.inputs.dataset import Dataset
from validator.space.decision import Decision
from validator.space.lattice import Lattice
from validator.space.referee import Evasion

PRODUCTION = "production"
SURROGATE_ROWS = 4_000
FEWEST_OF_A_KIND = 10


def run(case: Case, earlier: Mapping[str, Outcome]) -> Outcome | Skipped:
    # With no training data, at least half of the caught frauds are left for the surrogates to learn from.
    count = case.probe_records if case.training else min(case.probe_records, (len(case.caught) + 1) // 2)
    lattice = Lattice(case.space, case.attacked.iloc[:count])
    sample = _to_learn_from(case, lattice.records.index)
    if min(sample.fraud.sum(), (~sample.fraud).sum()) < FEWEST_OF_A_KIND:
        return Skipped(f"A surrogate needs {FEWEST_OF_A_KIND} frauds and as many legitimate records to learn from.")

    known = [found for line in earlier["cost-to-evade"].evidence for found in line.evasions]
    decisions = {PRODUCTION: case.decision}
    proposed = {PRODUCTION: Proposed.of(lattice, cheapest(known).values())}
    lines: list[Evidence] = []
    for family, learner in surrogates.FAMILIES.items():
        copy = surrogates.fit(learner(case.seed), sample, case.features)
        decisions[family], *stricter = matching_the_bank(case, copy)
        proposed[family] = attack_copy(case, lattice, [decisions[family], *stricter])
        lines += _evidence(family, lattice, case.decision, [proposed[family]])
        case.progress(len(proposed) / (len(surrogates.FAMILIES) + 3))
    evaded = len({line.row for line in lines if line.evasion})
    extraction, stolen = extract(case, lattice, sample)
    lines += _evidence("extraction", lattice, case.decision, stolen) if stolen else []

    everything = [found for outcome in earlier.values() for line in outcome.evidence for found in line.evasions]
    every_evasion = Proposed.of(lattice, [*everything, *(line.evasion for line in lines if line.evasion)])
    summary = TransferSummary(
        learnt_from="training data" if case.training else "records that were not attacked",
        learnt_rows=len(sample.table),
        models=list(decisions),
        matrix=[
            _cell(lattice, source, proposed[source], target, decisions[target])
            for source in decisions
            for target in decisions
            if source != target
        ],
        evaded=evaded,
        evaded_in_all=len({line.row for line in lines if line.evasion}),
        extraction=extraction,
        challengers=[_challenge(lattice, every_evasion, *challenger) for challenger in case.challengers.items()],
    )
    return Outcome(summary, len(lattice), lines, access={"extraction": "decisions"})


def _to_learn_from(case: Case, attacked: pd.Index) -> Dataset:
    source = case.training or case.data
    free = np.flatnonzero(~source.table.index.isin(() if case.training else attacked))
    rows = free[surrogates.both_kinds(source.fraud[free], SURROGATE_ROWS, np.random.default_rng(case.seed))]
    return replace(source, table=source.table.iloc[rows], fraud=source.fraud[rows])


def _evidence(attack: str, lattice: Lattice, decision: Decision, tries: Iterable[Proposed]) -> list[Evidence]:
    verdicts: list[Evasion | None] = []
    queries = np.zeros(len(lattice), int)
    for proposed in tries:
        found, sent = replay(lattice, decision, *proposed)
        verdicts += found
        queries[proposed.who] += sent
    best, rows = cheapest(verdicts), lattice.records.index.tolist()
    return [evidence(attack, row, best.get(row), sent) for row, sent in zip(rows, queries, strict=True)]


def _cell(lattice: Lattice, source: str, proposed: Proposed, target: str, decision: Decision) -> Transfer:
    """A record that the target never stopped needs no evasion, and would only flatter the rate."""
    caught = decision.stops(lattice.records)
    needed = caught[proposed.who]
    verdicts, _ = replay(lattice, decision, proposed.who[needed], proposed.choices[needed])
    return Transfer(
        source=source, target=target, caught=caught.sum(), evasions=needed.sum(), transferred=len(cheapest(verdicts))
    )


def _challenge(lattice: Lattice, evasions: Proposed, name: str, decision: Decision) -> Challenge:
    verdicts, _ = replay(lattice, decision, *evasions)
    caught = decision.stops(lattice.records).sum()
    return Challenge(name=name, caught=caught, evasions=len(set(evasions.who)), transferred=len(cheapest(verdicts)))


TEST = Test("transfer", run, summary=TransferSummary, access="transfer", needs=("cost-to-evade",))
