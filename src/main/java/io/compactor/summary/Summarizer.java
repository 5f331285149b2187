package io.compactor.summary;

import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import java.util.concurrent.CompletableFuture;

/** Tries one request once. Thread-safe, and never blocks on the network. */
@FunctionalInterface
public interface Summarizer {
    /** Provider trouble completes the future normally, with a failure. Cancelling the future ends the call. */
    CompletableFuture<CompactionResult> summarize(CompactionRequest request);
}
