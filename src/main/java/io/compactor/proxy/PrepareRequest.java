package io.compactor.proxy;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.provider.dialect.Overflow;
import io.compactor.proxy.delta.Delta;
import io.compactor.records.EventReader;
import io.compactor.records.Fields;
import io.compactor.records.Policy;
import io.compactor.records.Refusal;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The body of {@code POST /v1/prepare}.
 *
 * @param request the provider's request, with the bytes that it came with
 * @param overflow what the provider said of the request that was prepared last, if it found that too long
 * @param since the cursor of an earlier answer, and with it {@code delta} what {@code request} leaves out
 * @param fields all but {@code request}
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record PrepareRequest(
        Format format,
        byte[] request,
        @Nullable String sessionId,
        ObjectNode policy,
        Map<String, String> metadata,
        Overflow.@Nullable Figures overflow,
        @Nullable String since,
        Delta delta,
        ObjectNode fields) {
    private static final List<String> SMALL_FIELDS =
            List.of("format", "session_id", "policy", "metadata", "overflow", "since", "items_from", "same");

    /** A tree takes many times the room of its text, so no field but the request may be longer. */
    static final int MOST_FIELD_BYTES = 256 * 1024;

    /** Throws {@link Refusal}. */
    static PrepareRequest read(byte[] body) {
        ObjectNode fields = Json.object();
        byte[] request = split(Json.utf8(body), fields);
        Fields in = new Fields(fields, Refusal.Code.INVALID_FIELD);
        Format format = Format.named(fields.path("format").asText())
                .orElseThrow(() -> in.wrong("format", "chat, responses or anthropic"));
        if (request.length == 0) {
            throw in.wrong("request", "an object: the body of the provider's request");
        }
        for (String name : List.of("session_id", "since")) {
            if (fields.hasNonNull(name) && !fields.get(name).isTextual()) {
                throw in.wrong(name, "a string");
            }
        }
        Delta delta = deltaIn(in);
        if (!delta.equals(Delta.WHOLE) && !fields.hasNonNull("since")) {
            throw in.wrong("since", "given with `items_from` or `same`");
        }
        return new PrepareRequest(
                format,
                request,
                fields.path("session_id").textValue(),
                objectIn(in, "policy").orElseGet(Json::object),
                EventReader.metadata(in),
                objectIn(in, "overflow").map(PrepareRequest::figures).orElse(null),
                fields.path("since").textValue(),
                delta,
                fields);
    }

    /** The body for another instance, which does not see the headers that may have named the session. */
    byte[] naming(@Nullable String session) {
        return Json.bytes(fields.deepCopy().put("session_id", session).putPOJO("request", new RawJson(request)));
    }

    private static Delta deltaIn(Fields in) {
        JsonNode same = in.value("same").orElseGet(Json::array);
        if (!same.isArray() || !same.valueStream().allMatch(JsonNode::isTextual)) {
            throw in.wrong("same", "a list of field names");
        }
        return new Delta(
                in.whole("items_from", 0, Integer.MAX_VALUE).orElse(0L).intValue(),
                same.valueStream().map(JsonNode::textValue).toList());
    }

    /** Returns the request's bytes, or none, and puts the other fields into {@code fields}. */
    private static byte[] split(byte[] body, ObjectNode fields) {
        byte[] request = new byte[0];
        try (JsonParser in = Json.MAPPER.createParser(body)) {
            if (in.nextToken() != JsonToken.START_OBJECT) {
                throw new Refusal(Refusal.Code.INVALID_JSON, "the body must be a JSON object");
            }
            for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
                JsonToken first = in.nextToken();
                int start = (int) in.currentTokenLocation().getByteOffset();
                if (name.equals("request")) {
                    in.skipChildren();
                    request = first == JsonToken.START_OBJECT
                            ? Arrays.copyOfRange(
                                    body, start, (int) in.currentLocation().getByteOffset())
                            : new byte[0];
                } else if (SMALL_FIELDS.contains(name)) {
                    // A number cannot be read by itself from the middle of a document, and the parser bounds its
                    // length.
                    fields.set(name, first.isNumeric() ? in.readValueAsTree() : small(body, start, name));
                    in.skipChildren();
                } else {
                    throw new Refusal(
                            Refusal.Code.UNKNOWN_FIELD, Refusal.quoted(name) + " is not a field of this request");
                }
            }
            if (in.nextToken() != null) {
                throw new Refusal(Refusal.Code.INVALID_JSON, "the body holds more than one JSON value");
            }
            return request;
        } catch (IOException | NumberFormatException e) {
            throw new Refusal(Refusal.Code.INVALID_JSON, "the body is not valid JSON");
        }
    }

    private static JsonNode small(byte[] body, int start, String name) {
        try {
            return Json.MAPPER.readTree(body, start, Math.min(MOST_FIELD_BYTES, body.length - start));
        } catch (IOException e) {
            throw new Refusal(
                    Refusal.Code.INVALID_JSON,
                    "`" + name + "` must be valid JSON of at most " + MOST_FIELD_BYTES + " bytes");
        }
    }

    private static Optional<ObjectNode> objectIn(Fields in, String name) {
        return in.value(name).map(value -> {
            if (value instanceof ObjectNode object) {
                return object;
            }
            throw in.wrong(name, "an object");
        });
    }

    private static Overflow.Figures figures(ObjectNode overflow) {
        Fields in = new Fields(overflow, Refusal.Code.INVALID_FIELD);
        in.allowOnly(List.of("limit", "tokens", "cause"), "`overflow`");
        Long limit = in.whole("limit", 1, Policy.MOST_TOKENS).orElse(null);
        Long tokens = in.whole("tokens", 1, Integer.MAX_VALUE).orElse(null);
        String cause =
                in.value("cause").map(JsonNode::asText).orElse(limit != null || tokens != null ? "tokens" : "bytes");
        return switch (cause) {
            case "tokens" -> new Overflow.Figures(limit, tokens);
            case "bytes" -> Overflow.Figures.TOO_LARGE;
            default -> throw in.wrong("cause", "tokens or bytes");
        };
    }
}
