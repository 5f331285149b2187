package io.compactor.transcript.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Json;
import io.compactor.transcript.Part;
import io.compactor.transcript.content.Content;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Anthropic Messages. A call's input is an object, so free text goes into its field {@code input}. */
record AnthropicMapping(Losses lost) implements Mapping {
    private static final Set<String> IMAGE_TYPES = Set.of("image/jpeg", "image/png", "image/gif", "image/webp");
    private static final String PDF = "application/pdf";

    /** Arguments that were a string become part of their item, whose depth is limited. */
    private static final int DEEPEST_INPUT = 64;

    @Override
    public Message read(JsonNode item) {
        lost.addOtherFields(item, "content");
        // No other format can take a reminder back, so it would stay as an instruction for good.
        return item.path("clear_at").asText("").equals("next_user_message")
                ? Message.NOTHING
                : new Message(item.path("role").asText(), Mapping.blocks(item.path("content"), this::readBlock));
    }

    private List<Block> readBlock(JsonNode block) {
        String type = Content.type(block);
        return switch (type) {
            case "thinking", "redacted_thinking" -> {
                lost.add(type);
                yield List.of();
            }
            case "compaction" -> {
                lost.add(type);
                yield List.of(new Block.Text(block.path("content").asText("")));
            }
            case "tool_use" ->
                List.of(new Block.Call(
                        block.path("id").asText(),
                        block.path("name").asText(""),
                        Mapping.text(block.path("input")),
                        false));
            case "tool_result" -> List.of(readResult(block));
            default -> readContent(block);
        };
    }

    private Block readResult(JsonNode block) {
        List<Block> content = Mapping.blocks(block.path("content"), this::readContent);
        if (block.path("is_error").asBoolean(false)
                || block.path("status").asText("").equals("failed")) {
            lost.add("is_error");
            content.add(0, FAILED);
        }
        return new Block.Result(block.path("tool_use_id").asText(), content, false);
    }

    private List<Block> readContent(JsonNode block) {
        String type = Content.type(block);
        JsonNode source = block.path("source");
        String url = Content.type(source).equals("base64")
                ? new DataUrl(
                                source.path("media_type").asText(),
                                source.path("data").asText())
                        .url()
                : source.path("url").asText("");
        if (Content.isText(block)) {
            lost.addOtherFields(block, "text");
            return List.of(new Block.Text(block.path("text").asText()));
        }
        if (type.equals("image")) {
            return List.of(url.isEmpty() ? lost.mark("file_id", "") : new Block.Image(url, ""));
        }
        if (type.equals("document")) {
            return readDocument(block, url);
        }
        if (Content.isHostedCall(block)) {
            Part call = new Part.ToolCall("", block.path("name").asText(""), Mapping.text(block.path("input")));
            return List.of(lost.asText(type, List.of(call)));
        }
        return List.of(lost.asText(block));
    }

    private List<Block> readDocument(JsonNode block, String url) {
        JsonNode source = block.path("source");
        List<Block> blocks = new ArrayList<>(List.of(
                new Block.Text(block.path("title").asText("")),
                new Block.Text(block.path("context").asText(""))));
        switch (Content.type(source)) {
            case "text" -> blocks.add(new Block.Text(source.path("data").asText("")));
            case "content" -> blocks.addAll(Mapping.blocks(source.path("content"), this::readContent));
            default -> blocks.add(url.isEmpty() ? lost.mark("file_id", "") : new Block.File(url, ""));
        }
        return blocks;
    }

    @Override
    public Block fitted(Block media) {
        if (media instanceof Block.Image image) {
            String url = image.url().replaceFirst("^data:image/jpg;", "data:image/jpeg;");
            return takes(url, IMAGE_TYPES) ? new Block.Image(url, "") : lost.mark("image", "");
        }
        if (media instanceof Block.File file) {
            return takes(file.url(), Set.of(PDF)) ? file : textOf(file).orElseGet(() -> lost.mark("file", ""));
        }
        return lost.mark("input_audio", "");
    }

