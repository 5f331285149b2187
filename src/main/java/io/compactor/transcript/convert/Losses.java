package io.compactor.transcript.convert;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.transcript.Marks;
import io.compactor.transcript.Part;
import io.compactor.transcript.content.Content;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Counts what has no counterpart, and writes the text that stands in for it. */
final class Losses {
    private static final int LONGEST_KIND = 64;

    /** They say how an item was delivered, and the model never reads them. */
    private static final Set<String> UNREAD_FIELDS =
            Set.of("type", "role", "id", "status", "cache_control", "logprobs");

    private final Map<String, Dropped> byKind = new LinkedHashMap<>();
    private long seq;

    /** What follows is lost from this item, or from none for 0. */
    void at(long itemSeq) {
        seq = itemSeq;
    }

    void add(String kind) {
        String name = plain(kind);
        String key = byKind.containsKey(name) || byKind.size() < Dropped.MOST_KINDS - 1 ? name : "other";
        byKind.put(key, byKind.getOrDefault(key, new Dropped(key, 0, List.of())).with(seq));
    }

    /** Counts the fields of {@code holder} that hold something and are not {@code known}. */
    void addOtherFields(JsonNode holder, String... known) {
        for (Map.Entry<String, JsonNode> field : holder.properties()) {
            JsonNode value = field.getValue();
            boolean empty = value.isContainerNode()
                    ? value.isEmpty()
                    : Set.of("", "false").contains(value.asText(""));
            if (!empty
                    && !UNREAD_FIELDS.contains(field.getKey())
                    && !List.of(known).contains(field.getKey())) {
                add(field.getKey());
            }
        }
    }

    /** For media that cannot go along. A link stays readable. */
    Block.Text mark(String kind, String url) {
        add(kind);
        return new Block.Text(
                "[compactor: " + plain(kind) + " not shown" + (url.startsWith("http") ? ": " + url : "") + "]");
    }

    /** For a part of a type that only its own provider knows. */
    Block.Text asText(JsonNode part) {
        List<Part> parts = new ArrayList<>();
        Content.addPart(part, parts);
        return asText(Content.type(part), parts);
    }

    /** What can be read of it stays, under a mark. */
    Block.Text asText(String kind, List<Part> parts) {
        String text = readable(parts);
        if (text.isBlank()) {
            return mark(kind, "");
        }
        add(kind);
        return new Block.Text("[compactor: " + plain(kind) + ", as text]\n" + text);
    }

    static String readable(List<Part> parts) {
        return parts.stream()
                .map(part -> part instanceof Part.Media media
                        ? Marks.media(media.kind())
                        : part instanceof Part.ToolCall call ? call.name() + " " + call.arguments() : part.text())
                .collect(Collectors.joining("\n"));
    }

    /** A type is the sender's text, and goes into a mark and into the answer. */
    private static String plain(String kind) {
        String cut = kind.substring(0, Math.min(kind.length(), LONGEST_KIND));
        return cut.isEmpty() ? "unknown" : cut.replaceAll("[^\\w:.-]", "_");
    }

    List<Dropped> list() {
        return List.copyOf(byKind.values());
    }
}
