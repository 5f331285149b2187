package io.compactor.transcript;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.compactor.transcript.content.Content;
import io.compactor.transcript.content.LooseContent;
import io.compactor.transcript.content.StringKinds;
import io.compactor.transcript.tokens.MediaCost;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Clips every text of one item, in place, to one length. */
final class ItemClipper {
    /** How far clipping may change an item's structure. */
    enum Level {
        /** Each long string is clipped where it stands. */
        STRINGS,
        /** Media is left out too, many small pieces are joined into one text, and long lists lose their ends. */
        JOINED
    }

    /** A string without a space that is no longer than this is a name or an address, and useless once it is cut. */
    private static final int LONGEST_NAME = 2_000;

    private final Format format;
    private final ObjectNode item;
    private final String mark;
    private final int chars;
    private final Level level;
    private final UnaryOperator<String> clip;
    /** The values whose shape the format knows, once they are clipped. */
    private final Set<JsonNode> done = Collections.newSetFromMap(new IdentityHashMap<>());

    ItemClipper(Format format, ObjectNode item, long seq, int chars, Level level) {
        this(format, item, seq, chars, level, text -> Clip.chars(text, chars, Marks.clipped(seq)));
    }

    ItemClipper(Format format, ObjectNode item, long seq, int chars, Level level, UnaryOperator<String> clip) {
        this.clip = clip;
        this.format = format;
        this.item = item;
        this.mark = Marks.clipped(seq);
        this.chars = chars;
        this.level = level;
    }

    void cut() {
        format.payloads(item).forEach(this::cut);
        unknown(item, "", item);
    }

    /** A message's own content is a tool's only if the message is nothing but one result. */
    void cutToolsAndThoughts() {
        List<Part> parts = format.parts(item);
        List<Format.Payload> payloads = format.payloads(item);
        boolean oneResult = payloads.size() == 1
                && format.role(item) == Role.RESULT
                && parts.stream().noneMatch(Part.Text.class::isInstance);
        payloads.stream()
                .filter(payload -> oneResult
                        || !payload.holder().equals(item)
                        || !payload.field().equals("content"))
                .forEach(this::cut);
        parts.stream().filter(Part.Thought.class::isInstance).forEach(thought -> cutThought(item, thought.text()));
    }

    private void cutThought(JsonNode node, String thought) {
        for (Map.Entry<String, JsonNode> field : node.properties()) {
            if (field.getValue().isTextual()
                    && thought.strip().equals(field.getValue().textValue().strip())) {
                field.setValue(text(thought));
            }
        }
        node.forEach(child -> cutThought(child, thought));
    }

    private void cut(Format.Payload payload) {
        JsonNode value = payload.holder().path(payload.field());
        JsonNode shorter = switch (payload.kind()) {
            case CONTENT -> content(value);
            case JSON -> json(value);
            case JSON_TEXT -> jsonText(value);
        };
        payload.holder().set(payload.field(), shorter);
        done.add(shorter);
    }

    private TextNode text(String text) {
        return TextNode.valueOf(clip.apply(text));
    }

    private JsonNode content(JsonNode value) {
        if (!(value instanceof ArrayNode parts)) {
            return value.isTextual() ? text(value.textValue()) : unknown(item, "content", value);
        }
        ArrayNode shorter = Json.array();
        List<String> texts = new ArrayList<>();
        for (JsonNode part : parts) {
            if (level == Level.STRINGS || !addAsText(part, texts)) {
                join(texts, shorter);
                shorter.add(
                        Content.isText(part)
                                ? ((ObjectNode) part)
                                        .set("text", text(part.path("text").textValue()))
                                : unknown(item, "content", part));
            }
        }
        join(texts, shorter);
        return shorter;
    }

    /** Text can stand for text, media and sources, but not for a call, a result or a block of unknown meaning. */
    private boolean addAsText(JsonNode node, List<String> texts) {
        if (node.has("tool_use_id") || node.has("input")) {
            return false;
        }
        List<Part> parts = new ArrayList<>();
        Content.addPart(node, parts);
        boolean source =
                Content.type(node).equals("document") || Content.type(node).equals("search_result");
        if (!source && parts.stream().allMatch(Part.Unknown.class::isInstance)) {
            return false;
        }
        for (Part part : parts) {
            texts.add(part instanceof Part.Media media ? Marks.media(media.kind()) + mark : part.text());
        }
        return true;
    }

