package io.compactor.session;

import io.compactor.Internal;
import io.compactor.records.Context;
import io.compactor.records.Page;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One instance's port to its sessions, beneath {@link SessionClient}. Thread-safe. All but {@link #ownerOf} and {@link #peers} concern
 * the sessions that this instance owns, and throw or fail with {@link Unavailable} for any other.
 */
public interface Sessions {
    /** The instance that owns a session, or empty if this one does. */
    Optional<URI> ownerOf(String sessionId);

    /** The other instances that own sessions. */
    List<URI> peers();

    /**
     * Publishes an event, or a deletion for null, and completes once its outcome is committed. Fails with {@link
     * Unavailable} only if nothing was sent, and otherwise with {@link java.util.concurrent.TimeoutException}.
     */
    CompletableFuture<Receipt> submit(
            String sessionId, byte @Nullable [] event, @Nullable String traceparent, Duration timeout);

    <T> T read(String sessionId, Function<SessionReader, T> query);

    /** Completes with true once {@code condition} holds of the session's committed state, or false at the timeout. */
    CompletableFuture<Boolean> await(String sessionId, Predicate<SessionReader> condition, Duration timeout);

    /** This instance's sessions whose id starts with {@code prefix}, in {@link SessionReader#ID_ORDER}. */
    Page<Context> list(String prefix, @Nullable String after, int limit);

    /** Those of them that have one of the {@code statuses}, or all if none is given. */
    @Internal
    default Page<Context> list(String prefix, @Nullable String after, int limit, Set<Context.Status> statuses) {
        return Page.filtered(
                last -> list(prefix, last == null ? after : last.sessionId(), limit),
                row -> statuses.isEmpty() || statuses.contains(row.status()),
                limit);
    }

    /** The partitions that {@link #list} reads just now, by which a merged list proves that it missed none. */
    Share share();

    /** Some of the {@code total} partitions. */
    record Share(Set<Integer> partitions, int total) {}

    /** The state cannot be reached just now, as while a partition moves. Asking again soon will work. */
    final class Unavailable extends RuntimeException {
        private static final long serialVersionUID = 1;

        public Unavailable(String message) {
            this(message, null);
        }

        /** {@code cause} is what kept an instance from being reached. */
        @Internal
        public Unavailable(String message, @Nullable Throwable cause) {
            super(message, cause, false, false);
        }
    }
}
