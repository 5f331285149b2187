package io.compactor.session;

import io.compactor.Internal;
import io.compactor.records.Context;
import io.compactor.records.Event;
import io.compactor.records.Page;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The way to a session, wherever it lives. Thread-safe. No method throws: its future fails with {@link Refusal} for bad
 * input, with {@link Sessions.Unavailable} if nothing was done and asking again may work, or with {@link
 * OutcomeUnknown}.
 */
@Internal
public interface SessionClient {
    /** Completes once the event is committed. The receipt is never that of a refusal. */
    default CompletableFuture<Receipt> submit(String id, Event event, Duration timeout) {
        return submit(id, Objects.requireNonNull(event.json()).bytes(), timeout);
    }

    /** Likewise, for an event that is JSON already. */
    CompletableFuture<Receipt> submit(String id, byte[] event, Duration timeout);

    /** The answer is empty if there is no such session. */
    <T> CompletableFuture<Optional<T>> read(String id, SessionQuery<T> query);

    /** Completes with true once no summary request is out, or with false at the timeout. */
    CompletableFuture<Boolean> settled(String id, Duration timeout);

    /** The states of the sessions whose id starts with {@code prefix}, in {@link SessionReader#ID_ORDER}. */
    CompletableFuture<Page<Context>> list(String prefix, @Nullable String after, int limit);

    /** An event was sent, and may have been applied. It is safe to send again if it has an {@code event_id}. */
    final class OutcomeUnknown extends RuntimeException {
        private static final long serialVersionUID = 1;

        public OutcomeUnknown(String message) {
            super(message, null, false, false);
        }
    }
}
