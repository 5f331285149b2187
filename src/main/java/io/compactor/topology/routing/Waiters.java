package io.compactor.topology.routing;

import io.compactor.concurrent.Daemons;
import io.compactor.session.Sessions;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/**
 * Callers who wait for something to be true of a session. A waiter has no thread and does not poll: it looks again when
 * its session is woken, and never on the thread that woke it. Thread-safe.
 */
public final class Waiters implements AutoCloseable {
    private final Map<String, Set<Waiter<?>>> bySession = new ConcurrentHashMap<>();
    private final ScheduledThreadPoolExecutor threads =
            new ScheduledThreadPoolExecutor(2, new Daemons("compactor-waiters"));
    private final int most;
    private final Semaphore room;

    private record Waiter<T>(Supplier<Optional<T>> look, CompletableFuture<T> outcome) {

        void check() {
            try {
                if (!outcome.isDone()) {
                    look.get().ifPresent(outcome::complete);
                }
            } catch (RuntimeException e) {
                outcome.completeExceptionally(e);
            }
        }
    }

    public Waiters(int most) {
        this.most = most;
        this.room = new Semaphore(most);
        threads.setRemoveOnCancelPolicy(true);
    }

    /**
     * Completes with the first thing that {@code look} finds, now or later, and fails with what it throws or with {@link
     * TimeoutException}. Throws {@link Sessions.Unavailable} if too many wait.
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    <T> CompletableFuture<T> add(String sessionId, Supplier<Optional<T>> look, Duration timeout) {
        if (!room.tryAcquire()) {
            throw new Sessions.Unavailable(most + " requests are waiting already (`processor.max_waiters`)");
        }
        Waiter<T> waiter = new Waiter<>(look, new CompletableFuture<>());
        bySession.compute(sessionId, (id, others) -> {
            Set<Waiter<?>> all = others != null ? others : ConcurrentHashMap.newKeySet(2);
            all.add(waiter);
            return all;
        });
        waiter.outcome.whenComplete((value, failure) -> remove(sessionId, waiter));
        try {
            Future<?> timer = threads.schedule(
                    () -> waiter.outcome.completeExceptionally(new TimeoutException()),
                    timeout.toMillis(),
                    TimeUnit.MILLISECONDS);
            waiter.outcome.whenComplete((value, failure) -> timer.cancel(false));
        } catch (RejectedExecutionException e) {
            waiter.outcome.completeExceptionally(stopping());
        }
        // The first check follows the registration, so that no commit can fall between the two.
        waiter.check();
        return waiter.outcome;
    }

    private void remove(String sessionId, Waiter<?> waiter) {
        bySession.computeIfPresent(sessionId, (id, all) -> {
            all.remove(waiter);
            return all.isEmpty() ? null : all;
        });
        room.release();
    }

    void wake(String sessionId) {
        Set<Waiter<?>> waiting = bySession.get(sessionId);
        if (waiting != null) {
            try {
                threads.execute(() -> waiting.forEach(Waiter::check));
            } catch (RejectedExecutionException e) {
                waiting.forEach(waiter -> waiter.outcome.completeExceptionally(stopping()));
            }
        }
    }

    void wakeAll() {
        bySession.keySet().forEach(this::wake);
    }

    public int count() {
        return most - room.availablePermits();
    }

    private static Sessions.Unavailable stopping() {
        return new Sessions.Unavailable("this instance is stopping");
    }

    @Override
    public void close() {
        threads.shutdownNow();
        wakeAll();
    }
}
