package io.compactor.transcript;

import static io.compactor.transcript.Format.Payload.Kind.CONTENT;
import static io.compactor.transcript.Format.Payload.Kind.JSON_TEXT;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.content.Content;
import io.compactor.transcript.content.LooseContent;
import io.compactor.transcript.content.StringKinds;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** OpenAI Chat Completions, and the servers that copy it. A legacy function call is paired by its name. */
final class ChatFormat extends Format {
    static final ChatFormat INSTANCE = new ChatFormat();

    private static final String LEGACY = "function_call";
    private static final Set<String> OWN_PARTS = Set.of("image_url", "file");
    private static final Pattern REASONING_FIELD = Pattern.compile("reasoning|thinking|thought");
    private static final Pattern SPACE = Pattern.compile("\\s+");
    private static final Set<String> KNOWN_FIELDS =
            Set.of("role", "content", "name", "tool_calls", "tool_call_id", LEGACY);
    private static final List<String> ARGUMENT_FIELDS = List.of("arguments", "input");
    private static final Set<String> CALL_FIELDS = Set.of("name", "arguments", "input");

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
    boolean isOwnShape(JsonNode item) {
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
        if (item.hasNonNull("content") || role == Role.USER) {
            requireShape(item.path("content"), "content");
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
        if (call.has("custom") || call.has("function")) {
            return call.path(call.has("custom") ? "custom" : "function");
        }
        return call.has(Content.type(call)) ? call.path(Content.type(call)) : call;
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
        List<Part> others = new ArrayList<>(0);
        addOtherFields(item, parts, others);
        List<String> results = results(item);
        if (results.isEmpty()) {
            if (!item.path("name").asText("").isBlank()) {
                parts.add(new Part.Text(item.path("name").asText() + ":"));
            }
            Content.addParts(item.path("content"), parts);
        } else {
            Content.addResult(results.get(0), item.path("content"), false, parts);
        }
        for (JsonNode call : item.path("tool_calls")) {
            addCall(call.path("id").asText(""), body(call), parts);
        }
        if (item.hasNonNull(LEGACY)) {
            addCall(item.path(LEGACY).path("name").asText(""), item.path(LEGACY), parts);
        }
        parts.addAll(others);
        return parts;
    }

    private static void addCall(String id, JsonNode body, List<Part> parts) {
        Content.addCall(id, body.path("name").asText(""), body, ARGUMENT_FIELDS, CALL_FIELDS, parts);
    }

    /** Servers name reasoning as they like, and gateways repeat it, whole or in pieces. It is read once. */
    private static void addOtherFields(JsonNode item, List<Part> thoughts, List<Part> others) {
        List<LooseContent> rest = new ArrayList<>(0);
        List<LooseContent> reasoning = new ArrayList<>(0);
        for (Map.Entry<String, JsonNode> field : item.properties()) {
            String key = field.getKey();
            if (!KNOWN_FIELDS.contains(key)
                    && StringKinds.isShown(key)
                    && !field.getValue().isNull()) {
                (REASONING_FIELD.matcher(key).find() ? reasoning : rest).add(LooseContent.ofField(item, key));
            }
        }
        Set<String> seen = new HashSet<>();
        for (JsonNode part : item.path("content")) {
            if (!reasoning.isEmpty()
                    && REASONING_FIELD.matcher(Content.type(part)).find()) {
                seen.add(unspaced(LooseContent.of(part).text()));
            }
        }
        for (LooseContent content : reasoning) {
            if (seen.size() + reasoning.size() + rest.size() > 1) {
                removeSeen(content, seen);
                seen.add(unspaced(content.text()));
                content.texts.forEach(text -> seen.add(unspaced(text)));
            }
            if (!content.texts.isEmpty() || content.sealed || thoughts.isEmpty()) {
                thoughts.add(new Part.Thought(content.text(), content.sealed));
            }
        }
        for (LooseContent content : rest) {
            removeSeen(content, seen);
            content.addTo(others, "fields");
        }
    }

    private static void removeSeen(LooseContent content, Set<String> seen) {
        if (!seen.isEmpty()) {
            boolean whole = seen.contains(unspaced(content.text()));
            content.texts.removeIf(text -> whole || seen.contains(unspaced(text)));
        }
    }

    private static String unspaced(String text) {
        return SPACE.matcher(text).replaceAll("");
    }

    @Override
    List<Payload> payloads(ObjectNode item) {
        List<Payload> payloads = new ArrayList<>();
        addPayload(item, "content", CONTENT, payloads);
        for (JsonNode call : item.path("tool_calls")) {
            addPayload(call.path("function"), "arguments", JSON_TEXT, payloads);
            addPayload(call.path("custom"), "input", CONTENT, payloads);
        }
        addPayload(item.path(LEGACY), "arguments", JSON_TEXT, payloads);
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
