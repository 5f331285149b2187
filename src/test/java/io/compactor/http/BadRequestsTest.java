package io.compactor.http;

import static io.compactor.http.Client.HELLO;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.http.Client.Answer;
import java.io.ByteArrayInputStream;
import java.net.http.HttpRequest.BodyPublishers;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class BadRequestsTest {
    private static final String EVENTS = "/v1/sessions/s/events";
    private static final String HOST = "Host: localhost";

    private final Servers servers = new Servers(1);
    private final Client client = servers.client(0);

    @AfterAll
    void stop() {
        servers.close();
    }

    @Test
    void aBadEventIsRefusedByCauseAndNeverSent() {
        int sent = servers.cluster.sent.size();

        client.post(EVENTS, "").refused(400, "invalid_json");
        client.post(EVENTS, "{\"items\": [").refused(400, "invalid_json");
        client.post(EVENTS, "{\"tools\":" + "[".repeat(40) + "]".repeat(40) + "}")
                .refused(400, "too_deep");
        client.post(EVENTS, "{\"items\":[" + "{},".repeat(100) + "{}]}").refused(413, "too_many_items");
        client.post(EVENTS, "{\"session_id\":\"other\"}").refused(400, "invalid_session_id");
        assertThat(client.post(EVENTS, "{\"if_versoin\":1}").refused(400, "unknown_field"))
                .contains("if_versoin");
        client.post(EVENTS + "?return=all", HELLO).refused(400, "invalid_parameter");
        client.with("Content-Encoding", "gzip").post(EVENTS, HELLO).refused(415, "unsupported_encoding");

        assertThat(servers.cluster.sent).hasSize(sent);
    }

    @Test
    void anOversizedBodyIsRefusedBeforeItArrives() {
        Answer answer = client.raw("POST " + EVENTS + " HTTP/1.1", HOST, "Content-Length: 5000000000");

        assertThat(answer.refused(413, "too_large")).contains("max_event_bytes");
    }

    @Test
    void aClientThatReadsOnlyAfterSendingAnOversizedBodyStillGetsItsAnswer() {
        byte[] body = new byte[30_000_000];

        client.raw(body, "POST " + EVENTS + " HTTP/1.1", HOST, "Content-Length: " + body.length)
                .refused(413, "too_large");
    }

    @Test
    void aRefusalLeavesTheConnectionFitForTheNextRequest() {
        for (int i = 0; i < 30; i++) {
            client.post("/nowhere", " ".repeat(50_000)).refused(404, "not_found");
            client.post(EVENTS, " ".repeat(500_000)).refused(413, "too_large");
        }
    }

    @Test
    void aChunkedBodyIsReadUpToExactlyTheLimit() {
        int limit = Servers.LIMITS.maxEventBytes();

        chunked(HELLO + " ".repeat(limit - HELLO.length())).ok();
        chunked(HELLO + " ".repeat(limit - HELLO.length() + 1)).refused(413, "too_large");
    }

    @ParameterizedTest
    @CsvSource({
        "/s/context?wiat=settled, unknown_parameter, wiat",
        "/s/context?wait=forever, invalid_parameter, wait",
        "/s/context?timeout=-1, invalid_parameter, timeout",
        "/s/context?timeout=NaN, invalid_parameter, timeout",
        "/s/context?after=, invalid_parameter, after",
        "/s/context?model=%FF, invalid_parameter, model",
        "/s/items?limit=0, invalid_parameter, limit",
        "/s/items?limit=1001, invalid_parameter, limit",
        "/s/items?limit=1&limit=2, invalid_parameter, limit",
        "/s/items?after=99999999999999999999, invalid_parameter, after",
        "/s/checkpoints?order=up, invalid_parameter, order",
        "/s/search, invalid_parameter, q",
        "/s/search?q=+, invalid_parameter, q",
        "?cursor=1, unknown_parameter, cursor"
    })
    void aBadParameterIsRefusedByName(String target, String code, String name) {
        assertThat(client.get("/v1/sessions" + target).refused(400, code)).contains("`" + name + "`");
    }

    @Test
    void aTimeoutIsCappedAtFiveMinutes() {
        assertThat(Query.parse("timeout=86400", List.of("timeout")).timeout()).isEqualTo(Duration.ofMinutes(5));
    }

    @Test
    void aSessionIdThatIsTooLongOrNotTextIsRefused() {
        client.get(Client.path("x".repeat(257)) + "/context").refused(400, "invalid_session_id");
        client.get("/v1/sessions/a%0Ab/context").refused(400, "invalid_session_id");
        client.get("/v1/sessions/a%FFb/context").refused(400, "bad_request");
    }

    @Test
    void anUnknownRouteOrMethodGetsTheErrorBody() {
        client.get("/v1/sessions/a/b/context").refused(404, "not_found");
        Answer wrongMethod = client.get(EVENTS);

        wrongMethod.refused(405, "method_not_allowed");
        assertThat(wrongMethod.headers()).containsEntry("allow", "POST");
    }

    @Test
    void whatJettyRefusesGetsTheErrorBodyToo() {
        client.raw("NONSENSE").refused(400, "bad_request");
        client.raw("DELETE /v1/sessions/100% HTTP/1.1", HOST).refused(400, "bad_request");
        client.raw("GET /healthz HTTP/1.1", HOST, "Cookie: " + "x".repeat(40_000))
                .refused(431, "bad_request");
        client.raw(
                        "GET /v1/sessions HTTP/1.1",
                        HOST,
                        "Connection: Upgrade",
                        "Upgrade: websocket",
                        "Sec-WebSocket-Version: 13",
                        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==")
                .refused(404, "not_found");
    }

    private Answer chunked(String body) {
        return client.start(
                        "POST",
                        EVENTS,
                        BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body.getBytes(UTF_8))))
                .join();
    }
}
