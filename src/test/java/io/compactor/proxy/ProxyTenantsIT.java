package io.compactor.proxy;

import static io.compactor.proxy.Calls.json;
import static io.compactor.proxy.Calls.talk;
import static io.compactor.proxy.Calls.tree;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.gateway.StandInUpstream;
import io.compactor.provider.Forwarding;
import io.compactor.testing.TestKafka;
import io.compactor.testing.TestService;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tokens and keys. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ProxyTenantsIT {
    private static final String TOKEN = "Compactor-Token";

    private static StandInUpstream upstream;
    private static TestService service;
    private static Calls calls;

    @BeforeAll
    static void start() {
        upstream = new StandInUpstream();
        service = TestService.start(
                """
                http:
                  tokens:
                    - {token_env: ACME, prefix: acme/, summarizers: [local]}
                    - {token_env: OTHER, prefix: other/}
                    - {token_env: READER, scope: read}
                upstreams:
                  plain: {base_url: "%1$s"}
                  keyed: {base_url: "%1$s", api_key_env: KEY}
                """.formatted(upstream.url()),
                Map.of("ACME", "acme-token", "OTHER", "other-token", "READER", "reader-token", "KEY", "our-key"));
        calls = new Calls(service.url());
    }

    @AfterAll
    static void stop() throws IOException {
        service.close();
        upstream.close();
    }

    @BeforeEach
    void forget() {
        upstream.reset();
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            POST, messages,               x-api-key,     our-key
            POST, messages/count_tokens,  x-api-key,     our-key
            POST, chat/completions,       authorization, Bearer our-key
            POST, responses,              authorization, Bearer our-key
            POST, responses/input_tokens, authorization, Bearer our-key
            GET,  models,                 authorization, Bearer our-key
            GET,  chat/completions,,
            GET,  responses/resp_1,,
            POST, messages/batches,,
            POST, threads/1/messages,,
            POST, files,,
            """)
    void theUpstreamsKeyIsLentOnlyToTheListedRoutesAndOurTokenToNone(
            String method, String path, String header, String value) {
        calls.send(
                method,
                "/proxy/keyed/v1/" + path,
                Json.bytes(talk("lent", 1)),
                "x-api-key",
                "acme-token",
                "Authorization",
                "Bearer other-token");

        Map<String, String> credentials = new HashMap<>(upstream.last().headers());
        credentials.keySet().removeIf(name -> !Forwarding.isCredential(name));
        assertThat(credentials).isEqualTo(header == null ? Map.of() : Map.of(header, value));
    }

    @Test
    void withoutAKeyOfItsOwnAnUpstreamGetsTheClients() {
        calls.post(
                "/proxy/plain/v1/messages",
                talk("theirs", 1),
                TOKEN,
                "acme-token",
                "x-api-key",
                "theirs",
                "Authorization",
                "Bearer acme-token");

        assertThat(upstream.last().headers())
                .containsEntry("x-api-key", "theirs")
                .doesNotContainKeys("authorization", "compactor-token");
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            plain,   x-api-key,       acme-token,   acme/1,  401, authentication_error
            keyed,   x-api-key,       guess,        acme/1,  401, authentication_error
            keyed,   Compactor-Token, guess,        acme/1,  401, authentication_error
            unknown, x-api-key,       guess,        acme/1,  401, authentication_error
            keyed,   x-api-key,       reader-token, acme/1,  403, permission_error
            keyed,   x-api-key,       acme-token,   other/1, 403, permission_error
            """)
    void aCallerWithoutTheRightReachesNoUpstream(
            String name, String header, String token, String session, int status, String type) {
        HttpResponse<String> answer = calls.post(
                "/proxy/" + name + "/v1/messages", talk("refused", 1), header, token, "Compactor-Session", session);

        assertThat(answer.statusCode()).isEqualTo(status);
        assertThat(tree(answer).at("/error/type").asText()).isEqualTo(type);
        assertThat(upstream.requests).isEmpty();
    }

    @Test
    void theSameHistoryHasASessionInEachTenant() {
        for (String tenant : List.of("acme", "other")) {
            String session = calls.post("/proxy/plain/v1/messages", talk("same", 1), TOKEN, tenant + "-token")
                    .headers()
                    .firstValue("Compactor-Session")
                    .orElseThrow();

            assertThat(session).startsWith(tenant + "%2F");
            assertThat(calls.get("/v1/sessions/" + session, "Authorization", "Bearer " + tenant + "-token")
                            .statusCode())
                    .isEqualTo(200);
        }
    }

    @Test
    void aCallIsInTheAccountOfItsSessionAndOfItsTenantAlone() {
        double acme = sentBy("acme/");
        double other = sentBy("other/");

        calls.post(
                "/proxy/plain/v1/messages", talk("paid", 5), TOKEN, "acme-token", "Compactor-Session", "acme%2Fpaid");

        JsonNode account = tree(calls.get("/v1/sessions/acme%2Fpaid", "Authorization", "Bearer acme-token"))
                .path("account");
        assertThat(account.path("calls").asInt()).isEqualTo(1);
        assertThat(sentBy("acme/") - acme)
                .isEqualTo(account.path("sent_tokens").asDouble())
                .isPositive();
        assertThat(sentBy("other/")).isEqualTo(other);
    }

    private static double sentBy(String tenant) {
        String series = "compactor_account_tokens_total{kind=\"sent\",mode=\"applied\",tenant=\"" + tenant + "\"} ";
        return calls.get("/metrics")
                .body()
                .lines()
                .filter(line -> line.startsWith(series))
                .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
                .findFirst()
                .orElseThrow();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'policy':{'summarizer':'local'} | 200
            'policy':{'summarizer':'drop'}  | 403
            'policy':{'summarizer':null}    | 403
            'session_id':'other/1'          | 403
            """)
    void prepareKeepsATokenToItsSessionsAndSummarizers(String field, int status) {
        String body = json("{'format':'chat'," + field + ",'request':") + talk("asked", 1) + "}";

        assertThat(calls.post("/v1/prepare", body, "Authorization", "Bearer acme-token")
                        .statusCode())
                .isEqualTo(status);
    }

    /** It runs last, since partitions move while an instance comes and goes. */
    @Test
    @Order(Integer.MAX_VALUE)
    void aTokenThatCameAsAnApiKeyReachesTheSessionsOfAnotherInstance() {
        try (TestService second = service.another()) {
            Calls there = new Calls(second.url());
            await().atMost(TestKafka.PATIENCE).untilAsserted(() -> {
                String session = "acme%2F" + UUID.randomUUID();
                // One of the two does not own the session.
                for (Calls door : List.of(calls, there)) {
                    HttpResponse<String> answer = door.post(
                            "/proxy/keyed/v1/messages",
                            talk("far", door.equals(calls) ? 2 : 4),
                            "x-api-key",
                            "acme-token",
                            "Compactor-Session",
                            session);
                    assertThat(answer.headers().firstValue("Compactor-Session")).hasValue(session);
                }
                assertThat(tree(calls.get("/v1/sessions/" + session + "/items", "Authorization", "Bearer acme-token"))
                                .path("data"))
                        .hasSize(4);
            });
        }
    }
}
