package io.compactor.summary;

import io.compactor.Internal;
import io.compactor.summary.calls.Arguments;
import io.compactor.summary.text.SearchForm;
import io.compactor.transcript.Part;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.StringJoiner;

/**
 * One query over passages. Every word of it must occur, literally, in any letter case and also inside a longer word,
 * since Chinese and Japanese have no spaces. Takes linear time in a passage. Immutable.
 */
public final class Search {
    /** Each word costs one pass, so of a longer query only the longest words are looked for. */
    private static final int MOST_WORDS = 32;

    private static final int BEFORE = 80;
    private static final int AFTER = 200;

    /** What a caller sees of a match. */
    public record Hit(long seq, String excerpt) {}

    /** A higher score is better. Any passage with the exact phrase scores above all that only have its words. */
    public record Match(double score, Hit hit) {}

    private final Literal phrase;
    private final List<Literal> words;

    /** A blank query matches nothing. */
    public Search(String query) {
        String folded = SearchForm.of(query).strip();
        phrase = new Literal(folded);
        words = Arrays.stream(folded.split(" "))
                .filter(word -> !word.isEmpty())
                .distinct()
                .sorted(Comparator.comparingInt(String::length).reversed())
                .limit(MOST_WORDS)
                .map(Literal::new)
                .toList();
    }

    public Optional<Match> match(Passage passage) {
        if (words.isEmpty()) {
            return Optional.empty();
        }
        String text = readable(passage);
        String folded = SearchForm.of(text);
        double relevance = 0;
        int shown = -1;
        for (Literal word : words) {
            Found found = word.in(folded);
            if (found.count() == 0) {
                return Optional.empty();
            }
            // Repeats count for less and less, and for less in a long passage, where any word may turn up.
            double density = found.count() / (found.count() + 1 + folded.length() / 2000.0);
            relevance += (density + (found.whole() ? 1 : 0)) / 2 / words.size();
            shown = shown < 0 ? found.at() : shown;
        }
        Found exact = phrase.in(folded);
        Hit hit =
                new Hit(passage.seq(), excerpt(text, SearchForm.origin(text, exact.count() > 0 ? exact.at() : shown)));
        return Optional.of(new Match(relevance + (exact.count() > 0 ? 1 : 0), hit));
    }

    /** Where the whole query stands in a text, with no letter or digit next to it. */
    @Internal
    public OptionalInt phraseIn(String text) {
        Found found = words.isEmpty() ? null : phrase.in(SearchForm.of(text));
        return found != null && found.whole()
                ? OptionalInt.of(SearchForm.origin(text, found.at()))
                : OptionalInt.empty();
    }

    /** The text of a passage that is searched. */
    @Internal
    public static String readable(Passage passage) {
        StringJoiner text = new StringJoiner("\n");
        for (Part part : passage.parts()) {
            if (part instanceof Part.ToolCall call) {
                text.add(call.name()).add(Arguments.of(call.arguments()).text());
            } else if (!(part instanceof Part.Media)) {
                text.add(part.text());
            }
        }
        return text.toString();
    }

    @Internal
    public static String excerpt(String text, int at) {
        int start = onCodePoint(text, Math.max(0, at - BEFORE));
        int end = onCodePoint(text, Math.min(text.length(), at + AFTER));
        return (start > 0 ? "…" : "") + text.substring(start, end).strip() + (end < text.length() ? "…" : "");
    }

    private static int onCodePoint(String text, int at) {
        boolean splits =
                at > 0 && at < text.length() && Character.isSurrogatePair(text.charAt(at - 1), text.charAt(at));
        return splits ? at - 1 : at;
    }

    /** {@code at} is the first occurrence as a whole word if there is one, and otherwise the first of all. */
    private record Found(int count, int at, boolean whole) {}

    /** Knuth-Morris-Pratt, because {@code indexOf} takes quadratic time on repetitive text. */
    private static final class Literal {
        private final String text;
        private final int[] fallback;

        Literal(String text) {
            this.text = text;
            fallback = new int[text.length()];
            for (int i = 1; i < text.length(); i++) {
                fallback[i] = advance(fallback[i - 1], text.charAt(i));
            }
        }

        private int advance(int matched, char next) {
            int length = matched;
            while (length > 0 && text.charAt(length) != next) {
                length = fallback[length - 1];
            }
            return text.charAt(length) == next ? length + 1 : 0;
        }

        Found in(String folded) {
            int count = 0;
            int at = -1;
            boolean whole = false;
            int matched = 0;
            for (int i = 0; i < folded.length(); i++) {
                matched = advance(matched, folded.charAt(i));
                if (matched == text.length()) {
                    int start = i + 1 - matched;
                    if (!whole) {
                        whole = !isWordAt(folded, start - 1) && !isWordAt(folded, i + 1);
                        at = whole || count == 0 ? start : at;
                    }
                    count++;
                    matched = 0;
                }
            }
            return new Found(count, at, whole);
        }

        private static boolean isWordAt(String folded, int at) {
            return at >= 0 && at < folded.length() && Character.isLetterOrDigit(folded.charAt(at));
        }
    }
}
