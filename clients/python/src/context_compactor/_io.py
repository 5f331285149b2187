"""The only code that differs between sync and async.

All else is written once, as coroutines. Those of `Blocking` never suspend, so `finish` runs them with no event loop.
"""

import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Protocol, TypeVar

import anyio
import httpx2

T = TypeVar("T")
Read = Callable[[], Awaitable[bytes | None]]


class Io(Protocol):
    async def send(self, request: httpx2.Request) -> httpx2.Response:
        """Returns once the head of the answer has come."""

    def reader(self, response: httpx2.Response) -> Read:
        """Each call of the result gives the next chunk, decompressed, or None at the end."""

    async def close(self, response: httpx2.Response) -> None: ...

    async def sleep(self, seconds: float) -> None: ...


class Blocking:
    def __init__(self, http: httpx2.Client | httpx2.BaseTransport) -> None:
        self._http = http

    async def send(self, request: httpx2.Request) -> httpx2.Response:
        if isinstance(self._http, httpx2.Client):
            return self._http.send(request, stream=True)
        return self._http.handle_request(request)

    def reader(self, response: httpx2.Response) -> Read:
        chunks = response.iter_bytes()

        async def read() -> bytes | None:
            return next(chunks, None)

        return read

    async def close(self, response: httpx2.Response) -> None:
        response.close()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251 - No event loop runs this.


class Suspending:
    def __init__(self, http: httpx2.AsyncClient | httpx2.AsyncBaseTransport) -> None:
        self._http = http

    async def send(self, request: httpx2.Request) -> httpx2.Response:
        if isinstance(self._http, httpx2.AsyncClient):
            return await self._http.send(request, stream=True)
        return await self._http.handle_async_request(request)

    def reader(self, response: httpx2.Response) -> Read:
        chunks = response.aiter_bytes()
        return lambda: anext(chunks, None)

    async def close(self, response: httpx2.Response) -> None:
        with anyio.CancelScope(shield=True):
            await response.aclose()

    async def sleep(self, seconds: float) -> None:
        await anyio.sleep(seconds)


def finish(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise AssertionError("a blocking call was suspended")
