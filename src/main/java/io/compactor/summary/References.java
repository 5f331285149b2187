package io.compactor.summary;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.Internal;
import io.compactor.summary.text.Secrets;
import io.compactor.transcript.Tokens;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The ranked names that hidden history holds, carried from one generation to the next. Immutable. */
public record References(List<Reference> ranked) {
    public static final References NONE = new References(List.of());

    private static final int LISTS_KEPT = 3;
    private static final int MOST_BYTES = 100_000;

    /** The most bytes that a stored reference takes beside its name. */
    private static final int FIELD_BYTES = 16;

    /** The order is stored: add new kinds at the end. */
    public enum Kind {
        FILE_CHANGED,
        FILE_READ,
        FILE,
        SYMBOL,
        ID,
        URL;

        boolean isAccess() {
            return this == FILE_CHANGED || this == FILE_READ;
        }

        boolean isFile() {
            return isAccess() || this == FILE;
        }
    }

    /** One name, with the last item that had it and a weight for how much it has been used. All of it is stored. */
    public record Reference(String name, Kind kind, long lastSeq, int weight) {}

    private record Scored(Reference reference, int tokens, double score) implements Comparable<Scored> {
        static Scored of(Reference reference, NameWeights inTail, long now, int tokens) {
            double worth = NameWeights.weightAt(now, reference) / Math.max(2, tokens);
            return new Scored(reference, tokens, inTail.has(reference.name()) ? worth / 50 : worth);
        }

        /** Best first. */
        @Override
        public int compareTo(Scored other) {
            return Double.compare(other.score, score);
        }
    }

    public References {
        ranked = List.copyOf(ranked);
    }

    /** The references in a text that holds what {@link #render} wrote. Other lines are ignored. */
    public static References parse(String rendered) {
        List<Reference> listed = new NameWeights(ReferenceList.parse(rendered)).references();
        return best(listed, new NameWeights(List.of()), 0, Integer.MAX_VALUE);
    }

    /**
     * These references and those of newly hidden passages, best first. Keeps no more than a few lists of {@code
     * maxTokens} could show, and no secret.
     *
     * @param tail what stays in the context verbatim, whose names need no room in the list for now
     */
    public References with(List<Passage> hidden, List<Passage> tail, int maxTokens) {
        if (maxTokens <= 0) {
            return NONE;
        }
        Secrets secrets = new Secrets();
        NameWeights inTail = new NameWeights(List.of()).with(secrets.masked(tail));
        List<Passage> masked = secrets.masked(hidden);
        List<Reference> earlier = ranked.stream()
                .filter(reference -> !secrets.areIn(reference.name()))
                .toList();
        List<Reference> all = new NameWeights(earlier).with(masked).references();
        long now = all.stream().mapToLong(Reference::lastSeq).max().orElse(0);
        return best(all, inTail, now, maxTokens);
    }

    /** The best references, as text of at most {@code maxTokens} by our estimate; empty if there are none. */
    public String render(int maxTokens) {
        return render(maxTokens, List.of());
    }

    /** The same, without the names that {@code shown} texts hold anyway. */
    @Internal
    public String render(int maxTokens, List<String> shown) {
        return ReferenceList.render(ranked, maxTokens, shown);
    }

    /** Changed files come first and read files next, each within a share; then what has most weight for its tokens. */
    private static References best(List<Reference> all, NameWeights inTail, long now, int maxTokens) {
        List<Scored> byScore = new ArrayList<>(all.size());
        Map<String, Integer> filesUnder = new HashMap<>();
        all.forEach(
                reference -> directories(reference).forEach(directory -> filesUnder.merge(directory, 1, Integer::sum)));
        all.forEach(reference -> byScore.add(Scored.of(reference, inTail, now, tokens(reference, filesUnder))));
        Collections.sort(byScore);
        List<Scored> ranked = new ArrayList<>(within(maxTokens / 3, newest(Kind.FILE_CHANGED, byScore)));
        ranked.addAll(within(maxTokens / 8, newest(Kind.FILE_READ, byScore)));
        Set<Scored> first = Collections.newSetFromMap(new IdentityHashMap<>());
        first.addAll(ranked);
        byScore.removeIf(scored -> scored.reference.kind().isAccess() && first.contains(scored));
        ranked.addAll(byScore);
        return new References(within((long) LISTS_KEPT * maxTokens, ranked).stream()
                .map(Scored::reference)
                .toList());
    }

    /** About what a name takes in a list, where the files under a directory share its cost. */
    private static int tokens(Reference reference, Map<String, Integer> filesUnder) {
        double tokens = 0;
        int start = 0;
        for (String directory : directories(reference)) {
            tokens += Tokens.of(directory.substring(start)) / (double) filesUnder.getOrDefault(directory, 1);
            start = directory.length();
        }
        return (int) Math.ceil(tokens) + Tokens.of(reference.name().substring(start));
    }

    private static List<String> directories(Reference reference) {
        List<String> directories = new ArrayList<>(0);
        String name = reference.name();
        for (int slash = name.indexOf('/', 1);
                slash >= 0 && reference.kind().isFile();
                slash = name.indexOf('/', slash + 1)) {
            directories.add(name.substring(0, slash + 1));
        }
        return directories;
    }

    private static List<Scored> newest(Kind kind, List<Scored> references) {
        return references.stream()
                .filter(scored -> scored.reference.kind() == kind)
                .sorted(Comparator.comparingLong(scored -> -scored.reference.lastSeq()))
                .toList();
    }

    /** The first references, up to the one that uses up {@code maxTokens}, and within the bytes that may be stored. */
    private static List<Scored> within(long maxTokens, List<Scored> references) {
        int count = 0;
        long tokens = 0;
        int bytes = 0;
        for (Scored scored : references) {
            bytes += scored.reference.name().getBytes(UTF_8).length + FIELD_BYTES;
            if (tokens > maxTokens || bytes > MOST_BYTES) {
                break;
            }
            tokens += scored.tokens;
            count++;
        }
        return references.subList(0, count);
    }
}
