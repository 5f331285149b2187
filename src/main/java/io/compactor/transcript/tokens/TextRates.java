package io.compactor.transcript.tokens;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What text costs, in hundredths of a token: words, digit runs, punctuation and white space each have their own rate,
 * fitted to OpenAI's o200k_base.
 *
 * <p>The rules say what one more character costs after a {@link Run}. They are worked out once into a table, since a
 * loop that branches on each kind of run is mispredicted at nearly every word.
 */
public final class TextRates {
    public static final int TOKEN = 100;

    private static final int LONGEST_WORD = 16;
    private static final int LONGEST_IN_CAPITALS = 10;
    private static final int SPACES_A_PIECE = 16;
    private static final int LONGEST_CLUSTER = 6;
    private static final int ASCII = 128;

    private enum Glyph {
        SMALL,
        CAPITAL,
        DIGIT,
        SPACE,
        TAB,
        BREAK,
        /** A sign that names and paths hold. */
        JOINER,
        SIGN,
        /** The sign before it, once more. */
        REPEATED_SIGN,
        ACCENTED,
        FOREIGN,
        /** The start or the end of the text. */
        EDGE;

        boolean isSign() {
            return this == JOINER || this == SIGN || this == REPEATED_SIGN;
        }

        boolean isGap() {
            return this == SPACE || this == TAB;
        }
    }

    private enum Kind {
        WORD,
        CAPITALS,
        /** Small letters straight after several capitals, which are the mark of base64. */
        ENCODED,
        DIGITS,
        SPACES,
        BREAKS,
        SIGNS,
        OTHER
    }

    /** The characters of one kind that the text ends with. {@code length} stops growing where the rates stop changing. */
    private record Run(Kind kind, int length, Glyph before, Glyph last) {}

    private record Step(Run run, int cost) {}

    private static final int GLYPHS = Glyph.values().length;
    /** For each ASCII character, and then for each as a repetition. */
    private static final byte[] GLYPH_OF = new byte[2 * ASCII];

    /** By run and glyph: where the next run's row starts, and what the step costs. */
    private static final char[] NEXT;

    private static final char[] COST;

    static {
        for (int i = 0; i < GLYPH_OF.length; i++) {
            GLYPH_OF[i] = (byte) column(glyphOf((char) (i % ASCII), i >= ASCII));
        }
        List<Run> runs = new ArrayList<>(List.of(new Run(Kind.OTHER, 1, Glyph.EDGE, Glyph.EDGE)));
        Map<Run, Integer> rows = new HashMap<>(Map.of(runs.get(0), 0));
        List<Step> steps = new ArrayList<>();
        for (int row = 0; row < runs.size(); row++) {
            for (Glyph next : Glyph.values()) {
                Step step = step(runs.get(row), next);
                steps.add(step);
                if (rows.putIfAbsent(step.run(), runs.size() * GLYPHS) == null) {
                    runs.add(step.run());
                }
            }
        }
        NEXT = new char[steps.size()];
        COST = new char[steps.size()];
        for (int i = 0; i < steps.size(); i++) {
            NEXT[i] = (char) rows.getOrDefault(steps.get(i).run(), 0).intValue();
            COST[i] = (char) steps.get(i).cost();
        }
    }

    private TextRates() {}

