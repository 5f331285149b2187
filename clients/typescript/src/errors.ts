export class CompactorError extends Error {
  override name = "CompactorError";
  /** Undefined if no answer came. */
  readonly status: number | undefined;
  /** The service's code, or `unreachable`, `timeout` or `unexpected_answer`. */
  readonly code: string;
  readonly retryAfterMs: number | undefined;

  constructor(
    status: number | undefined,
    code: string,
    message: string,
    options: { cause?: unknown; retryAfterMs?: number } = {},
  ) {
    super(message, options);
    this.status = status;
    this.code = code;
    this.retryAfterMs = options.retryAfterMs;
  }
}

/** The request is wrong, and nothing is stored. */
export class BadRequestError extends CompactorError {
  override name = "BadRequestError";
}

/** The token is missing or unknown, or does not allow this. */
export class AuthError extends CompactorError {
  override name = "AuthError";
}

/** The session does not exist. */
export class NotFoundError extends CompactorError {
  override name = "NotFoundError";
}

/** `if_version` is out of date, an event id was used for other items, or a fork's target exists. */
export class ConflictError extends CompactorError {
  override name = "ConflictError";
}

/** The retries ran out. A write may still have been applied: repeat it only with an `event_id` of your own. */
export class UnavailableError extends CompactorError {
  override name = "UnavailableError";
}

export function errorType(status: number): typeof CompactorError {
  if ([408, 429, 502, 503, 504].includes(status)) return UnavailableError;
  if (status === 401 || status === 403) return AuthError;
  if (status === 404) return NotFoundError;
  if (status === 409) return ConflictError;
  return status >= 400 && status < 500 ? BadRequestError : CompactorError;
}
