package io.compactor.summary;

import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Source;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/** Answers with a digest, on the caller's thread, and needs no model. */
public final class LocalSummarizer implements Summarizer {
    @Override
    public CompletableFuture<CompactionResult> summarize(CompactionRequest request) {
        String previous = Objects.requireNonNullElse(request.previousSummary(), "");
        String digest = Digest.of(previous, Passage.of(request), request.targetTokens());
        return CompletableFuture.completedFuture(CompactionResult.summary(request, digest, Source.LOCAL));
    }
}
