package io.compactor.summary.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.Internal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.OptionalInt;
import java.util.PriorityQueue;
import java.util.Queue;

/**
 * Scores texts for a question by BM25. Three things add to it: terms that follow each other as they do in the question,
 * terms that are fragments of longer words, and terms of the texts before and after, since an answer seldom repeats the
 * words of what it answers. For one thread.
 */
@Internal
public final class Ranking {
    private static final double K1 = 1.2;
    private static final double B = 0.6;
    private static final double PAIR_WEIGHT = 0.3;
    private static final double FRAGMENT_WEIGHT = 0.3;
    private static final double EARLIER_WEIGHT = 0.5;
    private static final double LATER_WEIGHT = 0.25;

    /** The most bytes between two words that count as a pair, and between the first and last word of an excerpt. */
    private static final int PAIR_GAP = 8;

    private static final int EXCERPT = 160;

    /** A feature is a term, a term as a fragment, or a term that follows the term before it. */
    private static final int FRAGMENTS = Question.MOST_TERMS;

    private static final int PAIRS = 2 * Question.MOST_TERMS;
    private static final int FEATURES = 3 * Question.MOST_TERMS;

    private final int terms;
    private final TermScanner scanner;
    private final List<Counted> matches = new ArrayList<>();
    private final int[] textsWith = new int[FEATURES];
    private final Counter counter = new Counter();
    private long texts;
    private long totalLength;
    private long heldBytes;

    /** {@code complete} says that the text holds every term. */
    public record Scored(long seq, double score, boolean complete) {}

    /** Each of {@code counts} is a feature in its high byte, and how often it occurs in its low one. */
    private record Counted(long seq, int length, char[] counts) {}

    public Ranking(Question question) {
        terms = question.terms().size();
        scanner = new TermScanner(question);
    }

    /** {@code length} may be in any unit that all texts share. */
    public void addJson(long seq, byte[] json, int length) {
        scanner.scan(json, true, counter);
        add(seq, length);
    }

    public void addText(long seq, String text, int length) {
        scanner.scan(bytes(text), false, counter);
        add(seq, length);
    }

    private void add(long seq, int length) {
        texts++;
        totalLength += length;
        if (counter.features > 0) {
            char[] counts = counter.take();
            for (char count : counts) {
                textsWith[count >> 8]++;
            }
            matches.add(new Counted(seq, length, counts));
            heldBytes += 96 + 2L * counts.length;
        }
    }

    /** About how much memory the matches take. */
    public long heldBytes() {
        return heldBytes;
    }

    /** The texts that hold a term, best first, and the newest first among equals. */
    public Queue<Scored> scored() {
        matches.sort(Comparator.comparingLong(Counted::seq));
        double[] weights = weights();
        double[] own = new double[terms];
        double[] borrowed = new double[terms];
        Queue<Scored> scored = new PriorityQueue<>(
                (a, b) -> a.score == b.score ? Long.compare(b.seq, a.seq) : Double.compare(b.score, a.score));
        for (int i = 0; i < matches.size(); i++) {
            Counted text = matches.get(i);
            double score = credit(text, 1, weights, own);
            if (i > 0 && matches.get(i - 1).seq == text.seq - 1) {
                credit(matches.get(i - 1), EARLIER_WEIGHT, weights, borrowed);
            }
            if (i + 1 < matches.size() && matches.get(i + 1).seq == text.seq + 1) {
                credit(matches.get(i + 1), LATER_WEIGHT, weights, borrowed);
            }
            boolean complete = true;
            for (int term = 0; term < terms; term++) {
                complete &= own[term] > 0;
                score += own[term] > 0 ? own[term] : borrowed[term];
                own[term] = borrowed[term] = 0;
            }
            scored.add(new Scored(text.seq, score, complete));
        }
        return scored;
    }

