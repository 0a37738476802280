"""A batch of records as the JSON that an endpoint expects."""

from __future__ import annotations

import json
from typing import Any

import pandas as pd

from validator.errors import CannotRun, Problem
from validator.inputs.endpoint import Endpoint

MLFLOW = {"dataframe_split": {"columns": "$columns", "data": "$rows"}}
PLACEHOLDERS = ("$records", "$rows", "$by_column", "$record")


def rows_per_request(endpoint: Endpoint) -> int:
    """Also checks that the request can be built at all."""
    if endpoint.request is None and endpoint.dialect:
        return endpoint.batch_size
    used = [name for name in PLACEHOLDERS if f'"{name}"' in json.dumps(endpoint.request)]
    if not used:
        raise CannotRun(
            Problem(
                "The endpoint's request has no place for the records.",
                f"Set `protocol` to mlflow or kserve, or give a `request` with one of {', '.join(PLACEHOLDERS)}.",
            )
        )
    return 1 if "$record" in used else endpoint.batch_size


def request_body(endpoint: Endpoint, batch: pd.DataFrame) -> bytes:
    # pandas' own JSON rounds floats, which would move a value across a split.
    rows = batch.astype(object).where(batch.notna(), None).to_numpy().tolist()
    if endpoint.request is None and endpoint.dialect == "kserve":
        body = _kserve(endpoint, batch, rows)
    else:
        body = _fill(endpoint.request or MLFLOW, list(batch.columns), rows)
    try:
        return json.dumps(body, allow_nan=False, separators=(",", ":"), default=_plain).encode()
    except ValueError:
        raise CannotRun(Problem("A record holds an infinite value, which JSON cannot carry.", "Blank it.")) from None


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _fill(template: Any, columns: list[str], rows: list[list[Any]]) -> Any:
    match template:
        case dict():
            return {key: _fill(value, columns, rows) for key, value in template.items()}
        case list():
            return [_fill(value, columns, rows) for value in template]
        case "$columns":
            return columns
        case "$rows":
            return rows
        case "$records":
            return [dict(zip(columns, row, strict=True)) for row in rows]
        case "$record":
            return dict(zip(columns, rows[0], strict=True))
        case "$by_column":
            return dict(zip(columns, zip(*rows, strict=True), strict=True))
    return template


def _kserve(endpoint: Endpoint, batch: pd.DataFrame, rows: list[list[Any]]) -> dict[str, Any]:
    types = {"b": "BOOL", "i": "INT64", "u": "INT64", "f": endpoint.datatype}
    datatypes = {name: types.get(dtype.kind, "BYTES") for name, dtype in batch.dtypes.items()}
    if endpoint.tensor:
        if text := [name for name, datatype in datatypes.items() if datatype == "BYTES"]:
            raise CannotRun(Problem(f"One tensor cannot carry the text in {text}.", "Remove `tensor`."))
        data = [None if value is None else float(value) for row in rows for value in row]
        return {
            "inputs": [{"name": endpoint.tensor, "shape": batch.shape, "datatype": endpoint.datatype, "data": data}]
        }
    inputs = [
        {"name": name, "shape": [len(rows), 1], "datatype": datatype, "data": values}
        | ({"parameters": {"content_type": "str"}} if datatype == "BYTES" else {})
        for (name, datatype), values in zip(datatypes.items(), zip(*rows, strict=True), strict=True)
    ]
    return {"parameters": {"content_type": "pd"}, "inputs": inputs}
