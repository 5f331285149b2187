package io.compactor.gateway;

import static io.compactor.gateway.Rig.BLUE;
import static io.compactor.gateway.Rig.CREATE;
import static io.compactor.gateway.Rig.MODEL;
import static io.compactor.gateway.Rig.RED;
import static io.compactor.gateway.Rig.SERVICE;
import static io.compactor.gateway.Rig.UPSTREAM;
import static io.compactor.gateway.Talks.json;
import static io.compactor.gateway.Talks.managed;
import static io.compactor.gateway.Talks.request;
import static io.compactor.gateway.Talks.say;
import static io.compactor.gateway.Talks.trigger;
import static io.compactor.gateway.Talks.turns;
import static io.compactor.gateway.Talks.types;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.testing.StandInReply;
import io.compactor.testing.TestKafka;
import io.compactor.topology.Topic;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CreateIT {
    private static final List<String> FRAMES = StandInUpstream.frames(StandInUpstream.message("Hi."), 100);
    private static final JsonNode NEXT = say("user", "What now?");

    @BeforeEach
    void reset() {
        Rig.reset();
    }

    @Test
    void aRequestAndItsStreamPassByteForByteWithOurKeyInPlaceOfOurToken() {
        String body =
                "{ \"model\":\"m\", \"stream\":true, \"x\":1e3, \"input\":[ {\"type\":\"compaction\",\"encrypted_content\":\"g\"} ]}";
        String stream = (": hello\n\n" + String.join("", FRAMES) + "data: [DONE]\n\n").replace("\n", "\r\n");
        UPSTREAM.script = call -> {
            call.begin(200, "text/event-stream");
            call.write(stream);
        };

        Rig.Answer answer =
                RED.with("OpenAI-Beta", "x").with("X-Copy", "red-token").post(CREATE + "?api-version=1", body);

        assertThat(answer.text()).isEqualTo(stream);
        assertThat(UPSTREAM.last().bytes()).asString(UTF_8).isEqualTo(body);
        assertThat(UPSTREAM.last().target()).isEqualTo("/v1/responses?api-version=1");
        assertThat(UPSTREAM.last().headers())
                .containsEntry("authorization", "Bearer upstream-key")
                .containsEntry("openai-beta", "x");
        assertThat(UPSTREAM.last().headers().toString()).doesNotContain("red-token");
    }

    @Test
    void anUpstreamErrorPassesUnchangedEvenAfterACompaction() {
        UPSTREAM.script = call -> {
            call.begin(429, "text/plain", "Retry-After: 7");
            call.write("slow down");
        };

        Rig.Answer answer = RED.post(CREATE, managed(5_000, turns(0, 40), NEXT).put("stream", true));

        assertThat(answer.status()).isEqualTo(429);
        assertThat(answer.text()).isEqualTo("slow down");
        assertThat(answer.headers().allValues("Retry-After")).containsExactly("7");
    }

    @Test
    void eventsArriveWhileTheUpstreamIsStillOpenAndItsCallEndsWhenTheClientLeaves() throws IOException {
        CompletableFuture<Boolean> hungUp = new CompletableFuture<>();
        UPSTREAM.script = call -> {
            call.begin(200, "text/event-stream");
            call.write(FRAMES.get(0));
            call.awaitHangUp();
            hungUp.complete(true);
        };

        try (Socket client = RED.open(CREATE, request(NEXT).put("stream", true))) {
            assertThat(lines(client).anyMatch("event: response.created"::equals))
                    .isTrue();
        }

        assertThat(hungUp).succeedsWithin(TestKafka.PATIENCE);
    }

    @Test
    void aCallThatHasNoAnswerYetEndsWhenTheClientLeaves() throws IOException {
        CompletableFuture<Boolean> hungUp = new CompletableFuture<>();
        UPSTREAM.script = call -> {
            call.awaitHangUp();
            hungUp.complete(true);
        };

        Socket client = RED.open(CREATE, request(NEXT));
        await().atMost(TestKafka.PATIENCE).until(() -> !UPSTREAM.requests.isEmpty());
        client.close();

        assertThat(hungUp).succeedsWithin(TestKafka.PATIENCE);
    }

    @Test
    void anUpstreamThatBreaksOffIsAFailureAndNotASuccess() {
        UPSTREAM.script = call -> {};
        assertThat(RED.post(CREATE, request(NEXT)).error()).isEqualTo("502 upstream_error");

        UPSTREAM.script = call -> {
            call.begin(200, "text/event-stream");
            call.write(FRAMES.get(0) + "data: {\"ty");
        };
        JsonNode response = RED.post(CREATE, request(NEXT).put("stream", true)).response();

        assertThat(response.path("id").asText()).isEqualTo("resp_up");
        assertThat(response.path("status").asText()).isEqualTo("failed");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aboveTheThresholdTheItemLeadsTheOutputAndRebuildsTheSameWindow(boolean stream) {
        List<JsonNode> history = new ArrayList<>(List.of(say("system", "Be brief.")));
        history.addAll(turns(0, 40));
        history.add(NEXT);

        Rig.Answer answer = RED.post(CREATE, managed(5_000, history).put("stream", stream));

        JsonNode output = answer.output();
        JsonNode window = UPSTREAM.last().body().path("input");
        assertThat(types(output)).containsExactly("compaction", "message");
        assertThat(answer.response().at("/usage/output_tokens").asInt()).isEqualTo(3 + StandInReply.OUTPUT_TOKENS);
        assertThat(UPSTREAM.last().body().has("context_management")).isFalse();
        assertThat(window).startsWith(history.get(0), history.get(1)).endsWith(history.get(80), NEXT);
        assertThat(window.toString()).contains(Rig.lastSummary()).doesNotContain("[say 20]");
        assertThat(Rig.forwarded(output.get(0))).isEqualTo(window);
        assertThat(Rig.forwarded(history, output.get(0))).isEqualTo(window);
    }

    @Test
    void theUpstreamsEventsMakeRoomForTheItem() {
        List<JsonNode> events = RED.post(
                        CREATE, managed(5_000, turns(0, 40), NEXT).put("stream", true))
                .events();

        assertThat(events)
                .extracting(event -> event.path("output_index").asInt(-1))
                .containsExactly(-1, -1, 0, 0, 1, 1, 1, 1, 1, -1);
        assertThat(events)
                .extracting(event -> event.path("sequence_number").asInt())
                .containsExactly(0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    }

    @Test
    void nothingIsCompactedBelowTheThresholdOrForLittleGain() {
        for (ObjectNode body :
                List.of(managed(5_000, turns(0, 2), NEXT), managed(5_000, say("user", "word ".repeat(6_000))))) {
            assertThat(types(RED.post(CREATE, body).output())).containsExactly("message");
            assertThat(UPSTREAM.last().body()).isEqualTo(body.without("context_management"));
        }
    }

    @Test
    void theUpstreamGetsTheThresholdWhereOnlyItCanCompact() {
        for (ObjectNode body : List.of(
                managed(5_000, turns(0, 40), NEXT).put("previous_response_id", "resp_up"),
                managed(5_000, turns(0, 40), NEXT).put("conversation", "conv_up"),
                managed(5_000, turns(0, 40), json("{'type':'item_reference','id':'msg_up'}")),
                managed(5_000, turns(0, 40), json("{'type':'compaction'}")))) {
            assertThat(types(RED.post(CREATE, body).output())).containsExactly("message");
            assertThat(UPSTREAM.last().body()).isEqualTo(body);
        }
    }

    @Test
    void aLocalFallbackAnswersTheTriggerAndTheThresholdWhileTheSummarizerIsDown() {
        MODEL.script(call -> StandInReply.error(503, "server_error", "down"));
        Rig.Client client = RED.with("Compactor-Summarizer", "padded");

        JsonNode triggered = client.post(CREATE, request(turns(0, 3), trigger()).put("stream", true))
                .output();
        JsonNode above = client.post(CREATE, managed(5_000, turns(0, 40), NEXT)).output();

        assertThat(types(triggered)).containsExactly("compaction");
        assertThat(types(above)).containsExactly("compaction", "message");
        assertThat(Rig.forwarded(triggered).toString()).contains("[ask 0]", "[say 2]");
    }

    @Test
    void eachCallOfTheSummarizerLeavesItsCostWithoutItsTextAndNoSessionTakesIt() {
        Rig.Client green = RED.with("Authorization", "Bearer green-token");
        double stale = staleResults();

        JsonNode usage =
                green.post(CREATE, request(turns(0, 3), trigger())).response().path("usage");
        MODEL.script(call -> StandInReply.error(500, "server_error", "down"));
        green.post(Rig.COMPACT, request(turns(0, 3)));

        green.with("Compactor-Summarizer", "padded")
                .post(Rig.COMPACT, request(turns(0, 3)))
                .response();
        List<CompactionResult> costs = costs(3);
        assertThat(costs).hasSize(3);
        assertThat(costs.get(2).fallbackFor().type()).isEqualTo(Failure.Type.UNAVAILABLE);
        assertThat(costs.get(0).summary()).isEmpty();
        assertThat(costs.get(0).model()).isEqualTo("stand-in");
        assertThat(costs.get(0).usage().inputTokens())
                .isPositive()
                .isEqualTo(usage.path("input_tokens").asLong());
        assertThat(costs.get(0).usage().outputTokens()).isEqualTo(StandInReply.OUTPUT_TOKENS);
        assertThat(costs.get(1).failure().type()).isEqualTo(Failure.Type.UNAVAILABLE);
        await().atMost(TestKafka.PATIENCE).until(() -> staleResults() >= stale + 2);
        assertThat(TestKafka.readAll(TestKafka.clientProperties(), SERVICE.topic(Topic.REJECTED)))
                .noneMatch(record -> new String(record.value(), UTF_8).contains("green/"));
        assertThat(green.get("/v1/sessions?prefix=green%2F~gateway%2Fsummaries")
                        .json()
                        .path("data"))
                .isEmpty();
    }

    /** The green tenant's costs, oldest first, once there are {@code count}. */
    private static List<CompactionResult> costs(int count) {
        return TestKafka.awaitRecords(
                        SERVICE.topic(Topic.RESULTS),
                        record -> new String(record.key(), UTF_8).startsWith("green/~gateway/summaries/"),
                        count)
                .stream()
                .map(record -> CompactionResult.read(record.value()))
                .sorted(Comparator.comparing(result -> Instant.parse(result.startedAt())))
                .toList();
    }

    private static double staleResults() {
        String series = "compactor_results_total{verdict=\"stale\"} ";
        return RED.get("/metrics")
                .text()
                .lines()
                .filter(line -> line.startsWith(series))
                .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
                .sum();
    }

    @Test
    void aMisplacedTriggerAndATinyThresholdGetOpenAisErrors() {
        assertThat(RED.post(CREATE, request(trigger(), NEXT)).text()).contains("must be the final input item");
        assertThat(RED.post(CREATE, request(NEXT, trigger(), trigger())).text()).contains("Only one");
        assertThat(RED.post(CREATE, managed(999, NEXT)).error()).isEqualTo("400 integer_below_min_value");
        assertThat(UPSTREAM.requests).isEmpty();
    }

    @Test
    void aTriggersStreamIsKeptAliveUntilItsOneItem() throws IOException {
        CompletableFuture<Void> summary = MODEL.hold();
        List<String> names = new ArrayList<>();

        try (Socket client = RED.open(CREATE, request(turns(0, 3), trigger()).put("stream", true))) {
            lines(client).filter(line -> line.startsWith("event: ")).forEach(line -> {
                names.add(line.substring("event: response.".length()));
                if (names.size() == 3) {
                    summary.complete(null);
                }
            });
        }

        assertThat(names)
                .startsWith("created", "in_progress", "in_progress")
                .endsWith("in_progress", "output_item.added", "output_item.done", "completed");
        assertThat(UPSTREAM.requests).isEmpty();
    }

    @Test
    void aTriggersResponseCanBeContinuedFrom() {
        String id = RED.post(CREATE, request(turns(0, 3), trigger()))
                .response()
                .path("id")
                .asText();

        RED.post(CREATE, request(NEXT).put("previous_response_id", id)).response();

        assertThat(UPSTREAM.last().body().path("input").toString()).contains("[ask 2]", Rig.lastSummary());
    }

    @Test
    void aFailedSummaryFailsTheResponse() {
        MODEL.script(call -> StandInReply.text(""));

        JsonNode streamed = RED.post(CREATE, request(turns(0, 3), trigger()).put("stream", true))
                .response();

        assertThat(streamed.at("/error/code").asText()).isEqualTo("upstream_error");
        assertThat(RED.post(CREATE, managed(5_000, turns(0, 40), NEXT)).error()).isEqualTo("502 upstream_error");
        assertThat(UPSTREAM.requests).isEmpty();
    }

    @Test
    void theProviderCanBeLeftToCompactWithTheClientsOwnKey() throws IOException {
        JsonNode body = managed(5_000, turns(0, 40), trigger());
        try (Rig.Variant open = new Rig.Variant("{'base_url':'" + UPSTREAM.url() + "','provider_compacts':true}")) {
            open.client
                    .with("Authorization", "Bearer provider-key")
                    .post(CREATE, body)
                    .response();
        }

        assertThat(UPSTREAM.last().body()).isEqualTo(body);
        assertThat(UPSTREAM.last().headers()).containsEntry("authorization", "Bearer provider-key");
    }

    @Test
    void aSummaryMadeAheadAnswersTheThresholdAndTheTriggerForItsOwnTenantAndPrefix() {
        RED.post(CREATE, managed(20_000, turns(100, 172), NEXT)).response();
        await().atMost(TestKafka.PATIENCE)
                .until(() -> RED.get("/v1/sessions?prefix=red%2F~gateway%2Fahead")
                        .json()
                        .at("/data/0/checkpoint/source")
                        .asText()
                        .equals("model"));
        String summary = Rig.lastSummary();
        MODEL.script(call -> StandInReply.text(""));

        JsonNode above =
                RED.post(CREATE, managed(20_000, turns(100, 200), NEXT)).output();
        String window = UPSTREAM.last().body().toString();
        JsonNode triggered =
                RED.post(CREATE, managed(20_000, turns(100, 190), trigger())).output();

        assertThat(Rig.summaries()).hasSize(1);
        assertThat(types(above)).containsExactly("compaction", "message");
        String summarized = Rig.summaries().get(0).text();
        IntStream.range(100, 200)
                .forEach(turn -> assertThat(summarized + window).containsOnlyOnce("[say " + turn + "]"));
        assertThat(Rig.forwarded(triggered).toString()).contains(summary, "[say 189]");
        assertThat(BLUE.post(CREATE, managed(20_000, turns(100, 200), NEXT)).status())
                .isEqualTo(502);
        assertThat(RED.post(CREATE, managed(20_000, json("{'role':'user','content':'Edited.'}"), turns(100, 200), NEXT))
                        .status())
                .isEqualTo(502);
        assertThat(RED.get("/metrics").text()).contains("compactor_gateway_ahead_total{outcome=\"used\"} 2.0");
        assertThatTheGatewaysSessionsAreHidden();
    }

    /** There is a saved response and a summary made ahead by now. An ordinary session shows that the checks can see. */
    private static void assertThatTheGatewaysSessionsAreHidden() {
        RED.post("/v1/sessions/red%2Fshown/events", json("{'publish':true,'items':[{'role':'user','content':'hi'}]}"))
                .response();
        TestKafka.awaitRecords(
                SERVICE.topic(Topic.WINDOWS), record -> new String(record.key(), UTF_8).equals("red/shown"), 1);

        assertThat(RED.get("/v1/sessions?prefix=red%2F~gateway%2Fresponses")
                        .json()
                        .path("data"))
                .isNotEmpty();
        assertThat(RED.get("/v1/sessions").json().findValuesAsText("session_id"))
                .contains("red/shown")
                .noneMatch(id -> id.contains("~gateway/"));
        assertThat(TestKafka.readAll(TestKafka.clientProperties(), SERVICE.topic(Topic.WINDOWS)))
                .noneMatch(record -> new String(record.key(), UTF_8).contains("~gateway/"));
    }

    private static Stream<String> lines(Socket socket) throws IOException {
        return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).lines();
    }
}