    /** Raises each of {@code byTerm} to a share of what the text scores for that term, and returns its score for pairs. */
    private double credit(Counted text, double share, double[] weights, double[] byTerm) {
        double saturation = K1 * (1 - B + B * text.length * texts / Math.max(1, totalLength));
        double pairs = 0;
        for (char counted : text.counts) {
            int feature = counted >> 8;
            int count = counted & 0xFF;
            double score = share * weights[feature] * count / (count + saturation);
            if (feature >= PAIRS) {
                pairs += score;
            } else {
                byTerm[feature % FRAGMENTS] = Math.max(byTerm[feature % FRAGMENTS], score);
            }
        }
        return pairs;
    }

    /** A term that occurs only in longer words was meant as a fragment, and weighs as much as a word. */
    private double[] weights() {
        double[] weights = new double[FEATURES];
        for (int term = 0; term < terms; term++) {
            weights[term] = rarity(textsWith[term]);
            weights[FRAGMENTS + term] = rarity(textsWith[term] + textsWith[FRAGMENTS + term])
                    * (textsWith[term] == 0 ? 1 : FRAGMENT_WEIGHT);
            weights[PAIRS + term] = rarity(textsWith[PAIRS + term]) * PAIR_WEIGHT;
        }
        return weights;
    }

    private double rarity(int with) {
        return Math.log(1 + (Math.max(0, texts - with) + 0.5) / (with + 0.5));
    }

    /** Where the stretch of a text starts that holds the rarest terms. Empty if it holds none. */
    public OptionalInt bestPlace(String text) {
        record Place(int start, Question.Held held) {}
        byte[] bytes = bytes(text);
        double[] weights = weights();
        Deque<Place> stretch = new ArrayDeque<>();
        double[] bestScore = {0};
        int[] bestStart = {-1};
        scanner.scan(bytes, false, (held, start, end) -> {
            stretch.removeIf(place -> start - place.start > EXCERPT);
            stretch.add(new Place(start, held));
            long whole = 0;
            long fragments = 0;
            for (Place place : stretch) {
                whole |= place.held.whole();
                fragments |= place.held.fragments();
            }
            double score = 0;
            for (int term = 0; term < terms; term++) {
                score += (whole >>> term & 1) != 0
                        ? weights[term]
                        : (fragments >>> term & 1) * weights[FRAGMENTS + term];
            }
            if (score > bestScore[0]) {
                bestScore[0] = score;
                bestStart[0] = stretch.getFirst().start;
            }
        });
        return bestStart[0] < 0
                ? OptionalInt.empty()
                : OptionalInt.of(new String(bytes, 0, bestStart[0], UTF_8).length());
    }

    /** The scanner sees a word of one letter by what follows it. */
    private static byte[] bytes(String text) {
        return (text + "\n").getBytes(UTF_8);
    }

    /** Counts the features of one text at a time. */
    private static final class Counter implements TermScanner.Listener {
        private final int[] counts = new int[FEATURES];
        private final char[] seen = new char[FEATURES];
        private int features;
        private long previous;
        private int previousEnd;

        @Override
        public void found(Question.Held held, int start, int end) {
            long before = held.whole() | (start - previousEnd <= PAIR_GAP ? previous : 0);
            count(0, held.whole());
            count(FRAGMENTS, held.fragments());
            count(PAIRS, held.whole() & before << 1);
            previous = held.whole();
            previousEnd = end;
        }

        private void count(int first, long terms) {
            for (long left = terms; left != 0; left &= left - 1) {
                int feature = first + Long.numberOfTrailingZeros(left);
                if (counts[feature]++ == 0) {
                    seen[features++] = (char) feature;
                }
            }
        }

        char[] take() {
            char[] taken = Arrays.copyOf(seen, features);
            for (int i = 0; i < features; i++) {
                taken[i] = (char) (seen[i] << 8 | Math.min(0xFF, counts[seen[i]]));
                counts[seen[i]] = 0;
            }
            features = 0;
            previous = 0;
            return taken;
        }
    }
}
