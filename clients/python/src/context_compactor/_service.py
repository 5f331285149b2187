"""Calls of the service, and the pauses between tries."""

import logging
import os
import random
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import httpx2

from ._errors import BadRequestError, CompactorError, UnavailableError, error_type
from ._io import Io
from ._json import at, parse
from ._types import Json

log = logging.getLogger("context_compactor")

FIRST_PAUSE = 0.1
LONGEST_PAUSE = 3.0
CONNECT_TIMEOUT = 5.0


def session_path(session: str) -> str:
    # A URL loses these segments, and would then name another route.
    if session in ("", ".", ".."):
        raise BadRequestError(400, "invalid_session_id", f"a URL cannot name the session {session!r}")
    return f"/v1/sessions/{quote(session, safe='')}"


class Service:
    def __init__(self, io: Io, url: str | None, token: str | None, timeout: float, retry_for: float) -> None:
        self.io = io
        self.timeout = timeout
        self.retry_for = retry_for
        self._url = (url or os.environ.get("COMPACTOR_URL") or "http://127.0.0.1:8080").rstrip("/")
        if not self._url.lower().startswith(("http://", "https://")):
            raise ValueError("the service's URL must start with http:// or https://")
        self._headers = {"content-type": "application/json"}
        if token := (token or os.environ.get("COMPACTOR_TOKEN", "")).strip():
            if not (token.isascii() and token.isprintable()):
                raise ValueError("the service's token must be printable ASCII")
            self._headers["authorization"] = f"Bearer {token}"

    async def call(
        self, path: str, body: bytes | None = None, query: Mapping[str, Any] | None = None, timeout: float | None = None
    ) -> Json:
        """Repeats the call while the service is unavailable, so a write needs an event id."""
        retries = Retries(self)
        while True:
            try:
                return await self.call_once(path, body, query, timeout)
            except UnavailableError as error:
                await retries.pause(error)

    async def call_once(
        self, path: str, body: bytes | None = None, query: Mapping[str, Any] | None = None, timeout: float | None = None
    ) -> Json:
        seconds = timeout or self.timeout
        request = httpx2.Request(
            "GET" if body is None else "POST",
            self._url + path,
            params={name: value for name, value in (query or {}).items() if value is not None},
            headers=self._headers,
            content=body,
            extensions={"timeout": httpx2.Timeout(seconds, connect=min(seconds, CONNECT_TIMEOUT)).as_dict()},
        )
        place = request.url.netloc.decode()
        try:
            response, answer = await self._exchange(request)
        except httpx2.TimeoutException as error:
            raise UnavailableError(None, "timeout", f"{place} did not answer in time") from error
        except httpx2.RequestError as error:
            raise UnavailableError(None, "unreachable", f"{place} cannot be reached: {error}") from error
        if response.is_success and isinstance(answer, dict):
            return answer
        status, wait = response.status_code, response.headers.get("retry-after", "")
        raise error_type(status)(
            status,
            str(at(answer, "error", "code") or "unexpected_answer"),
            str(at(answer, "error", "message") or f"{place} answered {status}, and not as the service does"),
            int(wait) if wait.isdecimal() else None,
        )

    async def _exchange(self, request: httpx2.Request) -> tuple[httpx2.Response, Any]:
        response = await self.io.send(request)
        try:
            read, body = self.io.reader(response), bytearray()
            while (chunk := await read()) is not None:
                body += chunk
            return response, parse(bytes(body))
        finally:
            await self.io.close(response)


class Retries:
    """The pauses of one call."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._end = time.monotonic() + service.retry_for
        self._pause = FIRST_PAUSE

    async def pause(self, error: CompactorError) -> None:
        """Raises the error once the time is up."""
        left = self._end - time.monotonic()
        if left <= 0:
            raise error
        if self._pause == FIRST_PAUSE:
            log.warning("Context Compactor: %s. Trying again for up to %.0f s", error, left)
        wanted = self._pause if error.retry_after is None else max(error.retry_after, FIRST_PAUSE)
        self._pause = min(2 * self._pause, LONGEST_PAUSE)
        await self._service.io.sleep(min(left, wanted * random.uniform(1, 1.25)))