    public static long of(String text) {
        long cost = 0;
        int row = 0;
        char previous = 0;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < ASCII) {
                int repeated = ((c ^ previous) - 1) >>> 31;
                row += GLYPH_OF[c + repeated * ASCII];
            } else {
                row += column(glyphOf(c, false));
                cost += ScriptRates.of(c, c == previous);
            }
            cost += COST[row];
            row = NEXT[row];
            previous = c;
        }
        return cost + COST[row + column(Glyph.EDGE)];
    }

    @SuppressWarnings("EnumOrdinal") // The table is built from the same order.
    private static int column(Glyph glyph) {
        return glyph.ordinal();
    }

    private static Glyph glyphOf(char c, boolean repeated) {
        if (c >= ASCII) {
            return (c >= 0xC0 && c < 0x250) || (c >= 0x1E00 && c < 0x1F00) ? Glyph.ACCENTED : Glyph.FOREIGN;
        }
        if (Character.isLetterOrDigit(c)) {
            return Character.isDigit(c) ? Glyph.DIGIT : Character.isLowerCase(c) ? Glyph.SMALL : Glyph.CAPITAL;
        }
        return switch (c) {
            case ' ' -> Glyph.SPACE;
            case '\t' -> Glyph.TAB;
            case '\n', '\r' -> Glyph.BREAK;
            case '.', '_', '(', '-', '/', '\\' -> repeated ? Glyph.REPEATED_SIGN : Glyph.JOINER;
            default -> repeated ? Glyph.REPEATED_SIGN : Glyph.SIGN;
        };
    }

    private static Step step(Run run, Glyph next) {
        int length = run.length();
        Kind kind = run.kind();
        if (next == Glyph.SMALL && (kind == Kind.WORD || kind == Kind.ENCODED)) {
            // Letters too many for a word are random.
            return longer(run, next, Math.min(length + 1, LONGEST_WORD), length == LONGEST_WORD ? 52 : 0);
        } else if (next == Glyph.SMALL && kind == Kind.CAPITALS) {
            return new Step(new Run(Kind.ENCODED, 1, Glyph.EDGE, next), 235);
        } else if (next == Glyph.CAPITAL && kind == Kind.WORD && run.last() == Glyph.CAPITAL) {
            return new Step(new Run(Kind.CAPITALS, 2, Glyph.EDGE, next), 122);
        } else if (next == Glyph.CAPITAL && kind == Kind.CAPITALS) {
            return longer(run, next, Math.min(length + 1, LONGEST_IN_CAPITALS), length == LONGEST_IN_CAPITALS ? 55 : 0);
        } else if (next == Glyph.DIGIT && kind == Kind.DIGITS) {
            return longer(run, next, length % 3 + 1, length == 3 ? TOKEN : 0);
        } else if (next.isGap() && kind == Kind.SPACES) {
            int cost = length == 1 ? TOKEN : length + 1 == SPACES_A_PIECE ? 12 : 0;
            return longer(run, next, length > SPACES_A_PIECE ? 2 : length + 1, cost);
        } else if (next == Glyph.BREAK && kind == Kind.BREAKS) {
            return longer(run, next, 2, length == 2 ? 12 : 0);
        } else if (next.isSign() && kind == Kind.SIGNS) {
            // The vocabulary has rulers and the short clusters of code and JSON, but no long mixed ones.
            int cost = length == 1 ? 104 : next == Glyph.REPEATED_SIGN ? 7 : length < LONGEST_CLUSTER ? 13 : 60;
            return new Step(new Run(kind, Math.min(length + 1, LONGEST_CLUSTER), Glyph.EDGE, Glyph.SIGN), cost);
        }
        Step first = first(run.last(), next);
        return new Step(first.run(), ending(run, next) + first.cost());
    }

    private static Step longer(Run run, Glyph last, int length, int cost) {
        return new Step(new Run(run.kind(), length, run.before(), last), cost);
    }

    private static Step first(Glyph before, Glyph first) {
        return switch (first) {
            case SMALL, CAPITAL -> new Step(new Run(Kind.WORD, 1, before, first), 0);
            case JOINER, SIGN, REPEATED_SIGN -> new Step(new Run(Kind.SIGNS, 1, before, first), 0);
            case DIGIT -> new Step(new Run(Kind.DIGITS, 1, Glyph.EDGE, first), TOKEN);
            case SPACE, TAB -> new Step(new Run(Kind.SPACES, 1, Glyph.EDGE, first), 0);
            case BREAK -> new Step(new Run(Kind.BREAKS, 1, Glyph.EDGE, first), before.isSign() ? 0 : TOKEN);
            case ACCENTED, FOREIGN, EDGE -> new Step(new Run(Kind.OTHER, 1, Glyph.EDGE, first), 0);
        };
    }

    /** What is left to pay for a run, once it is known what follows it. */
    private static int ending(Run run, Glyph after) {
        return switch (run.kind()) {
            case WORD -> word(run.length(), run.before(), after);
            // One space joins the word after it, but never a number.
            case SPACES -> after == Glyph.DIGIT ? TOKEN : run.last() == Glyph.TAB ? 33 : 0;
            case SIGNS -> run.length() > 1 ? 0 : loneSign(run, after);
            case CAPITALS, ENCODED, DIGITS, BREAKS, OTHER -> 0;
        };
    }

    /** A common word is one token. A long one splits, and letters among digits are random. */
    private static int word(int letters, Glyph before, Glyph after) {
        int cost = before.isGap() || before == Glyph.EDGE
                ? TOKEN + 10 * Math.max(0, letters - 7)
                : (before == Glyph.ACCENTED ? 0 : 96) + 5 * Math.max(0, letters - 4);
        return cost + (before == Glyph.DIGIT || after == Glyph.DIGIT ? 28 * Math.max(0, letters - 2) : 0);
    }

    /** A lone sign often joins the word after it. */
    private static int loneSign(Run run, Glyph after) {
        boolean joins = (after == Glyph.SMALL || after == Glyph.CAPITAL)
                && !run.before().isGap();
        return !joins ? TOKEN : run.last() == Glyph.JOINER ? 51 : 91;
    }
}
