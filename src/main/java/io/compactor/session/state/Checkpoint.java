package io.compactor.session.state;

import io.compactor.Internal;
import io.compactor.records.Context;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import io.compactor.session.store.Stored;
import io.compactor.session.store.StoredItems;
import io.compactor.session.store.proto.StoredCheckpoint;
import io.compactor.transcript.Item;
import java.time.Instant;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The start of a generation, with all that its view needs. Never changed once written.
 *
 * @param viewOf the generation that laid out this view. It is an earlier one if only {@code system} or {@code tools}
 *     changed, and then the view is stored only there
 * @param branch the seqs of the branch when it began; every seq above {@code lastSeq} continues it
 * @param kept the hidden items that the view shows, in the order in which it shows them
 * @param variants for each item that is shown clipped or cleared, the generation under which that form is stored
 * @param message what the view shows for the hidden items
 * @param note what it shows beside a provider's item, which takes the message's place and knows of no other branch
 */
@Internal
public record Checkpoint(
        long generation,
        long viewOf,
        Cause cause,
        long createdAt,
        long tokensBefore,
        long tokensAfter,
        Seqs branch,
        long lastSeq,
        History history,
        List<Long> kept,
        SortedMap<Long, Long> variants,
        @Nullable Item message,
        @Nullable Item note) {

    /** Generation 0, which is not stored. */
    public static final Checkpoint START = new Checkpoint(
            0,
            0,
            Cause.of(Reason.INSTRUCTIONS, Source.NONE),
            0,
            0,
            0,
            Seqs.NONE,
            0,
            History.NONE,
            List.of(),
            new TreeMap<>(),
            null,
            null);

    public record Cause(
            Reason reason, Source source, @Nullable String requestId) {
        public static Cause of(Reason reason, Source source) {
            return new Cause(reason, source, null);
        }
    }

    /** What was clipped or cleared to make room may well fit a shorter branch. */
    public Checkpoint withOriginals() {
        return new Checkpoint(
                generation,
                viewOf,
                cause,
                createdAt,
                tokensBefore,
                tokensAfter,
                branch,
                lastSeq,
                history,
                kept,
                new TreeMap<>(),
                message,
                note);
    }

    /** The source of a checkpoint that takes over this one's text. */
    public Source textSource() {
        return history.hidden() == 0 ? Source.NONE : cause.source();
    }

    /** The next generation, with the same view. */
    public Checkpoint continued(long now, long before, long after, long newLastSeq) {
        return withView(generation + 1, Cause.of(Reason.INSTRUCTIONS, textSource()), now, before, after, newLastSeq);
    }

    private Checkpoint withView(long of, Cause why, long at, long before, long after, long newLastSeq) {
        return new Checkpoint(
                of,
                viewOf,
                why,
                at,
                before,
                after,
                branchTo(newLastSeq),
                newLastSeq,
                history,
                kept,
                variants,
                message,
                note);
    }

    /** The branch of this generation once {@code seq} was its end. */
    public Seqs branchTo(long seq) {
        return branch.plus(lastSeq + 1, seq);
    }

    public Context.Checkpoint describe(String summary, @Nullable String references) {
        return new Context.Checkpoint(
                generation,
                cause.reason(),
                cause.source(),
                history.summarized(),
                history.hidden(),
                branch.last(),
                tokensBefore,
                tokensAfter,
                summary,
                references,
                Instant.ofEpochMilli(createdAt).toString(),
                cause.requestId());
    }

    public byte[] encode() {
        StoredCheckpoint.Builder stored = StoredCheckpoint.newBuilder()
                .setReason(Stored.number(cause.reason()))
                .setSource(Stored.number(cause.source()))
                .setCreatedAt(createdAt)
                .setTokensBefore(tokensBefore)
                .setTokensAfter(tokensAfter)
                .setLastSeq(lastSeq);
        if (viewOf != generation) {
            return Stored.CHECKPOINT.write(stored.setViewOf(viewOf).build());
        }
        stored.setBranch(branch.stored())
                .setHistory(history.stored())
                .addAllKept(kept)
                .putAllVariants(variants);
        Stored.ifPresent(cause.requestId(), stored::setRequestId);
        Stored.ifPresent(message, item -> stored.setMessage(StoredItems.stored(item)));
        Stored.ifPresent(note, item -> stored.setNote(StoredItems.stored(item)));
        return Stored.CHECKPOINT.write(stored.build());
    }

    public static Checkpoint decode(long generation, byte[] value, LongFunction<Checkpoint> earlier) {
        StoredCheckpoint stored = Stored.CHECKPOINT.read(value);
        Cause cause = new Cause(
                Stored.constant(Reason.values(), stored.getReason()),
                Stored.constant(Source.values(), stored.getSource()),
                stored.hasRequestId() ? stored.getRequestId() : null);
        if (stored.hasViewOf()) {
            return earlier.apply(stored.getViewOf())
                    .withView(
                            generation,
                            cause,
                            stored.getCreatedAt(),
                            stored.getTokensBefore(),
                            stored.getTokensAfter(),
                            stored.getLastSeq());
        }
        return new Checkpoint(
                generation,
                generation,
                cause,
                stored.getCreatedAt(),
                stored.getTokensBefore(),
                stored.getTokensAfter(),
                Seqs.of(stored.getBranch()),
                stored.getLastSeq(),
                History.of(stored.getHistory()),
                stored.getKeptList(),
                new TreeMap<>(stored.getVariantsMap()),
                stored.hasMessage() ? StoredItems.item(stored.getMessage()) : null,
                stored.hasNote() ? StoredItems.item(stored.getNote()) : null);
    }
}
