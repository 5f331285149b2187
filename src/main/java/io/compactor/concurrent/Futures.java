package io.compactor.concurrent;

import io.compactor.Internal;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Composition that passes cancellation back to the step that is running, which {@code thenCompose} does not. */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback hands its outcome to a future that the caller holds.
public final class Futures {
    private Futures() {}

    public static <A, B> CompletableFuture<B> then(CompletableFuture<A> first, Function<A, CompletableFuture<B>> next) {
        CompletableFuture<B> whole = new CompletableFuture<>();
        cancelWith(whole, first);
        relay(
                first.thenCompose(value -> {
                    CompletableFuture<B> second = next.apply(value);
                    cancelWith(whole, second);
                    return second;
                }),
                whole);
        return whole;
    }

    public static <A, B> CompletableFuture<B> map(CompletableFuture<A> first, Function<A, B> change) {
        return then(first, value -> CompletableFuture.completedFuture(change.apply(value)));
    }

    /** What {@code step} returns, or a future that has failed with what it throws. */
    @Internal
    public static <T> CompletableFuture<T> start(Supplier<CompletableFuture<T>> step) {
        return CompletableFuture.completedFuture(step).thenCompose(Supplier::get);
    }

    /** Repeats an attempt after each failure that is {@code passing}, until {@code patience} is up or it is cancelled. */
    @Internal
    public static <T> CompletableFuture<T> retrying(
            Supplier<CompletableFuture<T>> attempt, Predicate<Throwable> passing, Duration pause, Duration patience) {
        long deadline = System.nanoTime() + patience.toNanos();
        Executor later = CompletableFuture.delayedExecutor(pause.toMillis(), TimeUnit.MILLISECONDS);
        CompletableFuture<T> outcome = new CompletableFuture<>();
        retry(attempt, failure -> passing.test(failure) && deadline - System.nanoTime() > 0, later, outcome);
        return outcome;
    }

    private static <T> void retry(
            Supplier<CompletableFuture<T>> attempt,
            Predicate<Throwable> again,
            Executor later,
            CompletableFuture<T> outcome) {
        start(attempt).whenComplete((value, failure) -> {
            if (failure == null) {
                outcome.complete(value);
            } else if (!outcome.isDone() && again.test(causeOf(failure))) {
                later.execute(() -> retry(attempt, again, later, outcome));
            } else {
                outcome.completeExceptionally(causeOf(failure));
            }
        });
    }

    /** Runs {@code step} again for as long as it completes with true. The stack does not grow with the steps. */
    @Internal
    public static CompletableFuture<Boolean> repeat(Supplier<CompletableFuture<Boolean>> step, Executor threads) {
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        repeat(step, threads, done);
        return done;
    }

    private static void repeat(
            Supplier<CompletableFuture<Boolean>> step, Executor threads, CompletableFuture<Boolean> done) {
        CompletableFuture<Boolean> again = start(step);
        while (again.isDone() && !again.isCompletedExceptionally() && again.join()) {
            again = start(step);
        }
        again.thenAcceptAsync(
                        more -> {
                            if (more) {
                                repeat(step, threads, done);
                            } else {
                                done.complete(true);
                            }
                        },
                        threads)
                .whenComplete((nothing, failure) -> {
                    if (failure != null) {
                        done.completeExceptionally(causeOf(failure));
                    }
                });
    }

    /** Asks {@code futile} once a period. Once it is true, cancels {@code step} and fails with a {@link TimeoutException}. */
    @Internal
    public static <T> CompletableFuture<T> timeoutWhen(
            CompletableFuture<T> step, BooleanSupplier futile, Duration period) {
        CompletableFuture<T> outcome = new CompletableFuture<>();
        relay(step, outcome);
        cancelWith(outcome, step);
        watch(outcome, futile, period);
        return outcome;
    }

    private static void watch(CompletableFuture<?> outcome, BooleanSupplier futile, Duration period) {
        CompletableFuture<Boolean> look = new CompletableFuture<>();
        cancelWith(outcome, look);
        look.completeOnTimeout(true, period.toMillis(), TimeUnit.MILLISECONDS).thenRunAsync(() -> {
            if (futile.getAsBoolean()) {
                outcome.completeExceptionally(new TimeoutException());
            } else {
                watch(outcome, futile, period);
            }
        });
    }

    public static <T> void relay(CompletableFuture<T> from, CompletableFuture<T> to) {
        from.whenComplete((value, error) -> {
            if (error == null) {
                to.complete(value);
            } else {
                to.completeExceptionally(error);
            }
        });
    }

    /** Ends {@code step}, if it still runs, as soon as {@code whole} is over for any reason. */
    public static void cancelWith(CompletableFuture<?> whole, CompletableFuture<?> step) {
        whole.whenComplete((value, error) -> step.cancel(true));
    }

    /** What a future failed with, without the wrapper that its dependents add. */
    public static Throwable causeOf(Throwable failure) {
        Throwable cause = failure.getCause();
        return failure instanceof CompletionException && cause != null ? cause : failure;
    }

    /** Waits for a future, and throws an unchecked failure as it is. */
    @Internal
    public static <T> T join(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }
}
