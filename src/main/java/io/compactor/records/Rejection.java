package io.compactor.records;

import java.time.Instant;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One value of {@code rejected-events}.
 *
 * @param original the start of the refused value, as base64 in JSON
 * @param originalBytes the size of the whole value
 */
public record Rejection(
        int schemaVersion,
        Refusal.Code code,
        String reason,
        @Nullable String sessionId,
        @Nullable String eventId,
        Position source,
        byte @Nullable [] original,
        int originalBytes,
        String rejectedAt) {

    /** Where the refused record is. */
    public record Position(String topic, int partition, long offset) {}

    public static Rejection of(
            Refusal refusal,
            @Nullable String sessionId,
            @Nullable String eventId,
            Position source,
            byte @Nullable [] value,
            Limits limits,
            Instant now) {
        return new Rejection(
                EventReader.SCHEMA_VERSION,
                refusal.code(),
                refusal.reason(),
                sessionId,
                eventId,
                source,
                value == null ? null : Arrays.copyOf(value, Math.min(value.length, limits.maxRejectedBytes())),
                value == null ? 0 : value.length,
                now.toString());
    }
}
