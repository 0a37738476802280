"""The search on sessions against enumeration and random tries: python benchmarks/sequences.py [--records N]

It simulates its own sessions, and trains a logistic regression on their TF-IDF 1- to 3-grams.
"""

import argparse
import random
import time
from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from validator.inputs.action_space import ActionSpace
from validator.inputs.dataset import Dataset
from validator.inputs.sequence_columns import SequenceColumns
from validator.models.estimator import EstimatorModel
from validator.search.answers import Goal
from validator.search.blackbox import SEARCH_ROWS
from validator.search.solve import Searcher
from validator.space.decision import Decision
from validator.space.space import Space

SESSIONS, FRAUDS = 5_000, 600
ROWS, TRIES = 2_000, 20_000
RISKY = ["add_payee", "raise_limit", "change_phone", "view_limits", "export_data"]
DROP_COST, SWAP_COST = 2.0, 1.5
Session = tuple[str, ...]


class Bank:
    """Customers and thieves each follow a Markov chain of their own, between a login and a payment."""

    def __init__(self, insertable: int, length: int, most_edits: int, seed: int) -> None:
        generator = np.random.default_rng(seed)
        self.prices = {f"page_{number}": 1 + 0.25 * (number % 3) for number in range(insertable)}
        self.most_edits = most_edits
        names = np.array([*self.prices, *RISKY])
        usual, odd = generator.dirichlet(np.full(len(names), 3 / len(names)), (2, len(names)))
        usual[:, insertable:] = usual[:, insertable:] / 4 + 0.002
        odd[:, insertable:] += 0.06
        chains = np.array([usual, 0.6 * usual + 0.4 * odd]).cumsum(axis=2)
        chains /= chains[:, :, -1:]

        def simulate() -> Dataset:
            fraud, steps = np.arange(SESSIONS) < FRAUDS, [generator.integers(insertable, size=SESSIONS)]
            for _ in range(length - 3):
                steps.append((chains[fraud * 1, steps[-1]] < generator.random((SESSIONS, 1))).sum(axis=1))
            texts = [" ".join(["login", *row, "pay"]) for row in names[np.transpose(steps)]]
            return Dataset(pd.DataFrame({"actions": texts}), fraud, sequence=SequenceColumns(column="actions"))

        training, holdout = simulate(), simulate()
        self.pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 3), min_df=2), LogisticRegression(C=10))
        self.pipeline.fit(training.table["actions"], training.fraud)
        self.decision = Decision.at(EstimatorModel(self.pipeline, features=["actions"]), 0.5)
        self.caught = holdout.table[holdout.fraud & self.decision.stops(holdout.table)]
        moves = {"insert": {"actions": self.prices}, "drop": {"cost": DROP_COST}, "swap": {"cost": SWAP_COST}}
        spec = {"sequence": moves | {"keep": RISKY}, "max_moves": most_edits}
        self.space = Space(ActionSpace.model_validate(spec), holdout)

    def search(self, records: int) -> tuple[np.ndarray, float]:
        """Each record's cheapest evasion on scores alone, and the mean number of rows that were scored."""
        searcher = Searcher(self.decision.model, self.caught, "blackbox")
        solution = searcher.solve(self.space, self.decision, self.caught[:records], effort=ROWS / SEARCH_ROWS)
        evasions = [record.answers[Goal.COST].evasion for record in solution.records]
        costs = np.array([evasion.cost if evasion else np.inf for evasion in evasions])
        return costs, float(np.mean([record.queries for record in solution.records]))

    def sessions(self, records: int) -> list[Session]:
        return [tuple(text.split()) for text in self.caught["actions"][:records]]

    def cheapest(self, costs: dict[Session, float]) -> float:
        for cost, alike in groupby(sorted(costs, key=costs.__getitem__), costs.__getitem__):
            if self.pipeline.predict_proba([" ".join(session) for session in alike])[:, 1].min() < 0.5:
                return cost
        return np.inf

    def one_edit(self, session: Session) -> Iterator[tuple[Session, float]]:
        for at in range(1, len(session)):
            before, after = session[:at], session[at:]
            yield from (((*before, name, *after), price) for name, price in self.prices.items())
            if len(after) > 1 and after[0] not in RISKY:
                yield (*before, *after[1:]), DROP_COST
            if len(after) > 2:
                yield (*before, after[1], after[0], *after[2:]), SWAP_COST

    def enumerate_two(self, session: Session) -> float:
        costs: dict[Session, float] = {}
        for once, first in self.one_edit(session):
            for twice, second in [(once, 0.0), *self.one_edit(once)]:
                costs[twice] = min(costs.get(twice, np.inf), first + second)
        return self.cheapest(costs)

    def try_at_random(self, session: Session, draws: random.Random) -> float:
        costs: dict[Session, float] = {}
        offers = list(self.prices.items())
        for _ in range(TRIES):
            edited, cost = list(session), 0.0
            for _ in range(draws.randint(1, self.most_edits)):
                at, kind = draws.randrange(1, len(edited) - 1), draws.random()
                if kind < 0.2 and edited[at] not in RISKY:
                    del edited[at]
                    cost += DROP_COST
                elif kind < 0.4 and at + 2 < len(edited):
                    edited[at : at + 2] = edited[at + 1], edited[at]
                    cost += SWAP_COST
                else:
                    name, price = draws.choice(offers)
                    edited.insert(draws.randrange(1, len(edited)), name)
                    cost += price
            costs[tuple(edited)] = min(costs.get(tuple(edited), np.inf), cost)
        return self.cheapest(costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=200, help="sessions to search")
    parser.add_argument("--peer-records", type=int, default=100, help="of those, how many the slow peers take")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--small", action="store_true", help="only the setting that can be enumerated")
    arguments = parser.parse_args()
    few = min(arguments.records, arguments.peer_records)

    bank = Bank(insertable=10, length=20, most_edits=2, seed=arguments.seed)
    ours, rows = bank.search(few)
    truth = np.array([bank.enumerate_two(session) for session in bank.sessions(few)])
    print(f"10 insertable actions, sessions of 20, two edits: {np.isfinite(truth).sum()} of {len(truth)} can evade")
    print(f"  The search matches enumeration on {np.isclose(ours, truth).sum()}, with {rows:,.0f} rows a record")
    if arguments.small:
        return

    bank = Bank(insertable=100, length=50, most_edits=10, seed=arguments.seed)
    wall, cpu = time.perf_counter(), time.process_time()
    ours, rows = bank.search(arguments.records)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"100 insertable actions, sessions of 50, ten edits: {len(ours)} in {wall:.1f} s ({cpu:.1f} s of CPU)")
    draws = random.Random(arguments.seed)
    theirs = np.array([bank.try_at_random(session, draws) for session in bank.sessions(few)])
    both = np.isfinite(ours[:few] + theirs)
    for name, costs, spent in (("The search", ours[:few], rows), ("Random tries", theirs, TRIES)):
        price = f", at a mean cost of {costs[both].mean():.2f} where both do" if both.any() else ""
        print(f"  {name}: {np.isfinite(costs).sum()} of {len(costs)} evade with {spent:,.0f} rows{price}")


if __name__ == "__main__":
    main()
