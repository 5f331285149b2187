package io.compactor.transcript;

import java.util.List;

/**
 * Estimates tokens in one pass, by character class: words, digit runs, punctuation, white space and other scripts each
 * have their own rate. A session scales the estimate by what its provider's usage reports show.
 */
public final class Tokens {
    private static final int ITEM_FRAMING = 4;
    private static final int CALL_FRAMING = 10;
    private static final int RESULT_FRAMING = 10;
    private static final int SEALED_REASONING = 100;

    /** Costs are added up in this many parts of a token. */
    private static final int UNIT = 60;

    private static final byte LOWER = 0;
    private static final byte UPPER = 1;
    private static final byte DIGIT = 2;
    private static final byte SPACE = 3;
    private static final byte BREAK = 4;
    private static final byte SYMBOL = 5;
    private static final byte[] CLASS_OF = classes();

    /** An item's estimate, with the shares that are reasoning and media. */
    record Count(int total, int reasoning, int media) {}

    private Tokens() {}

    static Count of(List<Part> parts) {
        int text = ITEM_FRAMING;
        int reasoning = 0;
        int media = 0;
        for (Part part : parts) {
            if (part instanceof Part.Text plain) {
                text += of(plain.text());
            } else if (part instanceof Part.Thought thought) {
                reasoning += Math.max(of(thought.text()), thought.sealed() ? SEALED_REASONING : 0);
            } else if (part instanceof Part.ToolCall call) {
                text += CALL_FRAMING + of(call.name()) + of(call.arguments());
            } else if (part instanceof Part.ToolResult result) {
                text += RESULT_FRAMING + of(result.text());
            } else if (part instanceof Part.Media priced) {
                media = (int) Math.min(Integer.MAX_VALUE / 4, (long) media + priced.tokens());
            } else if (part instanceof Part.Unknown unknown) {
                text += of(unknown.text());
            }
        }
        return new Count(text + reasoning + media, reasoning, media);
    }

    public static int of(String text) {
        long cost = 0;
        int length = text.length();
        int at = 0;
        while (at < length) {
            char first = text.charAt(at);
            if (first >= 128) {
                cost += beyondAscii(first);
                at++;
                continue;
            }
            int start = at;
            byte kind = CLASS_OF[first];
            at = endOfRun(text, at + 1, kind);
            int run = at - start;
            switch (kind) {
                case LOWER -> cost += word(run);
                case UPPER -> {
                    int end = endOfRun(text, at, LOWER);
                    cost += end == at ? capitals(run) : capitals(run - 1) + word(end - at + 1);
                    at = end;
                }
                case DIGIT -> cost += (long) UNIT * ((run + 2) / 3);
                case SPACE -> cost += spaces(run, at < length && classOf(text.charAt(at)) == DIGIT);
                case BREAK ->
                    cost += (start > 0 && classOf(text.charAt(start - 1)) == SYMBOL ? 15 : UNIT) + 8L * (run - 1);
                default -> cost += symbols(text, start, at);
            }
        }
        return (int) ((cost + UNIT - 1) / UNIT);
    }

    private static int endOfRun(String text, int from, byte kind) {
        int at = from;
        while (at < text.length() && classOf(text.charAt(at)) == kind) {
            at++;
        }
        return at;
    }

    private static int classOf(char c) {
        return c < 128 ? CLASS_OF[c] : -1;
    }

    /** Common words are one token; longer runs of letters are split about every five. */
    private static long word(int letters) {
        return UNIT + 12L * Math.max(0, letters - 7);
    }

    private static long capitals(int letters) {
        return letters == 0 ? 0 : UNIT + 18L * Math.max(0, letters - 2);
    }

    /** One space joins the word after it, but never a number. */
    private static long spaces(int run, boolean beforeDigit) {
        return (run > 1 ? UNIT + 7L * Math.max(0, run - 32) : 0) + (beforeDigit ? UNIT : 0);
    }

    /** A lone sign often joins the word after it, and a repeated sign, as in a ruler, costs little. */
    private static long symbols(String text, int start, int end) {
        if (end - start == 1) {
            boolean joins = end < text.length() && classOf(text.charAt(end)) == LOWER;
            return joins ? 30 : UNIT;
        }
        long cost = UNIT - 12;
        for (int i = start + 1; i < end; i++) {
            cost += text.charAt(i) == text.charAt(i - 1) ? 8 : 20;
        }
        return Math.max(UNIT, cost);
    }

    private static int beyondAscii(char c) {
        if (c < 0x0900) {
            return 22; // Accents, Greek, Cyrillic, Hebrew, Arabic.
        }
        if (c < 0x2000) {
            return 30; // South and South-East Asian scripts.
        }
        if (c >= 0x2500 && c < 0x2580) {
            return 20; // Box drawing, which comes in runs.
        }
        boolean cjk = (c >= 0x3040 && c < 0xA000) || (c >= 0xAC00 && c < 0xD7B0);
        return cjk ? 48 : UNIT;
    }

    private static byte[] classes() {
        byte[] classes = new byte[128];
        for (char c = 0; c < 128; c++) {
            if (Character.isLetter(c)) {
                classes[c] = Character.isLowerCase(c) ? LOWER : UPPER;
            } else if (Character.isDigit(c)) {
                classes[c] = DIGIT;
            } else if (c == ' ' || c == '\t') {
                classes[c] = SPACE;
            } else {
                classes[c] = c == '\n' || c == '\r' ? BREAK : SYMBOL;
            }
        }
        return classes;
    }
}
