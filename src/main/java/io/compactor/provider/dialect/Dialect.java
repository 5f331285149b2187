package io.compactor.provider.dialect;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.provider.SummarizerSettings;
import io.compactor.records.CompactionRequest.Prefix;
import io.compactor.summary.Prompt;
import io.compactor.transcript.RawJson;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes one API's requests and reads its answers. It has no state, and sends a session's JSON byte for byte. */
public sealed interface Dialect permits ChatDialect, ResponsesDialect, AnthropicDialect {
    static Dialect of(SummarizerSettings settings) {
        return switch (settings.api()) {
            case CHAT -> new ChatDialect(settings);
            case RESPONSES, RESPONSES_COMPACT, RESPONSES_TRIGGER -> new ResponsesDialect(settings);
            case ANTHROPIC, ANTHROPIC_COMPACT -> new AnthropicDialect(settings);
        };
    }

    /** A one-off request with no tools. */
    Post standalone(String model, Prompt prompt, int outputCap);

    /** The session's own context, for a summary from the cache or for the provider to compact, as configured. */
    Post withContext(String model, Prefix context, String instruction, int outputCap);

    /** The response that a stream's events add up to. None of them is an error. */
    JsonNode fromEvents(List<JsonNode> events);

    /** Reads a response that is no error. {@code compaction} says that one was asked for instead of text. */
    Answer read(JsonNode response, boolean compaction);

    /** The text of a response, however it ended. */
    String written(JsonNode response);

    static void putVerbatim(ObjectNode body, String field, @Nullable RawJson value) {
        if (value != null) {
            body.putPOJO(field, value);
        }
    }

    static ArrayNode addVerbatim(ArrayNode list, List<RawJson> items) {
        items.forEach(list::addPOJO);
        return list;
    }

    /** Sends the tools, which are part of the cached prefix. An empty list is left out, since OpenAI refuses one. */
    static boolean putTools(ObjectNode body, Prefix context) {
        RawJson tools = context.tools();
        if (tools == null || tools.tree().isEmpty()) {
            return false;
        }
        body.putPOJO("tools", tools);
        return true;
    }

    /**
     * One request to a model API.
     *
     * @param path below the base URL
     * @param betas the values that it needs in {@code anthropic-beta}
     */
    record Post(String path, ObjectNode body, List<String> betas) {
        public Post(String path, ObjectNode body) {
            this(path, body, List.of());
        }
    }
}
