package io.compactor.session;

import org.jspecify.annotations.Nullable;

/** One record for one session, as the bytes that its producer wrote. */
public sealed interface Command {
    String sessionId();

    @Nullable
    String traceparent();

    /**
     * A value of {@code conversation-events}.
     *
     * @param value null deletes the session
     * @param offset rises from one command of a partition to the next
     * @param receiptId from {@link Receipt#newId}, if somebody waits for the outcome
     */
    record Submit(
            String sessionId,
            byte @Nullable [] value,
            long offset,
            @Nullable String receiptId,
            @Nullable String traceparent)
            implements Command {}

    /** A value of {@code compaction-results}. */
    record Answer(String sessionId, byte[] value, @Nullable String traceparent) implements Command {}
}
