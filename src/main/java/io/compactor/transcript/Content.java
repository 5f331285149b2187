package io.compactor.transcript;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;

/** Reads the shape that all formats share: content that is a string or a list of typed parts. */
final class Content {
    private static final Set<String> TEXT_TYPES =
            Set.of("text", "input_text", "output_text", "summary_text", "reasoning_text");
    private static final Set<String> SOURCE = Set.of("source");

    private Content() {}

    static String type(JsonNode node) {
        return node.path("type").asText("");
    }

    static boolean isText(JsonNode part) {
        return TEXT_TYPES.contains(type(part)) && part.path("text").isTextual();
    }

    static boolean isTextDocument(JsonNode part) {
        return type(part).equals("document") && type(part.path("source")).equals("text");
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
            content.forEach(part -> addPart(part, parts));
        } else if (!content.isNull() && !content.isMissingNode()) {
            addPart(content, parts);
        }
    }

    static void addPart(JsonNode part, List<Part> parts) {
        if (part.isTextual()) {
            parts.add(new Part.Text(part.textValue()));
        } else if (isText(part)) {
            parts.add(new Part.Text(part.path("text").textValue()));
        } else if (isTextDocument(part)) {
            Reading.ofFieldsBut(part, SOURCE).addTo(parts, "document");
            parts.add(new Part.Text(part.path("source").path("data").asText("")));
        } else if (type(part).equals("refusal")) {
            parts.add(new Part.Text(part.path("refusal").asText("")));
        } else {
            Reading reading = Reading.of(part);
            if (reading.texts.isEmpty() && reading.media.isEmpty()) {
                parts.add(new Part.Unknown(type(part), ""));
            }
            reading.addTo(parts, type(part));
        }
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

    /** Adds a call. Its arguments are in the {@code usual} fields, or else in any that are not {@code known}. */
    static void addCall(
            String id, String name, JsonNode call, List<String> usual, Set<String> known, List<Part> parts) {
        String arguments = "";
        for (String field : usual) {
            if (call.hasNonNull(field)) {
                arguments = arguments.isEmpty() ? arguments(call.path(field)) : arguments + "\n" + call.path(field);
            }
        }
        Reading rest = Reading.ofFieldsBut(call, known);
        if (arguments.isEmpty()) {
            parts.add(new Part.ToolCall(id, name, rest.text()));
            parts.addAll(rest.media);
        } else {
            parts.add(new Part.ToolCall(id, name, arguments));
            rest.addTo(parts, "fields");
        }
    }

    /** Adds what an item's other fields hold, which a compatible server may show its model. */
    static void addOtherFields(JsonNode item, Set<String> known, List<Part> parts) {
        Reading.ofFieldsBut(item, known).addTo(parts, "fields");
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
