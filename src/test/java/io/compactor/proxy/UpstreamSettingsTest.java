package io.compactor.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.compactor.cli.CommandFailure;
import io.compactor.cli.Configuration;
import io.compactor.transcript.Json;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UpstreamSettingsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a: {}                                                    | base_url is required
            a/b: {URL}                                               | the name must be
            a: {URL, policy: {context_windw: 1}}                     | context_windw
            a: {URL, policy: 7}                                      | upstreams.a.policy
            a: {URL, models: {m: {summarizer: none}}}                | is not configured
            a: {URL, models: {m: null}}                              | models
            a: {URL, api_key_env: sk-123}                            | not the key
            a: {URL, max_request_bytes: 0}                           | max_request_bytes
            """)
    void aWrongSettingIsNamed(String entry, String named) {
        String yaml = "upstreams: {" + entry.replace("URL", "base_url: 'http://127.0.0.1:1'") + "}";

        assertThatThrownBy(() -> Configuration.parse(yaml, Map.of()))
                .isInstanceOf(CommandFailure.class)
                .hasMessageContaining("upstreams.a")
                .hasMessageContaining(named);
    }

    @ParameterizedTest
    @CsvSource({"gpt-4.1,40000", "gpt-4.1-mini,30000", "gpt-5,20000", "claude,10000", ",10000"})
    void theMostSpecificModelRefinesThePolicy(String model, int window) {
        UpstreamSettings settings =
                Configuration.parse("""
                upstreams:
                  a:
                    base_url: http://127.0.0.1:1
                    policy: {context_window: 10000, reserved_output_tokens: 500}
                    models: {gpt-*: {context_window: 20000}, gpt-4.1*: {context_window: 30000}, gpt-4.1: {context_window: 40000}}
                """, Map.of()).upstreams().get("a");

        assertThat(settings.policyFor(model))
                .isEqualTo(Json.object().put("context_window", window).put("reserved_output_tokens", 500));
    }
}
