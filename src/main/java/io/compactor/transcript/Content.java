package io.compactor.transcript;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** Reads the shape that all formats share: content that is a string or a list of typed parts. */
final class Content {
    private static final Set<String> TEXT_TYPES =
            Set.of("text", "input_text", "output_text", "summary_text", "reasoning_text");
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

    private Content() {}

    static String type(JsonNode node) {
        return node.path("type").asText("");
    }

    static boolean isText(JsonNode part) {
        return TEXT_TYPES.contains(type(part)) && part.path("text").isTextual();
    }

    static void requireShape(JsonNode content, String field) {
        if (content.isTextual()) {
            return;
        }
        Format.require(content.isArray(), "`" + field + "` must be a string or a list of parts");
        for (JsonNode part : content) {
            Format.require(part.isObject(), "each part of `" + field + "` must be an object");
        }
    }

    static boolean hasPart(JsonNode content, Set<String> types) {
        if (content.isArray()) {
            for (JsonNode part : content) {
                if (types.contains(type(part))) {
                    return true;
                }
            }
        }
        return false;
    }

    static void addParts(JsonNode content, List<Part> parts) {
        if (content.isArray()) {
            content.forEach(part -> parts.add(part(part)));
        } else if (!content.isNull() && !content.isMissingNode()) {
            parts.add(part(content));
        }
    }

    static Part part(JsonNode part) {
        if (part.isTextual()) {
            return new Part.Text(part.textValue());
        }
        if (isText(part)) {
            return new Part.Text(part.path("text").textValue());
        }
        if (type(part).equals("document") && type(part.path("source")).equals("text")) {
            return new Part.Text(part.path("source").path("data").asText(""));
        }
        if (type(part).equals("refusal")) {
            return new Part.Text(part.path("refusal").asText(""));
        }
        return MediaCost.of(part).map(Part.class::cast).orElseGet(() -> unknown(part));
    }

    /** Adds one result whose output is {@code content}, then its media. */
    static void addResult(String id, JsonNode content, boolean error, List<Part> parts) {
        List<Part> pieces = new ArrayList<>();
        addParts(content, pieces);
        parts.add(new Part.ToolResult(id, text(pieces), error));
        pieces.stream().filter(Part.Media.class::isInstance).forEach(parts::add);
    }

    static String text(JsonNode content) {
        List<Part> pieces = new ArrayList<>();
        addParts(content, pieces);
        return text(pieces);
    }

    private static String text(List<Part> pieces) {
        if (pieces.size() == 1 && pieces.get(0) instanceof Part.Text only) {
            return only.text();
        }
        StringJoiner text = new StringJoiner("\n");
        for (Part piece : pieces) {
            if (piece instanceof Part.Text plain) {
                text.add(plain.text());
            } else if (piece instanceof Part.Unknown unknown) {
                text.add(unknown.text());
            }
        }
        return text.toString();
    }

    /** Arguments as text, whether the item holds them as a string or as a value. */
    static String arguments(JsonNode value) {
        return value.isValueNode() ? value.asText("") : value.toString();
    }

    static Part.Unknown unknown(JsonNode node) {
        StringJoiner text = new StringJoiner("\n");
        collect(node, text);
        return new Part.Unknown(type(node), text.toString());
    }

    /** Adds the readable strings of an item's other fields, which a compatible server may show its model. */
    static void addOtherFields(JsonNode item, Set<String> known, List<Part> parts) {
        StringJoiner text = new StringJoiner("\n");
        for (Map.Entry<String, JsonNode> field : item.properties()) {
            if (!known.contains(field.getKey()) && !NOT_READ.contains(field.getKey())) {
                collect(field.getValue(), text);
            }
        }
        if (text.length() > 0) {
            parts.add(new Part.Unknown("fields", text.toString()));
        }
    }

    private static void collect(JsonNode node, StringJoiner text) {
        if (node.isTextual()) {
            text.add(node.textValue());
        } else if (node.isArray()) {
            node.forEach(element -> collect(element, text));
        } else {
            for (Map.Entry<String, JsonNode> field : node.properties()) {
                if (!NOT_READ.contains(field.getKey())) {
                    collect(field.getValue(), text);
                }
            }
        }
    }

    static boolean hasCacheMark(JsonNode holder) {
        if (holder.has("cache_control")) {
            return true;
        }
        for (JsonNode part : holder.path("content")) {
            if (hasCacheMark(part)) {
                return true;
            }
        }
        return false;
    }

    static void removeCacheMarks(JsonNode holder) {
        if (holder instanceof ObjectNode object) {
            object.remove("cache_control");
            object.path("content").forEach(Content::removeCacheMarks);
        }
    }

    static void addPayload(JsonNode holder, String field, Format.Payload.Kind kind, List<Format.Payload> payloads) {
        if (holder instanceof ObjectNode object && object.hasNonNull(field)) {
            payloads.add(new Format.Payload(object, field, kind));
        }
    }
}
