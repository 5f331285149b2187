"""Runs the cases that all libraries share, sync and async."""

import asyncio
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import httpx2
import pytest

from context_compactor import (
    AsyncCompactor,
    AuthError,
    BadRequestError,
    Compactor,
    CompactorError,
    ConflictError,
    NotFoundError,
    UnavailableError,
)

Json = dict[str, Any]
Judge = Callable[[Json], None]

SERVER = Path(__file__).parents[2] / "cases" / "server.py"
KINDS = {
    BadRequestError: "bad_request",
    AuthError: "auth",
    NotFoundError: "not_found",
    ConflictError: "conflict",
    UnavailableError: "unavailable",
    CompactorError: "other",
}


@pytest.fixture(scope="module")
def cases() -> Iterator[httpx2.Client]:
    with subprocess.Popen([sys.executable, SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        with httpx2.Client(base_url=server.stdout.readline().strip(), timeout=30) as client:
            yield client


def chosen(run: Json, *names: str) -> Json:
    return {name: run["options"][name] for name in names if name in run["options"]}


def client_options(run: Json) -> Json:
    return chosen(run, "token", "timeout", "retry_for", "memory_bytes")


def request_of(step: Json) -> Json:
    return {name: step["request"][name] for name in ("method", "url", "headers")} | {"content": step["request"]["text"]}


def answered(response: httpx2.Response, body: bytes) -> Json:
    return {"status": response.status_code, "headers": dict(response.headers), "text": body.decode(errors="ignore")}


def failed(error: CompactorError) -> Json:
    return {"error": {"kind": KINDS[type(error)], "status": error.status, "code": error.code}}


def play(run: Json, judge: Judge) -> None:
    with Compactor(run["url"], **client_options(run)) as compactor:
        http, session = compactor.http_client(**chosen(run, "session", "policy", "metadata")), None
        for step in run["steps"]:
            if "call" in step:
                try:
                    session = session or compactor.session(run["options"]["session"])
                    judge({"result": getattr(session, step["call"])(**step["args"])})
                except CompactorError as error:
                    judge(failed(error))
                continue
            body, broken = b"", False
            with http.stream(**request_of(step)) as response:
                try:
                    body = next(response.iter_bytes()) if step["cancel"] else response.read()
                except httpx2.TransportError:
                    broken = True
            judge(answered(response, body) | {"broken": broken})


async def play_async(run: Json, judge: Judge) -> None:
    async with AsyncCompactor(run["url"], **client_options(run)) as compactor:
        http, session = compactor.http_client(**chosen(run, "session", "policy", "metadata")), None
        for step in run["steps"]:
            if "call" in step:
                try:
                    session = session or compactor.session(run["options"]["session"])
                    judge({"result": await getattr(session, step["call"])(**step["args"])})
                except CompactorError as error:
                    judge(failed(error))
                continue
            body, broken = b"", False
            async with http.stream(**request_of(step)) as response:
                try:
                    body = await (anext(response.aiter_bytes()) if step["cancel"] else response.aread())
                except httpx2.TransportError:
                    broken = True
            judge(answered(response, body) | {"broken": broken})


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_the_shared_cases(cases: httpx2.Client, subtests: pytest.Subtests, mode: str) -> None:
    names = cases.get("/cases").json()
    assert names
    for name in names:
        run = cases.post("/runs", json={"name": name}).json()

        def judge(outcome: Json, url: str = run["outcomes"]) -> None:
            assert cases.post(url, json=outcome).json()["faults"] == []

        with subtests.test(name):
            if mode == "sync":
                play(run, judge)
            else:
                asyncio.run(play_async(run, judge))
