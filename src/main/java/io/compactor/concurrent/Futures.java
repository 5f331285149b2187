package io.compactor.concurrent;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;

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
}
