package io.compactor.transcript;

import static io.compactor.transcript.Format.Payload.Kind.CONTENT;
import static io.compactor.transcript.Format.Payload.Kind.JSON_TEXT;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** OpenAI Chat Completions, and the servers that copy it. A legacy function call is paired by its name. */
final class ChatFormat extends Format {
    static final ChatFormat INSTANCE = new ChatFormat();

    private static final String LEGACY = "function_call";
    private static final Set<String> OWN_PARTS = Set.of("image_url", "file");
    private static final List<String> REASONING_FIELDS = List.of("reasoning_content", "reasoning", "reasoning_text");
    private static final Set<String> KNOWN_FIELDS =
            Set.of("content", "name", "tool_calls", LEGACY, "reasoning_content", "reasoning", "reasoning_text");

    private ChatFormat() {}

    @Override
    public String name() {
        return "chat";
    }

    @Override
    public ObjectNode tool(String name, String description, ObjectNode schema) {
        ObjectNode tool = Json.object().put("type", "function");
        tool.putObject("function")
                .put("name", name)
                .put("description", description)
                .set("parameters", schema);
        return tool;
    }

    @Override
    public double usualScale() {
        return 1.0;
    }

    @Override
    boolean bearsOwnMark(JsonNode item) {
        String role = item.path("role").asText("");
        return role.equals("tool")
                || role.equals("function")
                || item.hasNonNull("tool_calls")
                || item.hasNonNull(LEGACY)
                || Content.hasPart(item.path("content"), OWN_PARTS);
    }

    @Override
    public Role role(JsonNode item) {
        Role role = switch (requiredText(item, "role", "a message")) {
            case "system", "developer" -> Role.INSTRUCTION;
            case "user" -> Role.USER;
            case "assistant" -> Role.MODEL;
            case "tool", "function" -> Role.RESULT;
            default ->
                throw new MalformedItemException("`role` must be system, developer, user, assistant, tool or function");
        };
        if (item.hasNonNull("content") || role == Role.USER || role == Role.INSTRUCTION) {
            Content.requireShape(item.path("content"), "content");
        }
        return role;
    }

    @Override
    List<Call> calls(JsonNode item) {
        if (!item.hasNonNull("tool_calls") && !item.hasNonNull(LEGACY)) {
            return List.of();
        }
        List<Call> calls = new ArrayList<>();
        require(!item.hasNonNull("tool_calls") || item.path("tool_calls").isArray(), "`tool_calls` must be a list");
        for (JsonNode call : item.path("tool_calls")) {
            String name = body(call).path("name").asText("");
            calls.add(new Call(requiredText(call, "id", "a tool call"), name, "", false));
        }
        if (item.hasNonNull(LEGACY)) {
            String name = requiredText(item.path(LEGACY), "name", "a function call");
            calls.add(new Call(name, name, LEGACY, false));
        }
        require(calls.isEmpty() || role(item) == Role.MODEL, "only an assistant message may hold calls");
        return calls;
    }

    private static JsonNode body(JsonNode call) {
        return call.has("custom") ? call.path("custom") : call.path("function");
    }

    @Override
    List<String> results(JsonNode item) {
        return switch (item.path("role").asText("")) {
            case "tool" -> List.of(requiredText(item, "tool_call_id", "a tool message"));
            case "function" -> List.of(requiredText(item, "name", "a function message"));
            default -> List.of();
        };
    }

    @Override
    public List<Part> parts(JsonNode item) {
        List<Part> parts = new ArrayList<>();
        for (String field : REASONING_FIELDS) {
            if (item.hasNonNull(field)) {
                parts.add(new Part.Thought(Content.text(item.path(field)), false));
            }
        }
        List<String> results = results(item);
        if (results.isEmpty()) {
            Content.addParts(item.path("content"), parts);
        } else {
            Content.addResult(results.get(0), item.path("content"), false, parts);
        }
        for (JsonNode call : item.path("tool_calls")) {
            parts.add(toolCall(call.path("id").asText(""), body(call)));
        }
        if (item.hasNonNull(LEGACY)) {
            parts.add(toolCall(item.path(LEGACY).path("name").asText(""), item.path(LEGACY)));
        }
        Content.addOtherFields(item, KNOWN_FIELDS, parts);
        return parts;
    }

    private static Part toolCall(String id, JsonNode body) {
        JsonNode arguments = body.has("input") ? body.path("input") : body.path("arguments");
        return new Part.ToolCall(id, body.path("name").asText(""), Content.arguments(arguments));
    }

    @Override
    List<Payload> payloads(ObjectNode item) {
        List<Payload> payloads = new ArrayList<>();
        Content.addPayload(item, "content", CONTENT, payloads);
        for (String field : REASONING_FIELDS) {
            if (item.path(field).isTextual()) {
                Content.addPayload(item, field, CONTENT, payloads);
            }
        }
        for (JsonNode call : item.path("tool_calls")) {
            Content.addPayload(call.path("function"), "arguments", JSON_TEXT, payloads);
            Content.addPayload(call.path("custom"), "input", CONTENT, payloads);
        }
        Content.addPayload(item.path(LEGACY), "arguments", JSON_TEXT, payloads);
        return payloads;
    }

    @Override
    List<ObjectNode> placeholders(List<Call> calls, String text) {
        return calls.stream()
                .map(call -> call.type().equals(LEGACY)
                        ? message("function", text).put("name", call.id())
                        : message("tool", text).put("tool_call_id", call.id()))
                .toList();
    }

    @Override
    public ObjectNode withResultsCleared(ObjectNode item, Set<Integer> positions, String text) {
        return positions.contains(0) ? item.put("content", text) : item;
    }
}