    private void join(List<String> texts, ArrayNode parts) {
        if (!texts.isEmpty()) {
            String type = format.textType(item.path("role").asText(""));
            parts.addObject().put("type", type).set("text", text(String.join("\n", texts)));
            texts.clear();
        }
    }

    /** Clips what {@link StringKinds} takes for text, at any depth of a value whose shape is not known. */
    private JsonNode unknown(JsonNode holder, String key, JsonNode value) {
        if (done.contains(value) || !StringKinds.isShown(key)) {
            return value;
        }
        if (value.isTextual()) {
            String text = value.textValue();
            boolean name = text.length() <= LONGEST_NAME && text.indexOf(' ') < 0;
            if (name || StringKinds.kind(holder, key, text) != StringKinds.Kind.TEXT) {
                return value;
            }
            return key.equals("arguments") ? jsonText(value) : text(text);
        }
        if (value instanceof ArrayNode list) {
            for (int i = 0; i < list.size(); i++) {
                list.set(i, unknown(holder, key, list.get(i)));
            }
            if (level == Level.JOINED && !key.equals("tool_calls")) {
                keepStart(list);
            }
        } else if (value instanceof ObjectNode object && !StringKinds.isSealed(object)) {
            if (level == Level.JOINED
                    && Content.type(object).equals("document")
                    && MediaCost.of(object).isPresent()) {
                ObjectNode source = object.putObject("source").put("type", "text");
                source.put("media_type", "text/plain").put("data", Marks.media("file") + mark);
            }
            object.properties().forEach(field -> field.setValue(unknown(object, field.getKey(), field.getValue())));
        }
        return value;
    }

    /** Drops the elements beyond the length, if the last one that stays has a text that can carry the mark. */
    private void keepStart(ArrayNode list) {
        int kept = 0;
        for (long length = 0; kept < list.size() && length <= chars; kept++) {
            length += LooseContent.of(list.get(kept)).text().length();
        }
        if (kept < list.size() && marked(list, kept - 1)) {
            while (list.size() > kept) {
                list.remove(list.size() - 1);
            }
        }
    }

    private boolean marked(ArrayNode list, int index) {
        JsonNode element = list.get(index);
        if (element.isTextual()) {
            list.set(index, element.textValue() + mark);
            return true;
        }
        Map.Entry<String, JsonNode> longest = null;
        for (Map.Entry<String, JsonNode> field : element.properties()) {
            String text = field.getValue().asText("");
            if (text.contains(" ")
                    && field.getValue().isTextual()
                    && (longest == null
                            || text.length() > longest.getValue().asText().length())) {
                longest = field;
            }
        }
        if (longest == null || StringKinds.isSealed(element)) {
            return false;
        }
        longest.setValue(TextNode.valueOf(longest.getValue().asText() + mark));
        return true;
    }

    private JsonNode json(JsonNode value) {
        if (level == Level.STRINGS || !value.isObject()) {
            return strings(value);
        }
        String whole = value.toString();
        return whole.length() <= chars ? value : Json.object().set("clipped", text(whole));
    }

    private JsonNode jsonText(JsonNode value) {
        if (!value.isTextual()) {
            return json(value);
        }
        String text = value.textValue();
        if (clip.apply(text).equals(text)) {
            return value;
        }
        return Json.objectIn(text)
                .map(object -> TextNode.valueOf(json(object).toString()))
                .orElseGet(() -> text(text));
    }

    /** A model wrote every string of a call's arguments, so all of them are text. */
    private JsonNode strings(JsonNode value) {
        if (value instanceof ObjectNode object) {
            object.properties().forEach(field -> field.setValue(strings(field.getValue())));
        } else if (value instanceof ArrayNode array) {
            for (int i = 0; i < array.size(); i++) {
                array.set(i, strings(array.get(i)));
            }
        }
        return value.isTextual() ? text(value.textValue()) : value;
    }
}
