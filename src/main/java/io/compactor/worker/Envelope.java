package io.compactor.worker;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.CompactionResult;
import io.compactor.records.EventReader;
import io.compactor.records.Failure;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The few fields of a request that it takes to queue it, and to answer it even if the rest cannot be read. */
record Envelope(
        int schemaVersion,
        String sessionId,
        long incarnation,
        String requestId,
        int attempt,
        String summarizer,
        int targetTokens) {
    private static final int LONGEST_FIELD = 1_024;
    private static final Set<String> FIELDS = Set.of(
            "schema_version", "session_id", "incarnation", "request_id", "attempt", "summarizer", "target_tokens");

    /** Returns empty if the record lacks the fields that a result needs to name its request. */
    static Optional<Envelope> read(byte @Nullable [] value) {
        if (value == null) {
            return Optional.empty();
        }
        try (JsonParser in = Json.MAPPER.createParser(value)) {
            return Optional.of(Json.MAPPER.treeToValue(fieldsIn(in), Envelope.class))
                    .filter(read -> isName(read.sessionId) && isName(read.requestId) && isName(read.summarizer));
        } catch (IOException | NumberFormatException e) {
            return Optional.empty();
        }
    }

    /** Reads no further than it must, since the consumer's one thread does this for every request. */
    private static ObjectNode fieldsIn(JsonParser in) throws IOException {
        ObjectNode fields = Json.object();
        boolean object = in.nextToken() == JsonToken.START_OBJECT;
        while (object && fields.size() < FIELDS.size() && in.nextToken() == JsonToken.FIELD_NAME) {
            String name = in.currentName();
            in.nextToken();
            if (FIELDS.contains(name)) {
                fields.set(name, in.readValueAsTree());
            } else {
                in.skipChildren();
            }
        }
        return fields;
    }

    private static boolean isName(@Nullable String field) {
        return field != null && !field.isEmpty() && field.length() <= LONGEST_FIELD;
    }

    boolean isNewer() {
        return schemaVersion > EventReader.SCHEMA_VERSION;
    }

    /** Whether the two are attempts that would send the model the same thing. */
    boolean asksTheSameAs(Envelope other) {
        return incarnation == other.incarnation
                && requestId.equals(other.requestId)
                && summarizer.equals(other.summarizer)
                && targetTokens == other.targetTokens;
    }

    CompactionResult failed(Failure.Type type, String message) {
        return new CompactionResult(
                EventReader.SCHEMA_VERSION,
                sessionId,
                requestId,
                attempt,
                null,
                null,
                Failure.of(type, message),
                null,
                null,
                null,
                null,
                null,
                null);
    }
}
