package io.compactor.transcript;

import static io.compactor.transcript.Format.Payload.Kind.CONTENT;
import static io.compactor.transcript.Format.Payload.Kind.JSON;
import static io.compactor.transcript.Format.Payload.Kind.JSON_TEXT;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.content.Content;
import io.compactor.transcript.tokens.MediaCost;
import io.compactor.transcript.tokens.Tools;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** OpenAI Responses: a flat list of typed items, several of which make one model response. */
final class ResponsesFormat extends Format {
    static final ResponsesFormat INSTANCE = new ResponsesFormat();

    private static final String APPROVAL_REQUEST = "mcp_approval_request";
    private static final String APPROVAL_RESPONSE = "mcp_approval_response";
    private static final String SHELL_OUTPUT = "shell_call_output";

    /** Each call that the client answers, with the type of its answer. */
    private static final Map<String, String> OUTPUT_OF = Map.ofEntries(
            Map.entry("function_call", "function_call_output"),
            Map.entry("custom_tool_call", "custom_tool_call_output"),
            Map.entry("computer_call", "computer_call_output"),
            Map.entry("shell_call", SHELL_OUTPUT),
            Map.entry("apply_patch_call", "apply_patch_call_output"),
            Map.entry("clock_call", "clock_call_output"),
            Map.entry("video_metadata_call", "video_metadata_call_output"),
            Map.entry("video_read_call", "video_read_call_output"),
            Map.entry("local_shell_call", "function_call_output"),
            Map.entry("tool_search_call", "tool_search_output"),
            Map.entry("program", "program_output"),
            Map.entry(APPROVAL_REQUEST, APPROVAL_RESPONSE));

    private static final Set<String> OUTPUTS = Set.copyOf(OUTPUT_OF.values());
    private static final Set<String> OWN_PARTS = Set.of("input_text", "output_text", "input_image", "input_file");
    private static final List<String> ARGUMENT_FIELDS =
            List.of("arguments", "input", "action", "actions", "operation", "code");
    private static final Set<String> CALL_FIELDS = Set.of(
            "name",
            "namespace",
            "server_label",
            "execution",
            "arguments",
            "input",
            "action",
            "actions",
            "operation",
            "code");
    private static final Set<String> OUTPUT_FIELDS = Set.of("name", "namespace", "execution", "output");
    private static final Set<String> MESSAGE_FIELDS = Set.of("type", "role", "content", "phase");
    private static final String BLANK_SCREEN = "data:image/png;base64,"
            + "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";

    private ResponsesFormat() {}

    @Override
    public String name() {
        return "responses";
    }

    @Override
    public ObjectNode tool(String name, String description, ObjectNode schema) {
        ObjectNode tool =
                Json.object().put("type", "function").put("name", name).put("description", description);
        tool.set("parameters", schema);
        return tool.put("strict", true);
    }

    @Override
    public boolean refersElsewhere(JsonNode item) {
        return type(item).equals("item_reference") || type(item).equals("compaction_trigger");
    }

    @Override
    public boolean splitsResponses() {
        return true;
    }

    @Override
    boolean allowsInstructionAmongResults() {
        return true;
    }

    @Override
    boolean isOwnShape(JsonNode item) {
        boolean typedText =
                Content.type(item).equals("message") && item.path("content").isTextual();
        return item.has("role")
                ? typedText || Content.hasPart(item.path("content"), OWN_PARTS)
                : item.path("type").isTextual();
    }

    private static String type(JsonNode item) {
        if (item.hasNonNull("type")) {
            return Content.type(item);
        }
        return item.has("role") || !item.has("id") ? "message" : "item_reference";
    }

    @Override
    public Role role(JsonNode item) {
        String type = type(item);
        return switch (type) {
            case "message" -> messageRole(item);
            case "additional_tools", "configuration_update" -> Role.SETTING;
            case "reasoning", "program", APPROVAL_REQUEST, "mcp_list_tools" -> Role.MODEL;
            case APPROVAL_RESPONSE -> Role.RESULT;
            case "compaction", "compaction_summary" -> {
                requiredText(item, "encrypted_content", "a compaction item");
                yield Role.COMPACTION;
            }
            case "compaction_trigger" ->
                throw new MalformedItemException(
                        "a compaction_trigger is no part of a transcript; send a `compact` event");
            default -> {
                if (type.endsWith("_output") && !isHostedSearch(item)) {
                    yield Role.RESULT;
                }
                yield type.endsWith("_call") || isHostedSearch(item) ? Role.MODEL : Role.OTHER;
            }
        };
    }

    private static Role messageRole(JsonNode item) {
        Role role = switch (requiredText(item, "role", "a message")) {
            case "system", "developer" -> Role.INSTRUCTION;
            case "user" -> Role.USER;
            case "assistant" -> Role.MODEL;
            default -> throw new MalformedItemException("`role` must be system, developer, user or assistant");
        };
        if (item.hasNonNull("content") || role != Role.INSTRUCTION) {
            requireShape(item.path("content"), "content");
        }
        return role;
    }

    @Override
    Details details(JsonNode item, int images) {
        Details details = super.details(item, images);
        boolean loads =
                type(item).equals("tool_search_output") && !item.path("tools").isEmpty();
        return loads ? details.with(Details.Trait.LOADS_TOOLS) : details;
    }

    /** A tool search that the provider ran itself needs no answer from the client. */
    private static boolean isHostedSearch(JsonNode item) {
        return type(item).startsWith("tool_search_")
                && (!item.hasNonNull("call_id")
                        || item.path("execution").asText("").equals("server"));
    }

