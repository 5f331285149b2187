package io.compactor.history;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.records.Limits;
import io.compactor.records.Refusal;
import io.compactor.session.match.Hashes;
import io.compactor.session.match.HistoryQuery;
import io.compactor.session.match.HistoryStep;
import io.compactor.session.state.PromptPart;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.Json;
import io.compactor.transcript.MalformedItemException;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import io.compactor.transcript.Tokens;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The body of a model call that holds its whole history. It keeps the body's bytes, where each item lies in them, and a
 * hash of what each says; an item is parsed only if it is not among the {@link KnownItems}. Immutable once read.
 */
@Internal
public final class HistoryRequest {
    private static final List<String> CAPS = List.of("max_tokens", "max_completion_tokens", "max_output_tokens");
    private static final List<String> SYSTEM = List.of("system", "instructions");
    private static final List<String> HELD_ELSEWHERE = List.of("previous_response_id", "conversation");

    private final Format format;
    private final byte[] body;
    /** All fields but the list of items. */
    private final ObjectNode fields = Json.object();
    /** The instruction items that the history starts with. They belong to the request's setting. */
    private final List<RawJson> leading = new ArrayList<>();

    private final List<Span> spans = new ArrayList<>();
    private final List<KnownItems.Key> keys = new ArrayList<>();
    private final KnownItems known;
    private final KnownItems.Hasher hasher;
    private final ByteArrayOutputStream items = new ByteArrayOutputStream();
    private final ByteArrayOutputStream calls = new ByteArrayOutputStream();
    private final Meaning meaning = new Meaning();
    private Span list = new Span(0, 0);
    private HistoryStep.Setting setting = new HistoryStep.Setting(0, 0);
    private int confirmed;
    private boolean refersElsewhere;

    private record Span(int start, int end) {}

    private HistoryRequest(KnownItems known, String tenant, Format format, byte[] body) {
        this.known = known;
        this.hasher = new KnownItems.Hasher(tenant, format);
        this.format = format;
        this.body = body;
    }

    static Optional<HistoryRequest> read(KnownItems known, String tenant, Format format, byte[] body, Limits limits) {
        HistoryRequest request = new HistoryRequest(known, tenant, format, body);
        try (JsonParser in = Json.factory(limits.maxJsonDepth()).createParser(body)) {
            request.readFields(in);
        } catch (IOException | NumberFormatException e) {
            // Jackson's own message may quote the text.
            throw unreadable("is not valid JSON, or is nested deeper than max_json_depth");
        }
        if (request.spans.isEmpty()
                || request.refersElsewhere
                || HELD_ELSEWHERE.stream().anyMatch(request.fields::hasNonNull)) {
            return Optional.empty();
        }
        request.setting = request.measureSetting();
        return Optional.of(request);
    }

