package io.compactor.sdk;

import java.util.OptionalInt;

/** What the service refuses, and what keeps it from answering. */
public class CompactorException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int status;
    private final String code;
    private final String reason;

    private CompactorException(int status, String code, String reason) {
        super(reason + " (" + code + ")");
        this.status = status;
        this.code = code;
        this.reason = reason;
    }

    /** The exception of the kind that this HTTP status has. 0 stands for no answer. */
    public static CompactorException of(int status, String code, String reason) {
        return switch (status) {
            case 0, 408, 429, 502, 503, 504 -> new Unavailable(status, code, reason);
            case 401, 403 -> new Auth(status, code, reason);
            case 404 -> new NotFound(status, code, reason);
            case 409 -> new Conflict(status, code, reason);
            default ->
                status / 100 == 4 ? new BadRequest(status, code, reason) : new CompactorException(status, code, reason);
        };
    }

    /** Empty if no answer came. */
    public OptionalInt status() {
        return status == 0 ? OptionalInt.empty() : OptionalInt.of(status);
    }

    /** The service's code, or {@code unreachable}, {@code timeout}, {@code cancelled} or {@code unexpected_answer}. */
    public String code() {
        return code;
    }

    /** The message without the code. */
    public String reason() {
        return reason;
    }

    /** The request is wrong, and nothing is stored. */
    public static final class BadRequest extends CompactorException {
        private static final long serialVersionUID = 1;

        private BadRequest(int status, String code, String reason) {
            super(status, code, reason);
        }
    }

    /** The token is missing or unknown, or does not allow this. */
    public static final class Auth extends CompactorException {
        private static final long serialVersionUID = 1;

        private Auth(int status, String code, String reason) {
            super(status, code, reason);
        }
    }

    /** The session does not exist. */
    public static final class NotFound extends CompactorException {
        private static final long serialVersionUID = 1;

        private NotFound(int status, String code, String reason) {
            super(status, code, reason);
        }
    }

    /** The expected version is out of date, an event id was used for other items, or a fork's target exists. */
    public static final class Conflict extends CompactorException {
        private static final long serialVersionUID = 1;

        private Conflict(int status, String code, String reason) {
            super(status, code, reason);
        }
    }

    /** The retries ran out. A write may still have been applied: repeat it only with an event id of your own. */
    public static final class Unavailable extends CompactorException {
        private static final long serialVersionUID = 1;

        private Unavailable(int status, String code, String reason) {
            super(status, code, reason);
        }
    }
}
