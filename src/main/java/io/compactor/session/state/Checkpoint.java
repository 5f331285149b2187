package io.compactor.session.state;

import io.compactor.Internal;
import io.compactor.records.Context;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import io.compactor.session.CheckpointMessage;
import io.compactor.session.store.Stored;
import io.compactor.session.store.StoredItems;
import io.compactor.session.store.proto.StoredCheckpoint;
import io.compactor.session.store.proto.StoredView;
import io.compactor.transcript.Item;
import java.time.Instant;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The start of a generation, with all that its view needs. {@code checkpoint.proto} describes the fields.
 *
 * @param view its own, or that of the generation whose view it shares
 * @param variants the view's, in order
 */
@Internal
public record Checkpoint(long generation, StoredCheckpoint stored, StoredView view, SortedMap<Long, Long> variants) {
    /** Generation 0, which is not stored. */
    public static final Checkpoint START = of(
            0,
            Cause.of(Reason.INSTRUCTIONS, Source.NONE)
                    .stored(0, 0, 0, 0)
                    .setView(StoredView.newBuilder().setHistory(History.NONE.stored()))
                    .build());

    public record Cause(
            Reason reason, Source source, @Nullable String requestId) {
        public static Cause of(Reason reason, Source source) {
            return new Cause(reason, source, null);
        }

        /** A checkpoint with this cause, and no view yet. */
        public StoredCheckpoint.Builder stored(long now, long tokensBefore, long tokensAfter, long lastSeq) {
            StoredCheckpoint.Builder stored =
                    StoredCheckpoint.newBuilder().setCreatedAt(now).setLastSeq(lastSeq);
            Stored.ifPresent(requestId, stored::setRequestId);
            stored.setTokensBefore(tokensBefore).setTokensAfter(tokensAfter);
            return stored.setReason(Stored.number(reason)).setSource(Stored.number(source));
        }
    }

    /** For one that has a view of its own. */
    public static Checkpoint of(long generation, StoredCheckpoint stored) {
        return new Checkpoint(
                generation,
                stored,
                stored.getView(),
                new TreeMap<>(stored.getView().getVariantsMap()));
    }

    public static Checkpoint decode(long generation, byte[] value, LongFunction<Checkpoint> earlier) {
        StoredCheckpoint stored = Stored.CHECKPOINT.read(value);
        return stored.hasViewOf()
                ? earlier.apply(stored.getViewOf()).sharedBy(generation, stored)
                : of(generation, stored);
    }

    public byte[] encode() {
        return Stored.CHECKPOINT.write(stored);
    }

    /** The next generation, with the same view. */
    public Checkpoint continued(long now, long tokensBefore, long tokensAfter, long lastSeq) {
        StoredCheckpoint.Builder next =
                Cause.of(Reason.INSTRUCTIONS, textSource()).stored(now, tokensBefore, tokensAfter, lastSeq);
        return sharedBy(generation + 1, next.setViewOf(viewOf()).build());
    }

    private Checkpoint sharedBy(long later, StoredCheckpoint start) {
        return new Checkpoint(later, start, view, variants);
    }

    /** What was clipped or cleared to make room may well fit a shorter branch. */
    public Checkpoint withOriginals() {
        return new Checkpoint(generation, stored, view, new TreeMap<>());
    }

    /** For one that has a view of its own. */
    public Checkpoint sparing(long hiddenTokens, long sparedTokens) {
        StoredView.Builder counted =
                view.toBuilder().setHiddenTokens(hiddenTokens).setSparedTokens(sparedTokens);
        return of(generation, stored.toBuilder().setView(counted).build());
    }

    /** Whether both put the same before their tails, and shorten the same items. */
    public boolean startsLike(Checkpoint other) {
        return history().hidden() == other.history().hidden()
                && kept().equals(other.kept())
                && variants.keySet().equals(other.variants.keySet())
                && view.getMessage().equals(other.view.getMessage());
    }

    /** The generation that laid out this view. */
    public long viewOf() {
        return stored.hasViewOf() ? stored.getViewOf() : generation;
    }

    public Cause cause() {
        return new Cause(
                Stored.constant(Reason.values(), stored.getReason()),
                Stored.constant(Source.values(), stored.getSource()),
                stored.hasRequestId() ? stored.getRequestId() : null);
    }

    /** The source of a checkpoint that takes over this one's text. */
    public Source textSource() {
        return history().hidden() == 0 ? Source.NONE : cause().source();
    }

    public History history() {
        return new History(view.getHistory());
    }

    public List<Long> kept() {
        return view.getKeptList();
    }

    public @Nullable Item message() {
        return view.hasMessage() ? StoredItems.item(view.getMessage()) : null;
    }

    /** The seqs of the branch when the generation began. */
    public Seqs branch() {
        return branchTo(stored.getLastSeq());
    }

    /** The branch of this generation once {@code seq} was its end. */
    public Seqs branchTo(long seq) {
        return Seqs.of(view.getBranch()).plus(view.getLastSeq() + 1, seq);
    }

    public Context.Checkpoint describe(String summary, @Nullable CheckpointMessage shown) {
        Cause cause = cause();
        return new Context.Checkpoint(
                generation,
                cause.reason(),
                cause.source(),
                history().summarized(),
                history().hidden(),
                branch().last(),
                stored.getTokensBefore(),
                stored.getTokensAfter(),
                summary,
                shown == null ? null : shown.references(),
                Instant.ofEpochMilli(stored.getCreatedAt()).toString(),
                cause.requestId(),
                shown == null ? null : shown.workingState());
    }
}
