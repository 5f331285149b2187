"""The shapes on the wire. The service's schemas describe each field."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, Literal, NotRequired, TypedDict, TypeVar

T = TypeVar("T")
Json = dict[str, Any]
Format = Literal["chat", "responses", "anthropic"]


class EventFields(TypedDict, total=False):
    """What may accompany the items of an event."""

    event_id: str
    if_version: int
    format: Format
    model: str
    system: str | Sequence[Mapping[str, Any]]
    tools: Sequence[Mapping[str, Any]]
    policy: Mapping[str, Any]
    metadata: Mapping[str, str | None]
    usage: Mapping[str, Any] | None
    generation: int
    pin: bool


class Context(TypedDict):
    """What to send the model: `system`, `tools` and `items` go to the provider as they are."""

    session_id: str
    format: Format
    system: NotRequired[Any]
    tools: NotRequired[list[Any]]
    items: list[Any]
    seqs: list[int | None]
    version: int
    generation: int
    last_seq: int
    head_seq: int
    tokens: int
    limit: int
    status: Literal["ok", "degraded", "over_limit"]
    problem: Json | None
    compacting: bool
    checkpoint: Json | None
    model: str | None
    metadata: dict[str, str]
    policy: Json
    # Only the answer to an event has these.
    event_id: NotRequired[str]
    duplicate: NotRequired[bool]
    appended: NotRequired[list[int]]
    usage_ignored: NotRequired[Json]


class Fork(TypedDict):
    """The new session."""

    session_id: str
    format: Format
    tokens: int
    limit: int
    duplicate: bool
    dropped: list[Json]
    """What had no counterpart in a new format."""


class Match(TypedDict):
    seq: int
    excerpt: str


class Original(TypedDict):
    seq: int
    event_id: str | None
    item: Json


class Page(TypedDict, Generic[T]):
    data: list[T]
    has_more: bool
