package io.compactor.transcript.convert;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.Part;
import io.compactor.transcript.Role;
import io.compactor.transcript.content.Content;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** OpenAI Responses. A call of a built-in kind that the client answers, such as {@code shell_call}, reads as a function of that name. */
record ResponsesMapping(Losses lost) implements Mapping {
    private static final String CUSTOM_CALL = "custom_tool_call";
    private static final Set<String> PLAIN_CALLS = Set.of("function_call", CUSTOM_CALL);

    @Override
    public Message read(JsonNode item) {
        String type = item.path("type").asText(item.has("role") ? "message" : "item_reference");
        if (type.equals("message")) {
            lost.addOtherFields(item, "content");
            return new Message(item.path("role").asText(), Mapping.blocks(item.path("content"), this::readPart));
        }
        Format format = Format.responses();
        Role role = format.role(item);
        if (type.equals("reasoning")
                || role == Role.COMPACTION
                || role == Role.SETTING
                || format.refersElsewhere(item)) {
            lost.add(type);
            return Message.NOTHING;
        }
        List<Part> parts = format.parts(item);
        Part first = parts.isEmpty() ? null : parts.get(0);
        if (first instanceof Part.ToolCall call) {
            return new Message(Message.ASSISTANT, List.of(readCall(type, item, call)));
        }
        if (first instanceof Part.ToolResult result) {
            return new Message(Message.USER, List.of(readResult(item.path("output"), result)));
        }
        return new Message(role.byModel() ? Message.ASSISTANT : Message.USER, List.of(lost.asText(type, parts)));
    }

    private Block readCall(String type, JsonNode item, Part.ToolCall call) {
        String arguments = call.arguments();
        if (PLAIN_CALLS.contains(type)) {
            lost.addOtherFields(item, "call_id", "name", "namespace", "arguments", "input");
        } else {
            lost.add(type);
            arguments = Json.objectIn(arguments).isPresent()
                    ? arguments
                    : Json.object().put("input", arguments).toString();
        }
        return new Block.Call(
                call.id(), within(item.path("namespace").asText(""), call.name()), arguments, type.equals(CUSTOM_CALL));
    }

    private static String within(String namespace, String name) {
        return namespace.isEmpty() || namespace.endsWith("_") ? namespace + name : namespace + "__" + name;
    }

    private Block readResult(JsonNode output, Part.ToolResult result) {
        boolean typed = output.isArray() ? output.path(0).has("type") : output.has("image_url");
        List<Block> content = new ArrayList<>(result.error() ? List.of(FAILED) : List.of());
        content.addAll(typed ? Mapping.blocks(output, this::readPart) : List.of(new Block.Text(result.text())));
        return new Block.Result(result.id(), content, false);
    }

    private List<Block> readPart(JsonNode part) {
        if (Content.isText(part)) {
            lost.addOtherFields(part, "text");
            return List.of(new Block.Text(part.path("text").asText()));
        }
        return List.of(
                switch (Content.type(part)) {
                    case "refusal" -> new Block.Text(part.path("refusal").asText(""));
                    case "input_image", "computer_screenshot" ->
                        part.hasNonNull("image_url")
                                ? new Block.Image(
                                        part.path("image_url").asText(),
                                        part.path("detail").asText(""))
                                : lost.mark("file_id", "");
                    case "input_file" -> readFile(part);
                    case "input_audio" -> new Block.Audio(part.path("input_audio"));
                    default -> lost.asText(part);
                });
    }

    private Block readFile(JsonNode part) {
        String url = part.hasNonNull("file_data")
                ? DataUrl.ofFileData(part.path("file_data").asText())
                : part.path("file_url").asText("");
        return url.isEmpty()
                ? lost.mark("file_id", "")
                : new Block.File(url, part.path("filename").asText(""));
    }

    /** Few models take audio through this API, and the others refuse the whole request. */
    @Override
    public Block fitted(Block media) {
        return media instanceof Block.Audio ? lost.mark("input_audio", "") : media;
    }

    @Override
    public List<ObjectNode> write(Message message) {
        List<ObjectNode> items = new ArrayList<>();
        for (Block.Result result : Block.all(Block.Result.class, message.blocks())) {
            ObjectNode item = Json.object()
                    .put("type", (result.freeText() ? CUSTOM_CALL : "function_call") + "_output")
                    .put("call_id", result.id());
            items.add(
                    Block.onlyText(result.content())
                            ? item.put("output", Block.text(result.content()))
                            : item.set("output", parts(result.content())));
        }
        List<Block> said = message.said().stream()
                .filter(block -> !(block instanceof Block.Call))
                .toList();
        if (!said.isEmpty()) {
            ObjectNode item = Format.responses().message(message.role(), Block.text(said));
            items.add(message.role().equals(Message.USER) ? item.set("content", parts(said)) : item);
        }
        for (Block.Call call : Block.all(Block.Call.class, message.blocks())) {
            items.add(Json.object()
                    .put("type", call.freeText() ? CUSTOM_CALL : "function_call")
                    .put("call_id", call.id())
                    .put("name", call.name())
                    .put(call.freeText() ? "input" : "arguments", call.arguments()));
        }
        return items;
    }

    private static ArrayNode parts(List<Block> blocks) {
        ArrayNode parts = Json.array();
        for (Block block : blocks) {
            ObjectNode part = parts.addObject();
            if (block instanceof Block.Image image) {
                part.put("type", "input_image")
                        .put("image_url", image.url())
                        .put("detail", image.detail().isEmpty() ? "auto" : image.detail());
            } else if (block instanceof Block.File file && file.url().startsWith("data:")) {
                part.put("type", "input_file")
                        .put("filename", file.name().isEmpty() ? "document.pdf" : file.name())
                        .put("file_data", file.url());
            } else if (block instanceof Block.File file) {
                part.put("type", "input_file").put("file_url", file.url());
            } else {
                part.put("type", "input_text").put("text", Block.text(List.of(block)));
            }
        }
        return parts;
    }

    @Override
    public List<Tool> readTool(JsonNode definition) {
        return readTool("", definition);
    }

    private static List<Tool> readTool(String namespace, JsonNode definition) {
        String name = within(namespace, definition.path("name").asText(""));
        return switch (Content.type(definition)) {
            case "function" -> List.of(Tool.function(name, definition, definition.path("parameters")));
            case "custom" -> List.of(Tool.freeText(name, definition, definition.path("format")));
            case "namespace" ->
                definition
                        .path("tools")
                        .valueStream()
                        .flatMap(tool -> readTool(name, tool).stream())
                        .toList();
            default -> List.of();
        };
    }

    /** A function here is strict unless it says otherwise, and most schemas do not meet that mode's rules. */
    @Override
    public ObjectNode writeTool(Tool tool) {
        ObjectNode definition =
                tool.describedIn(Json.object().put("type", tool.schema() == null ? "custom" : "function"));
        if (tool.schema() != null) {
            definition.put("strict", tool.strict()).set("parameters", tool.schema());
        }
        if (tool.grammar() != null) {
            definition.putObject("format").put("type", "grammar").setAll(tool.grammar());
        }
        return definition;
    }
}
