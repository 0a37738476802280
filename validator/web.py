"""The one HTTP client: one service, no redirects, bounded waits, and no credential in any message."""

from __future__ import annotations

import base64
import json
import os
import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import httpx

from validator.errors import CannotRun, Problem
from validator.inputs.service import Credentials

MAX_REPLY_BYTES = 64 * 2**20
MAX_WAIT_SECONDS = 300
FIRST_WAIT_SECONDS = 0.5
LOOPBACK = ("localhost", "127.0.0.1", "::1")
TRANSIENT = (408, 429, 500, 502, 503, 504)
FIXES = {
    401: "Check the credentials in the environment.",
    403: "Check that the account has permission for this.",
    404: "Check the address, and that the account may see it.",
    413: "The request is larger than the service accepts. Raise its limit or send less.",
}


class ServiceFailed(CannotRun):
    def __init__(self, cause: str, fix: str, *, transient: bool = False, unsure: bool = False, wait: float = 0) -> None:
        super().__init__(Problem(cause, fix))
        self.transient = transient
        self.unsure = unsure
        """The service may have acted on the request."""
        self.wait = wait

    def __reduce__(self) -> tuple[Any, ...]:
        return CannotRun, self.problems


class Service:
    def __init__(self, url: str, credentials: Credentials | None, *, timeout: float, retries: int = 4) -> None:
        parts = urlsplit(url)
        local = parts.hostname in LOOPBACK
        self.address = f"{parts.scheme}://{parts.netloc}{parts.path}"
        self.is_exposed = parts.scheme == "http" and not local
        if credentials and self.is_exposed:
            raise CannotRun(Problem(f"Credentials would go to {self.address} unencrypted.", "Use its https:// URL."))
        headers, self._secrets = _sign_in(credentials) if credentials else ({}, [])
        self._timeout = timeout
        self._retries = retries
        self._client = httpx.Client(
            headers={"Accept": "application/json", **headers},
            timeout=timeout,
            transport=httpx.HTTPTransport() if local else None,  # with its own transport, it uses no proxy
        )

    def close(self) -> None:
        self._client.close()

    def call(self, method: str, url: str, *, before: Callable[[], None] = lambda: None, **request: Any) -> Any:
        """The JSON reply to a request that is safe to repeat. `before` runs ahead of every attempt."""
        attempt = 0
        while True:
            before()
            try:
                return self._send(method, url, **request)
            except ServiceFailed as failure:
                self._wait_or_raise(failure, attempt)
            attempt += 1

    def call_once(self, method: str, url: str, *, done: Callable[[], bool], **request: Any) -> bool:
        """Makes a change unless `done` finds it made, and returns whether it had to.

        A request that may have arrived is not sent again: the service may still be working on it.
        """
        if done():
            return False
        for attempt in range(self._retries + 1):
            try:
                self._send(method, url, **request)
                break
            except ServiceFailed as failure:
                if failure.unsure:
                    self._confirm(done, failure)
                    break
                self._wait_or_raise(failure, attempt)
        return True

    def quote(self, text: str) -> str:
        """A service's own words, made fit for a message."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return " ".join("".join(c if c.isprintable() else " " for c in text[:300]).split())

    def _confirm(self, done: Callable[[], bool], failure: ServiceFailed) -> None:
        for attempt in range(self._retries + 1):
            if done():
                return
            self._wait_or_raise(failure, attempt)

    def _wait_or_raise(self, failure: ServiceFailed, attempt: int) -> None:
        if not failure.transient or attempt == self._retries:
            raise failure
        time.sleep(max(failure.wait, min(FIRST_WAIT_SECONDS * 2**attempt, 30)))

    def _send(self, method: str, url: str, **request: Any) -> Any:
        try:
            with self._client.stream(method, url, **request) as response:
                body = self._read(response)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ServiceFailed(
                f"{self.address} gave no whole reply ({type(error).__name__}: {self.quote(str(error))}).",
                "Check that the service is up and can be reached, or raise `timeout`.",
                transient=True,
                unsure=not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout),
            ) from None
        if not response.is_success:
            raise self._refusal(response, body.decode(errors="replace"))
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            cause = f"{self.address} replied with something other than JSON."
            fix = "Check that this is the API's address, and not a sign-in page."
            raise ServiceFailed(cause, fix, unsure=True) from None

    def _read(self, response: httpx.Response) -> bytearray:
        # httpx times each read alone, so a reply that drips would never end.
        deadline = time.monotonic() + self._timeout
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("timed out")
            if len(body) > MAX_REPLY_BYTES:
                raise ServiceFailed(f"{self.address} replied with over {MAX_REPLY_BYTES >> 20} MB.", "Send less.")
        return body

    def _refusal(self, response: httpx.Response, body: str) -> ServiceFailed:
        status = response.status_code
        if 300 <= status < 400:
            target = self.quote(response.headers.get("Location", "").partition("?")[0])
            return ServiceFailed(
                f"{self.address} redirects to {target}, and redirects are not followed.",
                "If you trust that address, give it as the URL.",
            )
        wait = _retry_after(response.headers.get("Retry-After", ""))
        if wait > MAX_WAIT_SECONDS:
            return ServiceFailed(f"{self.address} answered {status} and asks for a wait of {wait:.0f} s.", "Try then.")
        # A refusal of credentials can echo them in a form that `quote` does not know.
        # Any other can quote a record, so it stays out of the cause, which can reach a report.
        detail = "" if status == 401 else self.quote(body)
        fix = FIXES.get(status, "Try again later." if status in TRANSIENT else "Check what the service expects.")
        return ServiceFailed(
            f"{self.address} answered {status} {httpx.codes.get_reason_phrase(status)}.",
            f"{fix} It said: {detail}" if detail else fix,
            transient=status in TRANSIENT,
            unsure=status >= 500 and not (status == 503 and "Retry-After" in response.headers),
            wait=wait,
        )


def _retry_after(header: str) -> float:
    try:
        return float(header) if header[:1].isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
    except ValueError:
        return 0


def _sign_in(credentials: Credentials) -> tuple[dict[str, str], list[str]]:
    """The headers, and the strings in them to keep out of messages."""
    token = _from_environment(credentials.token_env)
    secrets = [token, json.dumps(token)[1:-1]]
    if credentials.user_env:
        pair = base64.b64encode(f"{_from_environment(credentials.user_env)}:{token}".encode()).decode()
        return {"Authorization": f"Basic {pair}"}, [pair, *secrets]
    if not (token.isascii() and token.isprintable()):
        raise CannotRun(Problem(f"{credentials.token_env} holds characters that no token has.", "Set it again."))
    return {credentials.header: token} if credentials.header else {"Authorization": f"Bearer {token}"}, secrets


def _from_environment(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise CannotRun(Problem(f"The environment variable {name} is not set.", "Set it to the service's credential."))
