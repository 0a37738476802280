"""An action space's `sequence` block, bound to the data's sessions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from statistics import median

import numpy as np

from validator.errors import CannotRun
from validator.inputs.dataset import Dataset
from validator.inputs.sequence_moves import SequenceMoves
from validator.space.columns import Columns, as_column
from validator.space.session import Clicks, Sessions, following
from validator.space.session_edits import Editable

LEGITIMATE_SESSIONS = 5_000


class Editor:
    def __init__(self, rules: SequenceMoves, data: Dataset) -> None:
        if data.sequence is None:
            fix = "Name it in the inventory record, as in `sequence: {column: actions}`."
            raise CannotRun(rules.problem("Nothing says which column holds the sessions.", fix))
        self.rules, self.stored = rules, data.sequence
        legitimate = np.flatnonzero(~data.fraud)
        usual = self._clicks(data, legitimate[:: max(1, len(legitimate) // LEGITIMATE_SESSIONS)])
        self.usual = [clicks.names for clicks in usual]
        """A sample of legitimate sessions."""
        self.insertable = list(dict.fromkeys(self._insertable()))
        self.takes = self._takes(usual)
        frauds = self._clicks(data, np.flatnonzero(data.fraud))
        self.longest = max((len(clicks.names) for clicks in frauds or usual), default=0)
        self.writes = [*self.stored.columns, *rules.counts, *rules.derived]

    def read(self, columns: Columns) -> Iterator[Clicks]:
        texts = columns[self.stored.column]
        for text, times in zip(texts, columns[self.stored.times] if self.stored.times else texts, strict=True):
            yield Clicks(self.stored.split(text), [*map(float, times.split())] if self.stored.times and times else [])

    def _clicks(self, data: Dataset, rows: np.ndarray) -> list[Clicks]:
        return list(self.read({name: as_column(data.table[name].iloc[rows]) for name in self.stored.columns}))

    def read_rows(self, data: Dataset, rows: np.ndarray) -> Sessions:
        return Sessions.of(self._clicks(data, rows))

    def editable(self, columns: Columns) -> Editable:
        return Editable(list(self.read(columns)), self.rules, self.insertable, self.takes)

    def write(self, sessions: Sessions) -> Columns:
        columns = following(self.rules, sessions) | {self.stored.column: sessions.names_as_text(self.stored.separator)}
        return columns | ({self.stored.times: sessions.times_as_text()} if self.stored.times else {})

    def fit(self, names: list[str]) -> np.ndarray:
        """From 0 to 1, how usual each insertable action is between each two neighbours of these."""
        leaving, entering, unseen = *self._neighbours, np.zeros(len(self.insertable))
        counts = np.array([leaving.get(a, unseen) * entering.get(b, unseen) for a, b in pairwise(names)])
        return np.log1p(counts) / max(np.log1p(counts.max(initial=0)), 1)

    @cached_property
    def _neighbours(self) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """For each action, how often each insertable one follows it, and how often each comes before it."""
        pairs = Counter(pair for names in self.usual for pair in pairwise(["", *names, ""]))
        seen = {name for name, _ in pairs}
        leaving = {name: np.array([pairs[name, other] for other in self.insertable], float) for name in seen}
        return leaving, {name: np.array([pairs[other, name] for other in self.insertable], float) for name in seen}

    def _insertable(self) -> Iterator[str]:
        rules, insert = self.rules, self.rules.insert
        if insert is None or insert.actions is not None:
            return iter(insert.actions or () if insert else ())
        seen = Counter(name for names in self.usual for name in names)
        firsts, lasts = (Counter(names[end] for names in self.usual if names) for end in (0, -1))
        special = {*rules.keep, *(rules.first or ()), *(rules.last or ()), *(n for chain in rules.order for n in chain)}
        # What mostly opens or closes a session is a login or a payment, and no harmless click.
        special |= {name for name in seen if rules.first is None and 2 * firsts[name] > seen[name]}
        special |= {name for name in seen if rules.last is None and 2 * lasts[name] > seen[name]}
        return iter(sorted(seen.keys() - special, key=lambda name: (-seen[name], name))[: insert.most_common])

    def _takes(self, usual: list[Clicks]) -> list[float]:
        if self.stored.times is None:
            return [np.nan] * len(self.insertable)
        if self.rules.insert and self.rules.insert.takes is not None:
            return [self.rules.insert.takes] * len(self.insertable)
        times = defaultdict(list)
        for clicks in usual:
            for name, time in zip(reversed(clicks.names), reversed(clicks.times), strict=False):
                times[name].append(time)
        overall = median([time for each in times.values() for time in each] or [0.0])
        return [median(times[name]) if name in times else overall for name in self.insertable]
