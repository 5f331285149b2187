package io.compactor.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Json;
import io.compactor.transcript.Part;
import io.compactor.transcript.Usage;
import java.util.List;
import java.util.stream.Collectors;

/** Logs written in tests with single quotes, and a short notation for what was read from them. */
public final class Logs {
    private Logs() {}

    public static LogFile file(String... lines) {
        return LogFile.parse(String.join("\n", lines).replace('\'', '"').getBytes(UTF_8));
    }

    public static Recording read(String... lines) {
        return file(lines).recordings().get(0);
    }

    static JsonNode json(String text) {
        return Json.tree(text.replace('\'', '"').getBytes(UTF_8));
    }

    /** One string for each event: its rewind, then its items apart by bars. A call is {@code >id}, a result {@code <id}. */
    static List<String> outline(Recording recording) {
        return recording.steps().stream()
                .map(step -> (step.is("rewind") ? "to " + step.event().path("to") + ": " : "")
                        + step.items().stream()
                                .map(item -> recording.format().parts(item).stream()
                                        .map(Logs::outline)
                                        .collect(Collectors.joining(" ")))
                                .collect(Collectors.joining(" | ")))
                .toList();
    }

    /** The prompt size that each event reports, or 0. */
    static List<Long> reported(Recording recording) {
        return recording.steps().stream()
                .map(step -> Usage.measured(step.event().path("usage")).inputTokens())
                .toList();
    }

    private static String outline(Part part) {
        if (part instanceof Part.Text text) {
            return text.text();
        }
        if (part instanceof Part.ToolCall call) {
            return ">" + call.id();
        }
        return part instanceof Part.ToolResult result
                ? "<" + result.id()
                : part.getClass().getSimpleName();
    }
}
