package io.compactor.summary;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.transcript.Tokens;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The ranked names that hidden history holds, carried from one generation to the next. Immutable. */
public record References(List<Reference> ranked) {
    public static final References NONE = new References(List.of());

    private static final int LISTS_KEPT = 3;
    private static final int MOST_BYTES = 100_000;

    /** At most what the fields beside a name take in the store. */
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

    private record Scored(Reference reference, double score) {}

    public References {
        ranked = List.copyOf(ranked);
    }

    /** The references in a text that holds what {@link #render} wrote. Other lines are ignored. */
    public static References parse(String rendered) {
        List<Reference> listed = new Tally(ReferenceList.parse(rendered)).references();
        return best(listed, new Tally(List.of()), 0, Integer.MAX_VALUE);
    }

    /**
     * These references and those of newly hidden passages, best first. Keeps no more than a few lists of {@code
     * maxTokens} could show.
     *
     * @param tail what stays in the context verbatim, whose names need no room in the list for now
     */
    public References with(List<Passage> hidden, List<Passage> tail, int maxTokens) {
        if (maxTokens <= 0) {
            return NONE;
        }
        List<Reference> all = new Tally(ranked).with(hidden).references();
        long now = all.stream().mapToLong(Reference::lastSeq).max().orElse(0);
        return best(all, new Tally(List.of()).with(tail), now, maxTokens);
    }

    /** The best references, as text of at most {@code maxTokens} by our estimate; empty if there are none. */
    public String render(int maxTokens) {
        return ReferenceList.render(ranked, maxTokens);
    }

    /** Changed files come first and read files next, each within a share; then what has most weight for its tokens. */
    private static References best(List<Reference> all, Tally inSight, long now, int maxTokens) {
        List<Reference> byScore = all.stream()
                .map(reference -> new Scored(reference, score(reference, inSight, now)))
                .sorted(Comparator.comparingDouble(Scored::score).reversed())
                .map(Scored::reference)
                .toList();
        List<Reference> byRecency = byScore.stream()
                .sorted(Comparator.comparingLong(Reference::lastSeq).reversed())
                .toList();
        Set<Reference> ranked = new LinkedHashSet<>(within(maxTokens / 3, ofKind(Kind.FILE_CHANGED, byRecency)));
        ranked.addAll(within(maxTokens / 8, ofKind(Kind.FILE_READ, byRecency)));
        ranked.addAll(byScore);
        return new References(within((long) LISTS_KEPT * maxTokens, List.copyOf(ranked)));
    }

    private static double score(Reference reference, Tally inSight, long now) {
        double worth = Tally.weightAt(now, reference) / Math.max(2, Tokens.of(reference.name()));
        return inSight.has(reference.name()) ? worth / 50 : worth;
    }

    private static List<Reference> ofKind(Kind kind, List<Reference> references) {
        return references.stream().filter(reference -> reference.kind() == kind).toList();
    }

    /** The first references, up to the one that uses up {@code maxTokens}, and within the bytes that may be stored. */
    private static List<Reference> within(long maxTokens, List<Reference> references) {
        List<Reference> kept = new ArrayList<>();
        long tokens = 0;
        int bytes = 0;
        for (Reference reference : references) {
            bytes += reference.name().getBytes(UTF_8).length + FIELD_BYTES;
            if (tokens > maxTokens || bytes > MOST_BYTES) {
                break;
            }
            tokens += Tokens.of(reference.name());
            kept.add(reference);
        }
        return kept;
    }
}
