package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The system prompt and the tools that the {@code system} messages on one branch of a pi log add up to. */
record PiPrompt(List<String> instructions, Map<String, String> sections, Map<String, JsonNode> tools) {
    static final PiPrompt NONE = new PiPrompt(List.of(), Map.of(), Map.of());

    /** A message appends instructions, replaces or removes sections by name, and adds or removes tools. */
    PiPrompt after(JsonNode message) {
        PiPrompt next =
                new PiPrompt(new ArrayList<>(instructions), new LinkedHashMap<>(sections), new LinkedHashMap<>(tools));
        JsonNode content = message.path("content");
        next.instructions.add(content.asText(""));
        content.forEach(block -> next.instructions.add(block.path("text").asText("")));
        // Keys are read in alphabetical order, which would bury the section that opens the prompt.
        if (message.path("sections").has("preamble")) {
            next.sections.put("preamble", "");
        }
        message.path("sections").forEachEntry((name, text) -> next.sections.put(name, text.asText("")));
        message.path("toolsRemoved")
                .forEach(tool -> next.tools.remove(tool.path("name").asText("")));
        for (JsonNode tool : message.path("toolsAdded")) {
            String name = tool.path("name").asText("");
            ObjectNode schema = tool.path("parameters") instanceof ObjectNode given ? given : Json.object();
            next.tools.put(
                    name, Format.anthropic().tool(name, tool.path("description").asText(""), schema));
        }
        return next;
    }

    void applyTo(RecordingBuilder recording) {
        String system = Stream.concat(instructions.stream(), sections.values().stream())
                .filter(text -> !text.isBlank())
                .collect(Collectors.joining("\n\n"));
        recording.replace("system", TextNode.valueOf(system));
        recording.replace("tools", Json.array().addAll(tools.values()));
    }
}
