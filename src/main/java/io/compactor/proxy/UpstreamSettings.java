package io.compactor.proxy;

import static io.compactor.records.SettingChecks.require;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.provider.ApiKey;
import io.compactor.provider.BaseUrl;
import io.compactor.session.SessionSettings;
import io.compactor.transcript.Json;
import java.net.URI;
import java.time.Duration;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code upstreams}. It names where the key is kept, and never holds it.
 *
 * @param policy changes to the service's default policy
 * @param models further changes, by a model's name, or by the start of names and a star
 * @param authHeader null takes the usual one of the API that is called
 * @param timeout the longest silence of the upstream
 */
@Internal
public record UpstreamSettings(
        URI baseUrl,
        ObjectNode policy,
        Map<String, ObjectNode> models,
        boolean observe,
        @Nullable String apiKeyEnv,
        @Nullable String apiKeyFile,
        @Nullable String authHeader,
        Duration timeout,
        int maxRequestBytes) {
    static final int DEFAULT_REQUEST_BYTES = 128 << 20;
    private static final int MOST_REQUEST_BYTES = 512 << 20;

    public UpstreamSettings {
        ApiKey.checkSettings(apiKeyEnv, apiKeyFile);
        require(authHeader == null || authHeader.matches("[A-Za-z0-9_-]+"), "auth_header must be the name of a header");
        require(models.values().stream().allMatch(Objects::nonNull), "models has an empty entry");
        require(timeout.toMillis() > 0, "timeout must be at least 1ms");
        require(
                maxRequestBytes > 0 && maxRequestBytes <= MOST_REQUEST_BYTES,
                "max_request_bytes must be from 1 to " + MOST_REQUEST_BYTES);
    }

    @JsonCreator
    static UpstreamSettings of(
            @JsonProperty("base_url") @Nullable String baseUrl,
            @JsonProperty("policy") @Nullable ObjectNode policy,
            @JsonProperty("models") @Nullable Map<String, ObjectNode> models,
            @JsonProperty("observe") @Nullable Boolean observe,
            @JsonProperty("api_key_env") @Nullable String apiKeyEnv,
            @JsonProperty("api_key_file") @Nullable String apiKeyFile,
            @JsonProperty("auth_header") @Nullable String authHeader,
            @JsonProperty("timeout") @Nullable Duration timeout,
            @JsonProperty("max_request_bytes") @Nullable Integer maxRequestBytes) {
        return new UpstreamSettings(
                BaseUrl.parse(baseUrl),
                requireNonNullElse(policy, Json.object()),
                requireNonNullElse(models, Map.of()),
                requireNonNullElse(observe, false),
                apiKeyEnv,
                apiKeyFile,
                authHeader,
                requireNonNullElse(timeout, Duration.ofMinutes(10)),
                requireNonNullElse(maxRequestBytes, DEFAULT_REQUEST_BYTES));
    }

    /** Throws {@link IllegalArgumentException} for a bad name, and {@link Refusal} for a bad policy. */
    public void check(String name, SessionSettings service) {
        require(
                name.matches("[A-Za-z0-9][A-Za-z0-9._-]{0,63}"),
                "the name must be up to 64 letters, digits, dots, hyphens and underscores");
        service.checkSummarizer(service.defaults().with(policy));
        models.keySet()
                .forEach(model -> service.checkSummarizer(service.defaults().with(policyFor(model))));
    }

    boolean hasKey() {
        return apiKeyEnv != null || apiKeyFile != null;
    }

    /** The policy's changes for a model. Its own name wins over a star, and a longer start over a shorter one. */
    ObjectNode policyFor(@Nullable String model) {
        ObjectNode changes = policy.deepCopy();
        if (model != null) {
            Optional.ofNullable(models.get(model))
                    .or(() -> models.keySet().stream()
                            .filter(name ->
                                    name.endsWith("*") && model.startsWith(name.substring(0, name.length() - 1)))
                            .max(Comparator.comparingInt(String::length))
                            .map(models::get))
                    .ifPresent(changes::setAll);
        }
        return changes;
    }
}
