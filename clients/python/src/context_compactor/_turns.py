"""What is remembered of earlier calls: enough to send only what is new, and to go on in an outage."""

import threading
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ._body import Body, digest, estimate, meaning, unmarked
from ._types import Format

MOST_TURNS = 2_000
BYTES_PER_ITEM = 200
# As at the service's default emergency level.
FULL = 0.95


class Scope(NamedTuple):
    """Turns of different scopes never stand in for each other."""

    session: str | None
    format: Format
    policy: bytes


@dataclass(frozen=True, eq=False)
class Turn:
    """A request, as digests, and what the service prepared from it."""

    scope: Scope
    fields: dict[str, bytes]
    items: list[bytes]
    meanings: list[bytes]
    prepared: Body
    cursor: str | None
    session: str | None
    tokens: int | None
    limit: int | None

    @cached_property
    def size(self) -> int:
        return self.prepared.size() + BYTES_PER_ITEM * len(self.items)


class History:
    """A request that holds its whole conversation."""

    def __init__(self, scope: Scope, body: Body, earlier: list[Turn]) -> None:
        self.scope = scope
        self.body = body
        self.fields = {name: digest(value) for name, value in body.fields.items()}
        self.items = [digest(item) for item in body.items]
        nearest = max(earlier, key=self.repeats, default=None)
        known = nearest.meanings[: self.repeats(nearest)] if nearest else []
        self.meanings = known + [meaning(item) for item in body.items[len(known) :]]

    def repeats(self, turn: Turn) -> int:
        """How many of the first items have the very bytes that they had in that turn."""
        return _common(self.items, turn.items)

    def continues(self, turn: Turn) -> bool:
        return _common(self.meanings, turn.meanings) == len(turn.meanings)

    def base(self, earlier: list[Turn]) -> Turn | None:
        """The longest turn that this continues. Failing that, one of which it repeats more than half."""
        newest_first = earlier[::-1]
        continued = max(filter(self.continues, newest_first), key=lambda turn: len(turn.items), default=None)
        near = (turn for turn in newest_first if 2 * self.repeats(turn) > len(turn.items))
        return continued or max(near, key=self.repeats, default=None)

    def after(self, turn: Turn) -> Body | None:
        """What was prepared for a turn that this continues, and then the new items. None if that may not fit."""
        new = self.body.items[len(turn.items) :]
        changed = [value for name, value in self.body.fields.items() if self.fields[name] != turn.fields.get(name)]
        more_output = max(0, self.body.output_cap() - turn.prepared.output_cap())
        if turn.tokens is None or turn.limit is None:
            return None
        if turn.tokens + sum(map(estimate, new + changed)) > FULL * (turn.limit - more_output):
            return None
        # A request may have only four cache marks, so an old item keeps its own only if the caller has left it there.
        unchanged = Counter(self.items[: len(turn.items)])
        old = []
        for item in reversed(turn.prepared.items):
            key = digest(item)
            old.append(item if unchanged[key] > 0 else unmarked(item))
            unchanged[key] -= 1
        return Body(self.body.format, self.body.fields, old[::-1] + new)

    def is_short(self, limit: int) -> bool:
        """Whether it is too short to have been cut, so that it can go out whole."""
        parts = [*self.body.fields.values(), *self.body.items]
        return 2 * sum(map(estimate, parts)) <= limit - self.body.output_cap()


def _common(these: list[bytes], those: list[bytes]) -> int:
    pairs = enumerate(zip(these, those, strict=False))
    return next((index for index, (this, that) in pairs if this != that), min(len(these), len(those)))


class Turns:
    """The latest turns, within a number of bytes. Thread-safe."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._lock = threading.Lock()
        self._oldest_first: list[Turn] = []

    def of(self, scope: Scope) -> list[Turn]:
        return [turn for turn in self._oldest_first if turn.scope == scope]

    def limit(self, history: History) -> int | None:
        """The last limit that the service gave for this policy and model, in any session."""
        alike = (
            turn.limit
            for turn in reversed(self._oldest_first)
            if turn.scope.policy == history.scope.policy and turn.fields.get("model") == history.fields.get("model")
        )
        return next(filter(None, alike), None)

    def add(self, history: History, turn: Turn) -> None:
        """Keeps the turn before this one too, since this one may be a side question that the next takes back."""
        if turn.size > self._most_bytes:
            return
        with self._lock:
            continued = set(filter(history.continues, self.of(turn.scope)))
            shorter = (each for each in continued if len(each.items) < len(turn.items))
            outdated = continued - {max(shorter, key=lambda each: len(each.items), default=None)}
            turns = [each for each in self._oldest_first if each not in outdated] + [turn]
            size = sum(each.size for each in turns)
            while size > self._most_bytes or len(turns) > MOST_TURNS:
                size -= turns.pop(0).size
            # Readers take no lock, so the list is replaced and never changed.
            self._oldest_first = turns
