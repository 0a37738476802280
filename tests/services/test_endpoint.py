import json
import pickle
import time
from email.utils import formatdate
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from tests.services.loopback import HANG_UP, Reply, serving
from validator.errors import CannotRun
from validator.inputs.endpoint import Endpoint, endpoint_at
from validator.models.endpoint.model import EndpointModel, QueryCapReached
from validator.models.endpoint.request import request_body

TABLE = pd.DataFrame({"name": list("vwxyz"), "channel": ["web", "NA", None, "web", "app"], "x": np.arange(5) / 7})
SECRET = "s3cret-token-value"
TWO = TABLE.head(2)


def echo_x(request):
    return Reply(200, {"predictions": [[1 - x, x] for x, _ in json.loads(request.body)["dataframe_split"]["data"]]})


@pytest.fixture
def server(waits):
    with serving(echo_x) as running:
        yield running


def model_at(server, path="/invocations", fraud_label=None, higher_is=None, **settings):
    settings = {"features": ["x", "channel"], "requests_per_second": 1e6} | settings
    return EndpointModel(Endpoint(url=server.url + path, **settings), fraud_label=fraud_label, higher_is=higher_is)


def test_batches_carry_only_the_named_columns(server):
    model = model_at(server, batch_size=2)
    assert model.score(TABLE).tolist() == TABLE.x.tolist()
    sent = [json.loads(request.body)["dataframe_split"] for request in server.requests]
    assert [len(batch["data"]) for batch in sent] == [2, 2, 1]
    assert sent[1] == {"columns": ["x", "channel"], "data": [[2 / 7, None], [3 / 7, "web"]]}
    assert model.queries == 5


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.floats(allow_nan=False, allow_infinity=False), st.integers(-(2**63), 2**63 - 1), st.text(max_size=5))
def test_values_are_sent_exactly(number, whole, text):
    endpoint = Endpoint(url="http://localhost/", features=["a", "b", "c"], request="$rows")
    body = request_body(endpoint, pd.DataFrame({"a": [number], "b": [whole], "c": [text]}))
    assert json.loads(body) == [[number, whole, text]]


def test_kserve_columns_and_tensor(server):
    probabilities = {"name": "p", "shape": [2, 2], "datatype": "FP64", "data": [0.9, 0.1, 0.2, 0.8]}
    server.answer = Reply(200, {"outputs": [probabilities]})
    assert model_at(server, "/v2/models/m/infer").score(TWO).tolist() == [0.1, 0.8]
    inputs = json.loads(server.requests[0].body)["inputs"]
    assert [(i["name"], i["datatype"], i["data"]) for i in inputs] == [
        ("x", "FP64", [0, 1 / 7]),
        ("channel", "BYTES", ["web", "NA"]),
    ]
    server.answer = Reply(200, {"outputs": [{"name": "label", "shape": [2], "data": [0, 1]}, probabilities]})
    with pytest.raises(CannotRun, match="2 outputs"):
        model_at(server, "/v2/models/m/infer").score(TWO)
    model = model_at(server, "/v2/models/m/infer", tensor="input-0", features=["x"], reply="outputs.p.*.0")
    assert model.score(TWO).tolist() == [0.9, 0.2]
    assert json.loads(server.requests[-1].body) == {
        "inputs": [{"name": "input-0", "shape": [2, 1], "datatype": "FP64", "data": [0, 1 / 7]}]
    }


@pytest.mark.parametrize("shape", [[1, 2], [2, 2]])
def test_one_records_two_probabilities_are_not_two_scores(server, shape):
    server.answer = Reply(200, {"outputs": [{"name": "p", "shape": shape, "data": [0.1, 0.9]}]})
    with pytest.raises(CannotRun, match="cannot be used"):
        model_at(server, "/v2/models/m/infer").score(TWO)


def test_own_request_and_decisions_one_record_at_a_time(server):
    server.answer = lambda r: Reply(200, {"verdict": "REVIEW" if json.loads(r.body)["payment"]["x"] > 0.3 else "OK"})
    settings = {"request": {"payment": "$record"}, "reply": "verdict", "returns": "decisions", "approve": ["ok"]}
    assert model_at(server, "/s", decline=["review"], **settings).score(TABLE).tolist() == [0, 0, 0, 1, 1]
    with pytest.raises(CannotRun, match="'review' is not a known decision"):
        model_at(server, "/s", **settings).score(TABLE)


def test_direction_of_scores(server):
    assert model_at(server, fraud_label=0).score(TABLE).tolist() == (1 - TABLE.x).tolist()
    assert model_at(server, higher_is="legitimate").score(TABLE).tolist() == (-TABLE.x).tolist()
    with pytest.raises(CannotRun, match="Set `reply`"):
        model_at(server, fraud_label="fraud").score(TABLE)


def test_class_labels_do_not_pass_for_scores(server):
    server.answer = Reply(200, {"predictions": [0, 1] * 50})
    with pytest.raises(CannotRun, match="only 0 and 1"):
        model_at(server).score(pd.concat([TWO] * 50))


def drip(_):
    return Reply(200, (time.sleep(0.05) or b" " for _ in range(100)))


