package io.compactor.records;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/**
 * Why an attempt gave no summary.
 *
 * @param message short, and free of keys and transcript text
 * @param retryAfterMs the provider's own hint
 * @param excessTokens for an overflow, by how much the input was too long, if the provider said
 * @param mayBeInput true if something in the input may be the cause, which the processor then looks for
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Failure(
        Type type,
        @Nullable String message,
        @Nullable Long retryAfterMs,
        @Nullable Long excessTokens,
        @Nullable Boolean mayBeInput) {
    public Failure(Type type, @Nullable String message, @Nullable Long retryAfterMs, @Nullable Long excessTokens) {
        this(type, message, retryAfterMs, excessTokens, null);
    }

    /** What the processor does about a failure. */
    public enum Remedy {
        /** Try again after a growing delay. */
        BACK_OFF,
        /** Somebody must fix a key, a quota or a setting: try again at the longest delay. */
        WAIT_LONGEST,
        /** Send a shorter span. */
        SHRINK,
        /** The model answered, badly: ask for less, and give up at the third time. */
        ASK_AGAIN
    }

    public enum Type implements Named {
        RATE_LIMITED(Remedy.BACK_OFF),
        UNAVAILABLE(Remedy.BACK_OFF),
        TIMEOUT(Remedy.BACK_OFF),
        AUTH(Remedy.WAIT_LONGEST),
        QUOTA(Remedy.WAIT_LONGEST),
        INVALID_REQUEST(Remedy.WAIT_LONGEST),
        OVERFLOW(Remedy.SHRINK),
        BLANK(Remedy.ASK_AGAIN),
        TRUNCATED(Remedy.ASK_AGAIN),
        REFUSED(Remedy.ASK_AGAIN),
        TOOL_CALL(Remedy.ASK_AGAIN),
        TOO_LONG(Remedy.ASK_AGAIN);

        private final Remedy remedy;

        Type(Remedy remedy) {
            this.remedy = remedy;
        }

        public Remedy remedy() {
            return remedy;
        }

        /** A newer worker's type is retried like an outage. */
        @JsonCreator
        public static Type of(String name) {
            return Named.find(Type.class, name).orElse(UNAVAILABLE);
        }
    }

    public static Failure of(Type type, String message) {
        return new Failure(type, message, null, null);
    }
}
