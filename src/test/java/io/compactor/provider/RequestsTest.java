package io.compactor.provider;

import static io.compactor.testing.SummaryRequests.request;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Failure;
import io.compactor.transcript.Tokens;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestsTest extends WithStandIn {
    @ParameterizedTest
    @CsvSource({
        "chat, /v1/chat/completions, max_tokens, Authorization, Bearer " + KEY,
        "responses, /v1/responses, max_output_tokens, Authorization, Bearer " + KEY,
        "anthropic, /v1/messages, max_tokens, x-api-key, " + KEY
    })
    void aStandaloneRequestHasTheKeyRoomToReasonAndNothingThatAModelMayRefuse(
            String api, String path, String capField, String header, String credential) {
        ask("api: '" + api + "', api_key_env: 'KEY'", "");

        assertThat(lastCall().uri()).hasPath(path);
        assertThat(lastCall().headers().getFirst(header)).isEqualTo(credential);
        assertThat(lastCall().headers()).doesNotContainKey("Upgrade");
        assertThat(lastCall().body().path(capField).asInt()).isEqualTo(9_000);
        assertThat(lastCall().body().fieldNames())
                .toIterable()
                .isSubsetOf("model", capField, "messages", "input", "system", "instructions", "store");
        assertThat(lastCall().body().path("store").asBoolean()).isFalse();
        assertThat(lastCall().body().findValue("cache_control")).isNull();
        assertThat(lastCall().text()).contains("Fix the rounding bug.");
    }

    @Test
    void theRoomToReasonShrinksToFitTheWindow() {
        ask("context_window: 6000", "seqs: [1], items: [{role: 'user', content: '" + "word ".repeat(3_000) + "'}]");

        assertThat(lastCall().body().path("max_tokens").asInt())
                .isBetween(1_000, 6_000 - Tokens.of(lastCall().text()));
    }

    @ParameterizedTest
    @CsvSource({
        "llama3.3, max_tokens, false",
        "gpt-oss:20b, max_tokens, false",
        "gpt-35-turbo, max_tokens, false",
        "o4-mini, max_completion_tokens, false",
        "gpt-5.5, max_completion_tokens, false",
        "gpt-5.6-mini, max_completion_tokens, true",
        "openai/gpt-6-luna, max_completion_tokens, true"
    })
    void theModelDecidesTheCapsNameAndWhetherCacheWritesAreTurnedOff(String name, String capField, boolean off) {
        ask("model: '" + name + "'", "");

        assertThat(lastCall().body().has(capField)).isTrue();
        assertThat(lastCall().body().at("/prompt_cache_options/mode").asText()).isEqualTo(off ? "explicit" : "");
    }

    @Test
    void azureGetsItsKeyHeaderAndVersion() {
        ask(
                "base_url: '" + model.url() + "/deployments/mini/', api_key_env: 'KEY', auth_header: 'api-key', "
                        + "api_version: '2024-10-21', max_tokens_field: 'max_completion_tokens'",
                "");

        assertThat(lastCall().uri())
                .hasPath("/v1/deployments/mini/chat/completions")
                .hasQuery("api-version=2024-10-21");
        assertThat(lastCall().headers().getFirst("api-key")).isEqualTo(KEY);
        assertThat(lastCall().headers()).doesNotContainKey("Authorization");
        assertThat(lastCall().body().has("max_completion_tokens")).isTrue();
    }

    @Test
    void anthropicsVersionGoesInItsHeader() {
        ask("api: 'anthropic', api_version: '2026-10-21'", "");

        assertThat(lastCall().headers().getFirst("anthropic-version")).isEqualTo("2026-10-21");
        assertThat(lastCall().uri()).hasNoQuery();
    }

    @Test
    void extraFieldsAndHeadersAreSentAndNullRemovesAField() {
        ask("api: 'responses', headers: {'X-Team': 'a'}, extra_body: {reasoning: {effort: 'low'}, store: null}", "");

        JsonNode body = lastCall().body();
        assertThat(body.at("/reasoning/effort").asText()).isEqualTo("low");
        assertThat(body.has("store")).isFalse();
        assertThat(lastCall().headers().getFirst("X-Team")).isEqualTo("a");
    }

    @Test
    void withoutAConfiguredModelTheSessionsIsCalled() {
        assertThat(ask("model: null", "model: 'theirs'").model()).isEqualTo("theirs");
        assertThat(lastCall().body().path("model").asText()).isEqualTo("theirs");

        assertThat(ask("model: null", "").failure().message()).contains("`model`");
        assertThat(model.calls()).hasSize(1);
    }

    @Test
    void aKeyFileIsReadForEachCallHoweverItWasSaved(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("key"), "\uFEFFfirst\r\n");
        Summarizers summarizer = summarizer("api_key_file: '" + file + "'");
        summarizer.summarize(request("")).join();
        Files.writeString(file, "second\n", UTF_16);
        summarizer.summarize(request("")).join();
        Files.delete(file);

        assertThat(summarizer.summarize(request("")).join().failure().type()).isEqualTo(Failure.Type.AUTH);
        assertThat(model.calls())
                .extracting(call -> call.headers().getFirst("Authorization"))
                .containsExactly("Bearer first", "Bearer second");
    }
}
