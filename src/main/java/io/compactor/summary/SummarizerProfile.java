package io.compactor.summary;

import java.time.Duration;

/**
 * What the planner must know of a summarizer to size and time its requests.
 *
 * @param contextWindow the tokens that one call may have, answer included
 * @param retryDelay the first wait after a failure
 */
public record SummarizerProfile(int contextWindow, Duration timeout, Duration retryDelay, Input input) {
    public static final SummarizerProfile LOCAL =
            new SummarizerProfile(100_000_000, Duration.ofMinutes(1), Duration.ofSeconds(1), Input.SPAN);

    /** What a request carries beside its span. */
    public enum Input {
        /** Nothing. */
        SPAN,
        /** The context up to the cut, for a provider to compact. */
        CONTEXT_TO_CUT,
        /** The whole context, which the provider has in its cache. */
        WHOLE_CONTEXT
    }
}
