package io.compactor.logs.play;

import java.time.Duration;
import java.util.List;

/**
 * What an agent saw while one recording played.
 *
 * @param sizes the tokens of the context after each event
 * @param overLimit how many of those contexts did not fit
 * @param waited the sum of the times from sending an event to holding its context
 * @param errors why the run counts as failed, each with its line
 */
public record Trace(
        String name,
        int items,
        long tokensIn,
        List<Long> sizes,
        long limit,
        int overLimit,
        int compactions,
        Duration waited,
        List<String> errors) {

    public long peak() {
        return sizes.stream().mapToLong(Long::longValue).max().orElse(0);
    }
}
