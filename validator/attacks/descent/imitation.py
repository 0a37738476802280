"""A slope for a model that has none: that of a small network, fitted to the order of the model's scores."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import rankdata
from sklearn.neural_network import MLPRegressor

from validator.attacks import surrogates
from validator.attacks.descent.slopes import Numbers, Slope
from validator.attacks.menu import Menu
from validator.attacks.test import Case

SURROGATE = "A neural network fitted to the model's scores"
SURROGATE_ROWS = 2_000
"""Of the data, and as many again of the attacked records after random moves."""


def imitated_slope(case: Case, menu: Menu, numbers: Numbers) -> Slope:
    generator = np.random.default_rng(case.seed)
    rows, moved = surrogates.both_kinds(case.stopped, SURROGATE_ROWS, generator), menu.varied(SURROGATE_ROWS, generator)
    ranks = rankdata(np.append(case.scores[rows], case.decision.model.score(moved)))
    network = MLPRegressor(
        hidden_layer_sizes=(32,),
        activation="tanh",
        learning_rate_init=0.01,
        max_iter=40,
        random_state=case.seed,
    )
    table = pd.concat([case.data.table.iloc[rows], moved], ignore_index=True)
    encoder = surrogates.fit(
        network, replace(case.data, table=table), case.features, 4 * ranks / len(ranks) - 2
    ).estimator[0]

    # The steps are affine in each number, so they run once here and not at each of the sweep's many slopes.
    at_rest = encoder.transform(numbers.records) @ network.coefs_[0] + network.intercepts_[0]
    scaled = encoder.named_transformers_["numbers"]
    position = pd.Index(scaled.feature_names_in_).get_indexer(numbers.features)
    weights = network.coefs_[0][position] * (numbers.units.to_numpy() / scaled[-1].scale_[position])[:, None]
    known = ~np.isnan(numbers.values(numbers.records))

    def slope(who: np.ndarray, change: np.ndarray) -> np.ndarray:
        hidden = 2 * (at_rest[who] + change @ weights)
        return (4 * expit(hidden) * expit(-hidden) * network.coefs_[1].T) @ weights.T * known[who]

    return slope
