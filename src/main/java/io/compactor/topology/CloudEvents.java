package io.compactor.topology;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/** The headers that make a record a CloudEvent in binary mode. */
public final class CloudEvents {
    /** The extension attribute that tells why a window is published. */
    static final String CAUSE = "ce_cause";

    private static final String SOURCE = "/context-compactor";

    /** The value of {@code ce_type}. */
    public enum Type {
        REQUEST("io.compactor.compaction.requested"),
        RESULT("io.compactor.compaction.answered"),
        WINDOW("io.compactor.window.published"),
        DELETION("io.compactor.session.deleted"),
        REJECTION("io.compactor.event.rejected");

        private final String wireName;

        Type(String wireName) {
            this.wireName = wireName;
        }
    }

    private CloudEvents() {}

    /** {@code id} must be unique among all records of the service. */
    public static Headers headers(
            Type type, String id, @Nullable String sessionId, long nowMillis, @Nullable String traceparent) {
        Headers headers = new Record<>(null, null, nowMillis).headers();
        add(headers, "ce_specversion", "1.0");
        add(headers, "ce_id", id);
        add(headers, "ce_source", SOURCE);
        add(headers, "ce_type", type.wireName);
        add(headers, "ce_subject", sessionId);
        add(headers, "ce_time", Instant.ofEpochMilli(nowMillis).toString());
        add(headers, "content-type", type == Type.DELETION ? null : "application/json");
        add(headers, Traceparent.HEADER, traceparent);
        return headers;
    }

    private static void add(Headers headers, String name, @Nullable String value) {
        if (value != null) {
            headers.add(name, value.getBytes(UTF_8));
        }
    }
}
