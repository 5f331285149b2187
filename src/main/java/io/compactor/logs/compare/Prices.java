package io.compactor.logs.compare;

import io.compactor.transcript.Usage;

/** The prices of one model, for a million tokens, in any one currency. */
public record Prices(double input, double cached, double output) {
    private static final double MILLION = 1e6;

    double of(Usage usage) {
        long fresh = usage.inputTokens() - usage.cacheReadTokens();
        return (fresh * input + usage.cacheReadTokens() * cached + usage.outputTokens() * output) / MILLION;
    }
}
