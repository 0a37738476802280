"""Which inserted actions, and which runs of actions, carry the evasions of a model that reads sessions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from validator.attacks.cost_to_evade_summary import Carrier, SessionUse
from validator.attacks.rates import SMALLEST_GROUP
from validator.attacks.test import Case
from validator.space.referee import Evasion
from validator.space.replay import located

MOST_LISTED = 10


def session_use(case: Case, cheapest: list[Evasion]) -> SessionUse | None:
    editor = case.space.editor
    if editor is None or not cheapest:
        return None
    before: list[list[str]] = []
    after: list[list[str]] = []
    for _, points in located(case.space, case.attacked, cheapest):
        before += (clicks.names for clicks in editor.read(points.lattice.before))
        after += (clicks.names for clicks in editor.read(points.columns))

    def changes(old: list[list[str]], new: list[list[str]], sizes: tuple[int, ...], least: int) -> list[Carrier]:
        added = (_ngrams(b, sizes) - _ngrams(a, sizes) for a, b in zip(old, new, strict=True))
        counts = Counter(ngram for ngrams in added for ngram in ngrams)
        ranked = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))[:MOST_LISTED]
        return [Carrier(actions=list(run), count=n, share=n / len(old)) for run, n in ranked if n >= least]

    # A rare run of actions, or one that was dropped, could point to one customer's session.
    return SessionUse(
        inserted=changes(before, after, (1,), 1),
        dropped=changes(after, before, (1,), SMALLEST_GROUP),
        ngrams_made=changes(before, after, (2, 3), SMALLEST_GROUP),
        ngrams_broken=changes(after, before, (2, 3), SMALLEST_GROUP),
    )


def _ngrams(names: list[str], sizes: Iterable[int]) -> Counter[tuple[str, ...]]:
    return Counter(tuple(names[start : start + size]) for size in sizes for start in range(len(names) - size + 1))