    @Override
    List<Call> calls(JsonNode item) {
        String type = type(item);
        if (!OUTPUT_OF.containsKey(type) || isHostedSearch(item)) {
            return List.of();
        }
        String id = requiredText(item, type.equals(APPROVAL_REQUEST) ? "id" : "call_id", "a " + type);
        // A program stays open while the calls that it makes are answered.
        boolean async = item.path("async").asBoolean(false) || type.equals("program");
        return List.of(new Call(id, item.path("name").asText(type), type, async));
    }

    @Override
    List<String> results(JsonNode item) {
        String type = type(item);
        if (type.equals("local_shell_call_output")) {
            return List.of(requiredText(item, item.has("call_id") ? "call_id" : "id", "a " + type));
        }
        if (!OUTPUTS.contains(type) || isHostedSearch(item)) {
            return List.of();
        }
        return type.equals(APPROVAL_RESPONSE)
                ? List.of(requiredText(item, "approval_request_id", "an " + type))
                : List.of(item.path("call_id").asText(""));
    }

    @Override
    public List<Part> parts(JsonNode item) {
        List<Part> parts = new ArrayList<>();
        String type = type(item);
        List<String> results = results(item);
        if (type.equals("message")) {
            Content.addParts(item.path("content"), parts);
            Content.addOtherFields(item, MESSAGE_FIELDS, parts);
        } else if (type.equals("reasoning")) {
            String summary = Content.text(item.path("summary"));
            String content = Content.text(item.path("content"));
            String text = summary.strip().equals(content.strip()) ? content : summary + "\n" + content;
            parts.add(new Part.Thought(text.strip(), item.hasNonNull("encrypted_content")));
        } else if (type.equals("compaction") || type.equals("compaction_summary")) {
            parts.add(MediaCost.SEALED_COMPACTION);
        } else if (type.equals("image_generation_call")) {
            parts.add(MediaCost.image(item.path("result").asText(""), "auto"));
            Content.addOtherFields(item, Set.of("result"), parts);
        } else if (type.equals("additional_tools")) {
            parts.add(new Part.Unknown(
                    type, Tools.withoutDeferred(item.path("tools").deepCopy()).toString()));
        } else if (!results.isEmpty()) {
            boolean failed = item.path("status").asText("").equals("failed");
            Content.addResult(results.get(0), output(item), failed, parts);
            if (item.has("output")) {
                Content.addOtherFields(item, OUTPUT_FIELDS, parts);
            }
        } else if (OUTPUT_OF.containsKey(type)) {
            String id =
                    item.path(type.equals(APPROVAL_REQUEST) ? "id" : "call_id").asText("");
            Content.addCall(id, item.path("name").asText(type), item, ARGUMENT_FIELDS, CALL_FIELDS, parts);
        } else {
            Content.addPart(item, parts);
        }
        return parts;
    }

    @Override
    JsonNode output(JsonNode result) {
        return result.has("output") ? result.path("output") : result;
    }

    @Override
    List<Payload> payloads(ObjectNode item) {
        List<Payload> payloads = new ArrayList<>();
        switch (type(item)) {
            case "message" -> addPayload(item, "content", CONTENT, payloads);
            case "function_call" -> addPayload(item, "arguments", JSON_TEXT, payloads);
            case "custom_tool_call" -> addPayload(item, "input", CONTENT, payloads);
            case "apply_patch_call" -> addPayload(item.path("operation"), "diff", CONTENT, payloads);
            case "program_output" -> addPayload(item, "result", JSON, payloads);
            case SHELL_OUTPUT -> {
                for (JsonNode command : item.path("output")) {
                    addPayload(command, "stdout", CONTENT, payloads);
                    addPayload(command, "stderr", CONTENT, payloads);
                }
            }
            case "file_search_call" ->
                item.path("results").forEach(result -> addPayload(result, "text", CONTENT, payloads));
            default -> {
                if (hasPlainOutput(item)) {
                    addPayload(item, "output", CONTENT, payloads);
                }
            }
        }
        return payloads;
    }

    private boolean hasPlainOutput(JsonNode item) {
        boolean known = !results(item).isEmpty() || type(item).equals("mcp_call");
        return known && (item.path("output").isTextual() || item.path("output").isArray());
    }

    @Override
    List<ObjectNode> placeholders(List<Call> calls, String text) {
        return calls.stream().map(call -> placeholder(call, text)).toList();
    }

    private static ObjectNode placeholder(Call call, String text) {
        String type = OUTPUT_OF.getOrDefault(call.type(), "function_call_output");
        ObjectNode output = Json.object().put("type", type);
        if (type.equals(APPROVAL_RESPONSE)) {
            return output.put("approval_request_id", call.id())
                    .put("approve", false)
                    .put("reason", text);
        }
        output.put("call_id", call.id());
        switch (type) {
            case "computer_call_output" ->
                output.putObject("output").put("type", "computer_screenshot").put("image_url", BLANK_SCREEN);
            case SHELL_OUTPUT ->
                output.putArray("output")
                        .addObject()
                        .put("stdout", "")
                        .put("stderr", text)
                        .putObject("outcome")
                        .put("type", "timeout");
            case "apply_patch_call_output" -> output.put("status", "failed").put("output", text);
            case "tool_search_output" -> output.put("execution", "client").putArray("tools");
            default -> output.put("output", text);
        }
        return output;
    }

    @Override
    public ObjectNode message(String role, String text) {
        ObjectNode message = Json.object().put("type", "message").put("role", role);
        message.putArray("content").addObject().put("type", textType(role)).put("text", text);
        return message;
    }

    @Override
    String textType(String role) {
        return role.equals("assistant") ? "output_text" : "input_text";
    }

    @Override
    public ObjectNode withResultsCleared(ObjectNode item, Set<Integer> positions, String text) {
        if (positions.contains(0)) {
            payloads(item).forEach(payload -> payload.holder().put(payload.field(), text));
        }
        return item;
    }
}
