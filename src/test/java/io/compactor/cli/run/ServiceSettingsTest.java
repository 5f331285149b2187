package io.compactor.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.cli.Configuration;
import io.compactor.cli.run.agent.Endpoint;
import io.compactor.cli.run.agent.Invocation;
import io.compactor.provider.Api;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ServiceSettingsTest {
    private static final Map<String, String> KEYED = Map.of("OPENAI_API_KEY", "sk-one");
    private static final Endpoint OPENAI = new Endpoint("https://api.openai.com/v1", Api.RESPONSES, "OPENAI_API_KEY");
    private static final Endpoint ANTHROPIC =
            new Endpoint("https://api.anthropic.com/v1", Api.ANTHROPIC, "ANTHROPIC_API_KEY");

    @Test
    void differentAgentsShareAServiceUnlessASettingOrAKeyDiffers() {
        String shared = settings("", KEYED, OPENAI).fingerprint();

        assertThat(settings("http: {port: 1}", KEYED, ANTHROPIC).fingerprint()).isEqualTo(shared);
        assertThat(List.of(
                        settings("policy: {context_window: 9000}", KEYED, OPENAI),
                        settings("", Map.of("OPENAI_API_KEY", "sk-two"), OPENAI),
                        settings("", Map.of(), OPENAI)))
                .extracting(ServiceSettings::fingerprint)
                .doesNotContain(shared);
    }

    @Test
    void aKeyServesOnlyItsOwnProviderAndIsNotInTheSettings() {
        Endpoint other = new Endpoint("http://other.test/v1", Api.RESPONSES, null);
        ServiceSettings settings = settings("", KEYED, other);

        assertThat(settings.tree().get("summarizers").findValuesAsText("base_url"))
                .containsOnly(OPENAI.baseUrl());
        assertThat(settings.tree().toString()).doesNotContain("sk-one");
        assertThat(settings.describe(List.of(other))).contains("code will write the summaries");
        assertThat(settings.describe(List.of(OPENAI))).contains("api.openai.com (with OPENAI_API_KEY) writes");
    }

    @Test
    void aConfiguredSummarizerIsNotReplaced() {
        ServiceSettings settings = settings("policy: {summarizer: local}", KEYED, OPENAI);

        assertThat(settings.tree().findValuesAsText("summarizer")).containsExactly("local");
    }

    private static ServiceSettings settings(String yaml, Map<String, String> environment, Endpoint endpoint) {
        Invocation invocation = new Invocation(List.of("agent"), environment, Path.of(""));
        return new ServiceSettings(Configuration.parse(yaml, environment), invocation, List.of(endpoint), false);
    }
}
