"""The plain facts about the data and the action space that a reader must not miss."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

from validator.assessment.assess import Assessment
from validator.assessment.attacker import Attacker
from validator.assessment.result import Statement
from validator.assessment.subject import DataFacts
from validator.assessment.tested import ASSUMED_ORDER, SPLITTING
from validator.assessment.wording import counted, listed, percent
from validator.attacks.splitting import Splitting

NOTABLE_OVERLAP = 0.01

ALWAYS = {
    "unlabelled_fraud": "Unlabelled fraud counts as legitimate here, so the model may miss more than is shown.",
    "declined_unlabelled": (
        "A declined payment seldom gets a confirmed label. The caught frauds in the data may differ from those that "
        "production stops, and some false declines may be fraud."
    ),
}


def plain_statements(assessment: Assessment, data: DataFacts, min_records: int, as_of: date) -> list[Statement]:
    said = [*_on_population(assessment, min_records), *_on_data(data)]
    if assessment.attackers[0].order_is_assumed:
        said.append(("assumed_order", ASSUMED_ORDER, True))
    for attacker in assessment.attackers:
        whose = f"The action space “{attacker.name}”" if len(assessment.attackers) > 1 else "The action space"
        said += _on_threat(attacker, whose, as_of)
    said += [(kind, text, False) for kind, text in ALWAYS.items()]
    return [Statement(kind=kind, text=text, page_one=page_one) for kind, text, page_one in said]


def _on_population(assessment: Assessment, min_records: int) -> Iterator[tuple[str, str, bool]]:
    frauds, caught, attacked = (getattr(assessment.population, key) for key in ("frauds", "caught", "attacked"))
    if not frauds:
        yield "no_frauds", "The data has no confirmed frauds, so nothing could be attacked or concluded.", True
    elif not caught:
        text = f"The model catches none of the {counted(frauds, 'confirmed fraud')}, so there was nothing to attack."
        yield "no_caught_frauds", f"{text} Check that its threshold and preprocessing are production's.", True
    elif 0 < attacked < min_records:
        text = f"The run attacked {counted(attacked, 'record')}: too few to conclude that any criterion is met."
        yield "too_few", f"{text} The policy needs {min_records:,}.", True
    if 0 < attacked < caught:
        yield "sampled", f"A random {attacked:,} of the {caught:,} caught frauds were attacked.", False


def _on_data(data: DataFacts) -> Iterator[tuple[str, str, bool]]:
    if shared := data.shared_with_training:
        text = (
            f"The training data also holds {shared:,} of the {counted(data.records, 'held-out record')}. "
            "The model has seen them, so its performance may be overstated."
        )
        yield "seen_in_training", text, shared >= NOTABLE_OVERLAP * data.records
    if data.resampled:
        text = (
            f"Frauds are {percent(data.fraud_share)} of the data, which looks resampled, and no weight is given. "
            "Figures that depend on the share of fraud are withheld, and sums of money are for the sample alone."
        )
        yield "resampled", text, True
    if data.immature:
        yield "immature", f"Labels may still change on {counted(data.immature, 'recent record')}, left out here.", False


def _on_threat(attacker: Attacker, whose: str, as_of: date) -> Iterator[tuple[str, str, bool]]:
    threat = attacker.threat
    if threat.draft:
        yield "draft", f"{whose} is an unreviewed draft: its moves and prices are guesses, and so is this result.", True
    elif not threat.approved_by:
        yield "unapproved", f"{whose} records no approval by anyone.", True
    elif threat.approved_until is None:
        yield "approval_undated", f"{whose} does not record until when its approval holds.", True
    elif threat.approved_until < as_of:
        yield "approval_expired", f"{whose} has an approval that ran out on {threat.approved_until}.", True
    if unexplained := [frozen.feature for frozen in threat.frozen if frozen.influence and not frozen.reason]:
        text = (
            f"{whose} gives no reason why the attacker cannot change {listed(unexplained)}, which the model relies on."
        )
        yield "frozen_unexplained", text, True
    if threat.frozen_count and attacker.evaded.total and attacker.tests["sensitivity"].status != "ran":
        text = f"{whose} leaves out {threat.frozen_count:,} of the model's features, and sensitivity was not run."
        yield "unchallenged", text, attacker.outcome == "within_tolerance"
    if attacker.tests[SPLITTING].status == "ran":
        text = "The proofs cover single payments and splits into equal parts. Unequal splits were not tried."
        parts = list(attacker.tests[SPLITTING].read(Splitting).by_payments)
        if len(parts) < max(parts, default=0) - 1:
            text += f" Nor were numbers of parts other than {listed(list(map(str, parts)), most=20)}."
        yield "splits_unproven", text, attacker.outcome == "within_tolerance"
    if threat.mostly_closed:
        text = f"{whose} leaves most attacked records with no affordable way to use {listed(threat.mostly_closed)}."
        yield "mostly_closed", text, attacker.outcome == "within_tolerance"
    for text in attacker.doubts:
        yield "doubt", f"{text} Until that is put right, the figures may mislead.", True
    if attacker.cut_short:
        yield "cut_short", attacker.cut_short, True
