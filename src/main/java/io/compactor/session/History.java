package io.compactor.session;

import io.compactor.summary.References;
import io.compactor.transcript.Item;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The two cursors, and all that stands for the items behind them.
 *
 * @param summarized {@code summary} covers the branch up to this seq
 * @param hidden the tail starts after this seq; {@code digest} covers what lies between the cursors
 * @param seen the last seq that the writer of any of this saw. A rewind to before it cannot build on this history
 * @param storedReferences decoded only when a cut needs them, since every read of a context loads this record
 * @param firstRequest the first user request, once it is hidden
 * @param openCalls the hidden async calls whose results are not hidden
 */
record History(
        long summarized,
        long hidden,
        long seen,
        String summary,
        String digest,
        byte[] storedReferences,
        long firstRequest,
        List<Long> openCalls,
        @Nullable LeftBranch leftBranch,
        @Nullable Bound bound) {

    static final History NONE = new History(0, 0, 0, "", "", store(References.NONE), 0, List.of(), null, null);

    /** The summary of the items {@code of} a branch that a rewind to {@code after} left. */
    record LeftBranch(String summary, long after, Seqs of) {
        /** It sits just after that item, and is untrue of a branch that has returned to what it calls left. */
        boolean holdsOn(Seqs branch) {
            return branch.leadsOnFrom(after) && !of.meets(branch);
        }

        void write(Encoder out) {
            of.write(out.text(summary).number(after));
        }

        static LeftBranch read(Decoder in) {
            return new LeftBranch(in.text(), in.number(), Seqs.read(in));
        }
    }

    /**
     * A provider's compaction item, which stands for the hidden items for one model.
     *
     * @param model null if the session has not said
     * @param seq the item's place at the head of the tail, if it came in an event; otherwise 0
     * @param item the item, if a summarizer returned it
     */
    record Bound(@Nullable String model, long seq, @Nullable Item item) {}

    /** Whether a digest stands in for a summary that a summarizer has yet to write. */
    boolean owed() {
        return summarized < hidden && bound == null;
    }

    String leftBranchSummary() {
        return leftBranch == null ? "" : leftBranch.summary();
    }

    String prose() {
        return Stream.of(summary, digest, leftBranchSummary())
                .filter(text -> !text.isEmpty())
                .collect(Collectors.joining("\n\n"));
    }

    References references() {
        References.Kind[] kinds = References.Kind.values();
        return new References(new Decoder(storedReferences)
                .list(in -> new References.Reference(in.text(), in.constant(kinds), in.number(), (int) in.number())));
    }

    History withSummary(long through, String text) {
        return new History(
                through, hidden, seen, text, digest, storedReferences, firstRequest, openCalls, leftBranch, bound);
    }

    History withDigest(String text) {
        return new History(
                summarized, hidden, seen, summary, text, storedReferences, firstRequest, openCalls, leftBranch, bound);
    }

    History withReferences(References references) {
        return new History(
                summarized,
                hidden,
                seen,
                summary,
                digest,
                store(references),
                firstRequest,
                openCalls,
                leftBranch,
                bound);
    }

    /** A provider's item no longer stands for all that is hidden once the cursor moves. */
    History hiding(long through, long first, List<Long> open) {
        return new History(summarized, through, seen, summary, digest, storedReferences, first, open, leftBranch, null);
    }

    History having(long seenThrough) {
        return new History(
                summarized,
                hidden,
                Math.max(seen, seenThrough),
                summary,
                digest,
                storedReferences,
                firstRequest,
                openCalls,
                leftBranch,
                bound);
    }

    History withLeftBranch(@Nullable LeftBranch branch) {
        return new History(
                summarized, hidden, seen, summary, digest, storedReferences, firstRequest, openCalls, branch, bound);
    }

    History boundTo(@Nullable Bound item) {
        return new History(
                summarized, hidden, seen, summary, digest, storedReferences, firstRequest, openCalls, leftBranch, item);
    }

    private static byte[] store(References references) {
        return new Encoder(32 * references.ranked().size())
                .list(
                        references.ranked(),
                        (reference, out) -> out.text(reference.name())
                                .constant(reference.kind())
                                .number(reference.lastSeq())
                                .number(reference.weight()))
                .done();
    }

    void write(Encoder out) {
        out.number(summarized)
                .number(hidden)
                .number(seen)
                .text(summary)
                .text(digest)
                .bytes(storedReferences)
                .number(firstRequest)
                .numbers(openCalls)
                .optional(leftBranch, LeftBranch::write)
                .optional(
                        bound,
                        (item, to) -> to.optionalText(item.model())
                                .number(item.seq())
                                .optional(item.item(), Entry::writeItem));
    }

    static History read(Decoder in) {
        return new History(
                in.number(),
                in.number(),
                in.number(),
                in.text(),
                in.text(),
                in.bytes(),
                in.number(),
                in.list(Decoder::number),
                in.optional(LeftBranch::read),
                in.optional(from -> new Bound(from.optionalText(), from.number(), from.optional(Entry::readItem))));
    }
}
