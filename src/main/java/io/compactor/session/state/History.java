package io.compactor.session.state;

import com.google.protobuf.ByteString;
import io.compactor.Internal;
import io.compactor.session.CheckpointMessage;
import io.compactor.session.store.Stored;
import io.compactor.session.store.StoredItems;
import io.compactor.session.store.proto.StoredHistory;
import io.compactor.session.store.proto.StoredLeftBranch;
import io.compactor.session.store.proto.StoredProviderItem;
import io.compactor.session.store.proto.StoredReferences;
import io.compactor.session.store.proto.StoredWorkingState;
import io.compactor.summary.References;
import io.compactor.summary.state.Fact;
import io.compactor.summary.state.WorkingState;
import io.compactor.transcript.Item;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The two cursors, and all that stands for the items behind them. {@code checkpoint.proto} describes the fields. */
@Internal
public record History(StoredHistory stored) {
    public static final History NONE = new History(StoredHistory.getDefaultInstance()).withReferences(References.NONE);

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

    public long summarized() {
        return stored.getSummarized();
    }

    public long hidden() {
        return stored.getHidden();
    }

    public long seen() {
        return stored.getSeen();
    }

    public String summary() {
        return stored.getSummary();
    }

    public String digest() {
        return stored.getDigest();
    }

    public long firstRequest() {
        return stored.getFirstRequest();
    }

    public List<Long> openCalls() {
        return stored.getOpenCallsList();
    }

    public @Nullable LeftBranch leftBranch() {
        return stored.hasLeftBranch() ? LeftBranch.from(stored.getLeftBranch()) : null;
    }

    public @Nullable ProviderItem providerItem() {
        StoredProviderItem item = stored.getProviderItem();
        String model = item.hasModel() ? item.getModel() : null;
        return stored.hasProviderItem()
                ? new ProviderItem(model, item.getSeq(), item.hasItem() ? StoredItems.item(item.getItem()) : null)
                : null;
    }

    /** Whether a digest stands in for a summary that a summarizer has yet to write. */
    public boolean summaryPending() {
        return summarized() < hidden() && !stored.hasProviderItem();
    }

    public String leftBranchSummary() {
        return stored.getLeftBranch().getSummary();
    }

    public String prose() {
        return new CheckpointMessage(summary(), digest(), leftBranchSummary(), "").prose();
    }

    public References references() {
        References.Kind[] kinds = References.Kind.values();
        return new References(storedReferences().getRankedList().stream()
                .map(one -> new References.Reference(
                        one.getName(), Stored.constant(kinds, one.getKind()), one.getLastSeq(), one.getWeight()))
                .toList());
    }

    public boolean referencesMayHoldSecrets() {
        StoredReferences references = storedReferences();
        return !references.getWithoutSecrets() && references.getRankedCount() > 0;
    }

    private StoredReferences storedReferences() {
        return Stored.REFERENCES.read(stored.getReferences().toByteArray());
    }

    public List<Long> loads() {
        return stored.getLoadsList();
    }

    public long stateThrough() {
        return stored.getWorkingState().getThrough();
    }

    public WorkingState workingState() {
        Fact.Kind[] kinds = Fact.Kind.values();
        return new WorkingState(stored.getWorkingState().getFactsList().stream()
                .map(one -> new Fact(
                        Stored.constant(kinds, one.getKind()),
                        one.getSeq(),
                        one.getText(),
                        one.getPriority(),
                        one.getId(),
                        one.getStatus()))
                .toList());
    }

    public History withWorkingState(WorkingState state, long through) {
        StoredWorkingState.Builder changed =
                stored.getWorkingState().toBuilder().clearFacts().setThrough(through);
        for (Fact one : state.facts()) {
            changed.addFacts(StoredWorkingState.Fact.newBuilder()
                    .setKind(Stored.number(one.kind()))
                    .setSeq(one.seq())
                    .setText(one.text())
                    .setPriority(one.priority())
                    .setId(one.id())
                    .setStatus(one.status()));
        }
        return of(stored.toBuilder().setWorkingState(changed));
    }

    public History withLoads(List<Long> seqs) {
        return of(stored.toBuilder().clearLoads().addAllLoads(seqs));
    }

    public History withSummary(long through, String text) {
        return of(stored.toBuilder().setSummarized(through).setSummary(text));
    }

    public History withDigest(String text) {
        return of(stored.toBuilder().setDigest(text));
    }

    public History withReferences(References references) {
        StoredReferences.Builder list = StoredReferences.newBuilder().setWithoutSecrets(true);
        for (References.Reference one : references.ranked()) {
            list.addRanked(StoredReferences.Reference.newBuilder()
                    .setName(one.name())
                    .setKind(Stored.number(one.kind()))
                    .setLastSeq(one.lastSeq())
                    .setWeight(one.weight()));
        }
        return of(stored.toBuilder().setReferences(ByteString.copyFrom(Stored.REFERENCES.write(list.build()))));
    }

    /** With the references and the working state of {@code other}. */
    public History withNotesOf(History other) {
        StoredHistory.Builder noted = stored.toBuilder().setReferences(other.stored.getReferences());
        return of(other.stored.hasWorkingState() ? noted.setWorkingState(other.stored.getWorkingState()) : noted);
    }

    /** A provider's item no longer stands for all that is hidden once the cursor moves. */
    public History hiding(long through, long first, List<Long> open) {
        StoredHistory.Builder moved = stored.toBuilder().setHidden(through).setFirstRequest(first);
        return of(moved.clearOpenCalls().addAllOpenCalls(open).clearProviderItem());
    }

    public History having(long seenThrough) {
        return of(stored.toBuilder().setSeen(Math.max(seen(), seenThrough)));
    }

    public History withLeftBranch(@Nullable LeftBranch branch) {
        return of(
                branch == null
                        ? stored.toBuilder().clearLeftBranch()
                        : stored.toBuilder().setLeftBranch(branch.stored()));
    }

    public History withProviderItem(@Nullable ProviderItem item) {
        StoredHistory.Builder changed = stored.toBuilder().clearProviderItem();
        if (item != null) {
            StoredProviderItem.Builder fields = changed.getProviderItemBuilder().setSeq(item.seq());
            Stored.ifPresent(item.model(), fields::setModel);
            Stored.ifPresent(item.item(), own -> fields.setItem(StoredItems.stored(own)));
        }
        return of(changed);
    }

    private static History of(StoredHistory.Builder changed) {
        return new History(changed.build());
    }
}
