"""Reads a provider's answer as it passes: its start for an overflow, and all of it for the usage."""

from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any

import httpx2

from ._io import Io, finish
from ._json import at, parse
from ._overflow import error_in, overflow_in, says_nothing
from ._thinking import refuses_thinking
from ._types import Json

# Providers and gateways send these before the prompt has been looked at.
PRELIMINARY = ("response.created", "response.queued", "response.in_progress", "message_start", "ping", "keepalive")
LAST = ("message_stop", "response.completed", "response.incomplete", "response.failed")
MOST_KEPT_BACK = 1 << 20
MOST_READ = 32 << 20


class Reading:
    """Holds no more of a stream than one event."""

    def __init__(self, is_stream: bool) -> None:
        self.opening: Any = None
        """The whole document, or the first event that is not preliminary."""
        self.usage: Json = {}
        self.is_over = False
        self._is_stream = is_stream
        self._unread = bytearray()
        self._data: list[bytes] = []

    def add(self, chunk: bytes | None) -> None:
        if self.is_over:
            return
        if chunk is None:
            self._end()
            return
        self._unread += chunk
        if self._is_stream and b"\n" in chunk:
            *lines, self._unread = self._unread.split(b"\n")
            for line in lines:
                self._line(bytes(line).removesuffix(b"\r"))
        if len(self._unread) > MOST_READ:
            self.is_over, self._unread = True, bytearray()

    def _end(self) -> None:
        if self._is_stream:
            self.add(b"\n\n")
        else:
            self.opening = parse(bytes(self._unread)) or self._unread.decode(errors="replace").strip()
            self._merge(at(self.opening, "usage"))
        self.is_over = True

    def _line(self, line: bytes) -> None:
        if line.startswith(b"data:"):
            self._data.append(line[5:].strip())
        elif not line and self._data:
            data, self._data = b"\n".join(self._data), []
            self.is_over |= data == b"[DONE]"
            if data and (self.opening is None or b'"usage"' in data or b"message_stop" in data):
                self._event(parse(data) or {})

    def _event(self, event: Any) -> None:
        if self.opening is None and not _is_preliminary(event):
            self.opening = event
        for holder in (at(event, "message"), at(event, "response"), event):
            self._merge(at(holder, "usage"))
        self.is_over |= at(event, "type") in LAST

    def _merge(self, usage: Any) -> None:
        """Anthropic's figures are cumulative, and a later event leaves out, or gives as 0, those that are unchanged."""
        for name, value in usage.items() if isinstance(usage, dict) else ():
            if value is not None and (value != 0 or name not in self.usage):
                self.usage[name] = value


def _is_preliminary(event: Any) -> bool:
    """A Chat stream opens with a chunk that holds only the role, or on Azure no choice at all."""
    choice = at(event, "choices", 0)
    is_empty = at(event, "choices") is not None and says_nothing(choice) and not at(choice, "finish_reason")
    return at(event, "type") in PRELIMINARY or (is_empty and not error_in(event))


def _is_stream(response: httpx2.Response) -> bool:
    """Some servers give a stream no type, or a wrong one."""
    kind = response.headers.get("content-type", "").lower()
    return kind.startswith("text/event-stream") or (response.is_success and "json" not in kind)


class Answer(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """The body of a provider's response, for the caller to read."""

    def __init__(self, io: Io, response: httpx2.Response, report: Callable[[Json], Awaitable[None]]) -> None:
        self._io = io
        self._response = response
        self._read = io.reader(response)
        self._report = report if response.is_success else None
        self._reading = Reading(_is_stream(response))
        self._kept_back: deque[bytes | None] = deque()
        self._failure: httpx2.RequestError | None = None

    async def overflow(self) -> Json | None:
        """Keeps the start back until it shows whether the prompt was too long."""
        size = 0
        try:
            while self._reading.opening is None and not self._reading.is_over and size < MOST_KEPT_BACK:
                chunk = await self._read()
                self._reading.add(chunk)
                self._kept_back.append(chunk)
                size += len(chunk or b"")
        except httpx2.RequestError as failure:
            # The caller meets it where it would have without the wrapper.
            self._failure = failure
            return None
        return overflow_in(self._response.status_code, self._reading.opening)

    def refuses_thinking(self) -> bool:
        """Judges the start that `overflow` has read."""
        return refuses_thinking(self._response.status_code, self._reading.opening)

    def response(self, headers: dict[str, str]) -> httpx2.Response:
        given = self._response
        # The caller gets the body decompressed.
        stale = (b"content-encoding", b"content-length") if "content-encoding" in given.headers else ()
        kept = [(name, value) for name, value in given.headers.raw if name.lower() not in stale]
        response = httpx2.Response(given.status_code, headers=kept, stream=self, extensions=given.extensions)
        response.headers.update(headers)
        return response

    async def _next(self) -> bytes | None:
        if self._kept_back:
            chunk = self._kept_back.popleft()
        elif self._failure:
            raise self._failure
        else:
            chunk = await self._read()
            self._reading.add(chunk)
        # The report goes before the last event, after which the caller may leave or start its next call.
        if self._reading.is_over and self._reading.usage and self._report:
            report, self._report = self._report, None
            await report(self._reading.usage)
        return chunk

    def __iter__(self) -> Iterator[bytes]:
        while (chunk := finish(self._next())) is not None:
            yield chunk

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while (chunk := await self._next()) is not None:
            yield chunk

    def close(self) -> None:
        finish(self.aclose())

    async def aclose(self) -> None:
        await self._io.close(self._response)
