package io.compactor.client;

import io.compactor.Internal;
import io.compactor.concurrent.Futures;
import io.compactor.records.Context;
import io.compactor.records.Page;
import io.compactor.session.Receipt;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionQuery;
import io.compactor.session.Sessions;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The sessions that one instance owns, in Kafka or in memory. Each event is sent under {@code traceparent}. */
@Internal
public record OwnedSessions(Sessions port, @Nullable String traceparent) implements SessionClient {
    /** A null event is a tombstone, which deletes the session. */
    @Override
    public CompletableFuture<Receipt> submit(String id, byte @Nullable [] event, Duration timeout) {
        return Futures.start(() -> port.submit(id, event, traceparent, timeout))
                .exceptionallyCompose(failure -> CompletableFuture.failedFuture(
                        Futures.causeOf(failure) instanceof TimeoutException
                                ? new OutcomeUnknown("the event was sent, but has not been seen applied")
                                : failure))
                .thenApply(receipt -> {
                    if (receipt.refusal() != null) {
                        throw receipt.refusal();
                    }
                    return receipt;
                });
    }

    @Override
    public <T> CompletableFuture<Optional<T>> read(String id, SessionQuery<T> query) {
        return CompletableFuture.supplyAsync(
                () -> port.read(id, reader -> query.reading().apply(reader, id)), Runnable::run);
    }

    @Override
    public CompletableFuture<Boolean> settled(String id, Duration timeout) {
        return Futures.start(() -> port.await(id, reader -> reader.settled(id), timeout));
    }

    @Override
    public CompletableFuture<Page<Context>> list(String prefix, @Nullable String after, int limit) {
        return CompletableFuture.supplyAsync(() -> port.list(prefix, after, limit), Runnable::run);
    }
}
