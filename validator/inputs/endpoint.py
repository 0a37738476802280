"""A scoring endpoint in place of an artifact."""

from __future__ import annotations

from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, NonNegativeInt, PositiveFloat, PositiveInt

from validator.errors import CannotRun, Problem
from validator.inputs.service import Credentials, Url, checked_url
from validator.inputs.spec import Spec


class Endpoint(Spec):
    url: Url
    features: list[str] = Field(min_length=1)
    """The columns to send, in the service's order. No other column leaves the machine."""
    protocol: Literal["mlflow", "kserve"] | None = None
    """Known from a URL that ends in /invocations or /infer. For any other service, give `request` and `reply`."""
    tensor: str | None = None
    """KServe: send one matrix under this name, in place of one input for each column."""
    datatype: Literal["FP32", "FP64"] = "FP64"
    """KServe: the type of numbers that are not whole."""
    request: JsonValue = None
    """The JSON to send. The values $records, $rows, $columns, $by_column and $record stand for the batch."""
    reply: str | None = None
    """The path to the answers in the reply, such as results.*.score."""
    returns: Literal["scores", "decisions"] = "scores"
    score_range: tuple[float, float] = (0, 1)
    """A score outside this range is a failure of the service."""
    approve: list[bool | int | str] | None = None
    """The decisions that let a record through. By default, 0 and false."""
    decline: list[bool | int | str] | None = None
    """The decisions that stop it. By default, the fraud label."""
    credentials: Credentials | None = None
    unencrypted: bool = False
    """Allow records to go to another machine over http://."""
    batch_size: PositiveInt = 1000
    timeout: PositiveFloat = 30
    """Seconds for one request."""
    retries: NonNegativeInt = Field(4, le=20)
    requests_per_second: PositiveFloat = 10
    max_queries: PositiveInt = 1_000_000
    """The most rows that one run sends, retries included."""

    @property
    def dialect(self) -> str | None:
        last = urlsplit(self.url).path.rstrip("/").rpartition("/")[2]
        return self.protocol or {"invocations": "mlflow", "infer": "kserve"}.get(last)


def endpoint_at(url: str, declared: Endpoint | None) -> Endpoint:
    """The record's endpoint, at the URL given as MODEL."""
    try:
        checked_url(url)
    except ValueError as error:
        cause, _, fix = str(error).partition("\n")
        raise CannotRun(Problem(f"MODEL: {cause}", fix)) from None
    if declared is None:
        raise CannotRun(
            Problem(
                "The inventory record does not say which columns may be sent to an endpoint.",
                f"Add to the record: endpoint: {{url: {url}, features: [first_column, second_column]}}",
            )
        )
    return declared.model_copy(update={"url": url})
