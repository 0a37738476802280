"""What the rest of the product may ask of a model. Only tables, arrays and plain values cross this line."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from validator.models.structure.types import Structure


class Unavailable(Exception):
    """The model cannot offer this. The message is a sentence for the report that says why."""


@dataclass(frozen=True)
class ModelInfo:
    description: str
    """The kind of model in plain words, such as "LightGBM, 300 trees"."""
    features: tuple[str, ...] | None = None
    """The columns that it reads, in order, where it knows them."""
    threshold: float | None = None
    """As the artifact states it."""
    decisions_only: bool = False
    """Its score is 1 for decline and 0 for approve."""
    sign: int = 1
    """-1 where the model's own output is higher for legitimate records. Scores and thresholds are multiplied by it."""
    remote: bool = False
    """Every row scored is a query to someone's service."""
    format: str = "memory"
    sha256: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    """Of Python and the libraries that score it."""
    output: str = ""
    """Which of the model's outputs is the score, such as "predict_proba for class 1"."""
    probability: bool = False
    """Its own output should lie between 0 and 1."""
    gives_odds: bool = False
    """Its score is a probability or a classifier's margin."""
    feature_count: int | None = None
    """How many columns it reads, where it knows that but not their names."""
    order_is_assumed: bool = False
    """It was given the data's columns in their order, which nothing speaks against and nothing proves."""
    reads_text: bool = False
    """Its one column is text."""
    scaler: tuple[str, list[float], list[float]] | None = None
    """The class of a scaler that comes first, with the centre and spread that it learnt for each column."""
    numbers: tuple[str, ...] = ()
    """The columns that it is known to read as numbers."""
    categories: dict[str, tuple[str | float | bool, ...]] = field(default_factory=dict)
    """The columns that it is known to read as text or categories, with the values seen in training, where known."""
    fills: dict[str, str] = field(default_factory=dict)
    """The columns for which its file has a value to fill with that is not applied, each with that table's key."""
    companions: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each other file that it was read from, by name."""
    notes: tuple[str, ...] = ()
    """What was assumed or trusted in reading it, as sentences for the report."""


class Model(ABC):
    """Tables may carry more columns than the model reads, in any order."""

    info: ModelInfo

    @property
    def queries_left(self) -> float:
        """The rows that it may still be asked to score."""
        return math.inf

    @abstractmethod
    def score(self, table: pd.DataFrame) -> np.ndarray:
        """Float64 scores, higher for fraud, and the same for any number of jobs."""

    def structure(self, sample: pd.DataFrame) -> Structure:
        """The model as trees and weights, once that has matched its own scores on the sample and at its splits."""
        raise Unavailable("The model offers only scores.")

    def transform(self, table: pd.DataFrame) -> np.ndarray:
        """The dense float64 columns that the structure reads, rounded as the model rounds them."""
        raise Unavailable("The model offers only scores.")

    def margin_band(self, threshold: float) -> tuple[float, float]:
        """A margin under the first surely scores under the threshold; one at or over the second surely does not."""
        raise Unavailable("The model offers only scores.")

    def gradient(self, table: pd.DataFrame, features: list[str]) -> np.ndarray:
        """The slope of the unsaturated margin in each of these numeric features, in their own units."""
        raise Unavailable("The model has no gradient.")

    def refit(self, table: pd.DataFrame, fraud: np.ndarray, seed: int, without: Collection[str] = ()) -> Model:
        """A clone with the same settings, trained on these records and blind to the features in `without`."""
        raise Unavailable("The model cannot be trained again.")

    def refit_work(self, rows: int) -> float:
        """The size of one refit, counted from the model's settings. A unit is roughly a second of one core."""
        raise Unavailable("The model cannot be trained again.")

    def name_features(self, features: Sequence[str]) -> None:
        """Tell a model that does not know its columns which they are."""
        self.info = replace(self.info, features=tuple(features))

    def close(self) -> None:  # noqa: B027 (most models hold nothing)
        """Release any process or connection."""
