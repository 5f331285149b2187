"""The task that every recipe's agent is given."""

import os
from typing import Any

MODEL = os.environ["MODEL"]
SESSION_ID = os.environ["SESSION_ID"]
INSTRUCTIONS = "You keep a ship's logbook."
TASK = "Read pages 1 to 40 of the logbook, one at a time."
PARAMETERS: dict[str, Any] = {"type": "object", "properties": {"page": {"type": "integer"}}, "required": ["page"]}


def read_page(page: int) -> str:
    """Returns one page of the logbook."""
    return f"Page {page}: " + "all is well. " * 200
