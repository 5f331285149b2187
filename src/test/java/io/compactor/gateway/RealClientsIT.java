package io.compactor.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.core.http.StreamResponse;
import com.openai.helpers.ResponseAccumulator;
import com.openai.models.responses.CompactedResponse;
import com.openai.models.responses.EasyInputMessage;
import com.openai.models.responses.Response;
import com.openai.models.responses.ResponseCompactParams;
import com.openai.models.responses.ResponseCreateParams;
import com.openai.models.responses.ResponseInputItem;
import com.openai.models.responses.ResponseOutputItem;
import com.openai.models.responses.ResponseStreamEvent;
import io.compactor.cli.Ports;
import io.compactor.testing.Needs;
import io.compactor.testing.Program;
import io.compactor.testing.StandInModel;
import io.compactor.testing.WireRules;
import io.compactor.transcript.Json;
import io.compactor.transcript.Tokens;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The official clients against {@code ./compactor dev}. The programs for Node lie in {@code src/test/node}. */
class RealClientsIT {
    private static final StandInModel MODEL = new StandInModel();
    private static final StandInUpstream UPSTREAM = new StandInUpstream();
    private static final Path CLIENTS = Path.of(
            System.getenv().getOrDefault("CI_TOOLS", System.getProperty("user.home") + "/.cache/compactor-tools"),
            "openai-clients");

    @TempDir
    private static Path home;

    private static Program service;
    private static URI url;

    @BeforeAll
    static void start() throws IOException {
        Path config = Files.writeString(home.resolve("config.yaml"), """
                summarizers: {default: {base_url: "%s", model: stand-in}}
                gateway: {base_url: "%s"}
                """.formatted(MODEL.url(), UPSTREAM.url()));
        url = URI.create("http://127.0.0.1:" + Ports.free());
        service = Program.start(
                Map.of("JAVA_OPTS", "-XX:TieredStopAtLevel=1"),
                "./compactor",
                "dev",
                "--port=" + url.getPort(),
                "--kafka-port=" + Ports.free(),
                "--data-dir=" + home.resolve("data"),
                "--config=" + config);
        service.awaitReady(url);
    }

    @AfterAll
    static void stop() throws IOException {
        service.close();
        MODEL.close();
        UPSTREAM.close();
    }

    @BeforeEach
    void reset() {
        UPSTREAM.reset();
    }

    @Test
    void openAiJavaCompactsCreatesAndStreams() {
        OpenAIClient client = OpenAIOkHttpClient.builder()
                .baseUrl(url + "/v1")
                .apiKey("unused")
                .maxRetries(0)
                .build();
        CompactedResponse compacted = client.responses()
                .compact(ResponseCompactParams.builder()
                        .model("any")
                        .input("Fix the parser.")
                        .build());
        compacted.usage().validate();
        compacted.output().get(1).asCompaction().validate();

        client.responses()
                .create(ResponseCreateParams.builder()
                        .model("any")
                        .previousResponseId(compacted.id())
                        .input("Go on.")
                        .build());
        assertThat(UPSTREAM.last().body().toString()).contains("Fix the parser.", lastSummary(), "Go on.");

        ResponseCreateParams managed = ResponseCreateParams.builder()
                .model("any")
                .inputOfResponse(Talks.turns(0, 40).stream()
                        .limit(79)
                        .map(RealClientsIT::typed)
                        .toList())
                .addContextManagement(ResponseCreateParams.ContextManagement.builder()
                        .type("compaction")
                        .compactThreshold(5_000)
                        .build())
                .build();
        ResponseAccumulator accumulator = ResponseAccumulator.create();
        try (StreamResponse<ResponseStreamEvent> stream = client.responses().createStreaming(managed)) {
            stream.stream().forEach(accumulator::accumulate);
        }
        for (Response response :
                List.of(accumulator.response(), client.responses().create(managed))) {
            assertThat(response.output())
                    .extracting(ResponseOutputItem::isCompaction)
                    .containsExactly(true, false);
        }
        client.close();
    }

    @Test
    void npmOpenAiFindsTheItemInTheFinalResponseOfAStream() throws Exception {
        JsonNode seen = Json.objectIn(node("openai.mjs")).orElseThrow();

        assertThat(Talks.types(seen.at("/managed/output"))).containsExactly("compaction", "message");
        assertThat(seen.at("/managed/output_text").asText()).isEqualTo(StandInUpstream.REPLY);
        assertThat(Talks.types(seen.at("/triggered/output"))).containsExactly("compaction");
        assertThat(UPSTREAM.last().body().toString()).contains(lastSummary());
    }

