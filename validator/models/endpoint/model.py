"""A model behind an HTTP endpoint, with a rate limit and a hard cap on the rows that it is sent."""

from __future__ import annotations

import threading
import time
import weakref
from functools import partial

import numpy as np
import pandas as pd

from validator.errors import CannotRun, Problem, suggest
from validator.inputs.endpoint import Endpoint
from validator.models.endpoint.reply import BadReply, Label, read_reply
from validator.models.endpoint.request import request_body, rows_per_request
from validator.models.model import Model, ModelInfo

ROWS_TO_TELL_LABELS = 100


class QueryCapReached(CannotRun):
    """The rows asked for would take the run past `max_queries`."""


class EndpointModel(Model):
    def __init__(self, endpoint: Endpoint, *, fraud_label: Label = None, higher_is: str | None = None) -> None:
        from validator.web import Service

        self.endpoint = endpoint
        self.queries = 0
        self._fraud_label = fraud_label
        self._batch_size = rows_per_request(endpoint)
        self._service = Service(endpoint.url, endpoint.credentials, timeout=endpoint.timeout, retries=endpoint.retries)
        weakref.finalize(self, self._service.close)
        if self._service.is_exposed and not endpoint.unencrypted:
            fix = "Use its https:// URL. On a network that you trust with them, add `unencrypted: true` to `endpoint`."
            raise CannotRun(Problem(f"Customers' records would go to {self._service.address} unencrypted.", fix))
        self._lock = threading.Lock()  # it also keeps the model from being copied, which would copy the cap
        self._next_request = 0.0
        decisions_only = endpoint.returns == "decisions"
        self._may_be_labels = not decisions_only
        self.info = ModelInfo(
            description=f"A scoring endpoint that returns {endpoint.returns}, at {self._service.address}",
            features=tuple(endpoint.features),
            decisions_only=decisions_only,
            sign=-1 if higher_is == "legitimate" and not decisions_only else 1,
            remote=True,
            format="endpoint",
        )

    @property
    def queries_left(self) -> int:
        return self.endpoint.max_queries - self.queries

    @property
    def notice(self) -> str:
        return (
            f"This run sends at most {self.endpoint.max_queries:,} rows of {len(self.endpoint.features)} columns to "
            f"{self._service.address}, in at most {self.endpoint.requests_per_second:g} requests a second."
        )

    def score(self, table: pd.DataFrame) -> np.ndarray:
        for name in self.endpoint.features:
            if name not in table:
                raise CannotRun(Problem(f"The endpoint's feature {name!r} is not in the data.", suggest(name, table)))
        table = table[self.endpoint.features]
        scores = np.empty(len(table))
        with self._lock:
            self._check_cap(len(table))
            for start in range(0, len(table), self._batch_size):
                scores[start : start + self._batch_size] = self._ask(table.iloc[start : start + self._batch_size])
            self._refuse_labels(scores)
        return self.info.sign * scores

    def _ask(self, batch: pd.DataFrame) -> np.ndarray:
        reply = self._service.call(
            "POST",
            self.endpoint.url,
            content=request_body(self.endpoint, batch),
            headers={"Content-Type": "application/json"},
            before=partial(self._take_turn, len(batch)),
        )
        try:
            return read_reply(self.endpoint, reply, len(batch), self._fraud_label)
        except BadReply as error:
            # The fault can quote a record, so it stays out of the cause, which can reach a report.
            fault, fix = error.args
            cause = f"The reply from {self._service.address} cannot be used."
            raise CannotRun(Problem(cause, f"{fix} The fault: {self._service.quote(fault)}.")) from None

    def _take_turn(self, rows: int) -> None:
        self._check_cap(rows)
        self.queries += rows
        time.sleep(max(0.0, self._next_request - time.monotonic()))
        self._next_request = time.monotonic() + 1 / self.endpoint.requests_per_second

    def _check_cap(self, rows: int) -> None:
        if rows > self.queries_left:
            raise QueryCapReached(
                Problem(
                    f"The endpoint's cap of {self.endpoint.max_queries:,} queries was reached: "
                    f"{self.queries:,} rows were sent, and {rows:,} more were needed.",
                    "Raise `max_queries`, or attack fewer records with --records.",
                )
            )

    def _refuse_labels(self, scores: np.ndarray) -> None:
        """MLflow and KServe serve `predict` by default. Its 0 and 1 would pass for scores at another threshold."""
        self._may_be_labels = self._may_be_labels and bool(np.isin(scores, (0, 1)).all())
        if self._may_be_labels and len(scores) >= ROWS_TO_TELL_LABELS:
            raise CannotRun(
                Problem(
                    f"{self._service.address} answers only 0 and 1, so the threshold would have no effect.",
                    "Serve the fraud probability or, if these are the production decisions, set `returns: decisions`.",
                )
            )
