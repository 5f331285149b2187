package io.compactor.summary.search;

import io.compactor.Internal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The terms of a query, and which of them a word holds. It remembers the words that it has seen, for one thread. */
@Internal
public final class Question {
    /** A set of terms is the bits of a {@code long}. */
    static final int MOST_TERMS = Long.SIZE;

    private static final int MOST_REMEMBERED = 20_000;
    private static final int ROOT = 3;
    private static final Held NOTHING = new Held(0, 0);

    private final List<Term> terms;
    private final Map<String, Held> remembered = new HashMap<>();

    /**
     * @param text a stem, or one or two letters of a script without spaces
     * @param literal what a longer word must contain to hold it as a fragment
     * @param roots how its forms start
     */
    record Term(String text, String literal, boolean unspaced, List<String> roots) {
        static Term of(String text, String literal) {
            // Stemming turns "try" into "tri", "using" into "use", and "dying" into "die".
            boolean endMayDiffer = text.length() == ROOT && "eiy".indexOf(text.charAt(ROOT - 1)) >= 0;
            String root = text.substring(0, Math.min(text.length(), endMayDiffer ? ROOT - 1 : ROOT));
            String own = literal.substring(0, Math.min(literal.length(), ROOT));
            return new Term(
                    text,
                    literal,
                    Words.isUnspaced(text.charAt(0)),
                    own.equals(root) ? List.of(root) : List.of(root, own));
        }
    }

    /** The terms that a word is a form of, and those that are only fragments of it. */
    record Held(long whole, long fragments) {}

    public Question(String query) {
        List<Term> telling = terms(query, false);
        List<Term> all = telling.isEmpty() ? terms(query, true) : telling;
        List<Term> longest = all.stream()
                .sorted(Comparator.comparingInt(term -> -term.text.length()))
                .limit(MOST_TERMS)
                .toList();
        terms = all.stream().filter(longest::contains).toList();
    }

    /** Whether it has no word at all, as {@code =>} has none. */
    public boolean isEmpty() {
        return terms.isEmpty();
    }

    /** Whether it has a word that the ranking also finds inside others. If that is nowhere, the query is nowhere. */
    public boolean hasALongWord() {
        return terms.stream().anyMatch(term -> term.unspaced() || term.literal.length() >= ROOT);
    }

    /** In the order of the query. */
    List<Term> terms() {
        return terms;
    }

    private static List<Term> terms(String query, boolean withCommon) {
        Map<String, Term> terms = new LinkedHashMap<>();
        List<String> letters = new ArrayList<>();
        for (String run : runs(Words.normal(query))) {
            if (Words.isUnspaced(run.charAt(0))) {
                for (int i = 0; i < run.length(); i++) {
                    String pair = run.substring(i, Math.min(run.length(), i + 2));
                    if (pair.length() == 2 || i == 0) {
                        terms.putIfAbsent(pair, Term.of(pair, pair));
                    }
                    if (Character.isIdeographic(run.charAt(i))) {
                        letters.add(run.substring(i, i + 1));
                    }
                }
            } else if (withCommon || !Words.isCommon(run)) {
                List<String> stems = Words.stems(run);
                for (int i = 0; i < stems.size(); i++) {
                    String stem = stems.get(i);
                    if (!stem.isEmpty() && (i == 0 || !Words.isCommon(stem))) {
                        terms.putIfAbsent(stem, Term.of(stem, i == 0 ? Words.folded(run) : stem));
                    }
                }
            }
        }
        // Many Chinese words are one character.
        letters.forEach(letter -> terms.putIfAbsent(letter, Term.of(letter, letter)));
        return List.copyOf(terms.values());
    }

    /** The words of a text, parted also where a script without spaces starts or ends. */
    private static List<String> runs(String text) {
        List<String> runs = new ArrayList<>();
        for (int start = 0, end; start < text.length(); start = Math.max(end, start + 1)) {
            end = start;
            while (end < text.length()
                    && end - start < Words.LONGEST
                    && Words.isLetter(text.charAt(end))
                    && Words.isUnspaced(text.charAt(end)) == Words.isUnspaced(text.charAt(start))) {
                end++;
            }
            if (end > start) {
                runs.add(text.substring(start, end));
            }
        }
        return runs;
    }

    Held in(String word) {
        Held held = remembered.get(word);
        if (held == null) {
            held = analyze(word);
            if (remembered.size() == MOST_REMEMBERED) {
                remembered.clear();
            }
            remembered.put(word, held);
        }
        return held;
    }

    private Held analyze(String word) {
        long whole = 0;
        long fragments = 0;
        for (String run : runs(Words.normal(word))) {
            boolean unspaced = Words.isUnspaced(run.charAt(0));
            String folded = unspaced ? run : Words.folded(run);
            List<String> stems = null;
            for (int i = 0; i < terms.size(); i++) {
                Term term = terms.get(i);
                if (unspaced || term.unspaced()) {
                    whole |= unspaced && run.contains(term.text) ? 1L << i : 0;
                } else if (term.text.charAt(0) > 0x7F || term.roots.stream().anyMatch(folded::contains)) {
                    stems = stems == null ? Words.stems(run) : stems;
                    whole |= stems.contains(term.text) ? 1L << i : 0;
                    fragments |= term.literal.length() >= ROOT && folded.contains(term.literal) ? 1L << i : 0;
                }
            }
        }
        return (whole | fragments) == 0 ? NOTHING : new Held(whole, fragments & ~whole);
    }
}
