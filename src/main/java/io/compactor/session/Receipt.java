package io.compactor.session;

import io.compactor.Internal;
import io.compactor.records.Context;
import io.compactor.records.Named;
import io.compactor.records.Refusal;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * What became of one event.
 *
 * @param firstSeq of the {@code itemCount} items that it appended; for a duplicate, that its first copy appended
 * @param refusal set when it was rejected
 * @param version the session's, just after this event; 0 if that is not known
 */
public record Receipt(
        Outcome outcome,
        @Nullable String eventId,
        long firstSeq,
        int itemCount,
        @Nullable Refusal refusal,
        @Internal long version,
        @Internal Context.@Nullable Problem usageIgnored) {
    public Receipt(Outcome outcome, @Nullable String eventId, long firstSeq, int itemCount, @Nullable Refusal refusal) {
        this(outcome, eventId, firstSeq, itemCount, refusal, 0, null);
    }

    /** How long after its id was made a receipt can be read. */
    public static final Duration LIFETIME = Duration.ofMinutes(6);

    /** The order is stored: add new outcomes at the end. */
    public enum Outcome implements Named {
        APPLIED,
        DUPLICATE,
        REJECTED,
        /** A {@code delete} was applied, so there is no context to show. */
        DELETED
    }

    /** Ids start with their time, so that receipts expire in the order of their keys and need no timers. */
    public static String newId(long nowMillis) {
        HexFormat hex = HexFormat.of();
        return hex.toHexDigits(nowMillis)
                + hex.toHexDigits(ThreadLocalRandom.current().nextLong());
    }

    public List<Long> appended() {
        return LongStream.range(firstSeq, firstSeq + itemCount).boxed().toList();
    }
}
