package io.compactor.provider.dialect;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.provider.SummarizerSettings;
import io.compactor.records.CompactionRequest.Prefix;
import io.compactor.summary.Prompt;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.util.List;

/** Chat Completions, as OpenAI, Azure, vLLM, llama.cpp and Ollama speak it. */
record ChatDialect(SummarizerSettings settings) implements Dialect {
    private static final String PATH = "/chat/completions";

    @Override
    public Post standalone(String model, Prompt prompt, int outputCap) {
        ObjectNode body = body(model, outputCap);
        OpenAiModels.avoidCacheWrite(settings, model, body);
        ArrayNode messages = body.putArray("messages");
        messages.addObject().put("role", "system").put("content", prompt.system());
        messages.addObject().put("role", "user").put("content", prompt.user());
        return new Post(PATH, body);
    }

    @Override
    public Post withContext(String model, Prefix context, String instruction, int outputCap) {
        ObjectNode body = body(model, outputCap);
        if (Dialect.putTools(body, context)) {
            body.put("tool_choice", "none");
        }
        ArrayNode messages = body.putArray("messages");
        RawJson system = context.system();
        if (system != null) {
            messages.addObject().put("role", "system").putPOJO("content", system);
        }
        Dialect.addVerbatim(messages, context.items());
        messages.addObject().put("role", "user").put("content", instruction);
        return new Post(PATH, body);
    }

    private ObjectNode body(String model, int outputCap) {
        ObjectNode body = Json.object().put("model", model).put(OpenAiModels.chatCapField(settings, model), outputCap);
        if (settings.stream()) {
            body.put("stream", true).putObject("stream_options").put("include_usage", true);
        }
        return body;
    }

    @Override
    public JsonNode fromEvents(List<JsonNode> events) {
        ObjectNode response = Json.object();
        ObjectNode choice = response.putArray("choices").addObject().put("finish_reason", "unfinished");
        ObjectNode message = choice.putObject("message");
        StringBuilder text = new StringBuilder();
        for (JsonNode chunk : events) {
            JsonNode piece = chunk.path("choices").path(0);
            JsonNode delta = piece.path("delta");
            text.append(text(delta.path("content")));
            for (String field : List.of("refusal", "tool_calls", "function_call")) {
                if (isSet(delta.path(field))) {
                    message.set(field, delta.get(field));
                }
            }
            if (isSet(piece.path("finish_reason"))) {
                choice.set("finish_reason", piece.get("finish_reason"));
            }
            if (chunk.hasNonNull("usage")) {
                response.set("usage", chunk.get("usage"));
            }
        }
        message.put("content", text.toString());
        return response;
    }

    @Override
    public Answer read(JsonNode response, boolean compaction) {
        JsonNode choice = response.path("choices").path(0);
        JsonNode message = choice.path("message");
        String reason = choice.path("finish_reason").asText("");
        if (isSet(message.path("refusal")) || reason.equals("content_filter")) {
            return Answer.REFUSED;
        }
        if (isSet(message.path("tool_calls")) || isSet(message.path("function_call"))) {
            return Answer.TOOL_CALL;
        }
        return switch (reason) {
            case "length", "model_length", "max_tokens" -> Answer.TRUNCATED;
            case "model_context_window_exceeded" -> Answer.NO_ROOM;
            case "tool_calls", "function_call" -> Answer.TOOL_CALL;
            // Compatible servers have their own words for a natural end, or give none.
            case "stop", "eos", "eos_token", "end_turn", "stop_sequence", "" ->
                message.isObject() ? Answer.text(text(message.path("content"))) : Answer.UNFINISHED;
            default -> Answer.UNFINISHED;
        };
    }

    @Override
    public String written(JsonNode response) {
        return text(response.at("/choices/0/message/content"));
    }

    private static boolean isSet(JsonNode value) {
        return value.isTextual() ? !value.asText().isEmpty() : !value.isEmpty();
    }

    private static String text(JsonNode content) {
        StringBuilder text = new StringBuilder(content.isTextual() ? content.asText() : "");
        for (JsonNode part : content) {
            if (part.path("type").asText("").equals("text")) {
                text.append(part.path("text").asText(""));
            }
        }
        return text.toString();
    }
}
