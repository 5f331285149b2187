"""The body of a model call, in the parts that turns have in common."""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any, Self

from ._json import at, encode, join
from ._types import Format, Json

MARKS = ("cache_control", "prompt_cache_breakpoint")
CONTENTS = ("content", "output")
CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
# The lookbehind keeps the search linear in a text of many shorter runs.
LONG_RUN = re.compile(rb"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{15000,}")


def format_of(path: str) -> Format | None:
    routes: dict[str, Format] = {"/messages": "anthropic", "/chat/completions": "chat", "/responses": "responses"}
    return next((format for route, format in routes.items() if path.endswith(route)), None)


def list_name(format: Format) -> str:
    return "input" if format == "responses" else "messages"


def refers_elsewhere(request: Json) -> bool:
    """Whether the provider holds a part of the history."""
    items = request.get("input")
    return bool(request.get("previous_response_id") or request.get("conversation")) or (
        isinstance(items, list) and any(at(item, "type") == "item_reference" for item in items)
    )


@dataclass(frozen=True)
class Body:
    format: Format
    fields: dict[str, bytes]
    items: list[bytes]

    @classmethod
    def of(cls, format: Format, request: Json) -> Self:
        fields = {name: encode(value) for name, value in request.items() if name != list_name(format)}
        return cls(format, fields, [encode(item) for item in request[list_name(format)]])

    def encoded(self) -> bytes:
        return join(self.fields | {list_name(self.format): b"[%s]" % b",".join(self.items)})

    def size(self) -> int:
        return sum(map(len, self.fields.values())) + sum(map(len, self.items))

    def output_cap(self) -> int:
        return max(int(cap) if cap.isdigit() else 0 for cap in (self.fields.get(name, b"") for name in CAPS))


def estimate(part: bytes) -> int:
    """Tokens, on the high side: one for three bytes, and 5,000 for an image or another long run of base64."""
    return (len(part) - sum(len(run) - 15_000 for run in LONG_RUN.findall(part))) // 3 + 1


def digest(part: bytes) -> bytes:
    return hashlib.sha256(part).digest()[:16]


def meaning(item: bytes) -> bytes:
    """A digest that ignores cache marks, the order of keys, and a string against one text block."""
    return digest(json.dumps(_unmarked(json.loads(item), as_blocks=True), sort_keys=True).encode())


def unmarked(item: bytes) -> bytes:
    is_marked = any(mark.encode() in item for mark in MARKS)
    return encode(_unmarked(json.loads(item), as_blocks=False)) if is_marked else item


def _unmarked(value: Any, as_blocks: bool) -> Any:
    """Goes down through content alone, since a key in a call's arguments is the tool's data."""
    if isinstance(value, list):
        return [_unmarked(block, as_blocks) for block in value]
    if not isinstance(value, dict):
        return value
    kept = {name: field for name, field in value.items() if name not in MARKS}
    for name in kept.keys() & CONTENTS:
        is_text = as_blocks and isinstance(kept[name], str)
        kept[name] = [{"type": "text", "text": kept[name]}] if is_text else _unmarked(kept[name], as_blocks)
    return kept
