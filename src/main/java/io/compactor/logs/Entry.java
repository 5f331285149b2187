package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.DateTimeException;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** One object of a log, and the line that it starts on. */
record Entry(int line, ObjectNode json) {
    private static final DateTimeFormatter TIME = new DateTimeFormatterBuilder()
            .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
            .appendPattern("[XXX][XX]")
            .parseDefaulting(ChronoField.OFFSET_SECONDS, 0)
            .toFormatter(Locale.ROOT);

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

    /** Its ISO 8601 {@code timestamp}, in UTC unless it has an offset, or 0. */
    long timeMillis() {
        try {
            return path("timestamp").isTextual()
                    ? OffsetDateTime.parse(text("timestamp").replace(' ', 'T'), TIME)
                            .toInstant()
                            .toEpochMilli()
                    : 0;
        } catch (DateTimeException | ArithmeticException otherNotation) {
            return 0;
        }
    }
}
