package io.compactor.provider.dialect;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.provider.Api;
import io.compactor.provider.SummarizerSettings;
import io.compactor.records.CompactionRequest.Prefix;
import io.compactor.summary.Prompt;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Anthropic's Messages API, with on-demand compaction. */
record AnthropicDialect(SummarizerSettings settings) implements Dialect {
    private static final String PATH = "/messages";
    private static final String COMPACTION = "compaction";
    private static final List<String> ON_DEMAND = List.of("compact-2026-09-04");
    private static final int MOST_CACHE_MARKS = 4;

    /** Anthropic caches only what is marked, so this request pays for no cache write. */
    @Override
    public Post standalone(String model, Prompt prompt, int outputCap) {
        ObjectNode body = body(model, outputCap).put("system", prompt.system());
        body.putArray("messages").addObject().put("role", "user").put("content", prompt.user());
        return new Post(PATH, body);
    }

    @Override
    public Post withContext(String model, Prefix context, String instruction, int outputCap) {
        ObjectNode body = body(model, outputCap);
        Dialect.putVerbatim(body, "system", context.system());
        // No tool_choice: changing it would lose the cached messages.
        Dialect.putTools(body, context);
        ArrayNode messages = Dialect.addVerbatim(body.putArray("messages"), context.items());
        if (settings.api() == Api.ANTHROPIC_COMPACT) {
            body.putObject(COMPACTION).put("type", "summarize").put("instructions", instruction);
            return new Post(PATH, body, ON_DEMAND);
        }
        ObjectNode text = messages.addObject()
                .put("role", "user")
                .putArray("content")
                .addObject()
                .put("type", "text")
                .put("text", instruction);
        // The cache is searched only backwards from a mark, and the view has none. One on our own block finds the
        // agent's entry and leaves the agent's items as they are.
        if (cacheMarks(context.system()) + cacheMarks(context.tools()) < MOST_CACHE_MARKS) {
            text.putObject("cache_control").put("type", "ephemeral");
        }
        return new Post(PATH, body, startsWithCompaction(context) ? ON_DEMAND : List.of());
    }

    private ObjectNode body(String model, int outputCap) {
        ObjectNode body = Json.object().put("model", model).put("max_tokens", outputCap);
        return settings.stream() ? body.put("stream", true) : body;
    }

    private static long cacheMarks(@Nullable RawJson blocks) {
        Stream<JsonNode> all = blocks == null ? Stream.empty() : blocks.tree().valueStream();
        return all.filter(block -> block.hasNonNull("cache_control")).count();
    }

    private static boolean startsWithCompaction(Prefix context) {
        JsonNode first = context.items().get(0).tree();
        return first.path("content").path(0).path("type").asText("").equals(COMPACTION)
                && Format.anthropic().compactionMustLead(first);
    }

    @Override
    public JsonNode fromEvents(List<JsonNode> events) {
        ObjectNode response = Json.object();
        ObjectNode usage = response.putObject("usage");
        ArrayNode content = response.putArray("content");
        StringBuilder text = new StringBuilder();
        String reason = "";
        for (JsonNode event : events) {
            JsonNode delta = event.path("delta");
            switch (event.path("type").asText("")) {
                case "message_start" -> overwrite(usage, event.path("message").path("usage"));
                case "content_block_start" -> {
                    JsonNode block = event.path("content_block");
                    if (block.path("type").asText("").equals("text")) {
                        text.append(block.path("text").asText(""));
                    } else if (block.isObject()) {
                        content.add(block);
                    }
                }
                case "content_block_delta" -> {
                    text.append(delta.path("text").asText(""));
                    if (delta.path("type").asText("").equals("compaction_delta")
                            && content.path(content.size() - 1) instanceof ObjectNode block) {
                        overwrite(block, delta);
                        block.put("type", COMPACTION);
                    }
                }
                case "message_delta" -> {
                    reason = delta.path("stop_reason").asText(reason);
                    overwrite(usage, event.path("usage"));
                }
                case "message_stop" -> response.put("stop_reason", reason);
                default -> {}
            }
        }
        content.addObject().put("type", "text").put("text", text.toString());
        return response;
    }

    private static void overwrite(ObjectNode target, JsonNode values) {
        values.properties().stream()
                .filter(field -> !field.getValue().isNull())
                .forEach(field -> target.set(field.getKey(), field.getValue()));
    }

    @Override
    public Answer read(JsonNode response, boolean compaction) {
        JsonNode content = response.path("content");
        return switch (response.path("stop_reason").asText("")) {
            case "end_turn", "stop_sequence", COMPACTION -> compaction ? compactionIn(content) : textIn(content);
            case "max_tokens" -> Answer.TRUNCATED;
            // Asking for a shorter answer would not help as surely as sending less.
            case "model_context_window_exceeded" -> Answer.NO_ROOM;
            case "refusal" -> Answer.REFUSED;
            case "tool_use", "pause_turn" -> Answer.TOOL_CALL;
            default -> Answer.UNFINISHED;
        };
    }

    private static Answer compactionIn(JsonNode content) {
        for (JsonNode block : content) {
            if (block.path("type").asText("").equals(COMPACTION)
                    && !block.path("content").asText("").isBlank()) {
                ObjectNode message = Json.object().put("role", "assistant");
                message.putArray("content").add(block);
                return new Answer.Compaction(RawJson.of(message));
            }
        }
        return Answer.NO_COMPACTION;
    }

    @Override
    public String written(JsonNode response) {
        return String.join("", response.path("content").findValuesAsText("text"));
    }

    private static Answer textIn(JsonNode content) {
        StringBuilder text = new StringBuilder();
        for (JsonNode block : content) {
            String type = block.path("type").asText("");
            if (type.endsWith("tool_use")) {
                return Answer.TOOL_CALL;
            }
            text.append(type.equals("text") ? block.path("text").asText("") : "");
        }
        return Answer.text(text.toString());
    }
}
