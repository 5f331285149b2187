"""Claude's thinking is valid only after the prefix that it was made under, which an outage can change."""

import json
import re
import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ._body import Body, digest
from ._json import at, encode
from ._overflow import error_in, message_of

MOST_BLOCKS = 50_000
STALE = re.compile(
    r"signature.{0,40}thinking|thinking.{0,80}(?:signature|bound to a different|cannot be modified)", re.IGNORECASE
)


def refuses_thinking(status: int, said: Any) -> bool:
    return status <= 400 and bool(STALE.search(message_of(error_in(said))))


class RefusedThinking:
    """Blocks that stay out of later requests too, since putting one back would change the prefix. Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._oldest_first: dict[bytes, None] = {}

    def add(self, body: Body) -> None:
        keys = [key for item in body.items for key, _ in _blocks(item) if key]
        with self._lock:
            self._oldest_first |= dict.fromkeys(keys)
            for key in list(self._oldest_first)[:-MOST_BLOCKS]:
                del self._oldest_first[key]

    def left_out_of(self, body: Body) -> Body:
        if not self._oldest_first:
            return body
        return replace(body, items=[kept for item in body.items if (kept := self._rest_of(item))])

    def _rest_of(self, item: bytes) -> bytes | None:
        blocks = list(_blocks(item))
        kept = [block for key, block in blocks if key not in self._oldest_first]
        if len(kept) == len(blocks):
            return item
        return encode(json.loads(item) | {"content": kept}) if kept else None


def _blocks(item: bytes) -> Iterator[tuple[bytes | None, Any]]:
    """The blocks of an item that may hold thinking, each with a key if it is thinking."""
    content = at(json.loads(item), "content") if b'thinking"' in item else None
    for block in content if isinstance(content, list) else ():
        is_thinking = at(block, "type") in ("thinking", "redacted_thinking")
        yield digest(encode(block.get("signature") or block)) if is_thinking else None, block
