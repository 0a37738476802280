"""Which remedy is best."""

from __future__ import annotations

from validator.assessment.whatif import ClosingSet, Exposure, Remedy

LEAST_FALSE_POSITIVE_RATE = 0.001
"""So that a few false declines are no great multiple of none."""
MOST_DISRUPTION = 2.1
"""A remedy that much more than doubles the false declines is listed, and not recommended."""
MOST_CLOSED_TOGETHER = 4
SLIGHT = 0.25


def disruption(remedy: Remedy, before: Exposure) -> float:
    """The factor by which it multiplies false declines."""
    today = max(before.false_positive_rate or 0.0, LEAST_FALSE_POSITIVE_RATE)
    added = remedy.added_false_positive_rate
    return float("inf") if added is None else 1 + max(added, 0.0) / today


def rank(remedies: list[Remedy], before: Exposure) -> list[Remedy]:
    def merit(remedy: Remedy) -> tuple[float, ...]:
        """The mean of the shares removed of what gets through, of what does so easily, and of the profit."""
        parts = [(remedy.removed, before.missed_under_attack.at_least), (remedy.easy_removed, easy)]
        parts += [(remedy.profit_removed, before.profit)] if remedy.profit_removed and before.profit else []
        proven = sum(span.at_least / whole for span, whole in parts if whole) / (3 if before.profit else 2)
        price = disruption(remedy, before)
        return round(proven / price, 9), -remedy.after.missed_under_attack.at_least, remedy.after.median_cost or 0.0

    easy = before.missed + (1 - before.missed) * before.easy_evasion.at_least
    return sorted(remedies, key=merit, reverse=True)


def recommend(ranked: list[Remedy], closing_set: ClosingSet | None, before: Exposure) -> tuple[Remedy | None, str]:
    """With the reason for the choice."""
    if before.outcome == "within_tolerance":
        return None, ""
    bearable = [remedy for remedy in ranked if disruption(remedy, before) <= MOST_DISRUPTION]
    aside = " Remedies that more than double false declines are listed, and not recommended." * (bearable != ranked)
    if passing := [remedy for remedy in bearable if remedy.after.outcome == "within_tolerance"]:
        why = "Of the single changes that meet the policy, it adds the fewest false declines."
        return min(passing, key=lambda remedy: disruption(remedy, before)), why + aside
    # A rule that works only on the declared steps may just cover those, so it comes last.
    best = min(filter(_helps, bearable), key=lambda remedy: remedy.coarse_only and remedy.kind == "rule", default=None)
    if closing_set and closing_set.enough:
        together = closing_set.remedy
        if together.after.outcome == "within_tolerance" and len(together.actions) <= MOST_CLOSED_TOGETHER:
            return together, "It meets the policy with a short list of things to close." + aside
        # A long list of things to verify is hard to act on, but better than one change that does next to nothing.
        if best is None or _removed(best) < SLIGHT * _removed(together):
            return together, "No single change is proven to remove a quarter as much." + aside
    why = "Of the changes that are proven to help, it does most for its false declines." if best else ""
    return best, (why + aside).strip()


def _removed(remedy: Remedy) -> float:
    return remedy.removed.at_least + remedy.easy_removed.at_least


def _helps(remedy: Remedy) -> bool:
    spans = (remedy.removed, remedy.easy_removed, remedy.profit_removed)
    return remedy.removed.at_least >= 0 and any(span.at_least > 0 for span in spans if span)
