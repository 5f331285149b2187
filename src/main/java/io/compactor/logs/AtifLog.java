package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Harbor's Agent Trajectory Interchange Format, as Chat messages. A step holds a response and what it observed. */
final class AtifLog {
    private final RecordingBuilder recording = new RecordingBuilder(Format.chat());

    private AtifLog() {}

    static boolean recognises(Entry entry) {
        return entry.text("schema_version").startsWith("ATIF-v1.")
                && entry.path("steps").isArray();
    }

    static Recording read(Entry trajectory, JsonValues file) {
        AtifLog log = new AtifLog();
        JsonNode agent = trajectory.path("agent");
        log.recording.set("model", agent.path("model_name"));
        log.recording.set("tools", agent.path("tool_definitions"));
        List<Entry> steps = Entry.all(trajectory.path("steps"), file);
        boolean subagentFile = steps.stream().allMatch(AtifLog::isSubagent);
        steps.stream().filter(step -> subagentFile || !isSubagent(step)).forEach(log::add);
        return log.recording.build(trajectory.text("session_id"));
    }

    /** Harbor marks the steps of Claude Code's sub-agents in this way. */
    private static boolean isSubagent(Entry step) {
        return step.path("extra").path("is_sidechain").asBoolean(false);
    }

    private void add(Entry step) {
        if (step.path("extra").has("context_management") && !recording.isEmpty()) {
            recording.skipCompaction();
            return;
        }
        String text = text(step, step.path("message"));
        switch (step.text("source")) {
            case "system", "user" -> addText(step, step.text("source"), text);
            case "agent" -> addResponse(step, text);
            default -> throw new LogException(step.line(), "a step's `source` must be system, user or agent");
        }
        addObservation(step);
    }

    private void addResponse(Entry step, String text) {
        ObjectNode message = Format.chat().message("assistant", text);
        if (!step.text("reasoning_content").isBlank()) {
            message.put("reasoning_content", step.text("reasoning_content"));
        }
        for (JsonNode call : step.path("tool_calls")) {
            JsonNode arguments = call.hasNonNull("arguments") ? call.path("arguments") : Json.object();
            message.withArrayProperty("tool_calls")
                    .addObject()
                    .put("type", "function")
                    .put("id", call.path("tool_call_id").asText(""))
                    .putObject("function")
                    .put("name", call.path("function_name").asText(""))
                    .put("arguments", arguments.isTextual() ? arguments.textValue() : arguments.toString());
        }
        if (text.isBlank() && !message.has("tool_calls") && !message.has("reasoning_content")) {
            return;
        }
        recording.set("model", step.path("model_name"));
        recording.addResponse(step, message);
        // The metrics of several model calls are a sum, and the size of no prompt.
        if (step.path("llm_call_count").asInt(1) == 1) {
            JsonNode metrics = step.path("metrics");
            ObjectNode usage = Json.object()
                    .put("prompt_tokens", metrics.path("prompt_tokens").asLong())
                    .put("completion_tokens", metrics.path("completion_tokens").asLong());
            usage.putObject("prompt_tokens_details")
                    .put("cached_tokens", metrics.path("cached_tokens").asLong());
            recording.report(usage);
        }
    }

    /** A result that names no call answers the calls that have no other, as a terminal's screen does its keystrokes. */
    private void addObservation(Entry step) {
        Map<String, List<String>> outputs = new LinkedHashMap<>();
        step.path("tool_calls")
                .forEach(call -> outputs.put(call.path("tool_call_id").asText(""), new ArrayList<>()));
        List<String> unnamed = new ArrayList<>();
        for (JsonNode result : step.path("observation").path("results")) {
            outputs.getOrDefault(result.path("source_call_id").asText(""), unnamed)
                    .add(text(step, result.path("content")));
        }
        List<List<String>> open =
                outputs.values().stream().filter(List::isEmpty).toList();
        for (int i = open.size() - 1; i >= 0 && !unnamed.isEmpty(); i--) {
            open.get(i).add(unnamed.remove(unnamed.size() - 1));
            if (unnamed.isEmpty()) {
                open.subList(0, i).forEach(earlier -> earlier.add(""));
            }
        }
        outputs.forEach((id, texts) -> {
            if (!texts.isEmpty()) {
                recording.addInput(
                        step,
                        Format.chat().message("tool", String.join("\n", texts)).put("tool_call_id", id));
            }
        });
        unnamed.forEach(text -> addText(step, "user", text));
    }

    private void addText(Entry step, String role, String text) {
        if (!text.isBlank()) {
            recording.addInput(step, Format.chat().message(role, text));
        }
    }

    private static String text(Entry step, JsonNode content) {
        if (content.isObject()) {
            throw new LogException(step.line(), "a step's `message` and `content` must be strings or lists");
        }
        return content.isArray()
                ? content.valueStream().map(AtifLog::partText).collect(Collectors.joining("\n"))
                : content.asText("");
    }

    /** A trajectory holds only the paths of its media. */
    private static String partText(JsonNode part) {
        return part.hasNonNull("source")
                ? "[" + part.path("type").asText("") + ": "
                        + part.at("/source/path").asText("") + "]"
                : part.path("text").asText("");
    }
}
