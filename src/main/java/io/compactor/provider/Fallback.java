package io.compactor.provider;

import io.compactor.concurrent.Futures;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.summary.Summarizer;
import io.compactor.transcript.Usage;
import java.util.concurrent.CompletableFuture;

/**
 * Asks a second summarizer when the first fails or is backing off.
 *
 * @param sameInput whether the context that the planner chose for the first is also what the second expects
 */
record Fallback(Throttle first, Summarizer second, boolean sameInput) implements Summarizer {
    private static final Failure BACKING_OFF =
            Failure.of(Failure.Type.RATE_LIMITED, "the provider has asked for a pause");

    @Override
    public CompletableFuture<CompactionResult> summarize(CompactionRequest request) {
        CompactionRequest passedOn = sameInput ? request : withoutContext(request);
        if (first.isPaused()) {
            return Futures.map(second.summarize(passedOn), other -> asFallback(other, BACKING_OFF));
        }
        return Futures.then(first.summarize(request), result -> {
            Failure failure = result.failure();
            // An overflow says nothing against the first summarizer: the processor sends it a shorter span.
            return failure == null || failure.type() == Failure.Type.OVERFLOW
                    ? CompletableFuture.completedFuture(result)
                    : Futures.map(second.summarize(passedOn), other -> combined(result, failure, other));
        });
    }

    /** Of two failures, the first is reported, unless the second promises progress sooner. */
    private static CompactionResult combined(CompactionResult failed, Failure failure, CompactionResult other) {
        Failure otherFailure = other.failure();
        boolean useOther = otherFailure == null
                || otherFailure.type() == Failure.Type.OVERFLOW
                || (waitsLongest(failure) && !waitsLongest(otherFailure));
        CompactionResult chosen = useOther ? asFallback(other, failure) : failed;
        Usage sum = usage(failed).plus(usage(other));
        return chosen.withCost(chosen.model(), sum.isEmpty() ? null : sum);
    }

    private static CompactionResult asFallback(CompactionResult result, Failure failure) {
        return result.failure() == null ? result.asFallbackFor(failure) : result;
    }

    private static boolean waitsLongest(Failure failure) {
        return failure.type().remedy() == Failure.Remedy.WAIT_LONGEST;
    }

    private static Usage usage(CompactionResult result) {
        return result.usage() == null ? Usage.NONE : result.usage();
    }

    private static CompactionRequest withoutContext(CompactionRequest request) {
        return new CompactionRequest(
                request.schemaVersion(),
                request.sessionId(),
                request.incarnation(),
                request.requestId(),
                request.attempt(),
                request.kind(),
                request.range(),
                request.format(),
                request.model(),
                request.summarizer(),
                request.items(),
                request.seqs(),
                request.previousSummary(),
                request.task(),
                request.endsMidTurn(),
                request.maxTokens(),
                request.targetTokens(),
                request.instructions(),
                null,
                request.metadata(),
                request.createdAt(),
                request.cutOffs());
    }
}
