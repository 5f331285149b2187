package io.compactor.http;

import static io.compactor.http.Client.HELLO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.compactor.http.Client.Answer;
import io.compactor.testing.StalledClients;
import io.compactor.testing.TestKafka;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What one caller's requests leave for the others. */
class FairnessTest {
    private static final String S = Client.path("s");

    @Test
    void bodiesThatAreOnlyAnnouncedTakeNoBytesAndNoThreads() throws IOException {
        try (Servers servers = servers(1, 100_000, List.of());
                StalledClients stalled = new StalledClients(servers.apis.get(0).port())) {
            Client client = servers.client(0);
            for (int i = 0; i < 200; i++) {
                stalled.upload(S + "/events", 90_000, 0);
            }
            awaitGauge(client, "requests", 200);

            assertThat(gauge(client, "bytes")).isZero();
            client.post(S + "/events", HELLO + " ".repeat(90_000)).ok();
        }
    }

    @Test
    void aStalledBodyLeavesRoomForSmallRequestsAndIsEndedForALargeOne() throws IOException {
        try (Servers servers = servers(1, 100_000, List.of());
                StalledClients stalled = new StalledClients(servers.apis.get(0).port())) {
            Client client = servers.client(0);
            Socket upload = stalled.upload(S + "/events", 100_000, 99_000);
            awaitGauge(client, "bytes", 100_000);

            client.post(S + "/events", HELLO).ok();
            await().atMost(TestKafka.PATIENCE)
                    .until(() -> client.post(S + "/events", HELLO + " ".repeat(90_000))
                                    .status()
                            == 200);

            assertThat(StalledClients.statusOf(upload)).isEqualTo(408);
        }
    }

    @Test
    void oneTokenLeavesAQuarterOfTheRequestsToTheOthers() {
        List<TokenSettings> tokens = List.of(
                TokenSettings.of("RED", null, "red", "write", null),
                TokenSettings.of("BLUE", null, "blue", "write", null));
        HttpSettings settings = HttpSettings.of(null, null, tokens, null, 8, null, null);
        try (Servers servers = new Servers(1, settings, Map.of("RED", "red", "BLUE", "blue"), List.of())) {
            Client red = servers.client(0).as("red");
            for (int i = 0; i < 6; i++) {
                var unused = red.start("GET", Client.path("red") + "/context?after=never&timeout=300", "");
            }
            await().atMost(TestKafka.PATIENCE).until(() -> servers.cluster.waiting() == 6);

            assertThat(red.get("/v1/tools").refused(429, "overloaded")).contains("max_requests");
            servers.client(0)
                    .as("blue")
                    .post(Client.path("blue") + "/events", HELLO)
                    .ok();
        }
    }

    @Test
    void anAnswerWaitsForRoomAtItsOwnerAndAtTheInstanceThatForwardsIt() {
        CompletableFuture<Void> over = new CompletableFuture<>();
        Route holder = new Route(
                HandlerType.POST, "/hold", 100_000, (http, caller, body) -> over, (status, code, text) -> new byte[0]);
        try (Servers servers = servers(2, 100_000, List.of(holder))) {
            String text = "word ".repeat(4_000);
            servers.client(0).post(S + "/events", HELLO.replace("Hello", text)).ok();
            int owner = servers.cluster.instances.get(0).ownerOf("s").isEmpty() ? 0 : 1;
            Client forwarder = servers.client(1 - owner);
            var unused = forwarder.start("POST", "/hold", "x".repeat(70_000));
            awaitGauge(forwarder, "bytes", 70_000);

            assertThat(forwarder.get(S + "/context").refused(429, "overloaded")).contains("max_bytes_in_flight");
            List<CompletableFuture<Answer>> crowd = Stream.generate(() -> forwarder.start("GET", S + "/context", ""))
                    .limit(4)
                    .toList();
            over.complete(null);

            assertThat(crowd)
                    .allSatisfy(answer -> assertThat(
                                    answer.join().ok().at("/items/0/content").asText())
                            .isEqualTo(text));
            awaitGauge(forwarder, "bytes", 0);
            awaitGauge(servers.client(owner), "bytes", 0);
        }
    }

    @Test
    void aRouteThatReleasesItsBodyHoldsNoBytesWhileItAnswers() {
        CompletableFuture<Void> released = new CompletableFuture<>();
        CompletableFuture<Void> over = new CompletableFuture<>();
        Route.Handler handler = (http, caller, body) -> {
            Route.bodyRelease(http).run();
            released.complete(null);
            return over;
        };
        Route route = new Route(HandlerType.POST, "/hold", 100_000, handler, (status, code, text) -> new byte[0]);
        try (Servers servers = servers(1, 100_000, List.of(route))) {
            CompletableFuture<Answer> answer = servers.client(0).start("POST", "/hold", "x".repeat(70_000));
            released.join();

            assertThat(gauge(servers.client(0), "bytes")).isZero();
            assertThat(gauge(servers.client(0), "requests")).isEqualTo(1);
            over.complete(null);
            assertThat(answer.join().status()).isEqualTo(200);
        }
    }

    private static Servers servers(int instances, long maxBytes, List<Route> routes) {
        return new Servers(instances, HttpSettings.of(null, null, null, null, null, maxBytes, null), Map.of(), routes);
    }

    private static void awaitGauge(Client client, String unit, double value) {
        await().atMost(TestKafka.PATIENCE)
                .untilAsserted(() -> assertThat(gauge(client, unit)).isEqualTo(value));
    }

    private static double gauge(Client client, String unit) {
        String name = "compactor_http_in_flight_" + unit + " ";
        return client.get("/metrics")
                .text()
                .lines()
                .filter(line -> line.startsWith(name))
                .mapToDouble(line -> Double.parseDouble(line.substring(name.length())))
                .findAny()
                .orElseThrow();
    }
}
