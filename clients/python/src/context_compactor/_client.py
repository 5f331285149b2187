"""The two entry points."""

import functools
import ssl
from collections.abc import Mapping
from typing import Any, Self

import httpx2

from ._io import Blocking, Suspending
from ._preparer import Preparer, Terms
from ._service import Service
from ._session import AsyncSession, Session
from ._wrapper import AsyncTransport, Transport

# As in the providers' own SDKs.
LIMITS = httpx2.Limits(max_connections=1000, max_keepalive_connections=100)


@functools.cache
def _tls() -> ssl.SSLContext:
    """Loading the certificates takes longer than all else that a client does to start."""
    return httpx2.create_ssl_context()


class Compactor:
    """A client of the service. It is thread-safe, and one is enough for a process.

    Args:
        url: Defaults to COMPACTOR_URL, or else http://127.0.0.1:8080.
        token: Defaults to COMPACTOR_TOKEN.
        timeout: Seconds for one try.
        retry_for: Seconds for which a call waits out an outage.
        memory_bytes: What all wrappers together remember of their conversations.
        transport: Reaches the service, if that needs settings of its own.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        timeout: float = 30,
        retry_for: float = 300,
        memory_bytes: int = 64 << 20,
        transport: httpx2.BaseTransport | None = None,
    ) -> None:
        self._http = httpx2.Client(limits=LIMITS, verify=_tls())
        self._transport = transport
        self._service = Service(Blocking(transport or self._http), url, token, timeout, retry_for)
        self._preparer = Preparer(self._service, memory_bytes)

    def http_client(
        self,
        session: str | None = None,
        *,
        policy: Mapping[str, Any] | None = None,
        metadata: Mapping[str, str] | None = None,
    ) -> httpx2.Client:
        """Makes the `http_client` for a provider's SDK. It is cheap, since all share their connections and memory.

        A request's `Compactor-Session` header overrides `session`. With neither, its opening names the conversation.
        """
        return httpx2.Client(transport=self.transport(session, policy=policy, metadata=metadata), follow_redirects=True)

    def transport(
        self,
        session: str | None = None,
        *,
        policy: Mapping[str, Any] | None = None,
        metadata: Mapping[str, str] | None = None,
        provider: httpx2.BaseTransport | None = None,
    ) -> httpx2.BaseTransport:
        """Like `http_client`, for a client of your own. `provider` then carries the calls to the provider."""
        return Transport(self._preparer, provider or self._http, Terms(session, policy, metadata))

    def session(self, id: str) -> Session:
        return Session(self._service, id)

    def close(self) -> None:
        self._http.close()
        if self._transport:
            self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncCompactor:
    """Like `Compactor`, for the tasks of one event loop."""

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        timeout: float = 30,
        retry_for: float = 300,
        memory_bytes: int = 64 << 20,
        transport: httpx2.AsyncBaseTransport | None = None,
    ) -> None:
        self._http = httpx2.AsyncClient(limits=LIMITS, verify=_tls())
        self._transport = transport
        self._service = Service(Suspending(transport or self._http), url, token, timeout, retry_for)
        self._preparer = Preparer(self._service, memory_bytes)

    def http_client(
        self,
        session: str | None = None,
        *,
        policy: Mapping[str, Any] | None = None,
        metadata: Mapping[str, str] | None = None,
    ) -> httpx2.AsyncClient:
        """Makes the `http_client` for a provider's async SDK, as `Compactor.http_client` does."""
        transport = self.transport(session, policy=policy, metadata=metadata)
        return httpx2.AsyncClient(transport=transport, follow_redirects=True)

    def transport(
        self,
        session: str | None = None,
        *,
        policy: Mapping[str, Any] | None = None,
        metadata: Mapping[str, str] | None = None,
        provider: httpx2.AsyncBaseTransport | None = None,
    ) -> httpx2.AsyncBaseTransport:
        """Like `http_client`, for a client of your own. `provider` then carries the calls to the provider."""
        return AsyncTransport(self._preparer, provider or self._http, Terms(session, policy, metadata))

    def session(self, id: str) -> AsyncSession:
        return AsyncSession(self._service, id)

    async def close(self) -> None:
        await self._http.aclose()
        if self._transport:
            await self._transport.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
