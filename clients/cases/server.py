"""Plays the service and the provider for the shared cases, and judges what a library did. README.md has the protocol.

A case has `steps`. A step has `send` (a request through the wrapper) or `call` (a method of the session client), and
in `then` the exchanges that must follow, in order and no others. An exchange is one of:

    prepare: FIELDS             POST /v1/prepare with these, and the case's format, session, policy and metadata
    provider: BODY              the provider gets this; `untouched` stands for the step's own bytes
    service: METHOD TARGET      any other call of the service, with `body`

It is answered with `status`, `headers` and one of `answer`, `text` and `stream`, in `gzip` if asked. A stream's
`ending` may be `broken`, or `open` until the client leaves. With `drop` the connection is closed, and with `silent`
nothing comes. An exchange that `repeats` may happen any number of times. A string like "<e1>" stands for one id of the
library's making, and {json: VALUE} for a string that holds that value.

The caller must get the provider's last answer, unless the step says what it `gets`.
"""

import gzip
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import yaml

Json = dict[str, Any]

PROVIDER_KEY = "key-of-the-provider"
FORMATS = {"messages": "anthropic", "completions": "chat", "responses": "responses"}
PREPARED = {
    "session_id": "s",
    "generation": 0,
    "tokens": 100,
    "limit": 10_000,
    "status": "ok",
    "usage_event": None,
    "cursor": None,
    "items_from": 0,
    "same": [],
}


def overflow_case(row: Json) -> Json:
    """Makes a case of a row of overflows.yaml."""
    first, second = ({"messages": [{"role": "user", "content": text}]} for text in ("long", "cut"))
    refusal = {"status": 400} | {key: value for key, value in row.items() if key not in ("overflow", "message")}
    if "message" in row:
        refusal["answer"] = {"error": {"message": row["message"]}}
    then = [{"prepare": {"request": first}}, {"provider": "untouched"} | refusal]
    if row["overflow"]:
        again = {"request": first, "overflow": row["overflow"]}
        then += [{"prepare": again, "answer": {"request": second}}, {"provider": second}]
    verdict = "an overflow" if row["overflow"] else "no overflow"
    return {"name": f"{verdict}: {row.get('message') or json.dumps(refusal)}", "steps": [{"send": first, "then": then}]}


def load() -> dict[str, Json]:
    cases: list[Json] = []
    for file in sorted(Path(__file__).parent.glob("*.yaml")):
        document = yaml.safe_load(file.read_text(encoding="utf-8"))
        cases += document.get("cases", []) + [overflow_case(row) for row in document.get("refusals", [])]
    return {case["name"]: case for case in cases}


def expanded(value: Any) -> Any:
    """Writes out each {repeat: TEXT, times: N}."""
    if isinstance(value, list):
        return [expanded(each) for each in value]
    if isinstance(value, dict):
        return value["repeat"] * value["times"] if "repeat" in value else {k: expanded(v) for k, v in value.items()}
    return value


def text_of(exchange: Json) -> str:
    if "stream" in exchange:
        data = (each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in exchange["stream"])
        end = exchange.get("newline", "\n")
        return "".join(f"{'' if each.startswith(':') else 'data: '}{each}{end}{end}" for each in data)
    return str(exchange.get("text", json.dumps(exchange.get("answer", {"said": "ok"}))))