    private static boolean takes(String url, Set<String> mediaTypes) {
        return DataUrl.in(url)
                .map(data -> mediaTypes.contains(data.mediaType()))
                .orElse(url.startsWith("http"));
    }

    private static Optional<Block> textOf(Block.File file) {
        try {
            return DataUrl.in(file.url())
                    .filter(data -> data.mediaType().startsWith("text/")
                            || data.mediaType().endsWith("/json"))
                    .map(data -> new String(Base64.getDecoder().decode(data.base64()), UTF_8))
                    .map(text -> new Block.Text(file.name().isEmpty() ? text : file.name() + ":\n" + text));
        } catch (IllegalArgumentException notBase64) {
            return Optional.empty();
        }
    }

    @Override
    public boolean keepsSystemApart() {
        return true;
    }

    @Override
    public List<ObjectNode> write(Message message) {
        List<Block> ordered = new ArrayList<>(Block.all(Block.Result.class, message.blocks()));
        ordered.addAll(message.said());
        ObjectNode item = Json.object().put("role", message.instructs() ? "system" : message.role());
        return List.of(withContent(item, ordered));
    }

    private static ObjectNode withContent(ObjectNode holder, List<Block> blocks) {
        if (blocks.size() <= 1 && Block.onlyText(blocks)) {
            return holder.put("content", Block.text(blocks));
        }
        ArrayNode content = holder.putArray("content");
        blocks.forEach(block -> writeBlock(block, content.addObject()));
        return holder;
    }

    private static void writeBlock(Block block, ObjectNode written) {
        if (block instanceof Block.Call call) {
            written.put("type", "tool_use")
                    .put("id", call.id())
                    .put("name", call.name())
                    .set("input", input(call));
        } else if (block instanceof Block.Result result) {
            withContent(written.put("type", "tool_result").put("tool_use_id", result.id()), result.content());
        } else if (block instanceof Block.Image image) {
            written.put("type", "image").set("source", source(image.url()));
        } else if (block instanceof Block.File file) {
            written.put("type", "document").set("source", source(file.url()));
            if (!file.name().isEmpty()) {
                written.put("title", file.name());
            }
        } else {
            written.put("type", "text").put("text", Block.text(List.of(block)));
        }
    }

    private static ObjectNode input(Block.Call call) {
        return Json.objectIn(call.arguments())
                .filter(object -> !call.freeText() && isWithin(DEEPEST_INPUT, object))
                .orElseGet(() -> Json.object().put("input", call.arguments()));
    }

    private static boolean isWithin(int depth, JsonNode value) {
        return depth > 0 && value.valueStream().allMatch(inner -> isWithin(depth - 1, inner));
    }

    private static ObjectNode source(String url) {
        return DataUrl.in(url)
                .map(data -> Json.object()
                        .put("type", "base64")
                        .put("media_type", data.mediaType())
                        .put("data", data.base64()))
                .orElseGet(() -> Json.object().put("type", "url").put("url", url));
    }

    /** Its rules for a strict schema are not OpenAI's. */
    @Override
    public List<Tool> readTool(JsonNode definition) {
        return definition.has("input_schema")
                ? List.of(new Tool(
                        definition.path("name").asText(""),
                        definition.path("description").asText(""),
                        definition.path("input_schema"),
                        false,
                        null))
                : List.of();
    }

    @Override
    public ObjectNode writeTool(Tool tool) {
        ObjectNode definition = tool.describedIn(Json.object());
        ObjectNode schema = definition.putObject("input_schema").put("type", "object");
        if (tool.schema() instanceof ObjectNode given) {
            schema.setAll(given);
        } else {
            schema.putObject("properties").putObject("input").put("type", "string");
            schema.putArray("required").add("input");
        }
        if (tool.grammar() != null) {
            lost.add("tool:grammar");
        }
        return definition;
    }
}
