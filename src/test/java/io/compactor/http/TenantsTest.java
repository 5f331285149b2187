package io.compactor.http;

import static io.compactor.http.Client.HELLO;
import static io.compactor.http.Client.path;
import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.client.ClusterSessions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TenantsTest {
    private static final List<TokenSettings> TOKENS = List.of(
            TokenSettings.of("RED", null, "red/", "write", List.of("local")),
            TokenSettings.of("BLUE", null, "blue/", "write", null),
            TokenSettings.of("READER", null, "red/", "read", null));

    private final Servers servers = new Servers(
            2,
            HttpSettings.of(null, null, TOKENS, null, null, null, null),
            Map.of("RED", "red-token", "BLUE", "blue-token", "READER", "reader-token"),
            List.of());
    private final Client red = servers.client(0).as("red-token");

    @BeforeAll
    void createSessions() {
        for (String instance : List.of("0", "1")) {
            red.post(path("red/" + instance) + "/events", HELLO).ok();
            red.as("blue-token")
                    .post(path("blue/" + instance) + "/events", HELLO)
                    .ok();
        }
    }

    @AfterAll
    void stop() {
        servers.close();
    }

    @ParameterizedTest
    @EnumSource
    void everyRouteNeedsAKnownToken(Endpoint endpoint) {
        everyWayIn().forEach(entry -> {
            Client.Answer anonymous = call(entry, endpoint, "red/1");
            anonymous.refused(401, "unauthorized");
            assertThat(anonymous.headers()).containsEntry("www-authenticate", "Bearer");
            call(entry.as("red-toke"), endpoint, "red/1").refused(401, "unauthorized");
        });
    }

    @ParameterizedTest
    @EnumSource(
            mode = EnumSource.Mode.EXCLUDE,
            names = {"LIST", "CALLER", "TOOLS"})
    void noRouteOnAnyInstanceReachesAnotherTenantsSession(Endpoint endpoint) {
        int sent = servers.cluster.sent.size();

        everyWayIn().forEach(entry -> {
            for (String id : List.of("blue/0", "blue/1", "blue/absent", "red", "Red/0")) {
                call(entry.as("red-token"), endpoint, id).refused(403, "forbidden");
            }
        });

        assertThat(servers.cluster.sent).hasSize(sent);
    }

    @Test
    void neitherDotsNorTheBodyLeadOutOfATenant() {
        red.get(path("red/../blue/1") + "/context").refused(404, "session_not_found");
        red.post(path("red/1") + "/events", "{\"type\":\"delete\",\"session_id\":\"blue/1\"}")
                .refused(400, "invalid_session_id");
    }

    @Test
    void aListShowsOnlyTheCallersOwnSessions() {
        assertThat(red.get("/v1/sessions").ok().findValuesAsText("session_id")).containsExactly("red/0", "red/1");
        everyWayIn().map(entry -> entry.as("red-token")).forEach(entry -> {
            for (String query : List.of("", "?prefix=r", "?after=a")) {
                assertThat(entry.get("/v1/sessions" + query).ok().findValuesAsText("session_id"))
                        .isNotEmpty()
                        .isSubsetOf("red/0", "red/1");
            }
            entry.get("/v1/sessions?prefix=blue/").refused(403, "forbidden");
        });
    }

    @Test
    void aReadTokenReadsButNeitherWritesNorDeletes() {
        Client reader = red.as("reader-token");

        assertThat(reader.get("/v1/caller").text()).contains("\"prefix\":\"red/\",\"scope\":\"read\"");
        reader.get(path("red/1") + "/context").ok();
        everyWayIn().map(entry -> entry.as("reader-token")).forEach(entry -> {
            call(entry, Endpoint.EVENTS, "red/1").refused(403, "forbidden");
            call(entry, Endpoint.DELETE, "red/1").refused(403, "forbidden");
        });
    }

    @Test
    void aTokenNamesOnlyItsOwnSummarizersOnAnyInstance() {
        for (String events : List.of(path("red/0") + "/events", path("red/1") + "/events")) {
            red.post(events, "{\"policy\":{\"summarizer\":\"local\"}}").ok();
            red.post(events, "{\"policy\":{\"summarizer\":\"drop\"}}").refused(403, "forbidden");
            red.post(events, "{\"policy\":{\"summarizer\":null}}").refused(403, "forbidden");
        }
    }

    @Test
    void aTokenInOtherLetterCaseIsRefusedOnAConnectionThatHasUsedTheRightOne() {
        red.get("/v1/tools").ok();
        red.get("/v1/tools").ok();

        red.as("RED-TOKEN").get("/v1/tools").refused(401, "unauthorized");
    }

    @Test
    void probesAndMetricsNeedNoToken() {
        for (String route : List.of("/healthz", "/readyz", "/metrics")) {
            assertThat(servers.client(0).get(route).status()).isEqualTo(200);
        }
    }

    /** Each instance, called directly and in the guise of a peer. */
    private Stream<Client> everyWayIn() {
        return Stream.of(servers.client(0), servers.client(1))
                .flatMap(entry -> Stream.of(entry, entry.with(ClusterSessions.FORWARDED, "1")));
    }

    private static Client.Answer call(Client client, Endpoint endpoint, String id) {
        String target = endpoint.path().replace("/v1/sessions/{id}", path(id));
        return client.send(endpoint.method().name(), target, endpoint == Endpoint.EVENTS ? HELLO : "");
    }
}
