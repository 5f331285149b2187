package io.compactor.logs.compare;

import io.compactor.records.cost.Rates;
import io.compactor.transcript.Usage;

/** The prices of one model, for a million tokens, in any one currency. */
public record Prices(double input, double cached, double output) {
    double of(Usage usage) {
        return new Rates(input, cached, output).of(usage);
    }
}
