package io.compactor.cli.run.agent;

import io.compactor.provider.Api;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A provider that an agent calls.
 *
 * @param baseUrl what comes before {@code /messages}, {@code /chat/completions} or {@code /responses}
 * @param keyVariable the variable from which the agent takes its key for this URL, or null if it takes it from elsewhere
 */
public record Endpoint(String baseUrl, Api api, @Nullable String keyVariable) {
    static final String ANTHROPIC = "https://api.anthropic.com";
    static final String ANTHROPIC_URL = "ANTHROPIC_BASE_URL";
    static final String ANTHROPIC_KEY = "ANTHROPIC_API_KEY";
    static final String OPENAI = "https://api.openai.com/v1";
    static final String OPENAI_URL = "OPENAI_BASE_URL";
    static final String OPENAI_KEY = "OPENAI_API_KEY";

    public Endpoint {
        baseUrl = trimmed(baseUrl);
    }

    /** Those that the providers' own libraries would call in this environment, one for each API. */
    public static List<Endpoint> standard(Invocation invocation) {
        String openAi = invocation.variable(OPENAI_URL).orElse(OPENAI);
        return List.of(
                anthropic(invocation.variable(ANTHROPIC_URL).orElse(ANTHROPIC), ANTHROPIC_KEY),
                new Endpoint(openAi, Api.CHAT, OPENAI_KEY),
                new Endpoint(openAi, Api.RESPONSES, OPENAI_KEY));
    }

    /** Anthropic's libraries add {@code /v1} to the URL that they are given. */
    static Endpoint anthropic(String url, @Nullable String keyVariable) {
        return new Endpoint(trimmed(url) + "/v1", Api.ANTHROPIC, keyVariable);
    }

    /** The URL to give to one of Anthropic's libraries. */
    static String withoutVersion(String baseUrl) {
        return baseUrl.replaceFirst("/v1$", "");
    }

    private static String trimmed(String url) {
        return url.strip().replaceFirst("/+$", "");
    }
}
