package io.compactor.http.server;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.http.Route;
import io.compactor.records.Named;
import io.compactor.records.Refusal;
import io.compactor.transcript.Json;

/** An answer other than success: its status, a stable code, and a message that holds no transcript text. */
@Internal
public final class ApiError extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The codes that only HTTP has. The others are those of {@link Refusal}. */
    public enum Code implements Named {
        BAD_REQUEST(400),
        INVALID_PARAMETER(400),
        UNKNOWN_PARAMETER(400),
        UNAUTHORIZED(401),
        FORBIDDEN(403),
        NOT_FOUND(404),
        METHOD_NOT_ALLOWED(405),
        REQUEST_TIMEOUT(408),
        UNKNOWN_CURSOR(409),
        UNSUPPORTED_ENCODING(415),
        OVERLOADED(429),
        INTERNAL_ERROR(500),
        UNAVAILABLE(503),
        OUTCOME_UNKNOWN(504);

        private final int status;

        Code(int status) {
            this.status = status;
        }

        int status() {
            return status;
        }
    }

    private final int status;
    private final String code;
    private final String reason;

    public ApiError(Code code, String reason) {
        this(code.status(), code, reason);
    }

    public ApiError(int status, Named code, String reason) {
        super(reason, null, false, false);
        this.status = status;
        this.code = code.wireName();
        this.reason = reason;
    }

    static ApiError of(Refusal refusal) {
        int status = switch (refusal.code()) {
            case SESSION_NOT_FOUND -> 404;
            case VERSION_CONFLICT, EVENT_ID_CONFLICT, SESSION_EXISTS -> 409;
            case TOO_LARGE, TOO_MANY_ITEMS -> 413;
            case INTERNAL_ERROR -> 500;
            default -> 400;
        };
        return new ApiError(status, refusal.code(), refusal.reason());
    }

    static ApiError stopping() {
        return new ApiError(Code.UNAVAILABLE, "this instance is stopping");
    }

    /** The only error for a write that may have taken effect: every other one promises that nothing is stored. */
    public static ApiError outcomeUnknown(String cause) {
        return new ApiError(Code.OUTCOME_UNKNOWN, cause + "; send it again, with the same `event_id` if it has one");
    }

    static byte[] body(String code, String message) {
        ObjectNode body = Json.object();
        body.putObject("error").put("code", code).put("message", message);
        return Json.bytes(body);
    }

    public Reply reply() {
        return new Reply(status, body(code, reason));
    }

    public Reply reply(Route.ErrorBody style) {
        return new Reply(status, style.of(status, code, reason));
    }
}
