package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.DateTimeException;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;

/** One object of a log, and the line that it starts on. */
record Entry(int line, ObjectNode json) {
    /** Throws {@link LogException} if a value is no object. */
    static List<Entry> all(Iterable<JsonNode> values, JsonValues file) {
        List<Entry> entries = new ArrayList<>();
        for (JsonNode value : values) {
            if (!(value instanceof ObjectNode object)) {
                throw new LogException(file.lineOf(value), "entry " + (entries.size() + 1) + " is not a JSON object");
            }
            entries.add(new Entry(file.lineOf(value), object));
        }
        return entries;
    }

    JsonNode path(String field) {
        return json.path(field);
    }

    /** A field as text; empty if it is absent or null. */
    String text(String field) {
        return json.path(field).asText("");
    }

    String type() {
        return text("type");
    }

    boolean flag(String field) {
        return json.path(field).asBoolean(false);
    }

    /** Its RFC 3339 {@code timestamp}, or 0. */
    long timeMillis() {
        try {
            return path("timestamp").isTextual()
                    ? OffsetDateTime.parse(text("timestamp")).toInstant().toEpochMilli()
                    : 0;
        } catch (DateTimeException | ArithmeticException otherNotation) {
            return 0;
        }
    }
}
