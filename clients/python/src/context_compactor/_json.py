"""JSON as the library reads and writes it."""

import json
from collections.abc import Mapping
from typing import Any


def encode(value: Any) -> bytes:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_plain)
    # Half of a surrogate pair has no UTF-8, and Python's escape for it is also JSON's.
    return text.encode("utf-8", "backslashreplace")


def _plain(value: Any) -> Any:
    """Lets callers pass the objects that the providers' SDKs return."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")


def join(fields: Mapping[str, bytes]) -> bytes:
    """Makes an object of values that are encoded already."""
    return b"{%s}" % b",".join(encode(name) + b":" + value for name, value in fields.items())


def parse(text: bytes | str) -> Any:
    """Returns None for what is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def at(value: Any, *path: str | int) -> Any:
    """Returns None unless the whole path exists."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value
