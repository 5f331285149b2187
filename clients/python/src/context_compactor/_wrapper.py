"""The transports that make each model call fit."""

from dataclasses import replace
from urllib.parse import quote, unquote

import httpx2

from ._answer import Answer
from ._body import Body, format_of, list_name, refers_elsewhere
from ._errors import CompactorError
from ._io import Blocking, Io, Suspending, finish
from ._json import at, parse
from ._preparer import Prepared, Preparer, Terms, is_outage
from ._service import log
from ._types import Format, Json

SESSION_HEADER = "compactor-session"


class Wrapper:
    def __init__(self, preparer: Preparer, provider: Io, terms: Terms) -> None:
        self._preparer = preparer
        self._provider = provider
        self._terms = terms
        self._has_warned = False

    async def handle(self, request: httpx2.Request) -> httpx2.Response:
        """The body of a model call must have been read."""
        format = _format(request)
        body = self._history(format, request.content) if format else None
        if body is None:
            return await self._provider.send(_forwarded(request, None))
        named = request.headers.get(SESSION_HEADER)
        try:
            return await self._call(
                request, body, replace(self._terms, session=unquote(named)) if named else self._terms
            )
        except CompactorError as error:
            return _refusal(error)

    def _history(self, format: Format, content: bytes) -> Body | None:
        request = parse(content)
        if isinstance(request, dict) and refers_elsewhere(request):
            if not self._has_warned:
                log.warning("Context Compactor: calls that refer to history at the provider are not compacted")
            self._has_warned = True
            return None
        return Body.of(format, request) if at(request, list_name(format), 0) else None

    async def _call(self, request: httpx2.Request, body: Body, terms: Terms) -> httpx2.Response:
        prepared = await self._preparer.prepare(body, terms)
        answer = await self._send(request, body, prepared)
        # Each kind of refusal gets one more try. The caller gets the refusal if the request cannot be changed.
        tries = {"overflow", "thinking"}
        try:
            while tries:
                overflow = await answer.overflow()
                cause = "overflow" if overflow else "thinking" if answer.refuses_thinking() else None
                if cause not in tries:
                    break
                tries -= {cause}
                if overflow:
                    other = await self._preparer.prepare(body, terms, overflow)
                else:
                    other = self._preparer.without_thinking(prepared)
                if other.body == prepared.body:
                    break
                await answer.aclose()
                prepared, answer = other, await self._send(request, body, other)
        except BaseException:
            await answer.aclose()
            raise
        return answer.response({SESSION_HEADER: quote(prepared.session, safe="")} if prepared.session else {})

    async def _send(self, request: httpx2.Request, body: Body, prepared: Prepared) -> Answer:
        async def report(usage: Json) -> None:
            if prepared.usage_event:
                await self._preparer.report(prepared.usage_event, usage)

        content = request.content if prepared.body == body else prepared.body.encoded()
        return Answer(self._provider, await self._provider.send(_forwarded(request, content)), report)


def _format(request: httpx2.Request) -> Format | None:
    return format_of(request.url.path) if request.method == "POST" else None


def _forwarded(request: httpx2.Request, content: bytes | None) -> httpx2.Request:
    stale = (b"compactor-",) if content is None else (b"compactor-", b"content-length", b"transfer-encoding")
    return httpx2.Request(
        request.method,
        request.url,
        headers=[(name, value) for name, value in request.headers.raw if not name.lower().startswith(stale)],
        content=content,
        stream=request.stream if content is None else None,
        extensions=request.extensions,
    )


def _refusal(error: CompactorError) -> httpx2.Response:
    """SDKs report an exception as a connection error and try again, but show the message of a response."""
    said = {"type": error.code, "code": error.code, "message": f"Context Compactor: {error}"}
    status = error.status if error.status and error.status >= 400 and not is_outage(error) else 503
    return httpx2.Response(status, headers={"x-should-retry": "false"}, json={"type": "error", "error": said})


class Transport(httpx2.BaseTransport):
    def __init__(self, preparer: Preparer, provider: httpx2.Client | httpx2.BaseTransport, terms: Terms) -> None:
        self._provider = provider
        self._wrapper = Wrapper(preparer, Blocking(provider), terms)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        if _format(request):
            request.read()
        return finish(self._wrapper.handle(request))

    def close(self) -> None:
        # A client here is the one that all wrappers share.
        if isinstance(self._provider, httpx2.BaseTransport):
            self._provider.close()


class AsyncTransport(httpx2.AsyncBaseTransport):
    def __init__(
        self, preparer: Preparer, provider: httpx2.AsyncClient | httpx2.AsyncBaseTransport, terms: Terms
    ) -> None:
        self._provider = provider
        self._wrapper = Wrapper(preparer, Suspending(provider), terms)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if _format(request):
            await request.aread()
        return await self._wrapper.handle(request)

    async def aclose(self) -> None:
        if isinstance(self._provider, httpx2.AsyncBaseTransport):
            await self._provider.aclose()
