package io.compactor.provider;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Composition that passes cancellation back to the step that is running, which {@code thenCompose} does not. */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback hands its outcome to a future that the caller holds.
final class Futures {
    private Futures() {}

    static <A, B> CompletableFuture<B> then(CompletableFuture<A> first, Function<A, CompletableFuture<B>> next) {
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

    static <A, B> CompletableFuture<B> map(CompletableFuture<A> first, Function<A, B> change) {
        return then(first, value -> CompletableFuture.completedFuture(change.apply(value)));
    }

    static <T> void relay(CompletableFuture<T> from, CompletableFuture<T> to) {
        from.whenComplete((value, error) -> {
            if (error == null) {
                to.complete(value);
            } else {
                to.completeExceptionally(error);
            }
        });
    }

    /** Ends {@code step}, if it still runs, as soon as {@code whole} is over for any reason. */
    static void cancelWith(CompletableFuture<?> whole, CompletableFuture<?> step) {
        whole.whenComplete((value, error) -> step.cancel(true));
    }
}
