package io.compactor.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.cli.LogCommand;
import io.compactor.provider.ServerSentEvents;
import io.compactor.testing.Needs;
import io.compactor.testing.Program;
import io.compactor.testing.TestService;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.Usage;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** SmolLM2-135M on llama.cpp, with no stand-in. So small a model tests the plumbing, and not the quality of summaries. */
class RealModelIT {
    private static final int WINDOW = 1024;

    /** The model's own layout, as strict about roles as the templates of Gemma and Mistral are. */
    private static final String TEMPLATE = """
            {%- for message in messages -%}
            {%- if not loop.first and message.role == messages[loop.index0 - 1].role -%}
            {{- raise_exception('Conversation roles must alternate') -}}
            {%- endif -%}
            {{- '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>\\n' -}}
            {%- endfor -%}
            {%- if add_generation_prompt -%}{{- '<|im_start|>assistant\\n' -}}{%- endif -%}""";

    private static Program server;
    private static String url;
    private static TestService service;

    @BeforeAll
    static void start(@TempDir Path home) throws IOException {
        Path installed = Path.of(System.getenv().getOrDefault("CI_TOOLS", ""), "real-model");
        Path weights = installed.resolve("SmolLM2-135M.gguf");
        Needs.that(Files.exists(weights), "what .ci/install/real-model installs under CI_TOOLS");
        server = Program.isolated(
                home,
                Map.of("HOME", home.toString(), "OMP_NUM_THREADS", "1", "MKL_NUM_THREADS", "1"),
                List.of(
                        "/bin/sh",
                        "-c",
                        // conda-forge's build has no F16C instructions, so a cache of 32-bit floats is far faster.
                        "exec \"$0\" -m \"$1\" --chat-template \"$2\" -c \"$3\" --host 127.0.0.1 --port 0 --offline"
                                + " -t 1 -np 1 --cache-ram 0 --temp 0 -fa off -ctk f32 -ctv f32 2>&1",
                        installed.resolve("llama/bin/llama-server"),
                        weights,
                        TEMPLATE,
                        WINDOW));
        url = server.awaitOutput("listening on (http://\\S+)") + "/v1";
        service = TestService.start("upstreams: {llama: {base_url: '" + url + "'}}", Map.of());
    }

    @AfterAll
    static void stop() {
        if (service != null) {
            service.close();
        }
        if (server != null) {
            server.close();
        }
    }

    @Test
    void theTrialGetsAnAnswerOfTheModelIntoAContext(@TempDir Path folder) throws IOException {
        // Left to itself, this model seldom finishes a sentence that passes for a summary.
        Path config = Files.writeString(folder.resolve("config.yaml"), """
                summarizers:
                  default:
                    base_url: %s
                    extra_body: {grammar: 'root ::= "The user " [a-z ]{10,40} "."'}
                """.formatted(url));

        LogCommand trial = LogCommand.run(
                "trial",
                "--config",
                config,
                "--base-url",
                url,
                "--model=smol",
                "--context-window=1000",
                "--compactions=1");

        assertThat(trial.out())
                .as(trial.err())
                .contains("used in 1 of 1 compactions")
                .containsPattern("Input tokens: [1-9]\\d\\d,")
                .containsPattern("search, in five hits +1/1 +1/1 +1/1");
    }

    @ParameterizedTest
    @CsvSource({"chat, chat/completions", "responses, responses", "anthropic, messages"})
    void aHistoryThatTheServerRefusesIsCutAndThenCountedAndCached(String name, String path) {
        Format format = Format.of(name);
        ObjectNode body = Json.object().put("model", name).put("max_tokens", 1).put("max_output_tokens", 1);
        ArrayNode history = body.putArray(name.equals("responses") ? "input" : "messages");
        history.add(format.message("user", "Tell me about the weather."));
        for (int day = 0; day < 12; day++) {
            history.add(format.message("assistant", "The morning was cold, and it rained until noon. ".repeat(10)));
            history.add(format.message("user", "And the next day?"));
        }

        HttpResponse<String> first = service.send("POST", "/proxy/llama/v1/" + path, body.toString());
        assertThat(first.statusCode()).as(first.body()).isEqualTo(200);
        String session = "/v1/sessions/"
                + first.headers().firstValue("Compactor-Session").orElseThrow();
        // A summary follows the emergency cut, and changes the prefix once more, at the next turn.
        service.ok("GET", session + "/context?wait=settled", null);
        history.add(format.message("assistant", "Snow.")).add(format.message("user", "And then?"));
        long cut = Usage.measured(service.ok("POST", "/proxy/llama/v1/" + path, body.toString())
                        .path("usage"))
                .inputTokens();
        assertThat(cut).isBetween(100L, WINDOW - 1L);

        history.add(format.message("assistant", "Sunny.")).add(format.message("user", "Thank you."));
        body.put("stream", true).putObject("stream_options").put("include_usage", true);
        HttpResponse<String> second = service.send("POST", "/proxy/llama/v1/" + path, body.toString());
        assertThat(second.statusCode()).as(second.body()).isEqualTo(200);
        Usage next = new ServerSentEvents()
                .add(second.body().getBytes(UTF_8)).stream()
                        .flatMap(frame -> ServerSentEvents.eventIn(frame).stream())
                        .flatMap(event -> event.findValues("usage").stream())
                        .map(Usage::measured)
                        .findFirst()
                        .orElseThrow();
        assertThat(next.cacheReadTokens()).isGreaterThanOrEqualTo(cut);
        JsonNode state = service.ok("GET", session, null);
        assertThat(state.at("/policy/context_window").asInt()).isEqualTo(WINDOW);
        assertThat(state.at("/policy/alternate_roles").asBoolean()).isTrue();
        assertThat(state.path("tokens").asLong()).isBetween(next.inputTokens() - 30, next.inputTokens() + 30);
    }
}
