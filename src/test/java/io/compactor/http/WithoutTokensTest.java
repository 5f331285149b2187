package io.compactor.http;

import static io.compactor.http.Client.HELLO;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class WithoutTokensTest {
    private static final String EVENTS = "/v1/sessions/s/events";

    private final Servers servers =
            new Servers(1, HttpSettings.DEFAULT.alsoKnownAs("Own.example"), Map.of(), List.of());
    private final Client client = servers.client(0);

    @AfterAll
    void stop() {
        servers.close();
    }

    @Test
    void theServiceStaysOnLoopbackUntilItHasATokenOrIsToldOtherwise() {
        List<TokenSettings> tokens = List.of(TokenSettings.of("TOKEN", null, null, null, null));

        assertThat(HttpSettings.DEFAULT.bindHost()).isEqualTo("127.0.0.1");
        assertThat(HttpSettings.DEFAULT.withHost("0.0.0.0").bindHost()).isEqualTo("0.0.0.0");
        assertThat(HttpSettings.of(null, null, tokens, null, null, null, null).bindHost())
                .isEqualTo("0.0.0.0");
    }

    @Test
    void curlsDefaultContentTypeAndTheServicesOwnPageWork() {
        client.with("Content-Type", "application/x-www-form-urlencoded")
                .post(EVENTS + "?return=context", HELLO)
                .ok();
        client.with("Origin", client.base().toString())
                .with("Sec-Fetch-Site", "same-origin")
                .post(EVENTS, HELLO)
                .ok();
    }

    @ParameterizedTest
    @ValueSource(strings = {"https://other.example", "http://127.0.0.1:1", "null"})
    void aPageOfAnotherOriginIsRefused(String origin) {
        client.with("Origin", origin).post(EVENTS, HELLO).refused(403, "forbidden");
    }

    @Test
    void aLoadThatAnotherSiteStartsIsRefusedThoughItHasNoOrigin() {
        client.with("Sec-Fetch-Site", "cross-site").get("/v1/sessions").refused(403, "forbidden");
    }

    @ParameterizedTest
    @ValueSource(strings = {"other.example:8080", "localhost.other.example", "127.0.0.1.other.example."})
    void aPublicNameThatPointsHereIsRefused(String host) {
        Client.Answer answer = client.raw("GET /v1/sessions HTTP/1.1", "Host: " + host);

        assertThat(answer.refused(403, "forbidden")).contains("http.allowed_hosts");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"localhost:8080", "[::1]:8080", "[::1]", "compactor", "c.ns.svc.cluster.local.", "own.example:80"
            })
    void addressesPrivateNamesAndAllowedHostsAreServed(String host) {
        client.raw("GET /v1/sessions HTTP/1.1", "Host: " + host).ok();
    }
}
