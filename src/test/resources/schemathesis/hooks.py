"""Teaches Schemathesis lines of JSON, and the refusals that rest on more than a request's shape."""

import json
import re

import schemathesis
from schemathesis import Case, Response
from schemathesis.core.failures import Failure

SERVER_ERROR, INVALID_ACCEPTED, VALID_REJECTED = "ST101", "ST201", "ST202"

# Matched against "code: message" of a 400 for a request that the schema allows.
BEYOND_THE_SCHEMA = re.compile(
    "|".join(
        [
            # What the session holds.
            "unknown_seq: ",
            "previous_response_not_found: ",
            # What only the service writes, and a client hands back.
            "invalid_field: `(history|import|page)` ",
            # What is configured.
            ".* is not configured$",
            # What the providers' formats ask of items, and policy fields that contradict each other.
            "malformed_item: ",
            "invalid_value: (The input holds nothing to compact|input.* is not a valid responses item)",
            "invalid_policy: (?!.* must be (a whole|a string|a list|true))",
            # A blank search, and query parameters that exclude each other.
            "invalid_parameter: `q` must be given",
            "invalid_parameter: `(branch|generation)` must be (current|given only) with",
            # The schema of a line stays open for those who read exports.
            "unknown_field: line ",
            "invalid_field: line 1: `checkpoint[.]",
        ]
    )
)


@schemathesis.serializer("application/x-ndjson")
def write_line(_context: object, value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


@schemathesis.deserializer("application/x-ndjson")
def read_lines(_context: object, response: Response) -> dict[str, object]:
    """The schema is that of one line, so it is held against the fields of all."""
    return {name: value for line in response.content.splitlines() for name, value in json.loads(line).items()}


@schemathesis.hook
def before_call(_context: object, case: Case, _kwargs: object) -> None:
    """An event's own session id must be that of its URL, and the example's event id would make all duplicates."""
    if case.path.endswith("/events") and isinstance(case.body, dict):
        if case.meta.generation.mode.is_positive:
            case.body.pop("session_id", None)
        if case.body.get("event_id") == "e-1":
            del case.body["event_id"]


@schemathesis.hook
def filter_failure(_context: object, failure: Failure, case: Case, response: Response) -> bool:
    if failure.code == SERVER_ERROR:
        return not (response.status_code == 504 and "after" in (case.query or {}))
    if failure.code == INVALID_ACCEPTED:
        # The policy of a duplicate, or of a request with no history to prepare, is not read.
        unused = b'"duplicate":true' in response.content or b'"session_id":null' in response.content
        return not (unused and "policy" in failure.message)
    if failure.code == VALID_REJECTED and response.status_code == 400:
        error = response.json()["error"]
        return not BEYOND_THE_SCHEMA.match(f"{error['code']}: {error['message']}")
    return True
