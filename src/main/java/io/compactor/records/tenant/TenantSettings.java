package io.compactor.records.tenant;

import static io.compactor.records.SettingChecks.require;

import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

/** One entry of {@code tenants}. Each instance counts for itself, and null is no limit. */
public record TenantSettings(
        @JsonProperty("requests_per_second") @Nullable Integer requestsPerSecond,
        @JsonProperty("summary_tokens_per_hour") @Nullable Long summaryTokensPerHour) {

    public TenantSettings {
        require(requestsPerSecond == null || requestsPerSecond >= 1, "requests_per_second must be at least 1");
        require(
                summaryTokensPerHour == null || summaryTokensPerHour >= 1,
                "summary_tokens_per_hour must be at least 1");
    }
}
