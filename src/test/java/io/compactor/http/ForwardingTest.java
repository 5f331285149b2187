package io.compactor.http;

import static io.compactor.http.Client.HELLO;
import static io.compactor.http.Client.path;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.http.Client.Answer;
import io.compactor.session.Command;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ForwardingTest {
    private static final String REMOTE = path("s1");

    private final Servers servers = new Servers(2);
    private final MemoryCluster cluster = servers.cluster;
    private final Client client = servers.client(0);

    @AfterEach
    void stop() {
        servers.close();
    }

    @Test
    void everyRouteAnswersTheSameOnEveryInstance() {
        client.post(REMOTE + "/events", HELLO).ok();

        for (String route : List.of("/context", "/items", "/search?q=hello", "/checkpoints")) {
            assertThat(client.get(REMOTE + route).ok())
                    .isEqualTo(servers.client(1).get(REMOTE + route).ok());
        }
        client.post(REMOTE + "/events", "{").refused(400, "invalid_json");
        assertThat(client.send("DELETE", REMOTE, "").status()).isEqualTo(204);
        client.get(REMOTE + "/context").refused(404, "session_not_found");
    }

    @Test
    void aListTakesSeveralStatusesAcrossInstances() {
        String tooLong = Client.longTalk().replace("11000,\"compact_threshold\":2000", "2000,\"auto_compact\":%s");
        client.post("/v1/sessions/a1/events", HELLO).ok();
        client.post("/v1/sessions/b0/events", tooLong.formatted(true)).ok();
        client.post("/v1/sessions/c1/events", tooLong.formatted(false)).ok();

        Map.of("ok", "a1", "degraded,over_limit", "b0 c1", "ok&status=over_limit", "a1 c1", "over_limit&limit=1", "c1")
                .forEach((query, ids) -> assertThat(
                                client.get("/v1/sessions?status=" + query).ok().findValuesAsText("session_id"))
                        .containsExactly(ids.split(" ", -1)));
        assertThat(client.get("/v1/sessions?status=ok,bad").refused(400, "invalid_parameter"))
                .contains("`status`");
    }

    @Test
    void anySessionIdSurvivesThePathAndTheHop() {
        List<String> ids = List.of(
                "团队/42 é",
                "a/b",
                "a//b/",
                "100%",
                "%2F",
                "a+b",
                "a b",
                ".",
                "..",
                "../../..",
                "..;",
                "a;b=c",
                "a\\b",
                "a?b#c",
                "{id}",
                "*",
                "events",
                " ",
                "😀".repeat(256));

        for (String id : ids) {
            for (Client entry : List.of(client, servers.client(1))) {
                JsonNode posted = entry.post(path(id) + "/events", HELLO).ok();
                JsonNode read = entry.get(path(id) + "/context").ok();
                assertThat(List.of(posted, read))
                        .extracting(context -> context.path("session_id").asText())
                        .containsOnly(id);
                assertThat(entry.send("DELETE", path(id), "").status()).as(id).isEqualTo(204);
                entry.get(path(id) + "/context").refused(404, "session_not_found");
            }
        }
    }

    @Test
    void whatCurlLeavesUnencodedInAnIdIsTakenLiterally() {
        client.post(path("团队+a;b|1") + "/events", HELLO).ok();

        Answer answer = client.raw("GET /v1/sessions/团队+a;b|1/context HTTP/1.1", "Host: localhost");

        assertThat(answer.ok().path("session_id").asText()).isEqualTo("团队+a;b|1");
    }

    @Test
    void aValidTraceparentTravelsOnAndABrokenOneIsDropped() {
        String trace = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";

        client.with("traceparent", trace).post(REMOTE + "/events", HELLO).ok();
        client.with("traceparent", "nonsense").post(REMOTE + "/events", HELLO).ok();

        assertThat(cluster.sent).extracting(Command::traceparent).containsExactly(trace, null);
    }

    @Test
    void instancesThatPointAtEachOtherDoNotLoop() {
        cluster.instances.get(1).gaveUp = true;

        client.post(REMOTE + "/events", HELLO).refused(503, "unavailable");

        assertThat(servers.client(1).get("/metrics").text()).doesNotContain("compactor_http_forwards_total");
    }

    @Test
    void anOwnerThatIsDownIsUnavailableSinceNothingWasSent() {
        servers.apis.remove(1).close();

        client.post(REMOTE + "/events", HELLO).refused(503, "unavailable");
        client.get(REMOTE + "/context").refused(503, "unavailable");
        client.get("/v1/sessions").refused(503, "unavailable");
    }

    @Test
    void anOwnerThatDiesAfterTakingAnEventLeavesItsOutcomeUnknown() throws IOException {
        try (ServerSocket owner = new ServerSocket(0, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}))) {
            cluster.instances.get(1).address = URI.create("http://127.0.0.1:" + owner.getLocalPort());
            CompletableFuture<Answer> answer = client.start("POST", REMOTE + "/events", HELLO);

            try (Socket connection = owner.accept()) {
                assertThat(connection.getInputStream().read()).isEqualTo('P');
            }

            answer.join().refused(504, "outcome_unknown");
        }
    }

    @Test
    void aForwardedRequestWaitsAtTheOwner() {
        CompletableFuture<Answer> waiting = client.start("GET", REMOTE + "/context?after=a%2Bb+%26.", "");
        await().until(() -> cluster.waiting() == 1);

        client.post(REMOTE + "/events", "{\"event_id\":\"a+b &.\"," + HELLO.substring(1))
                .ok();

        assertThat(waiting.join().ok().path("items")).hasSize(1);
    }

    @Test
    void aListPagesThroughAllInstancesInOrder() {
        List<String> ids = List.of("t/a0", "t/b1", "t/c1", "t/d1", "t/e1", "t/f0", "t/g0");
        ids.forEach(id -> client.post(path(id) + "/events", HELLO).ok());
        client.post(path("u/a1") + "/events", HELLO).ok();

        List<String> listed = new ArrayList<>();
        JsonNode page;
        do {
            String after = listed.isEmpty() ? "" : listed.get(listed.size() - 1);
            page = client.get("/v1/sessions?prefix=t/&limit=3&after=" + after).ok();
            assertThat(page.path("data").size()).isBetween(1, 3);
            listed.addAll(page.findValuesAsText("session_id"));
        } while (page.path("has_more").asBoolean());

        assertThat(listed).isEqualTo(ids);
    }

    @Test
    void aListNeverLeavesOutAPartitionThatIsRestoringOrThatNobodyOwns() {
        cluster.instances.get(1).restoring = true;
        client.get("/v1/sessions").refused(503, "unavailable");

        cluster.instances.get(1).restoring = false;
        cluster.instances.get(1).gaveUp = true;
        assertThat(client.get("/v1/sessions").refused(503, "unavailable")).contains("incomplete");
    }
}
