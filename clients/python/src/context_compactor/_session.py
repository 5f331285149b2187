"""The client for the events API."""

import functools
import uuid
from collections.abc import Callable, Coroutine, Iterable, Mapping
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, Unpack, cast

from ._errors import BadRequestError, CompactorError, NotFoundError
from ._io import finish
from ._json import encode, parse
from ._service import Service, session_path
from ._types import Context, EventFields, Fork, Format, Json, Match, Original, Page

P = ParamSpec("P")
T = TypeVar("T")

RECALL_ROUTES = {"search_history": ("search", ("q",)), "read_history": ("items", ("after", "limit"))}
SETTLING_SECONDS = 30


class _Known(NamedTuple):
    """The items are kept encoded, since callers change the ones that they get, as by marking them for a cache."""

    cursor: str | None
    items: list[bytes]
    seqs: list[int | None]


class AsyncSession:
    """One conversation in the service. Keep the object: it fetches only the items that it has not seen."""

    def __init__(self, service: Service, id: str) -> None:
        self.id = id
        self._service = service
        self._path = session_path(id)
        self._known = _Known(None, [], [])

    async def append(self, items: Iterable[Any], **fields: Unpack[EventFields]) -> Context:
        """Adds the provider's own messages. With `usage`, give the `generation` of the context that it measured."""
        return await self._apply({**fields, "type": "append", "items": _listed(items)})

    async def context(self, *, wait: bool = False) -> Context:
        """With `wait`, a summary that is on its way gets up to 30 s to arrive."""
        if not wait:
            return await self._context("context", None, {})
        return await self._context("context", None, {"wait": "settled"}, self._service.timeout + SETTLING_SECONDS)

    async def rewind(
        self,
        to: int,
        items: Iterable[Any] | None = None,
        *,
        summarize: bool | None = None,
        **fields: Unpack[EventFields],
    ) -> Context:
        """Continues from the item with the seq `to`, or from nothing with 0. No item is erased."""
        listed = None if items is None else _listed(items)
        return await self._apply({**fields, "type": "rewind", "to": to, "items": listed, "summarize": summarize})

    async def pin(self, seqs: Iterable[int]) -> Context:
        """Keeps these items verbatim in every context."""
        return await self._apply({"type": "pin", "seqs": list(seqs)})

    async def unpin(self, seqs: Iterable[int]) -> Context:
        return await self._apply({"type": "unpin", "seqs": list(seqs)})

    async def compact(self, instructions: str | None = None) -> Context:
        """Asks for a summary now, whatever the size."""
        return await self._apply({"type": "compact", "instructions": instructions})

    async def delete(self) -> None:
        await self._service.call(f"{self._path}/events", _identified({"type": "delete"}))

    async def fork(
        self,
        to: str,
        *,
        at: int | None = None,
        format: Format | None = None,
        model: str | None = None,
        policy: Mapping[str, Any] | None = None,
        event_id: str | None = None,
    ) -> Fork:
        """Makes the independent session `to` from this one, up to the seq `at`, and in another `format` if asked."""
        fields = {"to": to, "at": at, "format": format, "model": model, "policy": policy, "event_id": event_id}
        return cast(Fork, await self._service.call(f"{self._path}/fork", _identified(fields)))

    async def search(self, q: str, *, limit: int | None = None, before: int | None = None) -> Page[Match]:
        """Searches the originals, summarized ones too."""
        query = {"q": q, "limit": limit, "before": before}
        return cast(Page[Match], await self._service.call(f"{self._path}/search", query=query))

    async def items(self, *, after: int | None = None, limit: int | None = None) -> Page[Original]:
        """Reads the originals that follow the seq `after`."""
        query = {"after": after, "limit": limit}
        return cast(Page[Original], await self._service.call(f"{self._path}/items", query=query))

    async def recall_tools(self, format: Format = "chat") -> list[Any]:
        """The definitions of `search_history` and `read_history`, to add to a request's tools."""
        return list((await self._service.call("/v1/tools", query={"format": format}))["tools"])

    async def recall(self, name: str, arguments: str | Mapping[str, Any]) -> str:
        """Runs a model's call of a recall tool, and returns its result, which for wrong arguments is the error."""
        if name not in RECALL_ROUTES:
            raise BadRequestError(400, "invalid_parameter", f"{name!r} is not a recall tool")
        route, names = RECALL_ROUTES[name]
        given = parse(arguments or "{}") if isinstance(arguments, str) else arguments
        try:
            if not isinstance(given, Mapping):
                raise BadRequestError(400, "invalid_json", "the arguments must be a JSON object")
            answer = await self._service.call(f"{self._path}/{route}", query={key: given.get(key) for key in names})
        except BadRequestError as error:
            answer = {"error": {"code": error.code, "message": error.message}}
        return encode(answer).decode()

    async def _apply(self, event: Json) -> Context:
        return await self._context("events", _identified(event), {"return": "context"})

    async def _context(self, route: str, body: bytes | None, query: Json, timeout: float | None = None) -> Context:
        # Calls may overlap, so each builds on what was known when it began.
        known = self._known
        answer = await self._service.call(f"{self._path}/{route}", body, query | {"since": known.cursor}, timeout)
        if answer.get("deleted"):
            raise NotFoundError(404, "session_not_found", "the session has been deleted")
        if answer.get("items") is None:
            message = "the event is stored, but the context is too large to be sent; compact the session"
            raise CompactorError(200, "too_large", message)
        kept = answer.get("items_from", 0)
        items = known.items[:kept] + [encode(item) for item in answer["items"]]
        seqs = known.seqs[:kept] + answer["seqs"]
        self._known = _Known(answer.get("cursor"), items, seqs)
        return cast(Context, answer | {"items": [parse(item) for item in items], "seqs": list(seqs), "items_from": 0})


def _listed(items: Iterable[Any]) -> list[Any]:
    if isinstance(items, str | Mapping) or hasattr(items, "model_dump"):
        raise TypeError("items must be a list of messages")
    return list(items)


def _identified(fields: Json) -> bytes:
    return encode({"event_id": str(uuid.uuid4())} | {key: value for key, value in fields.items() if value is not None})


def _blocking(
    method: Callable[Concatenate[AsyncSession, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Session", P], T]:
    @functools.wraps(method)
    def call(self: "Session", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return finish(method(self._session, *args, **kwargs))

    return call


class Session:
    """One conversation in the service. Keep the object: it fetches only the items that it has not seen."""

    def __init__(self, service: Service, id: str) -> None:
        self.id = id
        self._session = AsyncSession(service, id)

    append = _blocking(AsyncSession.append)
    context = _blocking(AsyncSession.context)
    rewind = _blocking(AsyncSession.rewind)
    pin = _blocking(AsyncSession.pin)
    unpin = _blocking(AsyncSession.unpin)
    compact = _blocking(AsyncSession.compact)
    delete = _blocking(AsyncSession.delete)
    fork = _blocking(AsyncSession.fork)
    search = _blocking(AsyncSession.search)
    items = _blocking(AsyncSession.items)
    recall_tools = _blocking(AsyncSession.recall_tools)
    recall = _blocking(AsyncSession.recall)
