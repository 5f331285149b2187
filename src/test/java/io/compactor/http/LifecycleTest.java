package io.compactor.http;

import static io.compactor.http.Client.HELLO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.compactor.http.Client.Answer;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** Starting, overload and stopping. */
class LifecycleTest {
    private static final String S = Client.path("s");

    @Test
    void aWorkerServesOnlyItsProbesAndMetrics() {
        AtomicBoolean ready = new AtomicBoolean();
        try (HttpApi api = worker(0, new Health(() -> true, ready::get))) {
            Client client = new Client(URI.create("http://127.0.0.1:" + api.port()));

            client.get("/healthz").ok();
            client.get("/readyz").refused(503, "unavailable");
            assertThat(client.send("HEAD", "/readyz", "").status()).isEqualTo(503);
            ready.set(true);
            client.get("/readyz").ok();
            assertThat(client.get("/metrics").headers().get("content-type")).startsWith("text/plain");
            client.get(S + "/context").refused(404, "not_found");
        }
    }

    @Test
    void aBusyPortIsOneLineThatNamesIt() {
        try (HttpApi first = worker(0, Servers.HEALTHY)) {
            assertThatThrownBy(() -> worker(first.port(), Servers.HEALTHY))
                    .isInstanceOf(UncheckedIOException.class)
                    .hasMessageStartingWith("cannot listen on 127.0.0.1:" + first.port());
        }
    }

    @Test
    void aRequestBeyondTheBoundIsTurnedAwayWhileProbesStillAnswer() {
        try (Servers servers = servers(1, null, null)) {
            Client client = servers.client(0);
            CompletableFuture<Answer> first = stalledEvent(servers);

            assertThat(client.get(S + "/context").refused(429, "overloaded")).contains("max_requests");
            client.get("/readyz").ok();

            servers.cluster.resume();
            first.join().ok();
            await().until(() -> client.get(S + "/context").status() == 200);
        }
    }

    @Test
    void aBodyBeyondTheByteBoundIsTurnedAwayUntilItIsAlone() {
        try (Servers servers = servers(null, 1_000L, null)) {
            Client client = servers.client(0);
            String large = HELLO + " ".repeat(2_000);
            CompletableFuture<Answer> first = stalledEvent(servers);

            assertThat(client.post(S + "/events", large).refused(429, "overloaded"))
                    .contains("max_bytes_in_flight");

            servers.cluster.resume();
            first.join().ok();
            await().until(() -> client.post(S + "/events", large).status() == 200);
        }
    }

    @Test
    void aStopEndsWaitsAndTurnsRequestsAwayButAnswersTheEventUnderWay() {
        Servers servers = servers(null, null, Duration.ofMinutes(1));
        Client client = servers.client(0);
        CompletableFuture<Answer> event = stalledEvent(servers);
        CompletableFuture<Answer> waiting = client.start("GET", S + "/context?after=never&timeout=300", "");
        await().until(() -> servers.cluster.waiting() == 2);

        CompletableFuture<Void> stopped = CompletableFuture.runAsync(servers::close, work -> new Thread(work).start());

        waiting.join().refused(503, "unavailable");
        client.get("/readyz").refused(503, "unavailable");
        client.post(S + "/events", HELLO).refused(503, "unavailable");
        client.get("/healthz").ok();
        servers.cluster.resume();
        event.join().ok();
        stopped.join();
    }

    @Test
    void anEventThatOutlastsTheGraceHasAnUnknownOutcome() {
        Servers servers = servers(null, null, Duration.ZERO);
        CompletableFuture<Answer> event = stalledEvent(servers);

        servers.close();

        event.join().refused(504, "outcome_unknown");
    }

    private static CompletableFuture<Answer> stalledEvent(Servers servers) {
        servers.cluster.stall();
        CompletableFuture<Answer> answer = servers.client(0).start("POST", S + "/events", HELLO);
        await().until(() -> servers.cluster.waiting() == 1);
        return answer;
    }

    private static Servers servers(Integer maxRequests, Long maxBytes, Duration grace) {
        return new Servers(
                1, HttpSettings.of(null, null, null, null, maxRequests, maxBytes, grace), Map.of(), List.of());
    }

    private static HttpApi worker(int port, Health health) {
        return HttpApi.start(
                HttpSettings.DEFAULT.withPort(port),
                Servers.LIMITS,
                null,
                health,
                Servers.registry(),
                Map.of(),
                List.of());
    }
}
