package io.compactor.transcript.convert;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.Part;
import io.compactor.transcript.content.Content;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Chat Completions. A tool's result is text only, and a file must be in the request. */
record ChatMapping(Losses lost) implements Mapping {
    private static final Set<String> THOUGHTS = Set.of("thinking", "reasoning", "reasoning_text");

    @Override
    public Message read(JsonNode item) {
        String role = item.path("role").asText();
        String name = item.path("name").asText("");
        lost.addOtherFields(item, "content", "name", "refusal", "tool_calls", "tool_call_id", "function_call");
        List<Block> blocks = Mapping.blocks(item.path("content"), this::readPart);
        if (role.equals("tool") || role.equals("function")) {
            return new Message(
                    Message.USER,
                    List.of(new Block.Result(item.path("tool_call_id").asText(name), blocks, false)));
        }
        if (!name.isBlank() && !Block.text(blocks).isBlank()) {
            blocks.add(0, new Block.Text(name + ":"));
        }
        blocks.add(new Block.Text(item.path("refusal").asText("")));
        item.path("tool_calls").forEach(call -> lost.addOtherFields(call, "function", "custom", "index"));
        int index = 0;
        for (Part part : Format.chat().parts(item)) {
            if (part instanceof Part.ToolCall call) {
                boolean custom = item.path("tool_calls").path(index++).has("custom");
                blocks.add(new Block.Call(call.id(), call.name(), call.arguments(), custom));
            }
        }
        return new Message(role, blocks);
    }

    private List<Block> readPart(JsonNode part) {
        String type = Content.type(part);
        if (THOUGHTS.contains(type)) {
            lost.add(type);
            return List.of();
        }
        JsonNode value = part.path(type);
        return List.of(
                switch (type) {
                    case "text", "refusal" -> new Block.Text(Mapping.text(value));
                    case "image_url" ->
                        new Block.Image(
                                value.path("url").asText(value.asText("")),
                                value.path("detail").asText(""));
                    case "input_audio" -> new Block.Audio(value);
                    case "file" ->
                        value.hasNonNull("file_data")
                                ? new Block.File(
                                        DataUrl.ofFileData(
                                                value.path("file_data").asText()),
                                        value.path("filename").asText(""))
                                : lost.mark("file_id", "");
                    default -> lost.asText(part);
                });
    }

    @Override
    public Block fitted(Block media) {
        return media instanceof Block.File file && !file.url().startsWith("data:")
                ? lost.mark("file_url", file.url())
                : media;
    }

    @Override
    public boolean takesMediaInResults() {
        return false;
    }

    @Override
    public List<ObjectNode> write(Message message) {
        List<ObjectNode> items = new ArrayList<>();
        for (Block.Result result : Block.all(Block.Result.class, message.blocks())) {
            items.add(
                    Format.chat().message("tool", Block.text(result.content())).put("tool_call_id", result.id()));
        }
        List<Block> said = message.said();
        if (said.isEmpty()) {
            return items;
        }
        // Many compatible servers refuse `developer`, and OpenAI takes `system` for it.
        ObjectNode item = Format.chat().message(message.instructs() ? "system" : message.role(), Block.text(said));
        if (message.role().equals(Message.USER) && !Block.onlyText(said)) {
            ArrayNode parts = item.putArray("content");
            said.forEach(block -> writePart(block, parts.addObject()));
        } else if (Block.text(said).isEmpty()) {
            item.putNull("content");
        }
        for (Block.Call call : Block.all(Block.Call.class, said)) {
            String type = call.freeText() ? "custom" : "function";
            item.withArrayProperty("tool_calls")
                    .addObject()
                    .put("id", call.id())
                    .put("type", type)
                    .putObject(type)
                    .put("name", call.name())
                    .put(call.freeText() ? "input" : "arguments", call.arguments());
        }
        items.add(item);
        return items;
    }

    private static void writePart(Block block, ObjectNode part) {
        if (block instanceof Block.Image image) {
            ObjectNode value =
                    part.put("type", "image_url").putObject("image_url").put("url", image.url());
            if (Set.of("low", "high").contains(image.detail())) {
                value.put("detail", image.detail());
            }
        } else if (block instanceof Block.File file) {
            part.put("type", "file")
                    .putObject("file")
                    .put("filename", file.name().isEmpty() ? "document.pdf" : file.name())
                    .put("file_data", file.url());
        } else if (block instanceof Block.Audio audio) {
            part.put("type", "input_audio").set("input_audio", audio.value());
        } else {
            part.put("type", "text").put("text", Block.text(List.of(block)));
        }
    }

    @Override
    public List<Tool> readTool(JsonNode definition) {
        JsonNode custom = definition.path("custom");
        if (custom.has("name")) {
            return List.of(Tool.freeText(custom.path("name").asText(), custom, custom.at("/format/grammar")));
        }
        JsonNode function = definition.has("type") ? definition.path("function") : definition;
        return function.has("name")
                ? List.of(Tool.function(function.path("name").asText(), function, function.path("parameters")))
                : List.of();
    }

    @Override
    public ObjectNode writeTool(Tool tool) {
        String type = tool.schema() == null ? "custom" : "function";
        ObjectNode definition = Json.object().put("type", type);
        ObjectNode body = tool.describedIn(definition.putObject(type));
        if (tool.schema() != null) {
            body.set("parameters", tool.schema());
        }
        if (tool.strict()) {
            body.put("strict", true);
        }
        if (tool.grammar() != null) {
            body.putObject("format").put("type", "grammar").set("grammar", tool.grammar());
        }
        return definition;
    }
}
