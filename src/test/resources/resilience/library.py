"""Makes each call that it gets to the provider, through the Python library."""

import os
from http.server import BaseHTTPRequestHandler, HTTPServer

from context_compactor import Compactor

client = Compactor(timeout=10).http_client()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        answer = client.post(
            os.environ["PROVIDER_URL"] + self.path,
            content=self.rfile.read(int(self.headers["Content-Length"])),
            headers={name: self.headers[name] for name in ("Content-Type", "Compactor-Session")},
        )
        self.send_response_only(answer.status_code)
        self.send_header("Content-Length", str(len(answer.content)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(answer.content)

    def handle_one_request(self) -> None:
        try:
            super().handle_one_request()
        except Exception as failure:
            raise SystemExit(f"the library failed: {failure!r}") from failure


HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