class Run:
    """One library's way through one case."""

    def __init__(self, case: Json, url: str) -> None:
        self.url = url
        self.options: Json = {"token": "token-of-the-service", "session": "s", "retry_for": 30} | case.get(
            "options", {}
        )
        self.steps: list[Json] = expanded(case["steps"])
        self.left = threading.Event()
        self.ids: dict[str, str] = {}
        self.faults: list[str] = []
        self.step = self.exchange = 0

    def instructions(self, step: Json) -> Json:
        if "call" in step:
            return {"call": step["call"], "args": step.get("args", {})}
        keys = {"authorization": f"Bearer {PROVIDER_KEY}", "x-api-key": PROVIDER_KEY}
        body = step["send"]
        request = {
            "method": step.get("method", "POST"),
            "url": f"{self.url}/provider{step.get('path', '/v1/messages')}",
            "headers": {"content-type": "application/json"} | keys | step.get("headers", {}),
            # No serializer spaces it like this, so only the very bytes count as untouched.
            "text": body if body is None or isinstance(body, str) else json.dumps(body, separators=(" ,", " :")),
        }
        return {"request": request, "cancel": step.get("cancel", False)}

    def take(self, party: str, line: str, headers: Json, text: str) -> Json:
        """Checks a request against the script, and returns the exchange that answers it."""
        step = self.steps[self.step]
        script = step.get("then", [])
        if self.exchange >= len(script):
            self.faults.append(f"no call was expected, but the {party} got {line} {text[:500]}")
            return {"status": 418}
        exchange: Json = script[self.exchange]
        self.exchange += not exchange.get("repeats")
        self.expect("the party", "provider" if "provider" in exchange else "service", party)
        if "provider" in exchange:
            self.check_provider(self.instructions(step)["request"], exchange["provider"], line, headers, text)
            return exchange
        body = json.loads(text or "null")
        self.expect("our token", f"Bearer {self.options['token']}", headers.get("authorization"))
        self.expect("the provider's key at the service", False, PROVIDER_KEY in f"{line}{headers}{text}")
        if "service" in exchange:
            self.expect("the call", target(exchange["service"]), target(line))
            self.expect("the body", exchange.get("body"), body)
            return exchange
        route = step.get("path", "messages").partition("?")[0].rpartition("/")[2]
        usual = {"format": FORMATS[route], "session_id": self.options["session"]}
        wanted = usual | {name: self.options.get(name) for name in ("policy", "metadata")} | exchange["prepare"]
        self.expect("the call", "POST /v1/prepare", line)
        self.expect("the body", without_blanks(wanted), without_blanks(body))
        if "status" in exchange:
            return exchange
        return exchange | {"answer": PREPARED | {"request": wanted["request"]} | exchange.get("answer", {})}

    def check_provider(self, sent: Json, wanted: Any, line: str, headers: Json, text: str) -> None:
        self.expect("the call", f"{sent['method']} {sent['url'].removeprefix(f'{self.url}/provider')}", line)
        passed = {name: value for name, value in sent["headers"].items() if not name.startswith("compactor-")}
        self.expect("the headers", passed, {name: headers.get(name) for name in passed})
        self.expect("our headers at the provider", [], [name for name in headers if name.startswith("compactor-")])
        self.expect("our token at the provider", False, self.options["token"] in str(headers))
        if wanted == "untouched":
            self.expect("the bytes", sent["text"] or "", text)
        else:
            self.expect("the body", wanted, json.loads(text))

    def judge(self, outcome: Json) -> list[str]:
        step = self.steps[self.step]
        script = step.get("then", [])
        self.expect("the missing calls", [], [each for each in script[self.exchange :] if not each.get("repeats")])
        answers = [each for each in script if "provider" in each]
        if "call" in step:
            self.expect("the outcome", step["gets"], outcome)
        elif "gets" in step:
            error = json.loads(outcome["text"]).get("error", {})
            self.expect("the error", step["gets"], {"status": outcome["status"], "code": error.get("code")})
            self.expect("who speaks", True, error.get("message", "").startswith("Context Compactor: "))
            self.expect("the advice to the SDK", "false", outcome["headers"].get("x-should-retry"))
        elif step.get("cancel"):
            self.expect("the start", True, bool(outcome["text"]) and text_of(answers[-1]).startswith(outcome["text"]))
            self.expect("the provider's connection closed", True, self.left.wait(10))
        elif answers[-1].get("ending") == "broken":
            self.expect("the break", True, outcome.get("broken"))
        else:
            wanted = [answers[-1].get("status", 200), text_of(answers[-1]), False]
            self.expect("the answer", wanted, [outcome["status"], outcome["text"], outcome.get("broken", False)])
        for name, value in step.get("gets_headers", {}).items():
            self.expect(name, value, outcome["headers"].get(name))
        faults, self.faults = [f"step {self.step + 1}: {fault}" for fault in self.faults], []
        self.step, self.exchange = self.step + 1, 0
        return faults

    def expect(self, what: str, wanted: Any, found: Any) -> None:
        if not self.matches(wanted, found):
            self.faults.append(f"{what} should be {json.dumps(wanted)[:1500]}, but is {json.dumps(found)[:1500]}")

    def matches(self, wanted: Any, found: Any) -> bool:
        if isinstance(wanted, dict) and "json" in wanted and isinstance(found, str):
            return self.matches(wanted["json"], json.loads(found))
        if isinstance(wanted, dict) and isinstance(found, dict):
            return wanted.keys() == found.keys() and all(self.matches(wanted[key], found[key]) for key in wanted)
        if isinstance(wanted, list) and isinstance(found, list):
            return len(wanted) == len(found) and all(map(self.matches, wanted, found))
        if isinstance(wanted, str) and wanted.startswith("<e") and isinstance(found, str):
            return len(found) >= 16 and self.ids.setdefault(wanted, found) == found and self.is_unique(found)
        return bool(wanted == found)

    def is_unique(self, made: str) -> bool:
        return list(self.ids.values()).count(made) == 1


