package io.compactor.transcript;

import java.util.List;

/**
 * Estimates tokens in one pass, by character class: words, digit runs, punctuation, white space and other scripts each
 * have their own rate, fitted to OpenAI's o200k_base. A session scales the estimate by what its provider's usage reports show.
 */
public final class Tokens {
    private static final int ITEM_FRAMING = 4;
    private static final int CALL_FRAMING = 10;
    private static final int RESULT_FRAMING = 10;
    private static final int SEALED_REASONING = 100;

    /** Costs are added up in this many parts of a token. */
    private static final int UNIT = 100;

    private static final int LONGEST_WORD = 16;
    private static final int LONGEST_IN_CAPITALS = 10;

    private static final byte LOWER = 0;
    private static final byte UPPER = 1;
    private static final byte DIGIT = 2;
    private static final byte SPACE = 3;
    private static final byte BREAK = 4;
    private static final byte SYMBOL = 5;
    private static final byte BEYOND_ASCII = 6;
    private static final byte EDGE = 7;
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

    /** Never less than one token for every eight characters, so that a budget in tokens also bounds a text's size. */
    public static int of(String text) {
        long cost = 0;
        int length = text.length();
        int at = 0;
        while (at < length) {
            char first = text.charAt(at);
            int start = at++;
            if (first >= 128) {
                cost += ScriptRates.of(first, start > 0 && text.charAt(start - 1) == first);
                continue;
            }
            int kind = CLASS_OF[first];
            at = endOfRun(text, at, kind);
            int run = at - start;
            switch (kind) {
                case LOWER -> cost += word(text, start, at);
                case UPPER -> {
                    int end = endOfRun(text, at, LOWER);
                    cost += run == 1 ? word(text, start, end) : capitals(run, end - at);
                    at = end;
                }
                case DIGIT -> cost += (long) UNIT * ((run + 2) / 3);
                case SPACE -> cost += spaces(text, start, at);
                case BREAK -> cost += (classAt(text, start - 1) == SYMBOL ? 0 : UNIT) + 12L * Math.max(0, run - 2);
                default -> cost += symbols(text, start, at);
            }
        }
        return (int) Math.min(Integer.MAX_VALUE, Math.max((cost + UNIT - 1) / UNIT, (length + 7L) / 8));
    }

    private static int endOfRun(String text, int from, int kind) {
        int at = from;
        while (classAt(text, at) == kind) {
            at++;
        }
        return at;
    }

    private static int classAt(String text, int at) {
        if (at < 0 || at >= text.length()) {
            return EDGE;
        }
        char c = text.charAt(at);
        return c < 128 ? CLASS_OF[c] : BEYOND_ASCII;
    }

    /** A common word is one token. A long one splits, and letters too many for a word, or among digits, are random. */
    private static long word(String text, int start, int end) {
        int letters = end - start;
        int before = classAt(text, start - 1);
        boolean continues = before == BEYOND_ASCII && isLatinLetter(text.charAt(start - 1));
        int likely = Math.min(letters, LONGEST_WORD);
        long cost = before == SPACE || before == EDGE
                ? UNIT + 10 * Math.max(0, likely - 7)
                : (continues ? 0 : 96) + 5 * Math.max(0, likely - 4);
        boolean amongDigits = before == DIGIT || classAt(text, end) == DIGIT;
        return cost + (amongDigits ? 28 * Math.max(0, likely - 2) : 0) + 52L * (letters - likely);
    }

    private static boolean isLatinLetter(char c) {
        return (c >= 0xC0 && c < 0x250) || (c >= 0x1E00 && c < 0x1F00);
    }

    /** Small letters straight after several capitals are the mark of base64. */
    private static long capitals(int capitals, int smallLetters) {
        long cost = 122 + 55L * Math.max(0, capitals - LONGEST_IN_CAPITALS);
        return smallLetters == 0 ? cost : cost + 235 + 52L * Math.max(0, smallLetters - LONGEST_WORD);
    }

    /** One space joins the word after it, but never a number. */
    private static long spaces(String text, int start, int end) {
        int last = classAt(text, end) == DIGIT ? UNIT : text.charAt(end - 1) == '\t' ? 33 : 0;
        return last + (end - start > 1 ? UNIT + (long) (end - start) / 16 * 12 : 0);
    }

    /** A lone sign often joins the word after it, and a repeated sign, as in a ruler, costs little. */
    private static long symbols(String text, int start, int end) {
        if (end - start == 1) {
            int after = classAt(text, end);
            boolean joins = (after == LOWER || after == UPPER) && classAt(text, start - 1) != SPACE;
            return !joins ? UNIT : "._(-/\\".indexOf(text.charAt(start)) >= 0 ? 51 : 91;
        }
        long cost = 104;
        for (int i = start + 2; i < end; i++) {
            // The vocabulary has the short clusters of code and JSON, but no long mixed ones.
            cost += text.charAt(i) == text.charAt(i - 1) ? 7 : i - start < 6 ? 13 : 60;
        }
        return cost;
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
