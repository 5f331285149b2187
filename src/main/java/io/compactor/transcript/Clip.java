package io.compactor.transcript;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * Shortens text and items, keeping head and tail, on code points. Ids, signatures, ciphertext and types that we don't
 * know are never touched, so an item may stay larger than was asked.
 */
public final class Clip {
    /** No text is clipped to fewer characters than this. */
    private static final int LEAST_CHARS = 100;

    private static final int TRIES = 12;

    private Clip() {}

    /** {@code text} within about {@code maxTokens}, with {@code mark} in place of its middle. */
    public static String text(String text, int maxTokens, String mark) {
        String clipped = text;
        int chars = text.length();
        for (int tokens = Tokens.of(text); tokens > maxTokens && chars > 0; tokens = Tokens.of(clipped)) {
            chars = (int) Math.min(chars - 1, (long) chars * Math.max(0, maxTokens) * 97 / 100 / tokens);
            clipped = chars(text, chars, mark);
        }
        return clipped;
    }

    /** The first and last characters of {@code text}, {@code keep} in all, around {@code mark}. */
    public static String chars(String text, int keep, String mark) {
        if (text.length() <= keep + mark.length()) {
            return text;
        }
        int head = onCodePoint(text, keep * 3 / 5);
        int tail = onCodePoint(text, text.length() - keep * 2 / 5);
        return text.substring(0, head) + mark + text.substring(tail);
    }

    private static int onCodePoint(String text, int index) {
        return index > 0 && index < text.length() && Character.isLowSurrogate(text.charAt(index)) ? index - 1 : index;
    }

    /** The item with its longest texts clipped, and then its media left out, until it costs at most {@code budget}. */
    public static Item item(Format format, Item item, long seq, long budget, ToLongFunction<Item> cost) {
        if (cost.applyAsLong(item) <= budget) {
            return item;
        }
        ObjectNode original = (ObjectNode) item.json().tree();
        Item best = item;
        for (Level level : Level.values()) {
            Item least = clipped(format, original, new Cutter(seq, LEAST_CHARS, level));
            long floor = cost.applyAsLong(least);
            if (floor <= budget) {
                return longestWithin(format, original, seq, level, least, budget, cost);
            }
            best = floor < cost.applyAsLong(best) ? least : best;
        }
        return best;
    }

    private static Item longestWithin(
            Format format,
            ObjectNode original,
            long seq,
            Level level,
            Item least,
            long budget,
            ToLongFunction<Item> cost) {
        Item best = least;
        long fits = LEAST_CHARS;
        long tooLong = Math.min(Integer.MAX_VALUE / 4, Math.max(fits, budget * 12));
        for (int i = 0; i < TRIES && tooLong - fits > fits / 50; i++) {
            long chars = (fits + tooLong) / 2;
            Item candidate = clipped(format, original, new Cutter(seq, (int) chars, level));
            if (cost.applyAsLong(candidate) <= budget) {
                best = candidate;
                fits = chars;
            } else {
                tooLong = chars;
            }
        }
        return best;
    }

    private static Item clipped(Format format, ObjectNode original, Cutter cutter) {
        ObjectNode copy = original.deepCopy();
        for (Format.Payload payload : format.payloads(copy)) {
            JsonNode value = payload.holder().path(payload.field());
            JsonNode shorter = switch (payload.kind()) {
                case CONTENT -> cutter.content(value, format, copy);
                case JSON -> cutter.json(value);
                case JSON_TEXT -> cutter.jsonText(value);
            };
            payload.holder().set(payload.field(), shorter);
        }
        return format.read(copy);
    }

    /** How much of an item's shape is given up. */
    private enum Level {
        /** Each long string is clipped where it stands. */
        STRINGS,
        /** Media is left out too, and many small pieces are joined into one text. */
        JOINED
    }

    private record Cutter(long seq, int chars, Level level) {
        TextNode text(String text) {
            return TextNode.valueOf(Clip.chars(text, chars, Marks.clipped(seq)));
        }

        JsonNode content(JsonNode value, Format format, ObjectNode item) {
            if (!(value instanceof ArrayNode parts)) {
                return value.isTextual() ? text(value.textValue()) : value;
            }
            if (level == Level.STRINGS) {
                for (JsonNode part : parts) {
                    if (Content.isText(part)) {
                        ((ObjectNode) part).set("text", text(part.path("text").textValue()));
                    }
                }
                return parts;
            }
            ArrayNode joined = Json.array();
            List<String> texts = new ArrayList<>();
            for (JsonNode node : parts) {
                Part part = Content.part(node);
                if (part instanceof Part.Text plain) {
                    texts.add(plain.text());
                } else if (part instanceof Part.Media media) {
                    texts.add(Marks.media(media.kind()) + Marks.clipped(seq));
                } else {
                    joined.add(node);
                }
            }
            if (!texts.isEmpty()) {
                String type = format.textType(item.path("role").asText(""));
                joined.insertObject(0).put("type", type).set("text", text(String.join("\n", texts)));
            }
            return joined;
        }

        JsonNode json(JsonNode value) {
            if (level == Level.STRINGS || !value.isObject()) {
                return strings(value);
            }
            String whole = value.toString();
            return whole.length() <= chars ? value : Json.object().set("clipped", text(whole));
        }

        JsonNode jsonText(JsonNode value) {
            if (!value.isTextual()) {
                return json(value);
            }
            String text = value.textValue();
            if (text.length() <= chars) {
                return value;
            }
            return Json.objectIn(text)
                    .map(object -> TextNode.valueOf(json(object).toString()))
                    .orElseGet(() -> text(text));
        }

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
}
