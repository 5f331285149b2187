package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Joins the pieces that a log writes one by one into Anthropic messages: a response, then one with all its results. */
final class AnthropicTurns {
    private final RecordingBuilder recording;
    private final List<String> openCalls = new ArrayList<>();
    private @Nullable ArrayNode response;
    private @Nullable ArrayNode results;

    AnthropicTurns(RecordingBuilder recording) {
        this.recording = recording;
    }

    /** A message's content as blocks, without the blank text that the API refuses. */
    static List<JsonNode> blocks(Entry source, JsonNode content) {
        if (!content.isTextual() && !content.isArray()) {
            throw new LogException(source.line(), "a message's `content` must be a string or a list");
        }
        List<JsonNode> blocks = content.isTextual()
                ? List.of(text(content.textValue()))
                : content.valueStream().toList();
        if (!blocks.stream().allMatch(block -> block.has("type"))) {
            throw new LogException(source.line(), "each block of `content` needs a `type`");
        }
        return blocks.stream()
                .filter(block ->
                        !is(block, "text") || !block.path("text").asText("").isBlank())
                .toList();
    }

    static ObjectNode text(String text) {
        return Json.object().put("type", "text").put("text", text);
    }

    static List<JsonNode> textUnlessBlank(String text) {
        return text.isBlank() ? List.of() : List.of(text(text));
    }

    /** Claude refuses thinking that it has not signed, as from an aborted turn or another provider, so that is text. */
    static List<JsonNode> thinking(String text, String signature) {
        return signature.isEmpty()
                ? textUnlessBlank(text)
                : List.of(Json.object()
                        .put("type", "thinking")
                        .put("thinking", text)
                        .put("signature", signature));
    }

    static ObjectNode call(String id, String name, JsonNode input) {
        return Json.object()
                .put("type", "tool_use")
                .put("id", id)
                .put("name", name)
                .set("input", input.isObject() ? input : Json.object());
    }

    static ObjectNode result(String callId, List<JsonNode> content, boolean failed) {
        ObjectNode result = Json.object().put("type", "tool_result").put("tool_use_id", callId);
        result.putArray("content").addAll(content);
        return failed ? result.put("is_error", true) : result;
    }

    /** An image or a PDF. */
    static ObjectNode media(String mediaType, String base64) {
        ObjectNode block = Json.object().put("type", mediaType.equals("application/pdf") ? "document" : "image");
        block.putObject("source")
                .put("type", "base64")
                .put("media_type", mediaType)
                .put("data", base64);
        return block;
    }

    /** A command that the user ran beside the agent. */
    static ObjectNode shellRun(String command, String output, int exitCode) {
        return text("$ " + command + "\n" + output + (exitCode == 0 ? "" : "\nExit code " + exitCode));
    }

    static ObjectNode usage(JsonNode tokens, JsonNode cacheRead, JsonNode cacheWrite) {
        return Json.object()
                .put("input_tokens", tokens.path("input").asLong())
                .put("cache_read_input_tokens", cacheRead.asLong())
                .put("cache_creation_input_tokens", cacheWrite.asLong())
                .put("output_tokens", tokens.path("output").asLong());
    }

    static boolean isResult(JsonNode block) {
        return is(block, "tool_result");
    }

    /** Ends the turn, so that nothing more joins its messages. */
    void close() {
        openCalls.clear();
        response = null;
        results = null;
    }

    /** Whether {@link #extendResponse} has a response to add to. */
    boolean hasResponse() {
        return response != null;
    }

    void addResponse(Entry source, List<JsonNode> blocks) {
        close();
        ObjectNode message = Json.object().put("role", "assistant");
        response = message.putArray("content");
        recording.addResponse(source, message);
        extendResponse(blocks);
    }

    void extendResponse(List<JsonNode> blocks) {
        if (response != null) {
            response.addAll(blocks);
            blocks.stream()
                    .filter(block -> is(block, "tool_use"))
                    .forEach(call -> openCalls.add(call.path("id").asText("")));
        }
    }

    void addPrompt(Entry source, List<JsonNode> blocks) {
        if (!blocks.isEmpty()) {
            close();
            addUser(source, blocks);
        }
    }

    /** Adds results, or text that the client injects. Neither ends the turn, so results that follow still pair. */
    void addWithinTurn(Entry source, List<JsonNode> blocks) {
        boolean answers = false;
        for (JsonNode block : blocks) {
            answers |= isResult(block)
                    && openCalls.remove(block.path("tool_use_id").asText(""));
        }
        if (blocks.isEmpty()) {
            return;
        }
        if (results == null && (answers || !openCalls.isEmpty())) {
            results = addUser(source, blocks);
        } else if (results != null && answers) {
            int leading = (int)
                    results.valueStream().takeWhile(AnthropicTurns::isResult).count();
            for (JsonNode block : blocks) {
                results.insert(isResult(block) ? leading++ : results.size(), block);
            }
        } else {
            addUser(source, blocks);
        }
    }

    private ArrayNode addUser(Entry source, List<JsonNode> blocks) {
        ObjectNode message = Json.object().put("role", "user");
        recording.addInput(source, message);
        return message.putArray("content").addAll(blocks);
    }

    private static boolean is(JsonNode block, String type) {
        return block.path("type").asText("").equals(type);
    }
}
