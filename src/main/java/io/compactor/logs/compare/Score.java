package io.compactor.logs.compare;

import io.compactor.transcript.Usage;

/**
 * What one way of compacting cost and kept, summed over model calls.
 *
 * @param overLimit the calls whose context did not fit
 * @param summarizer what a model billed for the summaries
 * @param cachedTokens input that starts as the call before it did
 * @param recall at every call at which the whole history is past the trigger; the same calls for every policy
 * @param recallAfterCut only at the first call after each of its own compactions
 */
public record Score(
        long calls,
        long overLimit,
        long compactions,
        Usage summarizer,
        long freshTokens,
        long cachedTokens,
        Recall recall,
        Recall recallAfterCut) {

    static final Score ZERO = new Score(0, 0, 0, Usage.NONE, 0, 0, Recall.NONE, Recall.NONE);

    /** Of the references that the agent went on to use, how many its context held. */
    public record Recall(long kept, long needed) {
        static final Recall NONE = new Recall(0, 0);

        Recall plus(Recall other) {
            return new Recall(kept + other.kept, needed + other.needed);
        }
    }

    public Score plus(Score other) {
        return new Score(
                calls + other.calls,
                overLimit + other.overLimit,
                compactions + other.compactions,
                summarizer.plus(other.summarizer),
                freshTokens + other.freshTokens,
                cachedTokens + other.cachedTokens,
                recall.plus(other.recall),
                recallAfterCut.plus(other.recallAfterCut));
    }

    static Score ofSummary(Usage billed) {
        return new Score(0, 0, 0, billed, 0, 0, Recall.NONE, Recall.NONE);
    }

    static Score ofCompaction() {
        return new Score(0, 0, 1, Usage.NONE, 0, 0, Recall.NONE, Recall.NONE);
    }
}
