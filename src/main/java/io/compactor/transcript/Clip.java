package io.compactor.transcript;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.transcript.ItemClipper.Level;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;

/**
 * Shortens text and items, keeping head and tail, on code points. Ids, ciphertext and whatever a signature vouches
 * for are never touched, so an item may stay larger than was asked.
 */
public final class Clip {
    /** No text is clipped to fewer characters than this. */
    private static final int LEAST_CHARS = 100;

    private static final int TRIES = 12;
    /** In characters, on average over a text. */
    private static final int LONGEST_TOKEN = 8;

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
            Item least = clipped(format, original, seq, LEAST_CHARS, level);
            long floor = cost.applyAsLong(least);
            if (floor <= budget) {
                return longestWithin(format, original, seq, level, least, budget, cost);
            }
            best = floor < cost.applyAsLong(best) ? least : best;
        }
        return best;
    }

    /**
     * The item with each tool output, argument and thought clipped to about {@code tokens}. What the user and the model
     * say stays whole. It is for reading only, since a thought's signature no longer holds.
     */
    @Internal
    public static Item forSummary(Format format, Item item, long seq, int tokens) {
        ObjectNode copy = (ObjectNode) item.json().tree();
        String mark = Marks.clipped(seq);
        int chars = Math.max(LEAST_CHARS, LONGEST_TOKEN * Math.min(tokens, Integer.MAX_VALUE / 32));
        UnaryOperator<String> clip = whole -> {
            String shorter = text(chars(whole, chars, mark), tokens + Tokens.of(mark), mark);
            return shorter.length() < whole.length() ? shorter : whole;
        };
        new ItemClipper(format, copy, seq, chars, Level.STRINGS, clip).cutToolsAndThoughts();
        return format.read(copy);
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
            Item candidate = clipped(format, original, seq, (int) chars, level);
            if (cost.applyAsLong(candidate) <= budget) {
                best = candidate;
                fits = chars;
            } else {
                tooLong = chars;
            }
        }
        return best;
    }

    private static Item clipped(Format format, ObjectNode original, long seq, int chars, Level level) {
        ObjectNode copy = original.deepCopy();
        new ItemClipper(format, copy, seq, chars, level).cut();
        return format.read(copy);
    }
}
