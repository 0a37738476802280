"""An ONNX session in the shape of a scikit-learn estimator."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd

from validator.errors import CannotRun, Problem, suggest
from validator.models.formats.vocabulary import SessionIds
from validator.models.plan import Plan

_TYPES = {"float": "float32", "double": "float64", "string": "object"}


def _dtype(port: Any) -> np.dtype:
    name = port.type.removeprefix("tensor(").removesuffix(")")
    return np.dtype(_TYPES.get(name, name))


def _width(port: Any) -> int | None:
    """The values that it takes for one record, unless the network leaves that open."""
    return math.prod(port.shape[1:]) if all(isinstance(size, int) for size in port.shape[1:]) else None


class OnnxEstimator:
    def __init__(self, session: Any, plan: Plan, missing_text: str) -> None:
        self._session, self._inputs, self._missing_text = session, session.get_inputs(), missing_text
        self._ids: SessionIds | None = None
        self.text_columns: list[str] = []
        if plan.vocabulary:
            self._session_input = self._choose_session_input(plan.vocabulary["input"])
            self._inputs = [port for port in self._inputs if port is not self._session_input]
            self._ids = SessionIds(plan.vocabulary, _width(self._session_input))
            self.text_columns.append(self._ids.column)
        widths = [_width(port) for port in self._inputs]
        if len(widths) > 1 and None in widths:
            raise CannotRun(Problem("The network has several inputs, and leaves a width open.", "Export fixed widths."))
        if widths != [None]:
            self.n_features_in_ = sum(filter(None, widths)) + len(self.text_columns)
        # A converted pipeline has an input for each column, named after it.
        named = not plan.features or {port.name for port in self._inputs} <= set(plan.features)
        if not widths or (len(widths) > 1 and set(widths) == {1} and named):
            self.feature_names_in_ = [*self.text_columns, *(port.name for port in self._inputs)]
            self.text_columns += [port.name for port in self._inputs if _dtype(port).kind == "O"]
        self.takes_table = bool(self._ids)
        self._choose_output(plan)

    def _choose_session_input(self, name: str | None) -> Any:
        ports = [port for port in self._inputs if (port.name == name if name else _dtype(port).kind == "i")]
        if len(ports) != 1:
            fix = f"Set `input` under `vocabulary` to one of {', '.join(port.name for port in self._inputs)}."
            raise CannotRun(Problem("It is not clear which of the network's inputs takes the session.", fix))
        return ports[0]

    def _choose_output(self, plan: Plan) -> None:
        ports = self._session.get_outputs()
        names = [port.name for port in ports]
        scores = [port.name for port in ports if "float" in port.type or "double" in port.type]
        chosen = [plan.score] if plan.score and plan.score != "predict_proba" else scores or names
        if len(chosen) != 1 or chosen[0] not in names:
            fix = f"{suggest(plan.score or '', names)} Set `score` to one of {', '.join(names)}.".strip()
            raise CannotRun(Problem("It is not clear which of the network's outputs is the score.", fix))
        self.output_name = chosen[0]
        port = ports[names.index(self.output_name)]
        if port.type.startswith("seq(map") or port.shape[1:] == [2]:
            self.predict_proba = self._run
            self.classes_ = self._find_classes([name for name in names if name not in scores], plan.fraud_label)
        else:
            self.predict = self._run
            self.gives_scores = self.output_name in scores

    def _find_classes(self, label_outputs: list[str], fraud_label: Any) -> list[Any]:
        """A session does not list them, but shows them in its answer for one record."""
        if not label_outputs:
            return [0, 1]
        feed = {}
        for port in self._session.get_inputs():
            shape = [size if isinstance(size, int) else 1 for size in port.shape]
            feed[port.name] = np.full(shape, "" if _dtype(port).kind == "O" else 0, _dtype(port))
        try:
            labels, scores = self._session.run([label_outputs[0], self.output_name], feed)
        except Exception:  # an encoder may reject the blank record
            if "string" in next(port.type for port in self._session.get_outputs() if port.name == label_outputs[0]):
                raise
            return [0, 1]
        if isinstance(scores, list):
            return sorted(scores[0])
        label = np.ravel(labels).tolist()[0]
        if not isinstance(label, str):
            return [0, 1]
        other = fraud_label if str(fraud_label or label).casefold() != label.casefold() else f"not {label}"
        return [other, label] if np.argmax(scores[0]) else [label, other]

    def _feed(self, columns: Any) -> dict[str, np.ndarray]:
        feed, table, start = {}, pd.DataFrame(columns), 0
        if self._ids:
            feed[self._session_input.name] = self._ids(table[self._ids.column]).astype(_dtype(self._session_input))
            table = table.drop(columns=self._ids.column)
        for port in self._inputs:
            block = table.iloc[:, start : start + (_width(port) or table.shape[1])].to_numpy()
            start += block.shape[1]
            if _dtype(port).kind == "O":
                block = np.where(pd.isna(block), self._missing_text, block.astype(str))
            values = block.astype(_dtype(port))
            feed[port.name] = values.reshape(len(table), *port.shape[1:]) if _width(port) else values
        return feed

    def _run(self, columns: Any) -> np.ndarray:
        feed, rows = self._feed(columns), len(columns)
        fixed = (self._session.get_inputs()[0].shape or [None])[0]
        batch = fixed if isinstance(fixed, int) and fixed > 0 else rows
        answers = []
        for start in range(0, rows, batch):
            take = np.minimum(np.arange(start, start + batch), rows - 1)  # a fixed batch is filled with the last row
            (answer,) = self._session.run([self.output_name], {name: values[take] for name, values in feed.items()})
            if isinstance(answer, list):
                answer = np.array([[row[label] for label in self.classes_] for row in answer])
            answers.append(answer.reshape(batch, -1))
        if answers[0].shape[1] > 2:
            raise ValueError(f"its output {self.output_name} has {answers[0].shape[1]} values for each record")
        return np.concatenate(answers)[:rows]
