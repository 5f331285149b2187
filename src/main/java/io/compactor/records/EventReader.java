package io.compactor.records;

import static io.compactor.records.Refusal.Code.INVALID_FIELD;
import static io.compactor.records.Refusal.Code.INVALID_JSON;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonEOFException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Usage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Parses an event once, keeping each item's own bytes. Thread-safe. */
public final class EventReader {
    public static final int SCHEMA_VERSION = 1;
    public static final int MOST_METADATA_ENTRIES = 32;

    private static final int LONGEST_NAME = 256;
    private static final int LONGEST_METADATA_KEY = 64;
    private static final int LONGEST_METADATA_VALUE = 512;
    private static final int REGISTRY_PREFIX = 5;
    private static final ObjectReader TREES = Json.MAPPER.readerFor(JsonNode.class);
    private static final Map<Event.Type, Set<String>> FIELDS = fields();

    private final Limits limits;
    private final JsonFactory factory;

    public EventReader(Limits limits) {
        this.limits = limits;
        this.factory = Json.factory(limits.maxJsonDepth());
    }

    /** The JSON of a record's value, without a schema registry's prefix or a byte-order mark, as UTF-8. */
    public static byte[] json(byte[] value) {
        boolean utf16 = value.length > 2 && value[1] != 0 && value[2] == 0 && value[value.length - 2] == 0;
        boolean prefixed = value.length > REGISTRY_PREFIX && value[0] == 0 && !utf16;
        return Json.utf8(prefixed ? Arrays.copyOfRange(value, REGISTRY_PREFIX, value.length) : value);
    }

    /** Throws {@link Refusal} if an event of this size is too large. */
    public void checkSize(long bytes) {
        if (bytes > limits.maxEventBytes()) {
            throw new Refusal(
                    Refusal.Code.TOO_LARGE, "the event is larger than max_event_bytes, " + limits.maxEventBytes());
        }
    }

