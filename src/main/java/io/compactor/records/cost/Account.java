package io.compactor.records.cost;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.compactor.Internal;

/** What compaction has cost and saved. {@code session.schema.json} describes the fields. */
@Internal
public record Account(
        long calls,
        long sentTokens,
        long sparedTokens,
        long lostCacheTokens,
        long summaryInputTokens,
        long summaryOutputTokens,
        double cost,
        double costWithout) {
    public static final Account NONE = new Account(0, 0, 0, 0, 0, 0, 0, 0);

    /** Net of the summaries and of the lost cache, and negative while they outweigh what was spared. */
    @JsonProperty(access = JsonProperty.Access.READ_ONLY)
    public double saved() {
        return costWithout - cost;
    }

    public Account plus(Account other) {
        return new Account(
                calls + other.calls,
                sentTokens + other.sentTokens,
                sparedTokens + other.sparedTokens,
                lostCacheTokens + other.lostCacheTokens,
                summaryInputTokens + other.summaryInputTokens,
                summaryOutputTokens + other.summaryOutputTokens,
                cost + other.cost,
                costWithout + other.costWithout);
    }
}
