"""What the service refuses, and what keeps it from answering."""


class CompactorError(Exception):
    """`code` is the service's, or `unreachable`, `timeout` or `unexpected_answer`. With no answer, `status` is None."""

    def __init__(self, status: int | None, code: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(status, code, message, retry_after)
        self.status = status
        self.code = code
        self.message = message
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.message} ({self.code})"


class BadRequestError(CompactorError):
    """The request is wrong, and nothing is stored."""


class AuthError(CompactorError):
    """The token is missing or unknown, or does not allow this."""


class NotFoundError(CompactorError):
    """The session does not exist."""


class ConflictError(CompactorError):
    """`if_version` is out of date, an event id was used for other items, or a fork's target exists."""


class UnavailableError(CompactorError):
    """The retries ran out. A write may still have been applied: repeat it only with an `event_id` of your own."""


def error_type(status: int) -> type[CompactorError]:
    if status in (408, 429, 502, 503, 504):
        return UnavailableError
    if 400 <= status < 500:
        return {401: AuthError, 403: AuthError, 404: NotFoundError, 409: ConflictError}.get(status, BadRequestError)
    return CompactorError
