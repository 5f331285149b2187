package io.compactor.gateway;

import static io.compactor.records.SettingChecks.require;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.compactor.gateway.wire.ResponsesRequest;
import io.compactor.provider.ApiKey;
import io.compactor.provider.BaseUrl;
import java.net.URI;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The settings under {@code gateway}. They name where the upstream's key is kept, and never hold it.
 *
 * @param baseUrl null leaves only the requests that need no upstream
 * @param timeout the longest silence of the upstream
 * @param compactThreshold for requests that name none; null takes the policy's trigger
 * @param providerCompacts whether {@code context_management} and triggers are left to the upstream
 * @param checkpointAsMessage whether a compacted response holds ordinary messages instead of our item
 * @param retention how long a compacted response can be continued from
 */
public record GatewaySettings(
        @Nullable URI baseUrl,
        @Nullable String apiKeyEnv,
        @Nullable String apiKeyFile,
        String authHeader,
        Duration timeout,
        @Nullable Integer compactThreshold,
        boolean compactAhead,
        boolean providerCompacts,
        boolean checkpointAsMessage,
        Duration retention,
        int maxRequestBytes) {
    private static final int MOST_REQUEST_BYTES = 256 << 20;

    public GatewaySettings {
        ApiKey.checkSettings(apiKeyEnv, apiKeyFile);
        require(authHeader.matches("[A-Za-z0-9_-]+"), "auth_header must be the name of a header");
        require(timeout.toMillis() > 0, "timeout must be at least 1ms");
        require(
                compactThreshold == null || compactThreshold >= ResponsesRequest.LEAST_THRESHOLD,
                "compact_threshold must be at least " + ResponsesRequest.LEAST_THRESHOLD);
        require(!(compactAhead && providerCompacts), "compact_ahead and provider_compacts exclude each other");
        require(retention.toSeconds() > 0, "retention must be at least 1s");
        require(
                maxRequestBytes > 0 && maxRequestBytes <= MOST_REQUEST_BYTES,
                "max_request_bytes must be from 1 to " + MOST_REQUEST_BYTES);
    }

    @JsonCreator
    static GatewaySettings of(
            @JsonProperty("base_url") @Nullable String baseUrl,
            @JsonProperty("api_key_env") @Nullable String apiKeyEnv,
            @JsonProperty("api_key_file") @Nullable String apiKeyFile,
            @JsonProperty("auth_header") @Nullable String authHeader,
            @JsonProperty("timeout") @Nullable Duration timeout,
            @JsonProperty("compact_threshold") @Nullable Integer compactThreshold,
            @JsonProperty("compact_ahead") @Nullable Boolean compactAhead,
            @JsonProperty("provider_compacts") @Nullable Boolean providerCompacts,
            @JsonProperty("checkpoint_as_message") @Nullable Boolean checkpointAsMessage,
            @JsonProperty("retention") @Nullable Duration retention,
            @JsonProperty("max_request_bytes") @Nullable Integer maxRequestBytes) {
        return new GatewaySettings(
                baseUrl == null ? null : BaseUrl.parse(baseUrl),
                apiKeyEnv,
                apiKeyFile,
                requireNonNullElse(authHeader, "Authorization"),
                requireNonNullElse(timeout, Duration.ofMinutes(10)),
                compactThreshold,
                requireNonNullElse(compactAhead, false),
                requireNonNullElse(providerCompacts, false),
                requireNonNullElse(checkpointAsMessage, false),
                requireNonNullElse(retention, Duration.ofDays(30)),
                requireNonNullElse(maxRequestBytes, 32 << 20));
    }
}