def target(line: str) -> list[Any]:
    path, _, query = line.partition("?")
    return [path, dict(parse_qsl(query, keep_blank_values=True))]


def without_blanks(body: Any) -> Any:
    """A library may send or leave out what is null or empty, and name `same` in any order."""
    if not isinstance(body, dict):
        return body
    fields = {name: value for name, value in body.items() if value}
    for name in fields.keys() & {"same", "overflow"}:
        fields[name] = sorted(fields[name]) if name == "same" else without_blanks(fields[name])
    return fields


CASES = load()
RUNS: dict[str, Run] = {}
STARTING = threading.Lock()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        text = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        match self.path.split("/", 4)[1:]:
            case ["cases"]:
                self.answer({"answer": list(CASES)})
            case ["runs"]:
                with STARTING:
                    url = f"http://{self.headers['host']}/runs/{len(RUNS)}"
                    run = RUNS[str(len(RUNS))] = Run(CASES[json.loads(text)["name"]], url)
                steps = [run.instructions(step) for step in run.steps]
                urls = {"url": f"{url}/service", "outcomes": f"{url}/outcomes"}
                self.answer({"answer": urls | {"options": run.options, "steps": steps}})
            case ["runs", number, "outcomes"]:
                self.answer({"answer": {"faults": RUNS[number].judge(json.loads(text))}})
            case ["runs", number, party, rest]:
                run, headers = RUNS[number], {name.lower(): value for name, value in self.headers.items()}
                exchange = run.take(party, f"{self.command} /{rest}", headers, text)
                self.answer(exchange)
                if exchange.get("ending") == "open":
                    run.left.set()
            case _:
                self.answer({"status": 404})

    def do_GET(self) -> None:
        self.do_POST()

    def answer(self, exchange: Json) -> None:
        if exchange.get("drop") or exchange.get("silent"):
            self.hang_up(wait=exchange.get("silent", False))
            return
        body = text_of(exchange).encode()
        headers = {"content-type": "text/event-stream" if "stream" in exchange else "application/json"}
        if exchange.get("gzip"):
            body, headers["content-encoding"] = gzip.compress(body), "gzip"
        headers |= {"transfer-encoding": "chunked"} if "stream" in exchange else {"content-length": str(len(body))}
        self.send_response(exchange.get("status", 200))
        for name, value in (headers | exchange.get("headers", {})).items():
            self.send_header(name, value)
        self.end_headers()
        if "stream" not in exchange:
            self.wfile.write(body)
            return
        # Small pieces split the events, and the characters in them.
        pieces = (body[at : at + 7] for at in range(0, len(body), 7))
        self.wfile.write(b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces))
        if "ending" in exchange:
            self.hang_up(wait=exchange["ending"] == "open")
        else:
            self.wfile.write(b"0\r\n\r\n")

    def hang_up(self, wait: bool) -> None:
        self.close_connection = True
        try:
            if wait:
                self.rfile.read(1)
        except ConnectionError:
            pass

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    sys.stdin.read()
