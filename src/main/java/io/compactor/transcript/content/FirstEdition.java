package io.compactor.transcript.content;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Marks;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** How a view of edition 1 words a result that has no call. Agents have cached these bytes, so nothing here changes. */
public final class FirstEdition {
    private static final Set<String> NOT_READ = Set.of(
            "id",
            "call_id",
            "tool_use_id",
            "tool_call_id",
            "type",
            "role",
            "status",
            "signature",
            "encrypted_content",
            "encrypted_index",
            "fingerprint",
            "data",
            "file_data",
            "image_url",
            "cache_control",
            "internal_chat_message_metadata_passthrough");

    private FirstEdition() {}

    public static String strayText(JsonNode output) {
        StringJoiner text = new StringJoiner("\n");
        StringBuilder media = new StringBuilder();
        boolean none = output.isNull() || output.isMissingNode();
        Iterable<JsonNode> parts = output.isArray() ? output : none ? List.of() : List.of(output);
        for (JsonNode part : parts) {
            String kind = mediaKind(part);
            if (kind.isEmpty()) {
                text.add(text(part));
            } else {
                media.append('\n').append(Marks.media(kind));
            }
        }
        return Marks.STRAY_RESULT + "\n" + text + media;
    }

    private static String mediaKind(JsonNode part) {
        return switch (Content.type(part)) {
            case "image_url", "input_image", "computer_screenshot", "image" -> "image";
            case "input_audio" -> "audio";
            case "file", "input_file", "input_video_reference" -> "file";
            case "document" -> Set.of("text", "content").contains(Content.type(part.path("source"))) ? "" : "file";
            default -> "";
        };
    }

    private static String text(JsonNode part) {
        if (Content.isText(part)) {
            return part.path("text").textValue();
        }
        if (Content.isTextDocument(part)) {
            return part.path("source").path("data").asText("");
        }
        if (Content.type(part).equals("refusal")) {
            return part.path("refusal").asText("");
        }
        StringJoiner text = new StringJoiner("\n");
        collect(part, text);
        return text.toString();
    }

    private static void collect(JsonNode node, StringJoiner text) {
        if (node.isTextual()) {
            text.add(node.textValue());
        } else if (node.isArray()) {
            node.forEach(element -> collect(element, text));
        }
        for (Map.Entry<String, JsonNode> field : node.properties()) {
            if (!NOT_READ.contains(field.getKey())) {
                collect(field.getValue(), text);
            }
        }
    }
}