    private void readFields(JsonParser in) throws IOException {
        if (in.nextToken() != JsonToken.START_OBJECT
                || in.currentTokenLocation().getByteOffset() < 0) {
            throw unreadable("must be a JSON object in UTF-8");
        }
        String listName = format.equals(Format.responses()) ? "input" : "messages";
        for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
            if (fields.has(name)) {
                throw unreadable("has the key " + Refusal.quoted(name) + " twice");
            }
            if (in.nextToken() == JsonToken.START_ARRAY && name.equals(listName)) {
                int start = (int) in.currentTokenLocation().getByteOffset();
                while (in.nextToken() != JsonToken.END_ARRAY) {
                    readItem(in);
                }
                list = new Span(start, (int) in.currentLocation().getByteOffset());
                fields.putNull(name);
            } else {
                fields.set(name, Json.MAPPER.readTree(in));
            }
        }
        if (in.nextToken() != null) {
            throw unreadable("holds more than one JSON value");
        }
    }

    private void readItem(JsonParser in) throws IOException {
        int start = (int) in.currentTokenLocation().getByteOffset();
        in.skipChildren().finishToken();
        Span span = new Span(start, (int) in.currentLocation().getByteOffset());
        KnownItems.Key key = hasher.keyOf(body, span.start, span.end);
        KnownItems.Reading reading = known.reading(key);
        // The first items may belong to the setting, which is decided by their place.
        if (reading == null || spans.isEmpty()) {
            reading = parse(span);
            if (reading == null) {
                return;
            }
            known.remember(key, reading);
        }
        spans.add(span);
        keys.add(key);
        items.writeBytes(reading.hash());
        calls.writeBytes(reading.callsHash());
        confirmed = reading.confirms() ? spans.size() : confirmed;
    }

    /** Null for an item that is no part of the history. */
    private KnownItems.@Nullable Reading parse(Span span) throws IOException {
        JsonNode item = Json.MAPPER.readTree(body, span.start, span.end - span.start);
        try {
            if (format.refersElsewhere(item)) {
                refersElsewhere = true;
                return null;
            }
            Role role = format.role(item);
            if (spans.isEmpty() && role.instructs()) {
                leading.add(slice(span));
                return null;
            }
            if (!Format.onlyAuthorOf(item).orElse(format).equals(format)) {
                throw new Refusal(
                        Refusal.Code.WRONG_FORMAT,
                        "item %d has the shape of another API".formatted(leading.size() + spans.size()));
            }
            int results = format.resultCount(item);
            byte[] hash = meaning.ofItem(format, item);
            return new KnownItems.Reading(
                    role.byModel() || role == Role.RESULT || results > 0,
                    hash,
                    results == 0 ? hash : meaning.ofCalls(format, item, results));
        } catch (MalformedItemException e) {
            throw new Refusal(
                    Refusal.Code.MALFORMED_ITEM,
                    "item %d is not a valid %s item: %s"
                            .formatted(leading.size() + spans.size(), format, e.getMessage()));
        }
    }

    private HistoryStep.Setting measureSetting() {
        ObjectNode parts = Json.object();
        long tokens = 0;
        for (String name : SYSTEM) {
            if (fields.hasNonNull(name)) {
                tokens += PromptPart.SYSTEM.sizeOf(RawJson.of(fields.get(name))).tokens();
                parts.set(name, fields.get(name));
            }
        }
        if (fields.path("tools").isArray()) {
            tokens += PromptPart.TOOLS.sizeOf(RawJson.of(fields.get("tools"))).tokens();
            parts.set("tools", fields.get("tools"));
        }
        // A provider may show the model any other structure too, such as a schema for the answer.
        tokens += fields.propertyStream()
                .filter(field -> field.getValue().isContainerNode())
                .filter(field -> !parts.has(field.getKey()) && !field.getKey().endsWith("metadata"))
                .mapToLong(field -> Tokens.of(field.getValue().toString()))
                .sum();
        for (RawJson item : leading) {
            JsonNode tree = item.tree();
            tokens += format.read(item, tree).facts().tokens();
            parts.withArray("leading").add(tree);
        }
        return new HistoryStep.Setting(
                tokens, ByteBuffer.wrap(meaning.ofSetting(parts)).getLong());
    }

    private static Refusal unreadable(String fault) {
        return new Refusal(Refusal.Code.INVALID_JSON, "the request " + fault);
    }

    /** Null if the request names none, as on servers that take the model from the path. */
    public @Nullable String model() {
        String model = fields.path("model").asText("");
        return model.isEmpty() || model.length() > 256 ? null : model;
    }

    public Format format() {
        return format;
    }

    public byte[] body() {
        return body;
    }

    /** The request's cap on output, or 0. */
    long outputCap() {
        return CAPS.stream().mapToLong(name -> fields.path(name).asLong()).reduce(0, Math::max);
    }

    HistoryStep.Setting setting() {
        return setting;
    }

    /** How many items follow the leading instructions. */
    int size() {
        return spans.size();
    }

    /** How many of those are not the user's last words, which a side question takes back. */
    int confirmed() {
        return confirmed;
    }

    HistoryQuery query(boolean named) {
        return new HistoryQuery(
                format, new Hashes(items.toByteArray()), named ? new Hashes(calls.toByteArray()) : Hashes.NONE);
    }

    /** Seqs count from 1. */
    RawJson json(long seq) {
        return slice(spans.get((int) seq - 1));
    }

    /** Throws {@link MalformedItemException}. */
    Item item(long seq) {
        RawJson json = json(seq);
        return new Item(
                json,
                known.facts(keys.get((int) seq - 1), () -> format.read(json).facts()));
    }

    /** The estimate of the items that follow item {@code seq}. */
    long tokensAfter(long seq) {
        return LongStream.rangeClosed(seq + 1, size())
                .map(next -> item(next).facts().tokens())
                .sum();
    }

    /** How many of the items that follow item {@code seq} are the model's. */
    long modelItemsAfter(long seq) {
        return LongStream.rangeClosed(seq + 1, size())
                .filter(next -> format.role(json(next).tree()).byModel())
                .count();
    }

    /** The body with {@code shown} after its leading instructions. Everything else keeps its bytes. */
    byte[] showing(List<RawJson> shown) {
        byte[] middle =
                Json.bytes(Stream.concat(leading.stream(), shown.stream()).toList());
        return ByteBuffer.allocate(list.start + middle.length + body.length - list.end)
                .put(body, 0, list.start)
                .put(middle)
                .put(body, list.end, body.length - list.end)
                .array();
    }

    private RawJson slice(Span span) {
        return new RawJson(Arrays.copyOfRange(body, span.start, span.end));
    }
}
