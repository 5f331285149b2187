"""What the shared cases cannot script: threads, tasks, cancellation, and Python's own objects."""

import asyncio
import json
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx2
import pydantic
import pytest

from context_compactor import AsyncCompactor, Compactor, ConflictError, UnavailableError

SERVICE = "http://127.0.0.1:1"
PROVIDER = "http://127.0.0.1:2/v1/messages"
ECHO = httpx2.MockTransport(lambda request: httpx2.Response(200, json=json.loads(request.content)))
TALKS = 16


def said(text: str) -> dict[str, str]:
    return {"role": "user", "content": text}


class Shortener:
    """Stands in for /v1/prepare, and keeps only a history's first and last items."""

    def __init__(self) -> None:
        self.histories: dict[str, list[Any]] = {}
        self.items_received: list[int] = []
        self.is_down = False

    def __call__(self, request: httpx2.Request) -> httpx2.Response:
        if self.is_down:
            raise httpx2.ConnectError("refused")
        asked = json.loads(request.content)
        new, kept = asked["request"]["messages"], int("since" in asked)
        history = self.histories[asked["since"]][: asked["items_from"]] + new if kept else new
        self.items_received.append(len(new))
        self.histories[cursor := history[-1]["content"]] = history
        answer = {"cursor": cursor, "items_from": kept, "same": [], "tokens": 10, "limit": 1000}
        return httpx2.Response(200, json=answer | {"request": {"messages": [history[0], history[-1]][kept:]}})


def test_threads_share_one_wrapper_also_in_an_outage() -> None:
    service = Shortener()
    outage = threading.Barrier(TALKS, action=lambda: setattr(service, "is_down", True), timeout=30)
    with Compactor(SERVICE, transport=httpx2.MockTransport(service), retry_for=0) as compactor:
        http = httpx2.Client(transport=compactor.transport(provider=ECHO))

        def talk(name: int) -> None:
            history = [said(f"{name}.{turn}") for turn in range(21)]
            for turn in range(1, 20):
                sent = http.post(PROVIDER, json={"messages": history[: turn + 1]}).json()
                assert sent == {"messages": [history[0], history[turn]]}
            outage.wait()
            assert http.post(PROVIDER, json={"messages": history}).json() == {"messages": [history[0], *history[19:]]}

        with ThreadPoolExecutor(TALKS) as threads:
            list(threads.map(talk, range(TALKS)))
    assert sum(service.items_received) == TALKS * 20


def test_tasks_share_one_wrapper() -> None:
    service = Shortener()

    async def slowly(request: httpx2.Request) -> httpx2.Response:
        await asyncio.sleep(0)
        return service(request)

    async def main() -> None:
        async with AsyncCompactor(SERVICE, transport=httpx2.MockTransport(slowly)) as compactor:
            http = httpx2.AsyncClient(transport=compactor.transport(provider=ECHO))

            async def talk(name: int) -> None:
                history = [said(f"{name}.{turn}") for turn in range(20)]
                for turn in range(1, 20):
                    sent = await http.post(PROVIDER, json={"messages": history[: turn + 1]})
                    assert sent.json() == {"messages": [history[0], history[turn]]}

            await asyncio.gather(*map(talk, range(TALKS)))

    asyncio.run(main())
    assert sum(service.items_received) == TALKS * 20


def test_a_task_that_is_cancelled_while_the_start_is_kept_back_ends_the_providers_call() -> None:
    class Silent(httpx2.AsyncByteStream):
        def __init__(self) -> None:
            self.begun, self.is_closed = asyncio.Event(), False

        async def __aiter__(self) -> Any:
            yield b'data: {"type": "ping"}\n\n'
            self.begun.set()
            await asyncio.Event().wait()

        async def aclose(self) -> None:
            self.is_closed = True

    async def main() -> None:
        stream, headers = Silent(), {"content-type": "text/event-stream"}
        provider = httpx2.MockTransport(lambda _: httpx2.Response(200, headers=headers, stream=stream))
        async with AsyncCompactor(SERVICE, transport=httpx2.MockTransport(Shortener())) as compactor:
            http = httpx2.AsyncClient(transport=compactor.transport(provider=provider))
            call = asyncio.create_task(http.post(PROVIDER, json={"messages": [said("Hi.")]}))
            await stream.begun.wait()
            call.cancel()
            with pytest.raises(asyncio.CancelledError):
                await call
        assert stream.is_closed

    asyncio.run(main())


def test_the_sync_client_works_inside_an_event_loop() -> None:
    async def notebook() -> Any:
        with Compactor(SERVICE, transport=httpx2.MockTransport(Shortener())) as compactor:
            http = httpx2.Client(transport=compactor.transport(provider=ECHO))
            return http.post(PROVIDER, json={"messages": [said("a"), said("b"), said("c")]}).json()

    assert asyncio.run(notebook()) == {"messages": [said("a"), said("c")]}


def test_an_sdks_objects_can_be_appended_and_a_changed_context_changes_no_later_one() -> None:
    class Message(pydantic.BaseModel):
        role: str
        content: str
        refusal: str | None = None

    def service(request: httpx2.Request) -> httpx2.Response:
        kept = int("since" in request.url.params)
        items = json.loads(request.content)["items"]
        return httpx2.Response(200, json={"cursor": "c", "items_from": kept, "items": items, "seqs": [kept + 1]})

    with Compactor(SERVICE, transport=httpx2.MockTransport(service)) as compactor:
        session = compactor.session("s")
        first = session.append([Message(role="user", content="a")])
        first["items"][0]["cache_control"] = {"type": "ephemeral"}
        first["seqs"].clear()
        second = session.append([said("b")])
        assert (second["items"], second["seqs"]) == ([said("a"), said("b")], [1, 2])
        with pytest.raises(TypeError, match="a list of messages"):
            session.append(said("not in a list"))


def test_wrong_settings_are_named_and_no_error_holds_a_secret() -> None:
    with pytest.raises(ValueError, match="must start with http"):
        Compactor("localhost:8080")
    with pytest.raises(ValueError, match=r"^the service's token must be printable ASCII$"):
        Compactor(SERVICE, token="se\ncret")
    service = Shortener()
    service.is_down = True
    with (
        Compactor("http://user:secret@127.0.0.1:1", transport=httpx2.MockTransport(service), retry_for=0) as compactor,
        pytest.raises(UnavailableError, match=r"^127\.0\.0\.1:1 cannot be reached"),
    ):
        compactor.session("s").context()


def test_an_error_can_cross_processes() -> None:
    error = pickle.loads(pickle.dumps(ConflictError(409, "version_conflict", "The version is 7")))
    assert (type(error), error.status, str(error)) == (ConflictError, 409, "The version is 7 (version_conflict)")
