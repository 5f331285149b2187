package io.compactor.provider.dialect;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.provider.Api;
import io.compactor.provider.SummarizerSettings;
import io.compactor.records.CompactionRequest.Prefix;
import io.compactor.summary.Prompt;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** OpenAI's Responses API, with its two ways to compact. */
record ResponsesDialect(SummarizerSettings settings) implements Dialect {
    private static final String PATH = "/responses";
    private static final int SMALLEST_CAP = 16;
    private static final Set<String> LAST_EVENTS =
            Set.of("response.completed", "response.incomplete", "response.failed");

    @Override
    public Post standalone(String model, Prompt prompt, int outputCap) {
        ObjectNode body = forText(Json.object().put("model", model), outputCap);
        OpenAiModels.avoidCacheWrite(settings, model, body);
        body.put("instructions", prompt.system());
        body.putArray("input").addObject().put("role", "user").put("content", prompt.user());
        return new Post(PATH, body);
    }

    @Override
    public Post withContext(String model, Prefix context, String instruction, int outputCap) {
        ObjectNode body = Json.object().put("model", model);
        Dialect.putVerbatim(body, "instructions", context.system());
        boolean hasTools = Dialect.putTools(body, context);
        ArrayNode input = Dialect.addVerbatim(body.putArray("input"), context.items());
        if (settings.api() == Api.RESPONSES_COMPACT) {
            return new Post(PATH + "/compact", body);
        }
        if (settings.api() == Api.RESPONSES_TRIGGER) {
            // No output cap: beside a trigger, one below 20,000 is refused.
            input.addObject().put("type", "compaction_trigger");
            return new Post(PATH, body.put("store", false).put("stream", true));
        }
        input.addObject().put("role", "user").put("content", instruction);
        if (hasTools) {
            body.put("tool_choice", "none");
        }
        return new Post(PATH, forText(body, outputCap));
    }

    private ObjectNode forText(ObjectNode body, int outputCap) {
        body.put("store", false).put("max_output_tokens", Math.max(SMALLEST_CAP, outputCap));
        return settings.stream() ? body.put("stream", true) : body;
    }

    /** Some servers leave items out of the last event, so those that were streamed take precedence. */
    @Override
    public JsonNode fromEvents(List<JsonNode> events) {
        ArrayNode output = Json.array();
        StringBuilder soFar = new StringBuilder();
        for (JsonNode event : events) {
            String type = event.path("type").asText("");
            if (type.equals("response.output_text.delta")) {
                soFar.append(event.path("delta").asText(""));
            } else if (type.equals("response.output_item.done") && event.has("item")) {
                output.add(event.get("item"));
            } else if (LAST_EVENTS.contains(type) && event.path("response") instanceof ObjectNode response) {
                if (!response.hasNonNull("status")) {
                    response.put("status", type.substring("response.".length()));
                }
                return output.isEmpty() ? response : response.set("output", output);
            }
        }
        ObjectNode unfinished = Json.object().put("status", "in_progress");
        unfinished
                .putArray("output")
                .addObject()
                .putArray("content")
                .addObject()
                .put("text", soFar.toString());
        return unfinished;
    }

    @Override
    public Answer read(JsonNode response, boolean compaction) {
        String status = response.path("status").asText("completed");
        if (status.equals("incomplete")) {
            String reason = response.path("incomplete_details").path("reason").asText("");
            return reason.equals("content_filter") ? Answer.REFUSED : Answer.TRUNCATED;
        }
        JsonNode output = response.path("output");
        if (!status.equals("completed") || !output.isArray()) {
            return Answer.UNFINISHED;
        }
        return compaction ? compactionIn(output) : textIn(output);
    }

    @Override
    public String written(JsonNode response) {
        return response.path("output")
                .valueStream()
                .filter(item -> item.path("type").asText("message").equals("message"))
                .flatMap(item -> item.findValuesAsText("text").stream())
                .collect(Collectors.joining());
    }

    /** The user messages that come with the item are left out: the view keeps its own, within the policy's budget. */
    private static Answer compactionIn(JsonNode output) {
        Answer newest = Answer.NO_COMPACTION;
        for (JsonNode item : output) {
            JsonNode sealed = item.path("encrypted_content");
            if (item.path("type").asText("").matches("compaction(_summary)?")
                    && sealed.isTextual()
                    && !sealed.asText().isBlank()) {
                newest = new Answer.Compaction(RawJson.of(item));
            }
        }
        return newest;
    }

    private static Answer textIn(JsonNode output) {
        StringBuilder text = new StringBuilder();
        for (JsonNode item : output) {
            String type = item.path("type").asText("message");
            if (type.endsWith("_call") || type.equals("mcp_approval_request") || type.equals("program")) {
                return Answer.TOOL_CALL;
            }
            if (!type.equals("message")) {
                continue;
            }
            boolean aside = item.path("phase").asText("").equals("commentary");
            for (JsonNode part : item.path("content")) {
                if (part.path("type").asText("").equals("refusal")) {
                    return Answer.REFUSED;
                }
                text.append(aside ? "" : part.path("text").asText(""));
            }
            text.append('\n');
        }
        return Answer.text(text.toString());
    }
}
