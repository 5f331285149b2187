package io.compactor.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Set;

/**
 * opencode's exported sessions, as Anthropic messages whichever provider answered. In version 1 a message has {@code
 * info} and {@code parts}, and in version 2 a {@code type}. In both, one part holds a call and its result.
 */
final class OpencodeLog {
    private static final Set<String> VERSION_2_TYPES = Set.of("user", "assistant", "compaction");
    private static final Set<String> PARTS = Set.of(
            "text",
            "reasoning",
            "file",
            "tool",
            "step-start",
            "step-finish",
            "snapshot",
            "patch",
            "agent",
            "subtask",
            "retry",
            "compaction");

    private final RecordingBuilder recording = new RecordingBuilder(Format.anthropic());
    private final AnthropicTurns turns = new AnthropicTurns(recording);
    private final List<JsonNode> response = new ArrayList<>();
    private final List<JsonNode> results = new ArrayList<>();
    /** When opencode first cleared an old result from its own context. The export still holds that result. */
    private long firstPruned = Long.MAX_VALUE;

    private OpencodeLog() {}

    static boolean recognises(Entry entry) {
        return entry.path("info").has("id")
                && entry.path("messages").valueStream().anyMatch(message -> isVersion1(message) || isVersion2(message));
    }

    private static boolean isVersion1(JsonNode message) {
        return message.path("info").has("role") && message.path("parts").isArray();
    }

    private static boolean isVersion2(JsonNode message) {
        return VERSION_2_TYPES.contains(message.path("type").asText(""))
                && (message.has("text") || message.path("time").has("created"));
    }

    static Recording read(Entry export, JsonValues file, List<String> warnings) {
        OpencodeLog log = new OpencodeLog();
        String undoneFrom = export.json().at("/info/revert/messageID").asText("");
        long beforeUndone = -1;
        for (Entry message : Entry.all(export.path("messages"), file)) {
            JsonNode info = isVersion1(message.json()) ? message.path("info") : message.json();
            if (!undoneFrom.isEmpty() && undoneFrom.equals(info.path("id").asText(""))) {
                beforeUndone = log.recording.head();
            }
            if (!parts(message)
                    .valueStream()
                    .allMatch(part -> PARTS.contains(part.path("type").asText("")))) {
                warnings.add("line " + message.line() + ": a part of an unknown type is left out");
            }
            log.add(message, info);
        }
        if (beforeUndone >= 0) {
            log.recording.rewind(export, beforeUndone, false);
        }
        return log.recording.build(export.json().at("/info/id").asText(""));
    }

    private static JsonNode parts(Entry message) {
        return message.path(isVersion1(message.json()) ? "parts" : "content");
    }

    private void add(Entry message, JsonNode info) {
        long created = info.at("/time/created").asLong();
        Entry source = new Entry(
                message.line(),
                Json.object().put("timestamp", Instant.ofEpochMilli(created).toString()));
        if (created >= firstPruned) {
            recording.skipCompaction();
        }
        switch (info.path("role").asText(message.type())) {
            case "user" -> turns.addPrompt(source, prompt(source, message));
            case "assistant" -> addAssistant(source, info, parts(message));
            case "synthetic", "system", "skill" -> turns.addWithinTurn(source, text(message.json()));
            case "shell" ->
                turns.addWithinTurn(
                        source,
                        List.of(AnthropicTurns.shellRun(
                                message.text("command"),
                                info.at("/output/output").asText(""),
                                info.path("exit").asInt(0))));
            case "compaction" -> {
                if (message.text("status").equals("completed")) {
                    addSummary(source, AnthropicTurns.textUnlessBlank(message.text("summary")));
                }
            }
            case "" -> throw new LogException(message.line(), "a message needs `info` and `parts`, or a `type`");
            default -> {}
        }
    }

    /** A file that starts with a summary holds nothing else of the history. */
    private void addSummary(Entry source, List<JsonNode> summary) {
        recording.skipCompaction();
        if (recording.isEmpty()) {
            turns.addPrompt(source, summary);
        }
    }

    private static List<JsonNode> prompt(Entry source, Entry message) {
        List<JsonNode> blocks = new ArrayList<>();
        message.path("skills").forEach(skill -> blocks.addAll(text(skill)));
        blocks.addAll(text(message.json()));
        message.path("files").forEach(file -> blocks.addAll(file(source, file)));
        message.path("parts").forEach(part -> blocks.addAll(content(source, part)));
        return blocks;
    }

