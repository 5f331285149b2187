package io.compactor.http;

import static io.compactor.http.Client.HELLO;
import static io.compactor.http.Client.path;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.compactor.http.Client.Answer;
import io.compactor.session.Sessions;
import io.compactor.testing.TestKafka;
import io.compactor.testing.TestService;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TwoInstancesIT {
    private static final String TOKENS = """
            http:
              tokens:
                - {token_env: RED, prefix: red/}
                - {token_env: BLUE, prefix: blue/}
            """;
    private static final List<String> IDS =
            IntStream.range(0, 8).mapToObj(n -> "red/团队 " + n).toList();

    @Test
    void eitherInstanceServesEverySessionToItsTenantAloneAndAMoveHidesNone() {
        try (TestService first = TestService.start(TOKENS, Map.of("RED", "red-token", "BLUE", "blue-token"))) {
            Client red = new Client(first.url()).as("red-token");
            IDS.forEach(id ->
                    available(() -> red.post(path(id) + "/events", HELLO)).ok());

            try (TestService second = first.another()) {
                await().atMost(TestKafka.PATIENCE)
                        .ignoreException(Sessions.Unavailable.class)
                        .until(() -> {
                            assertNothingIsMissing(red);
                            return owned(first) > 0 && owned(second) > 0 && owned(first) + owned(second) == IDS.size();
                        });

                for (TestService entry : List.of(first, second)) {
                    Client own = new Client(entry.url()).as("red-token");
                    assertServesEverySession(own);
                    assertReachesNone(own.as("blue-token"));
                }
                for (int n = 0; n < IDS.size(); n++) {
                    String fork = "red/fork " + n;
                    red.post(path(IDS.get(n)) + "/fork", "{\"to\": \"%s\"}".formatted(fork))
                            .ok();
                    assertThat(available(() -> red.get(path(fork) + "/items"))
                                    .ok()
                                    .path("data"))
                            .hasSize(3);
                }
                assertThat(red.get("/metrics").text()).contains("compactor_http_forwards_total{outcome=\"answered\"}");
            }
        }
    }

    /** Whatever is moving, an answer is either whole or a 503. */
    private static void assertNothingIsMissing(Client client) {
        Answer list = client.get("/v1/sessions");
        if (list.status() != 503) {
            assertThat(list.ok().findValuesAsText("session_id")).isEqualTo(IDS);
        }
        IDS.forEach(id -> assertThat(client.get(path(id) + "/context").status()).isIn(200, 503));
    }

    private static void assertServesEverySession(Client client) {
        for (String id : IDS) {
            long seq = available(() -> client.post(path(id) + "/events", HELLO))
                    .ok()
                    .at("/appended/0")
                    .asLong();
            assertThat(available(() -> client.get(path(id) + "/context")).ok().path("items"))
                    .hasSize((int) seq);
        }
        assertThat(available(() -> client.get("/v1/sessions")).ok().findValuesAsText("session_id"))
                .isEqualTo(IDS);
    }

    private static void assertReachesNone(Client stranger) {
        for (String id : IDS) {
            stranger.get(path(id) + "/context").refused(403, "forbidden");
            stranger.post(path(id) + "/events", HELLO).refused(403, "forbidden");
            stranger.send("DELETE", path(id), "").refused(403, "forbidden");
        }
        assertThat(available(() -> stranger.get("/v1/sessions")).ok().path("data"))
                .isEmpty();
    }

    private static int owned(TestService instance) {
        return instance.sessions().list("", null, IDS.size()).data().size();
    }

    private static Answer available(Supplier<Answer> call) {
        return await().atMost(TestKafka.PATIENCE)
                .pollDelay(Duration.ZERO)
                .until(call::get, answer -> answer.status() != 503);
    }
}
