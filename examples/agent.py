#!/usr/bin/env python3
"""An agent loop whose history lives in Context Compactor. It needs only the standard library.

    ./compactor dev &
    python3 examples/agent.py
    python3 examples/agent.py --base-url http://127.0.0.1:11434/v1 --model qwen3 --context-window 32000

Without --base-url, a stand-in plays the model. Keys come from COMPACTOR_TOKEN and OPENAI_API_KEY.
"""

import argparse
import itertools
import json
import os
import sys
import time
import uuid
from collections.abc import Callable
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import quote
from urllib.request import Request, urlopen

Json = dict[str, Any]
Model = Callable[[Json], Json]

TASK = "Read pages 1 to 12 of the logbook, one at a time, and tell me when you are done."
READ_PAGE = {
    "name": "read_page",
    "description": "Returns one page of the ship's logbook.",
    "parameters": {"type": "object", "properties": {"page": {"type": "integer"}}, "required": ["page"]},
}


def read_page(arguments: str) -> str:
    try:
        page = int(json.loads(arguments)["page"])
    except (ValueError, KeyError, TypeError):
        return 'Error: the arguments must be like {"page": 1}.'
    return "\n".join(f"Day {page}, {hour}:00: wind force {page * hour % 9}, all is well." for hour in range(24))


def post(url: str, body: Json, key: str | None) -> Json:
    """Repeats a call that the server could not finish. An event's event_id makes that safe."""
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
    for attempt in range(5):
        try:
            with urlopen(Request(url, json.dumps(body).encode(), headers), timeout=300) as response:
                answer: Json = json.load(response)
                return answer
        except HTTPError as error:
            if error.code not in (429, 503, 504):
                sys.exit(f"{url} answered {error.code}: {error.read().decode(errors='replace')!r}")
        except URLError as error:
            sys.exit(f"cannot reach {url}: {error.reason}")
        time.sleep(2**attempt)
    sys.exit(f"{url} stays unavailable")


def stand_in() -> Model:
    pages = itertools.count(1)

    def respond(_request: Json) -> Json:
        page = next(pages)
        function = {"name": "read_page", "arguments": json.dumps({"page": page})}
        call = {"id": f"call_{page}", "type": "function", "function": function}
        said = {"content": None, "tool_calls": [call]} if page <= 12 else {"content": "I have read all 12 pages."}
        return {"choices": [{"message": {"role": "assistant"} | said}]}

    return respond


def server(base_url: str, model: str) -> Model:
    url = base_url.rstrip("/") + "/chat/completions"
    return lambda request: post(url, request | {"model": model}, os.getenv("OPENAI_API_KEY"))


def run(model: Model, url: str, session: str, context_window: int) -> None:
    def append(**event: Any) -> Json:
        target = f"{url.rstrip('/')}/v1/sessions/{quote(session, safe='')}/events?return=context"
        return post(target, event | {"event_id": str(uuid.uuid4())}, os.getenv("COMPACTOR_TOKEN"))

    context = append(
        policy={"context_window": context_window},
        tools=[{"type": "function", "function": READ_PAGE}],
        items=[{"role": "user", "content": TASK}],
    )
    for turn in range(1, 51):
        print(f"turn {turn}: {context['tokens']} of {context['limit']} tokens, generation {context['generation']}")
        response = model({"messages": context["items"], "tools": context["tools"]})
        message = response["choices"][0]["message"]
        results = [
            {"role": "tool", "tool_call_id": call["id"], "content": read_page(call["function"]["arguments"])}
            for call in message.get("tool_calls") or []
        ]
        # `generation` says which context `usage` measured: a compaction may have landed during the call.
        context = append(items=[message, *results], usage=response.get("usage"), generation=context["generation"])
        if not results:
            print(json.dumps(message["content"], ensure_ascii=False))
            return
    sys.exit("the model did not finish in 50 turns")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--url", default=os.getenv("COMPACTOR_URL", "http://127.0.0.1:8080"), help="the compactor")
    parser.add_argument("--session", default=f"agent-{uuid.uuid4().hex[:8]}")
    parser.add_argument("--context-window", type=int, default=4000)
    parser.add_argument("--base-url", help="an OpenAI-compatible server, up to /v1")
    parser.add_argument("--model", help="its model's name")
    flags = parser.parse_args()
    if bool(flags.base_url) != bool(flags.model):
        parser.error("--base-url and --model go together")
    chosen = server(flags.base_url, flags.model) if flags.base_url else stand_in()
    run(chosen, flags.url, flags.session, flags.context_window)
