package io.compactor.summary;

import java.util.List;

/** The ranked names that hidden history holds, carried from one generation to the next. Immutable. */
public record References(List<Reference> ranked) {
    public static final References NONE = new References(List.of());

    /** The order is stored: add new kinds at the end. */
    public enum Kind {
        FILE_CHANGED,
        FILE_READ,
        FILE,
        SYMBOL,
        ID,
        URL
    }

    /** One name, with the last item that had it and a weight for how much it has been used. All of it is stored. */
    public record Reference(String name, Kind kind, long lastSeq, int weight) {}

    /**
     * These references and those of newly hidden passages, best first. Keeps no more than a few lists of {@code
     * maxTokens} could show.
     *
     * @param tail what stays in the context verbatim, which tells what the work is about now
     */
    public References with(List<Passage> hidden, List<Passage> tail, int maxTokens) {
        return this;
    }

    /** The best references, as text of at most {@code maxTokens} by our estimate; empty if there are none. */
    public String render(int maxTokens) {
        return "";
    }
}
