package io.compactor.gateway.wire;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.records.Limits;
import io.compactor.records.Refusal;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Tokens;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The body of a request. Whatever the gateway does not act on stays the bytes that arrived. */
@Internal
public final class ResponsesRequest {
    public static final String INPUT = "input";
    public static final String PREVIOUS = "previous_response_id";
    public static final String MANAGEMENT = "context_management";
    public static final int LEAST_THRESHOLD = 1_000;

    private final byte[] body;
    private final Map<String, RawJson> fields = new LinkedHashMap<>();
    private final ObjectNode trees = Json.object();
    private final List<InputItem> input = new ArrayList<>();

    /** Throws {@link OpenAiError} unless {@code bytes} is one JSON object. */
    public ResponsesRequest(byte[] bytes, Limits limits) {
        body = Json.utf8(bytes);
        try (JsonParser in = Json.factory(limits.maxJsonDepth()).createParser(body)) {
            if (in.nextToken() != JsonToken.START_OBJECT
                    || in.currentTokenLocation().getByteOffset() < 0) {
                throw unreadable("must be a JSON object in UTF-8");
            }
            for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
                readField(name, in);
            }
            if (in.nextToken() != null) {
                throw unreadable("holds more than one JSON value");
            }
        } catch (StreamConstraintsException e) {
            throw unreadable("is nested deeper than max_json_depth, %d, or has a number or a key that is too long"
                    .formatted(limits.maxJsonDepth()));
        } catch (IOException | NumberFormatException e) {
            // Jackson's own message may quote the text.
            throw unreadable("is not valid JSON");
        }
    }

    private void readField(String name, JsonParser in) throws IOException {
        if (fields.containsKey(name)) {
            throw unreadable("has the key " + Refusal.quoted(name) + " twice");
        }
        if (in.nextToken() == JsonToken.START_ARRAY && name.equals(INPUT)) {
            while (in.nextToken() != JsonToken.END_ARRAY) {
                input.add(readValue(in));
            }
            fields.put(name, RawJson.of("[]"));
            trees.putArray(name);
            return;
        }
        InputItem value = readValue(in);
        fields.put(name, value.json());
        trees.set(name, value.tree());
        if (name.equals(INPUT) && value.tree().isTextual()) {
            input.add(InputItem.userMessage(value.tree().textValue()));
        } else if (name.equals(INPUT) && !value.tree().isNull()) {
            throw OpenAiError.wrongType(INPUT, "a string or an array of input items");
        }
    }

    private InputItem readValue(JsonParser in) throws IOException {
        boolean struct = in.currentToken() != null && in.currentToken().isStructStart();
        int start = (int) in.currentTokenLocation().getByteOffset();
        JsonNode tree = Json.MAPPER.readerFor(JsonNode.class).readValue(in);
        int end = (int) in.currentLocation().getByteOffset();
        return struct ? new InputItem(new RawJson(Arrays.copyOfRange(body, start, end)), tree) : InputItem.of(tree);
    }

    private static OpenAiError unreadable(String fault) {
        return OpenAiError.invalid("invalid_json", null, "The request body " + fault + ".");
    }

    public JsonNode field(String name) {
        return trees.path(name);
    }

    public boolean has(String name) {
        return trees.hasNonNull(name);
    }

    /** The items, with a string as one user message. */
    public List<InputItem> input() {
        return input;
    }

    public boolean streams() {
        return field("stream").booleanValue();
    }

    public String model() {
        return text("model").filter(name -> !name.isBlank()).orElseThrow(() -> OpenAiError.missing("model"));
    }

    public Optional<String> previousResponseId() {
        return text(PREVIOUS);
    }

    /** What the model reads beside the items. */
    public long overheadTokens() {
        return Stream.of(field("instructions"), field("tools"))
                .filter(value -> value.isTextual() || !value.isEmpty())
                .mapToLong(value -> Tokens.of(value.isTextual() ? value.textValue() : value.toString()))
                .sum();
    }

    /** Whether the last item asks for a compaction. Throws {@link OpenAiError} for a trigger anywhere else. */
    public boolean endsWithTrigger() {
        long triggers = input.stream().filter(InputItem::isTrigger).count();
        if (triggers > 1) {
            throw OpenAiError.invalid("invalid_value", INPUT, "Only one 'compaction_trigger' item may be provided.");
        }
        if (triggers == 1 && !input.get(input.size() - 1).isTrigger()) {
            throw OpenAiError.invalid(
                    "invalid_value", INPUT, "The 'compaction_trigger' item must be the final input item.");
        }
        return triggers == 1;
    }

    /** The lowest threshold that {@code context_management} asks for; {@code usual} for an entry that names none. */
    public OptionalLong threshold(long usual) {
        JsonNode entries = field(MANAGEMENT);
        if (has(MANAGEMENT) && !entries.isArray()) {
            throw OpenAiError.wrongType(MANAGEMENT, "an array of objects");
        }
        return IntStream.range(0, entries.size())
                .mapToLong(i -> thresholdOf(entries.get(i), MANAGEMENT + "[" + i + "]", usual))
                .min();
    }

    private static long thresholdOf(JsonNode entry, String path, long usual) {
        if (!entry.path("type").asText().equals("compaction")) {
            throw OpenAiError.invalid(
                    "invalid_value",
                    path + ".type",
                    "Invalid '" + path + ".type': the supported value is 'compaction'.");
        }
        if (!entry.hasNonNull("compact_threshold")) {
            return usual;
        }
        JsonNode value = entry.path("compact_threshold");
        String param = path + ".compact_threshold";
        if (!value.canConvertToLong() || !value.canConvertToExactIntegral()) {
            throw OpenAiError.wrongType(param, "an integer");
        }
        if (value.longValue() < LEAST_THRESHOLD) {
            throw OpenAiError.invalid(
                    "integer_below_min_value",
                    param,
                    "Invalid '%s': integer below minimum value. Expected a value >= %d, but got %d instead."
                            .formatted(param, LEAST_THRESHOLD, value.longValue()));
        }
        return value.longValue();
    }

    /** The body with other items and without some fields; the very bytes that arrived if that changes nothing. */
    public byte[] rewritten(List<InputItem> items, Set<String> without) {
        boolean sameItems = InputItem.raw(items).equals(InputItem.raw(input));
        if (sameItems && Collections.disjoint(without, fields.keySet())) {
            return body;
        }
        Map<String, Object> changed = new LinkedHashMap<>(fields);
        changed.keySet().removeAll(without);
        if (!sameItems || field(INPUT).isArray()) {
            changed.put(INPUT, InputItem.raw(items));
        }
        return Json.bytes(changed);
    }

    private Optional<String> text(String name) {
        if (has(name) && !field(name).isTextual()) {
            throw OpenAiError.wrongType(name, "a string");
        }
        return Optional.ofNullable(field(name).textValue());
    }
}
