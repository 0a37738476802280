"""A pass counts only if it survives steps ten times finer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from validator.assessment.attacker import CriterionResult
from validator.assessment.criteria import judge_criteria
from validator.attacks import splitting
from validator.attacks.cost_to_evade import evidence_of
from validator.attacks.test import Case, Outcome
from validator.inputs.formula import Formula
from validator.search.answers import Goal
from validator.space.checks.derived import in_working_order
from validator.whatif.ranges import finer


def finer_criteria(case: Case) -> list[CriterionResult]:
    """On every attacked record, at full effort. Raises CannotRun where the finer lattice is past the limits."""
    case = replace(case, space=finer(case.space))
    evidence = evidence_of(case.searcher.solve(case.space, case.decision, case.attacked, [Goal.MOVES]))
    splits = splitting.run(case, {})
    return judge_criteria(case, evidence + (splits.evidence if isinstance(splits, Outcome) else []))


def with_bands(case: Case, bands: Mapping[str, Formula]) -> Case:
    """The case with these columns derived, which its action space leaves as they are."""
    return replace(case, space=case.space.changed(derived=in_working_order({**case.space.spec.derived, **bands})))
