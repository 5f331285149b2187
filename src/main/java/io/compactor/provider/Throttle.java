package io.compactor.provider;

import io.compactor.concurrent.Futures;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.summary.Summarizer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the calls of one summarizer, whoever makes them, and has them back off together. A rate limit stops new calls
 * for the time that the provider asks for and halves the bound; each good answer then raises it by one.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback hands its outcome to a future that the caller holds.
final class Throttle implements Summarizer {
    private final Summarizer summarizer;
    private final SummarizerSettings settings;
    private final Executor threads;
    private final Deque<Pending> waiting = new ArrayDeque<>();
    private int running;
    private int bound;
    private long pausedUntil = System.nanoTime();
    private long nextPauseMillis;
    /** The number of pauses so far. A call that started before the latest one says nothing new about the limit. */
    private long pauses;

    private record Pending(CompactionRequest request, CompletableFuture<CompactionResult> result) {}

    Throttle(Summarizer summarizer, SummarizerSettings settings, Executor threads) {
        this.summarizer = summarizer;
        this.settings = settings;
        this.threads = threads;
        this.bound = settings.concurrency();
        this.nextPauseMillis = settings.retryDelay().toMillis();
    }

    @Override
    public CompletableFuture<CompactionResult> summarize(CompactionRequest request) {
        Pending call = new Pending(request, new CompletableFuture<>());
        synchronized (this) {
            waiting.add(call);
        }
        startCalls();
        return call.result();
    }

    synchronized boolean isPaused() {
        return pausedUntil - System.nanoTime() > 0;
    }

    /** How many calls may be in flight now. */
    synchronized int bound() {
        return isPaused() ? 0 : bound;
    }

    private synchronized void startCalls() {
        while (running < bound() && !waiting.isEmpty()) {
            Pending call = waiting.remove();
            if (!call.result().isDone()) {
                running++;
                start(call, pauses);
            }
        }
    }

    private void start(Pending call, long pausesBefore) {
        CompletableFuture<CompactionRequest> turn = new CompletableFuture<>();
        CompletableFuture<CompactionResult> answer = Futures.then(turn, summarizer::summarize);
        Futures.relay(answer.whenComplete((result, error) -> finished(result, pausesBefore)), call.result());
        Futures.cancelWith(call.result(), answer);
        // Rendering a prompt takes time, so it happens outside the lock and off the caller's thread.
        threads.execute(() -> turn.complete(call.request()));
    }

    private synchronized void finished(@Nullable CompactionResult result, long pausesBefore) {
        running--;
        Failure failure = result == null ? null : result.failure();
        if (failure != null && asksToSlowDown(failure)) {
            pause(failure.retryAfterMs(), pausesBefore == pauses);
        } else if (result != null && failure == null && pausesBefore == pauses) {
            bound = Math.min(settings.concurrency(), bound + 1);
            nextPauseMillis = settings.retryDelay().toMillis();
        }
        threads.execute(this::startCalls);
    }

    private static boolean asksToSlowDown(Failure failure) {
        return failure.type() == Failure.Type.RATE_LIMITED
                || (failure.type() == Failure.Type.UNAVAILABLE && failure.retryAfterMs() != null);
    }

    private void pause(@Nullable Long hintMillis, boolean startedAfterPause) {
        if (hintMillis == null && !startedAfterPause) {
            return;
        }
        long millis = hintMillis == null ? nextPauseMillis : hintMillis;
        if (startedAfterPause) {
            pauses++;
            bound = Math.max(1, bound / 2);
            nextPauseMillis =
                    Math.min(2 * nextPauseMillis, settings.longestDelay().toMillis());
        }
        long until = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        if (until - pausedUntil > 0) {
            pausedUntil = until;
            CompletableFuture.delayedExecutor(millis + 1, TimeUnit.MILLISECONDS, threads)
                    .execute(this::startCalls);
        }
    }
}
