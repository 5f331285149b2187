package io.compactor.transcript.content;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Part;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads the shape that all formats share: content that is a string or a list of typed parts. */
public final class Content {
    private static final Set<String> TEXT_TYPES =
            Set.of("text", "input_text", "output_text", "summary_text", "reasoning_text");
    private static final Set<String> SOURCE = Set.of("source");

    private Content() {}

    public static String type(JsonNode node) {
        return node.path("type").asText("");
    }

    public static boolean isText(JsonNode part) {
        return TEXT_TYPES.contains(type(part)) && part.path("text").isTextual();
    }

    static boolean isTextDocument(JsonNode part) {
        return type(part).equals("document") && type(part.path("source")).equals("text");
    }

    public static boolean hasPart(JsonNode content, Set<String> types) {
        if (content.isArray()) {
            for (JsonNode part : content) {
                if (types.contains(type(part))) {
                    return true;
                }
            }
        }
        return false;
    }

    public static void addParts(JsonNode content, List<Part> parts) {
        if (content.isArray()) {
            content.forEach(part -> addPart(part, parts));
        } else if (!content.isNull() && !content.isMissingNode()) {
            addPart(content, parts);
        }
    }

    public static void addPart(JsonNode part, List<Part> parts) {
        if (part.isTextual()) {
            parts.add(new Part.Text(part.textValue()));
        } else if (isText(part)) {
            parts.add(new Part.Text(part.path("text").textValue()));
        } else if (isTextDocument(part)) {
            LooseContent.ofOtherFields(part, SOURCE).addTo(parts, "document");
            parts.add(new Part.Text(part.path("source").path("data").asText("")));
        } else if (type(part).equals("refusal")) {
            parts.add(new Part.Text(part.path("refusal").asText("")));
        } else {
            LooseContent content = LooseContent.of(part);
            if (content.texts.isEmpty() && content.media.isEmpty()) {
                parts.add(new Part.Unknown(type(part), ""));
            }
            content.addTo(parts, type(part));
        }
    }

    /** Adds one result whose output is {@code content}, then its media. */
    public static void addResult(String id, JsonNode content, boolean error, List<Part> parts) {
        List<Part> pieces = new ArrayList<>();
        addParts(content, pieces);
        parts.add(new Part.ToolResult(id, text(pieces), error));
        pieces.stream().filter(Part.Media.class::isInstance).forEach(parts::add);
    }

    public static String text(JsonNode content) {
        List<Part> pieces = new ArrayList<>();
        addParts(content, pieces);
        return text(pieces);
    }

    private static String text(List<Part> pieces) {
        return pieces.size() == 1
                ? pieces.get(0).text()
                : pieces.stream()
                        .filter(piece -> !(piece instanceof Part.Media))
                        .map(Part::text)
                        .collect(Collectors.joining("\n"));
    }

    /** Arguments as text, whether the item holds them as a string or as a value. */
    static String arguments(JsonNode value) {
        return value.isValueNode() ? value.asText("") : value.toString();
    }

    /** Adds a call. Its arguments are in the {@code usual} fields, or else in any that are not {@code known}. */
    public static void addCall(
            String id, String name, JsonNode call, List<String> usual, Set<String> known, List<Part> parts) {
        String arguments = "";
        for (String field : usual) {
            if (call.hasNonNull(field)) {
                arguments = arguments.isEmpty() ? arguments(call.path(field)) : arguments + "\n" + call.path(field);
            }
        }
        LooseContent rest = LooseContent.ofOtherFields(call, known);
        if (arguments.isEmpty()) {
            parts.add(new Part.ToolCall(id, name, rest.text()));
            parts.addAll(rest.media);
        } else {
            parts.add(new Part.ToolCall(id, name, arguments));
            rest.addTo(parts, "fields");
        }
    }

    /** Adds what an item's other fields hold, which a compatible server may show its model. */
    public static void addOtherFields(JsonNode item, Set<String> known, List<Part> parts) {
        LooseContent.ofOtherFields(item, known).addTo(parts, "fields");
    }

    public static boolean hasCacheMark(JsonNode holder) {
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

    public static void removeCacheMarks(JsonNode holder) {
        if (holder instanceof ObjectNode object) {
            object.remove("cache_control");
            object.path("content").forEach(Content::removeCacheMarks);
        }
    }

    public static boolean isHostedCall(JsonNode block) {
        return type(block).endsWith("_tool_use");
    }

    public static boolean isHostedResult(JsonNode block) {
        return type(block).endsWith("_tool_result");
    }
}
