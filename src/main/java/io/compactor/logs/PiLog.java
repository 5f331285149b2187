package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * pi's session files, as Anthropic messages whichever provider answered. Version 1 is a list. From version 2 on every
 * entry names its parent, and one that doesn't follow the entry before it starts a branch.
 */
final class PiLog {
    private final RecordingBuilder recording = new RecordingBuilder(Format.anthropic());
    private final AnthropicTurns turns = new AnthropicTurns(recording);
    private final Map<String, Long> seqs = new HashMap<>();

    private PiLog() {}

    static boolean recognises(Entry entry) {
        return entry.type().equals("message") && entry.path("message").has("role");
    }

    static Recording read(List<Entry> entries) {
        PiLog log = new PiLog();
        String sessionId = "";
        for (Entry entry : entries) {
            if (entry.type().equals("session")) {
                sessionId = sessionId.isEmpty() ? entry.text("id") : sessionId;
            } else {
                log.add(entry);
            }
        }
        return log.recording.build(sessionId);
    }

    private void add(Entry entry) {
        long parent = entry.path("parentId").isNull() ? 0 : seqs.getOrDefault(entry.text("parentId"), recording.head());
        boolean branched = recording.rewind(entry, parent, entry.type().equals("branch_summary"));
        if (branched) {
            turns.close();
        }
        switch (entry.type()) {
            case "message" -> addMessage(entry, entry.path("message"));
            case "custom_message" -> turns.addWithinTurn(entry, blocks(entry, entry.json()));
            case "compaction" -> {
                recording.skipCompaction();
                addSummaryIf(recording.isEmpty(), entry, entry.json());
            }
            case "branch_summary" -> addSummaryIf(!branched, entry, entry.json());
            default -> {}
        }
        if (!entry.text("id").isEmpty()) {
            seqs.put(entry.text("id"), recording.head());
        }
    }

    /** A summary of something that the file doesn't hold is all that is left of it. */
    private void addSummaryIf(boolean originalIsMissing, Entry entry, JsonNode holder) {
        if (originalIsMissing && holder.path("summary").isTextual()) {
            turns.addPrompt(entry, AnthropicTurns.blocks(entry, holder.path("summary")));
        }
    }

    private void addMessage(Entry entry, JsonNode message) {
        switch (message.path("role").asText("")) {
            case "user" -> turns.addPrompt(entry, blocks(entry, message));
            case "assistant" -> addAssistant(entry, message);
            case "toolResult" -> turns.addWithinTurn(entry, List.of(result(entry, message)));
            case "custom", "hookMessage" -> turns.addWithinTurn(entry, blocks(entry, message));
            case "branchSummary", "compactionSummary" -> addSummaryIf(true, entry, message);
            case "bashExecution" -> {
                if (!message.path("excludeFromContext").asBoolean(false)) {
                    turns.addWithinTurn(entry, List.of(shellRun(message)));
                }
            }
            case "" -> throw new LogException(entry.line(), "a message needs a `role`");
            default -> {}
        }
    }

    private void addAssistant(Entry entry, JsonNode message) {
        List<JsonNode> blocks = blocks(entry, message);
        if (!blocks.isEmpty()) {
            recording.set("model", message.path("model"));
            turns.addResponse(entry, blocks);
            JsonNode used = message.path("usage");
            recording.report(Json.object()
                    .put("input_tokens", used.path("input").asLong())
                    .put("cache_read_input_tokens", used.path("cacheRead").asLong())
                    .put("cache_creation_input_tokens", used.path("cacheWrite").asLong())
                    .put("output_tokens", used.path("output").asLong()));
        }
    }

    private static ObjectNode result(Entry entry, JsonNode message) {
        ObjectNode result =
                Json.object().put("type", "tool_result").put("tool_use_id", callId(message.path("toolCallId")));
        result.putArray("content").addAll(blocks(entry, message));
        return message.path("isError").asBoolean(false) ? result.put("is_error", true) : result;
    }

    private static ObjectNode shellRun(JsonNode message) {
        int exitCode = message.path("exitCode").asInt(0);
        return AnthropicTurns.text("$ " + message.path("command").asText("") + "\n"
                + message.path("output").asText("") + (exitCode == 0 ? "" : "\nExit code " + exitCode));
    }

    private static List<JsonNode> blocks(Entry entry, JsonNode message) {
        List<JsonNode> blocks = new ArrayList<>();
        if (!message.hasNonNull("content")) {
            return blocks;
        }
        boolean byClaude = message.path("api").asText("anthropic").startsWith("anthropic");
        for (JsonNode block : AnthropicTurns.blocks(entry, message.path("content"))) {
            switch (block.path("type").asText("")) {
                case "text" -> blocks.add(AnthropicTurns.text(block.path("text").asText("")));
                case "thinking" -> addThinking(block, byClaude, blocks);
                case "toolCall" -> blocks.add(call(block));
                case "image" -> blocks.add(image(block));
                default -> blocks.add(block);
            }
        }
        return blocks;
    }

    /** Claude refuses thinking that it has not signed, as from an aborted turn or another provider. */
    private static void addThinking(JsonNode block, boolean byClaude, List<JsonNode> blocks) {
        String text = block.path("thinking").asText("");
        String signature = block.path("thinkingSignature").asText("");
        if (!byClaude || signature.isEmpty()) {
            if (!text.isBlank()) {
                blocks.add(AnthropicTurns.text(text));
            }
        } else if (block.path("redacted").asBoolean(false)) {
            blocks.add(Json.object().put("type", "redacted_thinking").put("data", signature));
        } else {
            blocks.add(
                    Json.object().put("type", "thinking").put("thinking", text).put("signature", signature));
        }
    }

    private static ObjectNode call(JsonNode block) {
        JsonNode arguments = block.path("arguments");
        return Json.object()
                .put("type", "tool_use")
                .put("id", callId(block.path("id")))
                .put("name", block.path("name").asText(""))
                .set("input", arguments.isObject() ? arguments : Json.object());
    }

    private static ObjectNode image(JsonNode block) {
        ObjectNode image = Json.object().put("type", "image");
        image.putObject("source")
                .put("type", "base64")
                .put("media_type", block.path("mimeType").asText(""))
                .put("data", block.path("data").asText(""));
        return image;
    }

    /** For OpenAI's models pi joins the call's id and its item's. A stream that broke early can leave none. */
    private static String callId(JsonNode id) {
        String callId = id.asText("").split("\\|", 2)[0];
        return callId.isEmpty() ? "call" : callId;
    }
}
