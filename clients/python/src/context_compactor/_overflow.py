"""The many ways in which providers say that a prompt is too long."""

import re
from typing import Any

from ._json import at
from ._types import Json

LIMIT = re.compile(
    r"(?:maximum (?:context|prompt) length is |configured limit of |model token limit: |too large for model with "
    r"|input length should be \[1, ?|(?:available context size|tokens allowed|model's context length) \("
    r"|too long: \d+ tokens > |context limit: \d+ \+ \d+ > "
    r"|exceeds the limit of (?=\d{4,12}\b(?! ?(?!tokens)[a-z])))(\d{1,9})\b",
    re.IGNORECASE,
)
USED = re.compile(
    r"(?:too long: |context limit: |resulted in |you requested (?:about )?(?=\d+ tokens)|request contains "
    r"|(?:request|input|token count) \(|token count of |\(requested: )(\d{1,9})\b",
    re.IGNORECASE,
)
FOR_OUTPUT = re.compile(r"(\d{1,9}) in the (?:completion|output)")
TOO_LONG = re.compile(
    r"exceeds the context window|maximum context length|ContextWindowExceeded|(?:prompt|input) (?:is )?too long"
    r"|reduce the length of the messages|greater than the context length|exceeds the available context size"
    r"|request too large for|range of input length|context window exceeds",
    re.IGNORECASE,
)
PER_PERIOD = re.compile(r"\bper (?:min|hour|day)|\bTP[MD]\b|rate.?limit", re.IGNORECASE)
IN_BYTES = re.compile(r"\bbytes\b|\d ?[KMG]i?B\b", re.IGNORECASE)
WINDOW_CODES = {"context_length_exceeded", "exceed_context_size_error"}
OTHER_CODES = {"429", "rate_limit_exceeded", "rate_limit_error", "slow_down", "string_above_max_length"}


def error_in(said: Any) -> Any:
    """The error that a document or an event holds, if any."""
    flat = said if "error" in (at(said, "type"), at(said, "object")) else None
    return at(said, "error") or at(said, "response", "error") or at(said, "choices", 0, "error") or flat


def message_of(error: Any) -> str:
    return str(error if isinstance(error, str) else at(error, "message") or at(error, "detail") or "")[:4000]


def says_nothing(choice: Any) -> bool:
    message = at(choice, "delta") or at(choice, "message")
    return not isinstance(message, dict) or not any(value for name, value in message.items() if name != "role")


def overflow_in(status: int, said: Any) -> Json | None:
    """The `overflow` to report for an answer, which is JSON or else text. None if it is about something else."""
    said = at(said, 0) if isinstance(said, list) else said
    choice = at(said, "choices", 0)
    if at(choice, "finish_reason") == "model_context_window_exceeded" and says_nothing(choice):
        return {"cause": "tokens"}
    if status in (401, 402, 403, 429) or (status < 400 and not error_in(said)):
        return None
    error = error_in(said) or said
    message = message_of(error)
    codes = {str(at(error, "code")), str(at(error, "type"))}
    if codes & OTHER_CODES or PER_PERIOD.search(message):
        return None
    stated = bool(TOO_LONG.search(message) or LIMIT.search(message))
    if codes & WINDOW_CODES or (stated and not IN_BYTES.search(message)):
        return {"cause": "tokens"} | _figures(error, message)
    # Cerebras refuses a long prompt with a 400 that has no body.
    too_large = stated or status == 413 or "request_too_large" in codes or (status == 400 and said == "")
    return {"cause": "bytes"} if too_large else None


def _figures(error: Any, message: str) -> Json:
    def number(pattern: re.Pattern[str]) -> int:
        found = pattern.search(message)
        return int(found[1]) if found else 0

    limit = at(error, "n_ctx") or number(LIMIT)
    tokens = at(error, "n_prompt_tokens") or (limit and number(USED) - number(FOR_OUTPUT))
    figures = {"limit": limit, "tokens": tokens}
    return {name: figure for name, figure in figures.items() if isinstance(figure, int) and figure > 0}
