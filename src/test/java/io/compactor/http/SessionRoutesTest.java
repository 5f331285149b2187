package io.compactor.http;

import static io.compactor.http.Client.HELLO;
import static io.compactor.http.Client.path;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.http.Client.Answer;
import io.compactor.summary.RecallTools;
import io.compactor.transcript.Format;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SessionRoutesTest {
    private static final String S = path("s");

    private final Servers servers = new Servers(1);
    private final MemoryCluster cluster = servers.cluster;
    private final Client client = servers.client(0);

    @AfterEach
    void stop() {
        servers.close();
    }

    @Test
    void anEventIsAnsweredWithTheStateAndItsSeqsButNoItems() {
        JsonNode answer = client.post(S + "/events", event("e1", "Hello")).ok();

        assertThat(answer.path("event_id").asText()).isEqualTo("e1");
        assertThat(answer.path("appended")).hasToString("[1]");
        assertThat(answer.path("duplicate").asBoolean()).isFalse();
        assertThat(answer.fieldNames()).toIterable().contains("tokens").doesNotContain("items", "seqs");
    }

    @Test
    void itemsComeBackAsTheBytesThatArrivedAndUncompressed() {
        String item = "{ \"content\":\"caf\\u00e9 %s\",  \"role\":\"user\", \"n\":1.50}".formatted("x ".repeat(2000));
        Client gzip = client.with("Accept-Encoding", "gzip");

        assertThat(gzip.post(S + "/events?return=context", "{\"items\":[" + item + "]}")
                        .text())
                .contains(item);
        assertThat(gzip.get(S + "/context").text()).contains(item);
        assertThat(gzip.get(S + "/items").text()).contains(item);
    }

    @Test
    void aRepeatedEventIsADuplicateAndAChangedOneAConflict() {
        client.post(S + "/events", event("e1", "Hello")).ok();

        JsonNode again = client.post(S + "/events", event("e1", "Hello")).ok();

        assertThat(again.path("duplicate").asBoolean()).isTrue();
        assertThat(again.path("appended")).hasToString("[1]");
        client.post(S + "/events", event("e1", "Other")).refused(409, "event_id_conflict");
        client.post(S + "/events", "{\"if_version\":0," + HELLO.substring(1)).refused(409, "version_conflict");
    }

    @Test
    void aSessionThatDoesNotExistIsNotFoundButCanBeDeleted() {
        for (String route : List.of("/context", "/context?wait=settled", "/items", "/search?q=a", "/checkpoints")) {
            client.get(S + route).refused(404, "session_not_found");
        }
        client.post(S + "/events", "{\"create\":false," + HELLO.substring(1)).refused(404, "session_not_found");
        assertThat(client.send("DELETE", S, "").status()).isEqualTo(204);
    }

    @Test
    void aSessionIsDeletedByTheRouteOrByAnEvent() {
        client.post(S + "/events", HELLO).ok();
        assertThat(client.send("DELETE", S, "").status()).isEqualTo(204);
        client.get(S + "/context").refused(404, "session_not_found");

        client.post(S + "/events", HELLO).ok();
        JsonNode answer = client.post(S + "/events", "{\"type\":\"delete\"}").ok();

        assertThat(answer.path("deleted").asBoolean()).isTrue();
        client.get(S + "/context").refused(404, "session_not_found");
    }

    @Test
    void itemsArePagedInBothDirections() {
        IntStream.range(0, 5).forEach(n -> client.post(S + "/events", HELLO).ok());

        JsonNode page = client.get(S + "/items?after=1&limit=2").ok();

        assertThat(page.findValuesAsText("seq")).containsExactly("2", "3");
        assertThat(page.path("has_more").asBoolean()).isTrue();
        assertThat(client.get(S + "/items?order=desc&after=3").ok().findValuesAsText("seq"))
                .containsExactly("2", "1");
    }

    @Test
    void theRecallToolsArgumentsAreTheParametersOfTheirRoutes() {
        client.post(S + "/events", event("e1", "Hello")).ok();
        client.post(S + "/events", event("e2", "请检查 the C++ Marmalade")).ok();

        for (Format format : Format.all()) {
            assertThat(client.get("/v1/tools?format=" + format).ok().path("tools"))
                    .isEqualTo(RecallTools.definitions(format));
        }
        JsonNode tools = client.get("/v1/tools?format=anthropic").ok().path("tools");
        assertThat(tools.at("/0/input_schema/properties").fieldNames())
                .toIterable()
                .isSubsetOf(Endpoint.SEARCH.parameters());
        assertThat(tools.at("/1/input_schema/properties").fieldNames())
                .toIterable()
                .isSubsetOf(Endpoint.ITEMS.parameters());
        assertThat(client.get(S + "/search?q=marmalade+c%2B%2B+%E6%A3%80%E6%9F%A5")
                        .ok()
                        .findValuesAsText("seq"))
                .containsExactly("2");
    }

    @Test
    void aContextWaitsForTheEventThatAfterNames() {
        CompletableFuture<Answer> waiting = client.start("GET", S + "/context?after=e1", "");
        await().until(() -> cluster.waiting() == 1);

        client.post(S + "/events", event("e1", "Hello")).ok();

        assertThat(waiting.join().ok().path("last_event_id").asText()).isEqualTo("e1");
        client.get(S + "/context?after=never&timeout=0.05").refused(504, "outcome_unknown");
    }

    @Test
    void settledWaitsForTheSummary() {
        CompletableFuture<Answer> waiting = client.start("POST", S + "/events?wait=settled", Client.longTalk());
        await().until(() -> cluster.waiting() == 1);

        cluster.answerRequests("The build was run.");

        assertThat(waiting.join().ok().at("/checkpoint/summary").asText()).contains("The build was run.");
        assertThat(client.get(S + "/checkpoints").ok().findValuesAsText("source"))
                .containsExactly("model");
    }

    @Test
    void settledAnswersWithWhatThereIsAtItsTimeout() {
        String talk = "{\"event_id\":\"e1\"," + Client.longTalk().substring(1);

        JsonNode posted =
                client.post(S + "/events?wait=settled&timeout=0", talk).ok();
        JsonNode read =
                client.get(S + "/context?after=e1&wait=settled&timeout=0.05").ok();

        assertThat(posted.path("compacting").asBoolean()).isTrue();
        assertThat(read.path("compacting").asBoolean()).isTrue();
    }

    @Test
    void moreRequestsWaitThanTheServerHasThreads() {
        List<CompletableFuture<Answer>> waiting = IntStream.range(0, 300)
                .mapToObj(n -> client.start("GET", S + "/context?after=e1&timeout=60", ""))
                .toList();
        await().atMost(Duration.ofSeconds(50)).until(() -> cluster.waiting() == waiting.size());

        client.post(S + "/events", event("e1", "Hello")).ok();

        assertThat(waiting).allSatisfy(answer -> answer.join().ok());
    }

    @Test
    void anotherModelGetsAContextWithoutTheProvidersCompaction() {
        String event = """
                {"format":"responses","model":"a","items":[{"role":"user","content":"Hello"},
                 {"role":"assistant","content":"Hi"},{"type":"compaction","encrypted_content":"opaque"}]}""";
        client.post(S + "/events", event).ok();

        assertThat(client.get(S + "/context").text()).contains("opaque");
        assertThat(client.get(S + "/context?model=b").text()).contains("Hello").doesNotContain("opaque");
    }

    @Test
    void aMovingPartitionIsUnavailableAndNeverNotFound() {
        cluster.instances.get(0).restoring = true;

        client.get(S + "/context").refused(503, "unavailable");
        client.post(S + "/events", HELLO).refused(503, "unavailable");
        client.get("/v1/sessions").refused(503, "unavailable");
    }

    @Test
    void anEventThatIsSentButNotSeenAppliedHasAnUnknownOutcome() {
        cluster.stall();
        CompletableFuture<Answer> answer = client.start("POST", S + "/events", HELLO);
        await().until(() -> cluster.waiting() == 1);

        cluster.timeOutWrites();

        answer.join().refused(504, "outcome_unknown");
    }

    @Test
    void anAppliedEventWhosePartitionThenMovesIsNotReportedAsUnsent() {
        cluster.stall();
        CompletableFuture<Answer> answer = client.start("POST", S + "/events?wait=settled", HELLO);
        await().until(() -> cluster.waiting() == 1);

        cluster.instances.get(0).restoring = true;
        cluster.resume();

        answer.join().refused(504, "outcome_unknown");
    }

    @Test
    void metricsNameRoutesByTheirTemplateAndNothingThatAClientChose() {
        client.post(path("private") + "/events", HELLO).ok();
        client.send("PRIVATE", "/private", "").refused(404, "not_found");

        await().untilAsserted(() -> assertThat(client.get("/metrics").text())
                .contains("compactor_http_requests_seconds_count"
                        + "{method=\"POST\",route=\"/v1/sessions/{id}/events\",status=\"200\"} 1")
                .contains("route=\"none\",status=\"404\"")
                .contains("compactor_http_in_flight_requests 0.0", "compactor_http_in_flight_bytes 0.0")
                .doesNotContainIgnoringCase("private"));
    }

    private static String event(String id, String text) {
        return "{\"event_id\":\"%s\",\"items\":[{\"role\":\"user\",\"content\":\"%s\"}]}".formatted(id, text);
    }
}
