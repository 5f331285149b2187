"""A stand-in for a model behind all three APIs. It calls `read_page` for one page after another, and then says so.

Like a provider, it refuses a prompt above its window, a call without its result, a result without its call, more than
four cache marks, and thinking whose prefix has changed. It takes four bytes of JSON for a token.
"""

import hashlib
import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from streams import Reply, answer_in, error_in

Json = dict[str, Any]

PAGES = 40
LAST_WORDS = f"I have read all {PAGES} pages."
SUMMARY = "The pages so far say that all is well."
KEY = "key-of-the-provider"
FORMATS = {"messages": "anthropic", "completions": "chat", "responses": "responses"}


@dataclass(frozen=True)
class Call:
    pages: int
    """How many pages the agent has read."""
    tokens: int
    is_compacted: bool
    has_summary: bool


@dataclass
class Conversation:
    """What the model has seen of one agent."""

    window: int
    before_answer: Callable[[Call], None]
    calls: list[Call] = field(default_factory=list)
    overflows: int = 0
    stale_thinking: int = 0
    faults: list[str] = field(default_factory=list)


def blocks(item: Json) -> list[Json]:
    content = item.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def parts(items: list[Json]) -> Iterator[tuple[str, str]]:
    """Each `call` and `result` with its id, and a `message` for all else that a turn holds, in any format."""
    for item in items:
        if item.get("type") in ("function_call", "function_call_output"):
            yield "call" if item["type"] == "function_call" else "result", item["call_id"]
        elif item.get("role") == "tool":
            yield "result", item["tool_call_id"]
        else:
            results = [block["tool_use_id"] for block in blocks(item) if block["type"] == "tool_result"]
            yield from [("result", id) for id in results] or [("message", "")]
            calls = [block for block in blocks(item) if block["type"] == "tool_use"] + (item.get("tool_calls") or [])
            yield from (("call", call["id"]) for call in calls)


def signature(prefix: list[Json]) -> str:
    said = [
        [block.get(key) for key in ("text", "id", "tool_use_id")]
        for item in prefix
        for block in blocks(item)
        if block["type"] != "thinking"
    ]
    return hashlib.sha256(json.dumps(said).encode()).hexdigest()


def fault_in(request: Json, items: list[Json]) -> str | None:
    waiting: set[str] = set()
    for kind, id in [*parts(items), ("message", "")]:
        if kind == "message" and waiting:
            return f"the call {waiting.pop()} has no result"
        if kind == "result" and id not in waiting:
            return f"the result {id} has no call"
        waiting = waiting | {id} if kind == "call" else waiting - {id}
    if json.dumps(request).count('"cache_control": {') > 4:
        return "A maximum of 4 blocks with cache_control may be provided."
    return None if request.get("stream") else "the agent must stream"


def has_stale_thinking(items: list[Json]) -> bool:
    return any(
        block["type"] == "thinking" and block["signature"] != signature(items[:index])
        for index, item in enumerate(items)
        for block in blocks(item)
    )


def refusal(message: str) -> tuple[int, Json]:
    return 400, {"type": "error", "error": {"type": "invalid_request_error", "message": message}}


def respond(conversation: Conversation, format: str, request: Json, key: str) -> tuple[int, Json | list[Json | str]]:
    items = request["input" if format == "responses" else "messages"]
    items = [{"role": "user", "content": items}] if isinstance(items, str) else items
    if fault := fault_in(request, items) if key == KEY else "the provider's key is missing":
        conversation.faults.append(fault)
        return refusal(fault)
    if has_stale_thinking(items):
        conversation.stale_thinking += 1
        return refusal("Invalid `signature` in `thinking` block. The block is bound to a different conversation.")
    prompt = json.dumps([items, *(request.get(name) for name in ("system", "instructions", "tools"))])
    tokens = len(prompt) // 4
    if tokens > conversation.window:
        conversation.overflows += 1
        return error_in(format, tokens, conversation.window)
    # The model knows only what the prompt shows, so it goes astray if the newest result is missing.
    newest = re.search(r"Page (\d+): ", json.dumps(items[-1]))
    call = Call(int(newest[1]) if newest else 0, tokens, "<compacted_history" in prompt, SUMMARY in prompt)
    conversation.before_answer(call)
    conversation.calls.append(call)
    reply = Reply(
        number=call.pages + 1,
        model=request["model"],
        text=LAST_WORDS if call.pages >= PAGES else None,
        signature=signature(items) if request.get("thinking") else None,
        prompt_tokens=tokens,
        with_usage=bool((request.get("stream_options") or {}).get("include_usage")),
    )
    return 200, answer_in(format, reply)


class Model(ThreadingHTTPServer):
    """Serves each conversation under /NAME/v1, and a summarizer under /summarizer/v1."""

    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.conversations: dict[str, Conversation] = {}

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.body())
        _, name, *_, route = self.path.partition("?")[0].split("/")
        answer: Json | list[Json | str]
        if name == "summarizer":
            choice = {"index": 0, "message": {"role": "assistant", "content": SUMMARY}, "finish_reason": "stop"}
            status, answer = 200, {"choices": [choice]}
        else:
            key = self.headers.get("x-api-key") or self.headers.get("authorization", "").removeprefix("Bearer ")
            status, answer = respond(self.server.conversations[name], FORMATS[route], request, key)
        self.send_response(status)
        self.send_header("content-type", "text/event-stream" if isinstance(answer, list) else "application/json")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        chunks = [framed(event) for event in answer] if isinstance(answer, list) else [json.dumps(answer)]
        for chunk in [*chunks, ""]:
            self.wfile.write(f"{len(chunk):x}\r\n{chunk}\r\n".encode())

    def body(self) -> bytes:
        if "content-length" in self.headers:
            return self.rfile.read(int(self.headers["content-length"]))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def log_message(self, format: str, *args: Any) -> None:
        pass


def framed(event: Json | str) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
