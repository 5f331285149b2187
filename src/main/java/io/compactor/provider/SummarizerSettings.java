package io.compactor.provider;

import static io.compactor.records.SettingChecks.require;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.records.Named;
import io.compactor.transcript.Json;
import java.net.URI;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code summarizers}; docs/summarizers.md describes each key. It names where a key is kept, and never
 * holds one.
 *
 * @param model null for the session's model
 * @param maxTokensField null to choose by host and model
 * @param disableCacheWrites null to choose by model
 */
public record SummarizerSettings(
        Api api,
        URI baseUrl,
        @Nullable String model,
        @Nullable String apiKeyEnv,
        @Nullable String apiKeyFile,
        String authHeader,
        @Nullable String apiVersion,
        Map<String, String> headers,
        int contextWindow,
        Duration timeout,
        Duration retryDelay,
        int concurrency,
        int reasoningTokens,
        @Nullable String maxTokensField,
        boolean stream,
        boolean shareCache,
        @Nullable Boolean disableCacheWrites,
        boolean detectTruncation,
        ObjectNode extraBody,
        @Nullable String promptFile,
        @Nullable String fallback) {

    static final int SMALLEST_WINDOW = 2_000;

    private static final List<String> OWN_FIELDS =
            List.of("model", "messages", "input", "system", "instructions", "tools", "stream", "compaction");

    public SummarizerSettings {
        require(model == null || !model.isBlank(), "model must not be blank; leave it out to use the session's");
        require(apiKeyEnv == null || apiKeyFile == null, "api_key_env and api_key_file exclude each other");
        require(
                apiKeyEnv == null || apiKeyEnv.matches("[A-Za-z_][A-Za-z0-9_]*"),
                "api_key_env must be the name of an environment variable, not the key");
        require(apiVersion == null || apiVersion.matches("[\\w.-]+"), "api_version must be like 2024-10-21");
        require(contextWindow >= SMALLEST_WINDOW, "context_window must be at least " + SMALLEST_WINDOW);
        require(timeout.toMillis() > 0, "timeout must be at least 1ms");
        require(retryDelay.toMillis() > 0, "retry_delay must be at least 1ms");
        require(concurrency > 0, "concurrency must be at least 1");
        require(reasoningTokens >= 0, "reasoning_tokens must not be negative");
        require(
                maxTokensField == null || maxTokensField.matches("max_(completion_)?tokens"),
                "max_tokens_field must be max_tokens or max_completion_tokens");
        require(maxTokensField == null || api == Api.CHAT, "max_tokens_field is only for api chat");
        require(!shareCache || !api.isProviderSide(), "share_cache is only for api chat, responses and anthropic");
        for (String field : OWN_FIELDS) {
            require(!extraBody.has(field), "extra_body must not set `" + field + "`, which the service writes");
        }
        requireHeader("auth_header", authHeader, "key");
        headers.forEach((name, value) -> requireHeader("headers", name, value));
        headers = Map.copyOf(headers);
    }

    @JsonCreator
    static SummarizerSettings of(
            @JsonProperty("api") @Nullable String api,
            @JsonProperty("base_url") @Nullable String baseUrl,
            @JsonProperty("model") @Nullable String model,
            @JsonProperty("api_key_env") @Nullable String apiKeyEnv,
            @JsonProperty("api_key_file") @Nullable String apiKeyFile,
            @JsonProperty("auth_header") @Nullable String authHeader,
            @JsonProperty("api_version") @Nullable String apiVersion,
            @JsonProperty("headers") @Nullable Map<String, String> headers,
            @JsonProperty("context_window") @Nullable Integer contextWindow,
            @JsonProperty("timeout") @Nullable Duration timeout,
            @JsonProperty("retry_delay") @Nullable Duration retryDelay,
            @JsonProperty("concurrency") @Nullable Integer concurrency,
            @JsonProperty("reasoning_tokens") @Nullable Integer reasoningTokens,
            @JsonProperty("max_tokens_field") @Nullable String maxTokensField,
            @JsonProperty("stream") @Nullable Boolean stream,
            @JsonProperty("share_cache") @Nullable Boolean shareCache,
            @JsonProperty("disable_cache_writes") @Nullable Boolean disableCacheWrites,
            @JsonProperty("detect_truncation") @Nullable Boolean detectTruncation,
            @JsonProperty("extra_body") @Nullable ObjectNode extraBody,
            @JsonProperty("prompt_file") @Nullable String promptFile,
            @JsonProperty("fallback") @Nullable String fallback) {
        Api kind = api == null ? Api.CHAT : apiNamed(api);
        URI url = BaseUrl.parse(baseUrl);
        return new SummarizerSettings(
                kind,
                url,
                model,
                apiKeyEnv,
                apiKeyFile,
                requireNonNullElse(authHeader, usualAuthHeader(kind, url)),
                apiVersion,
                requireNonNullElse(headers, Map.of()),
                requireNonNullElse(contextWindow, 128_000),
                requireNonNullElse(timeout, Duration.ofMinutes(5)),
                requireNonNullElse(retryDelay, Duration.ofSeconds(5)),
                requireNonNullElse(concurrency, 64),
                requireNonNullElse(reasoningTokens, 8_000),
                maxTokensField,
                requireNonNullElse(stream, false),
                requireNonNullElse(shareCache, false),
                disableCacheWrites,
                requireNonNullElse(detectTruncation, kind == Api.CHAT && !isOpenAi(url)),
                requireNonNullElse(extraBody, Json.object()),
                promptFile,
                fallback);
    }

    /** The longest wait between two tries. */
    Duration longestDelay() {
        return retryDelay.multipliedBy(60);
    }

    @Internal
    public static boolean isOpenAi(URI url) {
        return isIn(url, ".openai.com") || isIn(url, ".azure.com");
    }

    private static boolean isIn(URI url, String domain) {
        return url.getHost().toLowerCase(Locale.ROOT).endsWith(domain);
    }

    private static String usualAuthHeader(Api api, URI url) {
        if (api.isAnthropic()) {
            return "x-api-key";
        }
        return isIn(url, ".azure.com") ? "api-key" : "Authorization";
    }

    private static Api apiNamed(String name) {
        return Named.find(Api.class, name)
                .orElseThrow(() -> new IllegalArgumentException("api must be one of "
                        + Arrays.stream(Api.values()).map(Api::wireName).toList()));
    }

    private static void requireHeader(String key, String name, @Nullable String value) {
        require(value != null, key + ": `" + name + "` has no value");
        try {
            HttpRequest.newBuilder().header(name, value);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(key + ": `" + name + "` is not a header that can be sent as given");
        }
    }
}
