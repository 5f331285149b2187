package io.compactor.session.state;

import com.google.protobuf.UnsafeByteOperations;
import io.compactor.Internal;
import io.compactor.session.store.Stored;
import io.compactor.session.store.StoredItems;
import io.compactor.session.store.proto.StoredHistory;
import io.compactor.session.store.proto.StoredLeftBranch;
import io.compactor.session.store.proto.StoredProviderItem;
import io.compactor.session.store.proto.StoredReferences;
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
@Internal
public record History(
        long summarized,
        long hidden,
        long seen,
        String summary,
        String digest,
        byte[] storedReferences,
        long firstRequest,
        List<Long> openCalls,
        @Nullable LeftBranch leftBranch,
        @Nullable ProviderItem providerItem) {

    public static final History NONE = new History(0, 0, 0, "", "", store(References.NONE), 0, List.of(), null, null);

    /** The summary of the items {@code of} a branch that a rewind to {@code after} left. */
    public record LeftBranch(String summary, long after, Seqs of) {
        /** It sits just after that item, and is untrue of a branch that has returned to what it calls left. */
        public boolean holdsOn(Seqs branch) {
            return branch.leadsOnFrom(after) && !of.meets(branch);
        }

        public StoredLeftBranch stored() {
            return StoredLeftBranch.newBuilder()
                    .setSummary(summary)
                    .setAfter(after)
                    .setOf(of.stored())
                    .build();
        }

        public static LeftBranch from(StoredLeftBranch stored) {
            return new LeftBranch(stored.getSummary(), stored.getAfter(), Seqs.of(stored.getOf()));
        }
    }

    /**
     * A provider's compaction item, which stands for the hidden items for one model.
     *
     * @param model null if the session has not said
     * @param seq the item's place at the head of the tail, if it came in an event; otherwise 0
     * @param item the item, if a summarizer returned it
     */
    public record ProviderItem(
            @Nullable String model, long seq, @Nullable Item item) {}

    /** Whether a digest stands in for a summary that a summarizer has yet to write. */
    public boolean summaryPending() {
        return summarized < hidden && providerItem == null;
    }

    public String leftBranchSummary() {
        return leftBranch == null ? "" : leftBranch.summary();
    }

    public String prose() {
        return Stream.of(summary, digest, leftBranchSummary())
                .filter(text -> !text.isEmpty())
                .collect(Collectors.joining("\n\n"));
    }

    public References references() {
        References.Kind[] kinds = References.Kind.values();
        return new References(Stored.REFERENCES.read(storedReferences).getRankedList().stream()
                .map(stored -> new References.Reference(
                        stored.getName(),
                        Stored.constant(kinds, stored.getKind()),
                        stored.getLastSeq(),
                        stored.getWeight()))
                .toList());
    }

    public boolean referencesMayHoldSecrets() {
        StoredReferences stored = Stored.REFERENCES.read(storedReferences);
        return !stored.getWithoutSecrets() && stored.getRankedCount() > 0;
    }

    public History withSummary(long through, String text) {
        return new History(
                through,
                hidden,
                seen,
                text,
                digest,
                storedReferences,
                firstRequest,
                openCalls,
                leftBranch,
                providerItem);
    }

    public History withDigest(String text) {
        return new History(
                summarized,
                hidden,
                seen,
                summary,
                text,
                storedReferences,
                firstRequest,
                openCalls,
                leftBranch,
                providerItem);
    }

    public History withReferences(References references) {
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
                providerItem);
    }

    /** A provider's item no longer stands for all that is hidden once the cursor moves. */
    public History hiding(long through, long first, List<Long> open) {
        return new History(summarized, through, seen, summary, digest, storedReferences, first, open, leftBranch, null);
    }

    public History having(long seenThrough) {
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
                providerItem);
    }

    public History withLeftBranch(@Nullable LeftBranch branch) {
        return new History(
                summarized,
                hidden,
                seen,
                summary,
                digest,
                storedReferences,
                firstRequest,
                openCalls,
                branch,
                providerItem);
    }

    public History withProviderItem(@Nullable ProviderItem item) {
        return new History(
                summarized, hidden, seen, summary, digest, storedReferences, firstRequest, openCalls, leftBranch, item);
    }

    private static byte[] store(References references) {
        StoredReferences.Builder stored = StoredReferences.newBuilder().setWithoutSecrets(true);
        for (References.Reference reference : references.ranked()) {
            stored.addRanked(StoredReferences.Reference.newBuilder()
                    .setName(reference.name())
                    .setKind(Stored.number(reference.kind()))
                    .setLastSeq(reference.lastSeq())
                    .setWeight(reference.weight()));
        }
        return Stored.REFERENCES.write(stored.build());
    }

    public StoredHistory stored() {
        StoredHistory.Builder stored = StoredHistory.newBuilder()
                .setSummarized(summarized)
                .setHidden(hidden)
                .setSeen(seen)
                .setSummary(summary)
                .setDigest(digest)
                .setReferences(UnsafeByteOperations.unsafeWrap(storedReferences))
                .setFirstRequest(firstRequest)
                .addAllOpenCalls(openCalls);
        Stored.ifPresent(leftBranch, branch -> stored.setLeftBranch(branch.stored()));
        if (providerItem != null) {
            StoredProviderItem.Builder item = stored.getProviderItemBuilder().setSeq(providerItem.seq());
            Stored.ifPresent(providerItem.model(), item::setModel);
            Stored.ifPresent(providerItem.item(), own -> item.setItem(StoredItems.stored(own)));
        }
        return stored.build();
    }

    public static History of(StoredHistory stored) {
        StoredProviderItem item = stored.getProviderItem();
        return new History(
                stored.getSummarized(),
                stored.getHidden(),
                stored.getSeen(),
                stored.getSummary(),
                stored.getDigest(),
                stored.getReferences().toByteArray(),
                stored.getFirstRequest(),
                stored.getOpenCallsList(),
                stored.hasLeftBranch() ? LeftBranch.from(stored.getLeftBranch()) : null,
                stored.hasProviderItem()
                        ? new ProviderItem(
                                item.hasModel() ? item.getModel() : null,
                                item.getSeq(),
                                item.hasItem() ? StoredItems.item(item.getItem()) : null)
                        : null);
    }
}
