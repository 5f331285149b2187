"""The real service, with its broker, on ports and data of its own."""

import json
import os
import re
import socket
import subprocess
import time
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

ROOT = Path(__file__).resolve().parents[2]
TOKEN = "token-of-the-service-0123456789"
STARTUP_SECONDS = 240


class Service:
    def __init__(self, folder: Path, window: int, summarizer: str) -> None:
        with socket.create_server(("127.0.0.1", 0)) as http, socket.create_server(("127.0.0.1", 0)) as kafka:
            port, kafka_port = http.getsockname()[1], kafka.getsockname()[1]
        config = {
            "http": {"tokens": [{"token_env": "TOKEN", "scope": "write"}], "host": "127.0.0.1"},
            "policy": {"context_window": window},
            "summarizers": {"default": {"api": "chat", "base_url": summarizer, "model": "stand-in"}},
        }
        (folder / "compactor.yaml").write_text(json.dumps(config))
        self.url = f"http://127.0.0.1:{port}"
        self.log = folder / "service.log"
        self._command = [str(ROOT / "compactor"), "dev", f"--port={port}", f"--kafka-port={kafka_port}"]
        self._command += [f"--config={folder / 'compactor.yaml'}", f"--data-dir={folder / 'data'}"]
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Returns once it is ready."""
        settings = {name: value for name, value in os.environ.items() if not name.startswith("COMPACTOR_")}
        # So short a run would not repay the optimizing compiler.
        settings.setdefault("JAVA_OPTS", "-XX:TieredStopAtLevel=1")
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(self._command, env=settings | {"TOKEN": TOKEN}, stdout=log, stderr=log)
        end = time.monotonic() + STARTUP_SECONDS
        while self._process.poll() is None and time.monotonic() < end:
            try:
                self.text("/readyz")
                return
            except OSError:
                time.sleep(0.2)
        raise SystemExit(f"The service did not start:\n{self.log.read_text()[-4000:]}")

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def text(self, path: str) -> str:
        request = Request(self.url + path, headers={"authorization": f"Bearer {TOKEN}"})
        with build_opener(ProxyHandler({})).open(request, timeout=30) as response:
            return str(response.read().decode())

    def get(self, path: str) -> Any:
        return json.loads(self.text(path))

    def cursors_refused(self) -> int:
        found = re.search(r'_count\{.*route="/v1/prepare",status="409"} (\d+)', self.text("/metrics"))
        return int(found[1]) if found else 0
