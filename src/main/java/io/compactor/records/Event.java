package io.compactor.records;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Usage;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One value of {@code conversation-events}, checked as far as that is possible without its session.
 *
 * @param metadata has null for a key that is to be removed
 * @param trees the parsed {@code items}, so that nobody parses them again
 * @param policy the fields to change
 * @param instructions of a {@code compact}
 * @param seqs of a {@code pin} or {@code unpin}
 * @param to the target of a {@code rewind}
 * @param history of a {@code history} or {@code usage}: where in its conversation it belongs
 * @param json the whole event as it was read or built, so that nobody writes it again
 */
public record Event(
        Type type,
        @Nullable String eventId,
        @Nullable Long ifVersion,
        boolean create,
        Map<String, String> metadata,
        @Nullable Format format,
        List<RawJson> items,
        List<JsonNode> trees,
        Usage usage,
        @Nullable Long generation,
        @Nullable String model,
        @Nullable RawJson system,
        @Nullable RawJson tools,
        @Nullable Boolean pin,
        @Nullable JsonNode policy,
        boolean publish,
        @Nullable String instructions,
        List<Long> seqs,
        long to,
        boolean summarize,
        @Internal @Nullable JsonNode usageAsSent,
        @Internal @Nullable JsonNode history,
        @Internal @Nullable RawJson json) {
    public Event(
            Type type,
            @Nullable String eventId,
            @Nullable Long ifVersion,
            boolean create,
            Map<String, String> metadata,
            @Nullable Format format,
            List<RawJson> items,
            List<JsonNode> trees,
            Usage usage,
            @Nullable Long generation,
            @Nullable String model,
            @Nullable RawJson system,
            @Nullable RawJson tools,
            @Nullable Boolean pin,
            @Nullable JsonNode policy,
            boolean publish,
            @Nullable String instructions,
            List<Long> seqs,
            long to,
            boolean summarize) {
        this(
                type,
                eventId,
                ifVersion,
                create,
                metadata,
                format,
                items,
                trees,
                usage,
                generation,
                model,
                system,
                tools,
                pin,
                policy,
                publish,
                instructions,
                seqs,
                to,
                summarize,
                null,
                null,
                null);
    }

    /** The order is stored: add new types at the end. */
    public enum Type implements Named {
        APPEND,
        COMPACT,
        PIN,
        UNPIN,
        REWIND,
        DELETE,
        /** Items of a whole history, with their place in its conversation. */
        @Internal
        HISTORY,
        /** What the provider counted for a request that was matched to the session. */
        USAGE,
        /** One part of a fork or an import. */
        @Internal
        IMPORT
    }

    /** Whether it may bring a session into being. */
    public boolean creates() {
        return create
                && type != Type.DELETE
                && type != Type.USAGE
                && (!items.isEmpty() || system != null || tools != null || policy != null);
    }

    @Internal
    public static Builder builder(Type type) {
        return new Builder().field("type", type);
    }

    /** Collects an event's fields under their names in JSON. Items keep their bytes. */
    @Internal
    public static final class Builder {
        private final ObjectNode fields = Json.object();
        private List<RawJson> items = List.of();

        private Builder() {}

        /** Sets any field but {@code items}. A null value leaves the field out. */
        public Builder field(String name, @Nullable Object value) {
            if (value == null) {
                fields.remove(name);
            } else {
                fields.set(name, value instanceof RawJson raw ? raw.tree() : Json.MAPPER.valueToTree(value));
            }
            return this;
        }

        public Builder eventId(String id) {
            return field("event_id", id);
        }

        public Builder format(Format format) {
            return field("format", format);
        }

        public Builder policy(JsonNode changes) {
            return field("policy", changes);
        }

        public Builder items(List<RawJson> appended) {
            items = List.copyOf(appended);
            return this;
        }

        /** Throws {@link Refusal} for a field that is wrong. The session checks the limits. */
        public Event build() {
            ObjectNode event = Json.object().setAll(fields);
            if (!items.isEmpty()) {
                items.forEach(event.putArray("items")::addPOJO);
            }
            List<JsonNode> trees = items.stream().map(RawJson::tree).toList();
            return EventReader.bind(fields.path("session_id").asText(), event, items, trees, RawJson.of(event));
        }
    }
}
