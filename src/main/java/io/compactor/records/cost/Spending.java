package io.compactor.records.cost;

import io.compactor.Internal;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The fields of a policy that concern what a session costs. {@code policy.schema.json} describes them.
 *
 * @param clipTokens 0 if the summarizer reads tools' texts whole
 */
@Internal
public record Spending(
        int clipTokens,
        @Nullable Duration compactWhenIdle,
        boolean compactByCost,
        Rates prices,
        @Nullable Rates givenSummarizerPrices) {
    public static final Spending DEFAULT = new Spending(200, null, false, new Rates(3, 0.3, 15), null);

    public Rates summarizerPrices() {
        return Objects.requireNonNullElse(givenSummarizerPrices, prices);
    }
}