@pytest.mark.parametrize("returns", ["scores", "decisions"])
@pytest.mark.parametrize(
    "reply",
    [
        *(Reply(200, {"predictions": p}) for p in ([0], [], [0, 0, 0], [0, None], [0, "n/a"], [0, -1], [0, []], 0)),
        Reply(200, b'{"predictions": [0, NaN]}'),
        Reply(200, {"predictions": [0, {"error": 0}]}),
        Reply(200, {"predictions": [0, 0], "error": "the model is down"}),
        Reply(200, {"other": [0, 0]}),
        Reply(200, b"<html>Sign in</html>"),
        Reply(200, b"[" * 100_000),
        Reply(204, b""),
        Reply(200, b'{"predictions": [0, 0]}', {"Content-Length": "99"}),
        *(Reply(status, {"predictions": [0, 0]}) for status in (400, 401, 404, 429, 500, 503)),
        HANG_UP,
    ],
    ids=lambda reply: str(reply)[:70],
)
def test_a_failed_or_short_reply_is_never_an_approval(server, reply, returns):
    server.answer = reply
    with pytest.raises(CannotRun, match=server.url):
        model_at(server, returns=returns, retries=1).score(TWO)


@pytest.mark.parametrize("answer", [drip, lambda request: time.sleep(1) or echo_x(request)])
def test_a_slow_reply_times_out(server, answer):
    server.answer = answer
    with pytest.raises(CannotRun, match="ReadTimeout"):
        model_at(server, timeout=0.1, retries=0).score(TWO)


def test_an_endless_reply_is_cut_off(server, monkeypatch):
    monkeypatch.setattr("validator.web.MAX_REPLY_BYTES", 2**20)
    server.answer = Reply(200, iter(lambda: b" " * 65536, None))
    with pytest.raises(CannotRun, match="over 1 MB"):
        model_at(server).score(TWO)


def test_retries_honour_retry_after_and_count_as_queries(server, waits):
    date = formatdate(time.time() + 100, usegmt=True)
    server.faults += [Reply(429, {}, {"Retry-After": "7"}), Reply(503, {}, {"Retry-After": date}), HANG_UP]
    model = model_at(server)
    assert model.score(TWO).tolist() == TWO.x.tolist()
    assert waits == [7, pytest.approx(95, abs=5), 2]
    assert model.queries == 8
    server.faults.append(Reply(429, {}, {"Retry-After": "86400"}))
    with pytest.raises(CannotRun, match="86400 s"):
        model.score(TWO)


def test_the_cap_is_hard(server):
    model = model_at(server, max_queries=8, batch_size=2)
    assert "at most 8 rows" in model.notice
    model.score(TABLE)
    with pytest.raises(QueryCapReached):
        model.score(TABLE)
    server.faults.append(Reply(500))
    with pytest.raises(QueryCapReached):
        model.score(TWO)
    assert sum(len(json.loads(request.body)["dataframe_split"]["data"]) for request in server.requests) == 7
    with pytest.raises(TypeError):
        pickle.dumps(model)


def test_requests_are_spaced(server, monkeypatch):
    slept = []
    clock = SimpleNamespace(sleep=slept.append, monotonic=lambda: sum(slept))
    monkeypatch.setattr("validator.models.endpoint.model.time", clock)
    model_at(server, batch_size=1, requests_per_second=4).score(TABLE)
    assert slept == [0, 0.25, 0.25, 0.25, 0.25]


def test_neither_a_redirect_nor_a_proxy_takes_records_elsewhere(server, monkeypatch):
    with serving(echo_x) as other:
        monkeypatch.setenv("HTTP_PROXY", other.url)
        server.answer = Reply(307, {}, {"Location": other.url + "/invocations"})
        with pytest.raises(CannotRun, match="redirects are not followed"):
            model_at(server).score(TWO)
    assert (len(server.requests), other.requests) == (1, [])


@pytest.mark.parametrize("status", [200, 400, 401])
@pytest.mark.parametrize(
    ("extra", "header", "value"),
    [
        ({}, "Authorization", f"Bearer {SECRET}"),
        ({"header": "X-API-Key"}, "X-API-Key", SECRET),
        ({"user_env": "WHO"}, "Authorization", "Basic YW5uOnMzY3JldC10b2tlbi12YWx1ZQ=="),
    ],
)
def test_credentials_are_sent_and_never_shown(server, monkeypatch, status, extra, header, value):
    monkeypatch.setenv("TOKEN", SECRET + "\n")
    monkeypatch.setenv("WHO", "ann")
    server.answer = lambda request: Reply(status, {"error": f"bad {request.headers[header]}"})
    model = model_at(server, credentials={"token_env": "TOKEN", **extra})
    with pytest.raises(CannotRun) as failure:
        model.score(TWO)
    assert server.requests[0].headers[header] == value
    assert value.split()[-1] not in f"{pickle.loads(pickle.dumps(failure.value))} {model.info} {model.notice}"


def test_settings_that_would_expose_a_credential_are_refused(server):
    for url in (f"http://ann:{SECRET}@localhost/", f"http://localhost/?api_key={SECRET}"):
        with pytest.raises(CannotRun, match="holds a credential") as failure:
            endpoint_at(url, None)
        assert SECRET not in str(failure.value)
    with pytest.raises(ValidationError, match="not the secret itself"):
        model_at(server, credentials={"token_env": SECRET})
    with pytest.raises(CannotRun, match="UNSET_TOKEN is not set"):
        model_at(server, credentials={"token_env": "UNSET_TOKEN"})
    with pytest.raises(CannotRun, match="unencrypted"):
        model_at(
            SimpleNamespace(url="http://vendor.invalid"), credentials={"token_env": "UNSET_TOKEN"}, unencrypted=True
        )


def test_records_go_to_another_machine_unencrypted_only_on_request():
    elsewhere = SimpleNamespace(url="http://vendor.invalid")  # opening a model sends nothing
    with pytest.raises(CannotRun, match="records would go"):
        model_at(elsewhere)
    assert model_at(elsewhere, unencrypted=True).queries == 0