    /** Reads the event of a session; a null value is a {@code delete}. Throws {@link Refusal}. */
    public Event read(String sessionId, byte @Nullable [] value) {
        if (value == null) {
            return Event.builder(Event.Type.DELETE).build();
        }
        checkSize(value.length);
        byte[] json = json(value);
        checkSize(json.length);
        ObjectNode fields = Json.object();
        List<RawJson> items = new ArrayList<>();
        List<JsonNode> trees = new ArrayList<>();
        try (JsonParser in = factory.createParser(json)) {
            if (in.nextToken() != JsonToken.START_OBJECT
                    || in.currentTokenLocation().getByteOffset() < 0) {
                throw new Refusal(INVALID_JSON, "an event must be a JSON object in UTF-8");
            }
            for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
                if (fields.has(name)) {
                    throw new Refusal(INVALID_JSON, "the JSON has the key " + Refusal.quoted(name) + " twice");
                }
                if (in.nextToken() == JsonToken.START_ARRAY && name.equals("items")) {
                    fields.putArray(name);
                    readItems(in, json, items, trees);
                } else {
                    fields.set(name, TREES.readValue(in));
                }
            }
            if (in.nextToken() != null) {
                throw new Refusal(INVALID_JSON, "more follows the event's JSON object; send one event at a time");
            }
        } catch (IOException | NumberFormatException e) {
            throw unreadable(e);
        }
        return bind(sessionId, fields, items, trees, new RawJson(json));
    }

    /** The id of an event that was refused, if it can be found. */
    public Optional<String> eventIdOf(byte @Nullable [] value) {
        return textOf(value, "event_id");
    }

    /** Whether an event says that it is a step or a report of a whole history. Nothing else of it is checked. */
    @Internal
    public boolean isOfAHistory(byte @Nullable [] value) {
        return textOf(value, "type")
                .filter(List.of(Event.Type.HISTORY.wireName(), Event.Type.USAGE.wireName())::contains)
                .isPresent();
    }

    private Optional<String> textOf(byte @Nullable [] value, String field) {
        try (JsonParser in = factory.createParser(value == null ? new byte[0] : json(value))) {
            if (in.nextToken() == JsonToken.START_OBJECT) {
                for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
                    if (in.nextToken() == JsonToken.VALUE_STRING && name.equals(field)) {
                        return Optional.of(in.getText()).filter(text -> text.length() <= 2 * LONGEST_NAME);
                    }
                    in.skipChildren();
                }
            }
            return Optional.empty();
        } catch (IOException broken) {
            return Optional.empty();
        }
    }

    private void readItems(JsonParser in, byte[] json, List<RawJson> items, List<JsonNode> trees) throws IOException {
        while (in.nextToken() != JsonToken.END_ARRAY) {
            if (items.size() == limits.maxEventItems()) {
                throw new Refusal(
                        Refusal.Code.TOO_MANY_ITEMS, "the event has more items than max_event_items, " + items.size());
            }
            boolean object = in.currentToken() == JsonToken.START_OBJECT;
            int start = (int) in.currentTokenLocation().getByteOffset();
            trees.add(TREES.readValue(in));
            if (!object) {
                throw new Refusal(Refusal.Code.MALFORMED_ITEM, "items[" + items.size() + "] is not a JSON object");
            }
            items.add(new RawJson(
                    Arrays.copyOfRange(json, start, (int) in.currentLocation().getByteOffset())));
        }
    }

    /** Jackson's own message may quote the text, so only the kind and the place are passed on. */
    private Refusal unreadable(Exception cause) {
        if (cause instanceof StreamConstraintsException limit) {
            return String.valueOf(limit.getMessage()).contains("nesting depth")
                    ? new Refusal(
                            Refusal.Code.TOO_DEEP,
                            "the JSON is nested deeper than max_json_depth, " + limits.maxJsonDepth())
                    : new Refusal(INVALID_JSON, "the JSON has a number or a key that is too long");
        }
        if (cause instanceof JsonEOFException
                || String.valueOf(cause.getMessage()).startsWith("Unexpected end-of-input")) {
            return new Refusal(INVALID_JSON, "the JSON ends too early");
        }
        JsonLocation at = cause instanceof JsonProcessingException parse ? parse.getLocation() : null;
        String what = String.valueOf(cause.getMessage()).startsWith("Invalid UTF-8") ? "is not UTF-8" : "is broken";
        String where = at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
        return new Refusal(INVALID_JSON, "the JSON " + what + where);
    }

    static Event bind(String sessionId, ObjectNode object, List<RawJson> items, List<JsonNode> trees, RawJson json) {
        Fields in = new Fields(object, INVALID_FIELD);
        if (in.whole("schema_version", 1, Long.MAX_VALUE).orElse(1L) > SCHEMA_VERSION) {
            throw in.wrong("schema_version", SCHEMA_VERSION + "; this service is older than the event");
        }
        Event.Type type = in.value("type")
                .map(name -> Named.find(Event.Type.class, name.asText())
                        .orElseThrow(() -> in.wrong(
                                "type", "append, compact, pin, unpin, rewind, delete, history, usage or import")))
                .orElse(Event.Type.APPEND);
        in.allowOnly(FIELDS.getOrDefault(type, Set.of()), "an event of type " + type.wireName());
        if (!in.text("session_id", LONGEST_NAME).orElse(sessionId).equals(sessionId)) {
            throw new Refusal(Refusal.Code.INVALID_SESSION_ID, "`session_id` differs from the record's key or the URL");
        }
        check(in, "items", JsonNode::isArray, "a list");
        check(in, "usage", JsonNode::isObject, "the provider's usage object");
        check(in, "policy", JsonNode::isObject, "an object");
        check(in, "timestamp", value -> value.isTextual() || value.isNumber(), "a string or a number");
        check(in, "system", value -> value.isTextual() || value.isArray(), "a string or a list of blocks");
        check(in, "tools", JsonNode::isArray, "a list");
        if (type == Event.Type.REWIND && in.value("to").isEmpty()) {
            throw in.wrong("to", "given: the seq to continue from, or 0");
        }
        return new Event(
                type,
                in.text("event_id", LONGEST_NAME).orElse(null),
                in.whole("if_version", 0, Long.MAX_VALUE).orElse(null),
                in.flag("create").orElse(true),
                metadata(in),
                in.value("format")
                        .map(name -> Format.named(name.asText())
                                .orElseThrow(() -> in.wrong("format", "chat, responses or anthropic")))
                        .orElse(null),
                items,
                trees,
                in.value("usage").map(Usage::measured).orElse(Usage.NONE),
                in.whole("generation", 0, Long.MAX_VALUE).orElse(null),
                in.text("model", LONGEST_NAME).orElse(null),
                in.value("system").map(RawJson::of).orElse(null),
                in.value("tools").map(RawJson::of).orElse(null),
                in.flag("pin").orElse(null),
                in.value("policy").orElse(null),
                in.flag("publish").orElse(false),
                in.prose("instructions", Policy.LONGEST_INSTRUCTIONS).orElse(null),
                type == Event.Type.PIN || type == Event.Type.UNPIN ? seqs(in) : List.of(),
                in.whole("to", 0, Long.MAX_VALUE).orElse(0L),
                in.flag("summarize").orElse(false),
                in.value("usage").orElse(null),
                in.value("history").orElse(null),
                json);
    }

    private static void check(Fields in, String name, Predicate<JsonNode> valid, String expected) {
        if (in.value(name).filter(valid.negate()).isPresent()) {
            throw in.wrong(name, expected);
        }
    }

    private static List<Long> seqs(Fields in) {
        JsonNode list = in.value("seqs")
                .filter(value -> value.isArray() && !value.isEmpty() && value.size() <= 10_000)
                .orElseThrow(() -> in.wrong("seqs", "a list of 1 to 10000 seqs"));
        List<Long> seqs = new ArrayList<>();
        list.forEach(seq -> seqs.add(in.whole("seqs", seq, 1, Long.MAX_VALUE)));
        return seqs;
    }

    /** A key that is to be removed has null. Throws {@link Refusal}. */
    @Internal
    public static Map<String, String> metadata(Fields in) {
        Optional<JsonNode> given = in.value("metadata");
        if (given.isEmpty()) {
            return Map.of();
        }
        Map<String, String> metadata = new LinkedHashMap<>();
        for (Map.Entry<String, JsonNode> entry : given.get().properties()) {
            JsonNode value = entry.getValue();
            if ((value.isTextual() || value.isNull())
                    && entry.getKey().length() <= LONGEST_METADATA_KEY
                    && value.asText().length() <= LONGEST_METADATA_VALUE) {
                metadata.put(entry.getKey(), value.textValue());
            }
        }
        if (!given.get().isObject()
                || metadata.size() != given.get().size()
                || metadata.size() > MOST_METADATA_ENTRIES) {
            throw in.wrong(
                    "metadata",
                    "a map of at most %d strings or nulls, with keys of up to %d characters and values of up to %d"
                            .formatted(MOST_METADATA_ENTRIES, LONGEST_METADATA_KEY, LONGEST_METADATA_VALUE));
        }
        return metadata;
    }

    private static Map<Event.Type, Set<String>> fields() {
        Map<Event.Type, Set<String>> fields = new EnumMap<>(Event.Type.class);
        for (Event.Type type : Event.Type.values()) {
            Set<String> names = new HashSet<>(List.of(
                    "type",
                    "schema_version",
                    "session_id",
                    "event_id",
                    "timestamp",
                    "if_version",
                    "create",
                    "metadata",
                    "format",
                    "generation",
                    "model",
                    "publish"));
            if (type != Event.Type.DELETE && type != Event.Type.HISTORY && type != Event.Type.USAGE) {
                names.addAll(List.of("system", "tools", "policy"));
            }
            names.addAll(
                    switch (type) {
                        case APPEND -> List.of("items", "usage", "pin");
                        case REWIND -> List.of("items", "usage", "pin", "to", "summarize");
                        case COMPACT -> List.of("instructions");
                        case PIN, UNPIN -> List.of("seqs");
                        case HISTORY -> List.of("items", "history", "policy");
                        case USAGE -> List.of("usage", "history");
                        case IMPORT -> List.of("items", "import");
                        case DELETE -> List.<String>of();
                    });
            fields.put(type, names);
        }
        return fields;
    }
}
