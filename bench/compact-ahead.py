#!/usr/bin/env python3
"""Times a compaction_trigger with and without a summary made ahead. Run it from the project's root."""

import json
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SUMMARY_SECONDS = 5
THRESHOLD = 100_000
CONVERSATIONS = 9


class StandIn(BaseHTTPRequestHandler):
    """A slow summarizer, and an upstream that answers at once."""

    def do_POST(self):
        size = len(self.rfile.read(int(self.headers["Content-Length"])))
        answer = {"id": "resp_up", "status": "completed", "output": []}
        if self.path.endswith("/chat/completions"):
            time.sleep(SUMMARY_SECONDS)
            answer = {"choices": [{"finish_reason": "stop", "message": {"content": "The work went on."}}],
                      "usage": {"prompt_tokens": size // 4, "completion_tokens": 5}}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def send(port, method, path, body=None):
    connection = HTTPConnection("127.0.0.1", port, timeout=120)
    try:
        connection.request(method, path, body)
        response = connection.getresponse()
        answer = response.read()
        if response.status != 200:
            raise OSError(f"{path} answered {response.status}")
        return answer
    finally:
        connection.close()


def until(condition):
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        try:
            if condition():
                return
        except OSError:
            pass
        time.sleep(0.5)
    raise SystemExit("the service did not get there within 300 s")


def respond(port, conversation, turns, *last):
    """Sends turns of about 1,000 tokens each, as Codex would, and returns the seconds until the answer's end."""
    items = [item for turn in range(turns) for item in (
        {"role": "user", "content": f"Conversation {conversation}: look at src/part{turn}.py."},
        {"role": "assistant", "content": "the work goes well " * 245})]
    body = json.dumps({"model": "any", "store": False, "stream": True, "input": [*items, *last]})
    started = time.monotonic()
    answer = send(port, "POST", "/v1/responses", body)
    assert b"response.failed" not in answer
    return time.monotonic() - started


def summaries_ready(port):
    sessions = json.loads(send(port, "GET", "/v1/sessions?prefix=~gateway/ahead/"))["data"]
    return sum(session["generation"] > 0 and not session["compacting"] for session in sessions)


def measure(port):
    until(lambda: send(port, "GET", "/readyz"))
    trigger = {"type": "compaction_trigger"}
    without = [respond(port, f"cold {n}", 100, trigger) for n in range(3)]
    for n in range(CONVERSATIONS):
        respond(port, n, 88)
    until(lambda: summaries_ready(port) == CONVERSATIONS)
    ahead = [respond(port, n, 100, trigger) for n in range(CONVERSATIONS)]
    for name, waits in {"without a summary": without, "summary made ahead": ahead}.items():
        print(f"{name}: median {statistics.median(waits):.3f} s, slowest {max(waits):.3f} s, of {len(waits)}")


def main():
    model = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    url, port = f"http://127.0.0.1:{model.server_port}/v1", free_port()
    with tempfile.TemporaryDirectory() as home:
        config = Path(home, "config.yaml")
        config.write_text(json.dumps({
            "summarizers": {"default": {"base_url": url, "model": "stand-in", "context_window": 200_000}},
            "gateway": {"base_url": url, "compact_ahead": True, "compact_threshold": THRESHOLD}}))
        service = subprocess.Popen(["./compactor", "dev", "--port", str(port), "--kafka-port", str(free_port()),
                                    "--data-dir", f"{home}/data", "--config", str(config)])
        try:
            measure(port)
        finally:
            service.kill()
            service.wait()


if __name__ == "__main__":
    main()