    @Test
    void theDocumentedRecipeKeepsAToolLoopOfTheAgentsSdkUnderItsThreshold() throws Exception {
        String page = Files.readString(Path.of("docs/openai.md"));
        int start = page.indexOf("```js\n", page.indexOf("### `@openai/agents`")) + "```js\n".length();
        assertThat(Files.readString(Path.of("src/test/node/agents.mjs")))
                .contains(page.substring(start, page.indexOf("```", start)));
        UPSTREAM.script = call -> {
            int step = UPSTREAM.requests.size();
            ObjectNode tool = Talks.json("{'type':'function_call','name':'read_page','status':'completed'}")
                    .put("id", "fc_" + step)
                    .put("call_id", "call_" + step)
                    .put("arguments", "{\"page\":" + step + "}");
            call.answer(step <= 40 ? tool : StandInUpstream.message("Task done."), 1_000);
        };

        assertThat(node("agents.mjs")).contains("Task done.");

        assertThat(UPSTREAM.requests).hasSize(41).allSatisfy(call -> {
            JsonNode input = call.body().path("input");
            assertThat(Tokens.of(input.toString())).isLessThan(155_000);
            assertThat(WireRules.violations("responses", input)).isEmpty();
        });
        assertThat(UPSTREAM.last().body().toString()).contains("Fix the parser.", lastSummary(), "[page 40]");
    }

    @Test
    void theAgentsSdkCompactsItsSessionAndGoesOn() throws Exception {
        JsonNode seen = Json.objectIn(node("agents-session.mjs")).orElseThrow();

        assertThat(Talks.types(seen.path("items"))).containsOnlyOnce("compaction");
        assertThat(seen.path("answer").asText()).isEqualTo(StandInUpstream.REPLY);
        assertThat(Talks.types(UPSTREAM.last().body().path("input"))).doesNotContain("compaction");
        assertThat(UPSTREAM.last().body().toString()).contains(lastSummary(), "Third question");
    }

    @Test
    void codexCompactsInTheMiddleOfATaskAndCarriesOn() throws Exception {
        Needs.program("ip");
        List<Object> probe = List.of(Needs.program("unshare"), "-rn", Needs.program("true"));
        Needs.that(Program.run(home, Map.of(), probe).exitCode() == 0, "the right to create a network namespace");
        UPSTREAM.script = call -> {
            int step = UPSTREAM.requests.size();
            ObjectNode plan = Talks.json("{'plan':[{'step':'step-" + step + "','status':'in_progress'}]}");
            ObjectNode tool = Talks.json("{'type':'function_call','name':'update_plan','status':'completed'}")
                    .put("id", "fc_" + step)
                    .put("call_id", "call_" + step)
                    .put("arguments", plan.toString());
            call.answer(step < 4 ? tool : StandInUpstream.message("Task done."), step == 2 ? 90_000 : 1_000);
        };

        String answer = node("codex.mjs");

        assertThat(answer).contains("Task done.");
        assertThat(MODEL.calls().get(MODEL.calls().size() - 1).text()).contains("Tidy the garden", "step-1", "step-2");
        JsonNode last = UPSTREAM.last().body().path("input");
        assertThat(last.toString())
                .containsOnlyOnce("Tidy the garden")
                .contains(lastSummary(), "call_3")
                .doesNotContain("call_1");
        assertThat(Talks.types(last)).doesNotContain("compaction", "compaction_trigger");
        assertThat(WireRules.violations("responses", last)).isEmpty();
    }

    /** Runs a program beside the installed packages, with no variable of this shell but the PATH. */
    private static String node(String program) throws IOException {
        Needs.that(Files.isDirectory(CLIENTS.resolve("node_modules")), "the clients of .ci/install/openai-clients");
        Path folder = Files.createTempDirectory(home, "node");
        Files.createSymbolicLink(folder.resolve("node_modules"), CLIENTS.resolve("node_modules"));
        String source = Files.readString(Path.of("src/test/node", program));
        Files.writeString(folder.resolve(program), source.replace("http://127.0.0.1:8080", url.toString()));
        Path bin = CLIENTS.resolve("node/bin");
        Map<String, String> environment = Map.of(
                "PATH",
                bin + ":" + System.getenv("PATH"),
                "HOME",
                folder.toString(),
                "COMPACTOR_TOKEN",
                "unused",
                "OPENAI_AGENTS_DISABLE_TRACING",
                "1");
        return Program.run(folder, environment, List.of(bin.resolve("node"), program, url + "/v1"))
                .success();
    }

    private static ResponseInputItem typed(JsonNode message) {
        return ResponseInputItem.ofEasyInputMessage(EasyInputMessage.builder()
                .role(EasyInputMessage.Role.of(message.path("role").asText()))
                .content(message.path("content").asText())
                .build());
    }

    private static String lastSummary() {
        return MODEL.calls().get(MODEL.calls().size() - 1).summary();
    }
}
