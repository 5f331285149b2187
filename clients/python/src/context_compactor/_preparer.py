"""Gets the request to send from /v1/prepare, or makes do without the service."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from ._body import Body, list_name
from ._errors import CompactorError, UnavailableError
from ._json import at, encode, join
from ._service import Retries, Service, log, session_path
from ._thinking import RefusedThinking
from ._turns import History, Scope, Turn, Turns
from ._types import Json

REPORT_SECONDS = 2.0
# After a timeout, calls that can do without the service do not wait for it again so soon.
SHUN_SECONDS = 30.0


@dataclass(frozen=True)
class Terms:
    session: str | None
    policy: Mapping[str, Any] | None
    metadata: Mapping[str, str] | None


class Prepared(NamedTuple):
    body: Body
    session: str | None
    usage_event: Json | None = None


def is_outage(error: CompactorError) -> bool:
    return isinstance(error, UnavailableError) or not 300 <= (error.status or 0) < 500


class Preparer:
    """Thread-safe."""

    def __init__(self, service: Service, memory_bytes: int) -> None:
        self._service = service
        self._turns = Turns(memory_bytes)
        self._refused = RefusedThinking()
        self._shunned_until = 0.0

    async def prepare(self, body: Body, terms: Terms, overflow: Json | None = None) -> Prepared:
        prepared = await self._fitted(body, terms, overflow)
        return prepared._replace(body=self._refused.left_out_of(prepared.body))

    def without_thinking(self, refused: Prepared) -> Prepared:
        self._refused.add(refused.body)
        return refused._replace(body=self._refused.left_out_of(refused.body))

    async def _fitted(self, body: Body, terms: Terms, overflow: Json | None) -> Prepared:
        scope = Scope(terms.session, body.format, encode(terms.policy))
        earlier = self._turns.of(scope)
        history = History(scope, body, earlier)
        base = history.base(earlier)

        def without_service() -> Prepared | None:
            return None if overflow else self._without_service(history, base, terms)

        if time.monotonic() < self._shunned_until and (prepared := without_service()):
            return prepared
        retries = Retries(self._service)
        since = base if base and base.cursor else None
        while True:
            try:
                return await self._ask(history, since, terms, overflow)
            except CompactorError as error:
                if since and error.code == "unknown_cursor":
                    since = None
                    continue
                if not is_outage(error):
                    raise
                if error.code == "timeout":
                    self._shunned_until = time.monotonic() + SHUN_SECONDS
                if prepared := without_service():
                    log.warning("Context Compactor: %s. This call fits, and goes on without it", error)
                    return prepared
                await retries.pause(error)

    async def report(self, event: Json, usage: Json) -> None:
        """Never fails: without the report, the session goes by its estimate."""
        with suppress(CompactorError):
            path = f"{session_path(event['session_id'])}/events"
            await self._service.call_once(path, encode(event | {"usage": usage}), timeout=REPORT_SECONDS)

    async def _ask(self, history: History, since: Turn | None, terms: Terms, overflow: Json | None) -> Prepared:
        body = history.body
        fields: Json = {"format": body.format, "session_id": terms.session, "overflow": overflow}
        fields |= {"policy": terms.policy, "metadata": terms.metadata}
        if since:
            start = history.repeats(since)
            same = [name for name, value in history.fields.items() if since.fields.get(name) == value]
            fields |= {"since": since.cursor, "items_from": start, "same": same}
            changed = {name: value for name, value in body.fields.items() if name not in same}
            body = Body(body.format, changed, body.items[start:])
        encoded = {name: encode(value) for name, value in fields.items() if value is not None}
        answer = await self._service.call_once("/v1/prepare", join(encoded | {"request": body.encoded()}))
        if not isinstance(at(answer, "request", list_name(body.format)), list):
            raise CompactorError(200, "unexpected_answer", "the answer of /v1/prepare holds no request")
        self._shunned_until = 0.0
        if answer.get("reason"):
            log.warning("Context Compactor: this call is not compacted: %s", answer["reason"])
        prepared = Body.of(body.format, answer["request"])
        if since:
            whole = {name: since.prepared.fields[name] for name in answer["same"]} | prepared.fields
            prepared = Body(body.format, whole, since.prepared.items[: answer["items_from"]] + prepared.items)
        turn = Turn(
            history.scope,
            history.fields,
            history.items,
            history.meanings,
            prepared,
            cursor=answer.get("cursor"),
            session=answer.get("session_id"),
            tokens=answer.get("tokens"),
            limit=answer.get("limit"),
        )
        self._turns.add(history, turn)
        return Prepared(prepared, turn.session, answer.get("usage_event"))

    def _without_service(self, history: History, base: Turn | None, terms: Terms) -> Prepared | None:
        if base and history.continues(base):
            body = history.after(base)
            return Prepared(body, base.session) if body else None
        limit = self._turns.limit(history) or (terms.policy or {}).get("context_window")
        return Prepared(history.body, terms.session) if isinstance(limit, int) and history.is_short(limit) else None
