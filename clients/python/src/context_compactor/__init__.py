"""Keeps an agent's model calls inside the context window, with Context Compactor."""

from ._client import AsyncCompactor, Compactor
from ._errors import AuthError, BadRequestError, CompactorError, ConflictError, NotFoundError, UnavailableError
from ._session import AsyncSession, Session
from ._types import Context, EventFields, Fork, Format, Match, Original, Page

__all__ = [
    "AsyncCompactor",
    "AsyncSession",
    "AuthError",
    "BadRequestError",
    "Compactor",
    "CompactorError",
    "ConflictError",
    "Context",
    "EventFields",
    "Fork",
    "Format",
    "Match",
    "NotFoundError",
    "Original",
    "Page",
    "Session",
    "UnavailableError",
]
