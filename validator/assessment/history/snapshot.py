"""Takes from a run what later runs are compared with."""

from __future__ import annotations

from collections.abc import Sequence

from validator.assessment.history import terms
from validator.assessment.history.drift import Observed, profiles
from validator.assessment.history.runs import Measure, Snapshot
from validator.assessment.result import Result
from validator.attacks.rates import Rate, interval
from validator.attacks.test import Case, Evidence
from validator.inputs.action_space import ActionSpace
from validator.models.digest import fingerprint


def observe(cases: Sequence[Case], cheapest: Sequence[Evidence]) -> Observed:
    """The features that any attacker can move, and the strongest attacker's cheapest evasions."""
    data, table = cases[0].data, cases[0].data.table
    listed = {name for case in cases for name in case.space.spec.features}
    sessions = set(data.sequence.columns if data.sequence else ())
    written = {name for case in cases for action in case.space.actions for name in action.writes}
    movable = [name for name in table if name in (listed | written) - sessions]
    evasions = [evidence.evasion for evidence in cheapest if evidence.evasion]
    before = table.loc[[evasion.row for evasion in evasions], movable].to_dict("records") if movable else []
    moves = [
        {move.action: (record[move.action], move.value) for move in evasion.moves if move.action in record}
        for evasion, record in zip(evasions, before, strict=False)
    ]
    return Observed(table[movable], data.fraud & ~cases[0].stopped, moves)


def take_snapshot(result: Result, spaces: Sequence[ActionSpace], observed: Observed, declared: str | None) -> Snapshot:
    """`declared` is None where the run's data, action space or policy was not the inventory's."""
    model, provenance = result.model, result.provenance
    hashes = {of: [file.sha256 for file in provenance.files if file.role.startswith(of)] for of in ("model", "data")}
    inputs = {
        "model": " ".join(hashes["model"]) or fingerprint([model.kind, model.governance.version]),
        "data": fingerprint([hashes["data"], result.data.records, result.population.frauds]),
        "threshold": fingerprint(model.model_dump(include={"threshold", "rules", "bands", "higher_is"})),
        "action space": terms.of_spaces(spaces),
        "policy": terms.of_policy(result.policy),
        "search": "blackbox" if provenance.search == "blackbox" else "auto",
    }
    measures = [
        Measure(
            attacker=attacker.name,
            criterion=criterion.name,
            proven=criterion.found.count == criterion.at_most.count,
            effective_total=effective_total(criterion.found, result.policy.confidence),
            **criterion.found.model_dump(),
        )
        for attacker in result.attackers
        if (test := attacker.tests.get("cost-to-evade")) and test.status == "ran"
        for criterion in attacker.criteria
    ]
    return Snapshot(
        model=model.id,
        date=result.as_of,
        outcome=result.outcome,
        inputs=inputs,
        declared=declared,
        full=declared is not None and (provenance.only is None or "cost-to-evade" in provenance.only),
        caught=result.population.caught,
        attacked=result.population.attacked,
        measures=measures,
        profiles=profiles(observed),
    )


def effective_total(rate: Rate, confidence: float) -> float:
    """The size that gives the rate's interval, which already allows for weights and for accounts with many records."""
    from scipy.optimize import brentq

    def too_wide(size: float) -> float:
        low, high = interval(rate.rate, size, confidence)
        return (high - low) - (rate.high - rate.low)

    if rate.total <= 1 or too_wide(rate.total) >= 0:
        return rate.total
    return brentq(too_wide, 1, rate.total) if too_wide(1) > 0 else 1