    private void addAssistant(Entry source, JsonNode info, JsonNode parts) {
        // Version 1 sends the model no response that failed, unless the user stopped it.
        if (!info.at("/error/name").asText("MessageAbortedError").equals("MessageAbortedError")) {
            return;
        }
        if (info.path("summary").asBoolean(false)) {
            addSummary(
                    source,
                    parts.valueStream()
                            .flatMap(part -> content(source, part).stream())
                            .toList());
            return;
        }
        recording.set("model", info.has("modelID") ? info.path("modelID") : info.at("/model/id"));
        for (JsonNode part : parts) {
            switch (part.path("type").asText("")) {
                case "text" -> response.addAll(text(part));
                case "reasoning" -> response.addAll(reasoning(part));
                case "tool" -> addTool(source, part);
                case "step-start" -> endStep(source, Json.object());
                case "step-finish" -> endStep(source, part.path("tokens"));
                default -> {}
            }
        }
        endStep(source, info.path("tokens"));
    }

    private void addTool(Entry source, JsonNode part) {
        String id = part.path(part.has("callID") ? "callID" : "id").asText("");
        String name = part.path(part.has("tool") ? "tool" : "name").asText("");
        JsonNode state = part.path("state");
        response.add(AnthropicTurns.call(id, name, state.path("input")));
        firstPruned = Math.min(firstPruned, state.at("/time/compacted").asLong(Long.MAX_VALUE));
        String status = state.path("status").asText("");
        if (status.equals("completed") || status.equals("error")) {
            JsonNode error = state.path("error");
            List<JsonNode> output = new ArrayList<>();
            output.addAll(AnthropicTurns.textUnlessBlank(error.path("message").asText(error.asText(""))));
            output.addAll(AnthropicTurns.textUnlessBlank(state.path("output").asText("")));
            state.path("content").forEach(piece -> output.addAll(content(source, piece)));
            state.path("attachments").forEach(file -> output.addAll(file(source, file)));
            results.add(AnthropicTurns.result(id, output, status.equals("error")));
        }
    }

    /** A step is one model call. Early versions put all the steps of a turn into one message. */
    private void endStep(Entry source, JsonNode tokens) {
        if (!response.isEmpty()) {
            turns.addResponse(source, response);
            recording.report(AnthropicTurns.usage(tokens, tokens.at("/cache/read"), tokens.at("/cache/write")));
            turns.addWithinTurn(source, results);
        }
        response.clear();
        results.clear();
    }

    private static List<JsonNode> reasoning(JsonNode part) {
        JsonNode signature =
                part.has("native") ? part.at("/native/signature") : part.at("/metadata/anthropic/signature");
        return AnthropicTurns.thinking(part.path("text").asText(""), signature.asText(""));
    }

    private static List<JsonNode> content(Entry source, JsonNode part) {
        return switch (part.path("type").asText("")) {
            case "text" -> text(part);
            case "file" -> file(source, part);
            default -> List.of();
        };
    }

    private static List<JsonNode> text(JsonNode part) {
        return part.path("ignored").asBoolean(false)
                ? List.of()
                : AnthropicTurns.textUnlessBlank(part.path("text").asText(""));
    }

    private static List<JsonNode> file(Entry source, JsonNode file) {
        String mime = file.path("mime").asText("");
        String url = file.path(file.has("url") ? "url" : "uri").asText("");
        String data = url.startsWith("data:")
                ? url.substring(url.indexOf(',') + 1)
                : file.path("data").asText("");
        if (!data.isEmpty() && (mime.startsWith("image/") || mime.equals("application/pdf"))) {
            return List.of(AnthropicTurns.media(mime, data));
        }
        if (!mime.startsWith("text/") && !mime.equals("application/x-directory")) {
            return List.of(AnthropicTurns.text("[file: " + mime + "]"));
        }
        // Version 1 has no `data`, and repeats a text file in a part of its own.
        try {
            byte[] bytes = Base64.getDecoder().decode(file.path("data").asText(""));
            return AnthropicTurns.textUnlessBlank(new String(bytes, UTF_8));
        } catch (IllegalArgumentException e) {
            throw new LogException(source.line(), "a file's `data` is not base64");
        }
    }
}
