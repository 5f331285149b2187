package io.compactor.proxy;

import static io.compactor.proxy.Calls.json;
import static io.compactor.proxy.Calls.readThrough;
import static io.compactor.proxy.Calls.talk;
import static io.compactor.proxy.Calls.tree;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.luben.zstd.Zstd;
import io.compactor.gateway.StandInUpstream;
import io.compactor.http.Schemas;
import io.compactor.testing.TestKafka;
import io.compactor.testing.TestService;
import io.compactor.transcript.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The proxy and {@code /v1/prepare} of a service without tokens, on a real broker. */
class ProxyIT {
    private static final String MESSAGES = "/proxy/main/v1/messages";
    private static final String CHAT = "/proxy/main/v1/chat/completions";
    private static final String SMALL = "/proxy/small/v1/chat/completions";
    private static final String OK = "{ \"id\":\"caf\\u00e9\" }";

    /** Bound and not listening, so that its port refuses calls and no other server takes it. */
    private static final Socket ABSENT = new Socket();

    private static StandInUpstream upstream;
    private static TestService service;
    private static Calls calls;

    @BeforeAll
    static void start() throws IOException {
        ABSENT.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        upstream = new StandInUpstream();
        service = TestService.start("""
                http: {max_bytes_in_flight: 4000000}
                upstreams:
                  main: {base_url: "%1$s"}
                  small:
                    base_url: "%1$s"
                    policy: {context_window: 6000, reserved_output_tokens: 1000}
                    models: {"roomy-4.1*": {context_window: 100000}}
                    max_request_bytes: 100000
                  watched: {base_url: "%1$s", observe: true, policy: {context_window: 6000, reserved_output_tokens: 1000}}
                  hasty: {base_url: "%1$s", timeout: 200ms}
                  absent: {base_url: "http://127.0.0.1:%2$d/v1"}
                """.formatted(upstream.url(), ABSENT.getLocalPort()), Map.of());
        calls = new Calls(service.url());
    }

    @AfterAll
    static void stop() throws IOException {
        service.close();
        upstream.close();
        ABSENT.close();
    }

    @BeforeEach
    void answerWell() {
        upstream.reset();
        upstream.script = call -> answer(call, 200, OK);
    }

    @AfterEach
    void nothingIsLeftInFlight() {
        await().atMost(TestKafka.PATIENCE).until(() -> calls.metric("compactor_http_in_flight") == 0);
    }

    private static void answer(StandInUpstream.Request call, int status, String body) {
        call.begin(status, "application/json", "request-id: req_1", "Content-Length: " + body.getBytes(UTF_8).length);
        call.write(body);
    }

    private static void refuseOnce(Consumer<StandInUpstream.Request> refusal) {
        upstream.script = call -> {
            if (upstream.requests.size() == 1) {
                refusal.accept(call);
            } else {
                answer(call, 200, OK);
            }
        };
    }

    private static String sessionOf(HttpResponse<String> answer) {
        return answer.headers().firstValue("Compactor-Session").orElseThrow();
    }

    private static long tokensOf(String session) {
        return tree(calls.get("/v1/sessions/" + session + "/context"))
                .path("tokens")
                .asLong();
    }

    @Test
    void aShortRequestAndItsAnswerPassByteForByte() {
        String body = json("{ 'top_p': 1.0,\n 'messages': [{'content':'caf\\u00e9', 'role':'user'}]}");

        HttpResponse<String> answer =
                calls.post(MESSAGES + "?beta=true", body, "x-api-key", "theirs", "Compactor-Session", "team%2F%C3%A9");

        assertThat(answer.body()).isEqualTo(OK);
        assertThat(answer.headers().map())
                .containsEntry("request-id", List.of("req_1"))
                .containsEntry("content-type", List.of("application/json"));
        assertThat(sessionOf(answer)).isEqualTo("team%2F%C3%A9");
        assertThat(upstream.last().bytes()).asString(UTF_8).isEqualTo(body);
        assertThat(upstream.last().target()).isEqualTo("/v1/messages?beta=true");
        assertThat(upstream.last().headers())
                .containsEntry("x-api-key", "theirs")
                .doesNotContainKey("compactor-session");
        assertThat(calls.get("/v1/sessions/team%2F%C3%A9").statusCode()).isEqualTo(200);
    }

    @ParameterizedTest
    @CsvSource({"GET,200", "HEAD,200", "PUT,201", "PATCH,409", "DELETE,204", "OPTIONS,304", "POST,307"})
    void otherMethodsAndPathsPassThrough(String method, int status) {
        boolean hasBody = !method.equals("HEAD") && status != 204 && status != 304;
        upstream.script = call -> {
            call.begin(status, "text/csv;  charset=X", status == 204 ? "X: y" : "Content-Length: 3");
            call.write(hasBody ? "a,b" : "");
        };

        HttpResponse<String> answer = calls.send(method, "/proxy/main/v1/files/a%2Fb?x=%20", "raw".getBytes(UTF_8));

        assertThat(List.of(answer.statusCode(), answer.body())).containsExactly(status, hasBody ? "a,b" : "");
        assertThat(answer.headers().firstValue("Content-Type")).hasValue("text/csv;  charset=X");
        assertThat(List.of(
                        upstream.last().method(),
                        upstream.last().target(),
                        new String(upstream.last().bytes(), UTF_8)))
                .containsExactly(method, "/v1/files/a%2Fb?x=%20", "raw");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "../x",
                "a/../../x",
                "%2e%2E/x",
                ".%2e",
                "..%2Fx",
                "a%2f..%2f..%2fx",
                "..%5Cx",
                "%252e%252e/x",
                "..;a/x",
                "%25%32%65./x"
            })
    void noPathLeavesTheBaseUrl(String path) throws IOException {
        try (Socket socket = calls.open("GET /proxy/main/v1/" + path, "")) {
            assertThat(readThrough(socket, "}")).startsWith("HTTP/1.1 400");
        }
        assertThat(upstream.requests).isEmpty();
    }

    @Test
    void ourErrorsHaveTheShapeOfTheApiThatWasCalled() {
        HttpResponse<String> large = calls.post("/proxy/small/v1/messages", talk("large", 400));
        HttpResponse<String> unknown = calls.post("/proxy/unknown/v1/responses", "{}");
        HttpResponse<String> absent = calls.post("/proxy/absent/v1/messages", talk("absent", 1));
        HttpResponse<String> page = calls.post(CHAT, talk("page", 1), "Origin", "https://example.com");
        HttpResponse<String> name = calls.post(MESSAGES, talk("name", 1), "Compactor-Session", "%ff");

        assertThat(Stream.of(large, unknown, absent, page, name)
                        .map(answer -> answer.statusCode() + " "
                                + tree(answer).path("type").asText("-") + " "
                                + tree(answer).at("/error/type").asText()))
                .containsExactly(
                        "413 error request_too_large",
                        "404 - invalid_request_error",
                        "502 error api_error",
                        "403 - invalid_request_error",
                        "400 error invalid_request_error");
        assertThat(upstream.requests).isEmpty();
    }

    @Test
    void anOfferOfHttp2IsPassedOver() throws IOException {
        try (Socket socket = calls.open(
                "POST " + CHAT,
                talk("offer", 1).toString(),
                "Connection: Upgrade, HTTP2-Settings",
                "Upgrade: h2c",
                "HTTP2-Settings: AAEAAEAA",
                "Expect: 100-continue",
                "X-Folder: café")) {
            assertThat(readThrough(socket, "}")).contains("HTTP/1.1 200").endsWith(OK);
        }
    }

    @Test
    void aWebSocketGets426() throws IOException {
        try (Socket socket = calls.open(
                "GET /proxy/main/v1/responses",
                "",
                "Upgrade: websocket",
                "Connection: Upgrade",
                "Sec-WebSocket-Version: 13",
                "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==")) {
            assertThat(readThrough(socket, "}}")).startsWith("HTTP/1.1 426").contains("upgrade_not_supported");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'input': [                                          | unreadable
            {'input': [7]}                                       | unreadable
            {'input': 'Hi.', 'previous_response_id': 'resp_1'}   | passed
            """)
    void whatCannotBeCompactedGoesOnUntouchedAndIsCounted(String body, String outcome) {
        String[] series = {"compactor_proxy_requests_total", "api=\"responses\"", "outcome=\"" + outcome};
        double before = calls.metric(series);

        assertThat(calls.post("/proxy/main/v1/responses", json(body)).body()).isEqualTo(OK);

        assertThat(upstream.last().bytes()).asString(UTF_8).isEqualTo(json(body));
        assertThat(calls.metric(series)).isEqualTo(before + 1);
    }

    private static byte[] compressed(String coding, Object body) throws IOException {
        byte[] plain = body.toString().getBytes(UTF_8);
        ByteArrayOutputStream zipped = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(zipped)) {
            out.write(plain);
        }
        return coding.equals("zstd") ? Zstd.compress(plain) : zipped.toByteArray();
    }

    @ParameterizedTest
    @ValueSource(strings = {"gzip", "zstd"})
    void aCompressedBodyGoesOnAsItCameUntilItIsCut(String coding) throws IOException {
        byte[] brief = compressed(coding, talk(coding, 1));
        assertThat(sessionOf(calls.send("POST", SMALL, brief, "Content-Encoding", coding)))
                .isNotEmpty();
        assertThat(upstream.last().bytes()).isEqualTo(brief);
        assertThat(upstream.last().headers()).containsEntry("content-encoding", coding);

        byte[] damaged = Arrays.copyOf(brief, 20);
        calls.send("POST", SMALL, damaged, "Content-Encoding", coding);
        assertThat(upstream.last().bytes()).isEqualTo(damaged);

        calls.send("POST", SMALL, compressed(coding, talk(coding, 61)), "Content-Encoding", coding);
        assertThat(upstream.last().body().path("messages").size()).isBetween(2, 25);
        assertThat(upstream.last().headers()).doesNotContainKey("content-encoding");

        assertThat(calls.send("POST", SMALL, compressed(coding, talk(coding, 401)), "Content-Encoding", coding)
                        .statusCode())
                .isEqualTo(413);
    }

    @Test
    void largeBodiesThatDoNotFitTogetherTakeTurns() {
        Executor threads = task -> new Thread(task).start();
        List<CompletableFuture<HttpResponse<String>>> answers = IntStream.range(0, 4)
                .mapToObj(n -> CompletableFuture.supplyAsync(
                        () -> calls.send("POST", "/proxy/main/v1/files", new byte[2_500_000]), threads))
                .toList();

        assertThat(answers).allMatch(answer -> answer.join().statusCode() == 200);
    }

    @Test
    void aModelHasItsOwnPolicy() {
        calls.post(SMALL, talk("roomy-4.1-mini", 61));

        assertThat(upstream.last().body()).isEqualTo(talk("roomy-4.1-mini", 61));
    }

    @Test
    void observingCountsWhatWouldBeSavedAndNeverTriesAgain() {
        calls.post("/proxy/watched/v1/messages", talk("watched", 61));
        upstream.script = call -> answer(call, 413, "{}");

        assertThat(calls.post("/proxy/watched/v1/messages", talk("watched", 61)).statusCode())
                .isEqualTo(413);

        assertThat(upstream.requests).hasSize(2).allMatch(call -> call.body().equals(talk("watched", 61)));
        assertThat(calls.metric("proxy_tokens", "watched", "forwarded"))
                .isEqualTo(calls.metric("proxy_tokens", "watched", "held"))
                .isGreaterThan(10_000);
        assertThat(calls.metric("proxy_tokens", "watched", "planned")).isBetween(1.0, 5_000.0);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            worded | 400 | application/json  | {'error':{'message':'prompt is too long: 14000 tokens > 8000 maximum'}}
            inside | 200 | text/event-stream | : wait~data: {'type':'response.created'}~data: {'type':'error','code':'context_length_exceeded'}~
            """)
    void anOverflowIsCutAndTriedAgainAndItsWindowRemembered(String model, int status, String type, String refusal) {
        refuseOnce(call -> {
            call.begin(status, type);
            call.write(json(refusal).replace("~", "\n\n"));
        });
        ObjectNode request = talk(model, 61);

        assertThat(calls.post(CHAT, request).body()).isEqualTo(OK);
        calls.post(CHAT, talk(model + " again", 61).put("model", model));

        assertThat(upstream.requests).hasSize(3);
        assertThat(upstream.requests.get(0).body()).isEqualTo(request);
        assertThat(upstream.requests.subList(1, 3))
                .allMatch(call -> call.body().path("messages").size() < 55);
    }

    @Test
    void aSecondOverflowReachesTheClient() {
        String refusal = json("{'error':{'code':'context_length_exceeded'}}");
        upstream.script = call -> answer(call, 400, refusal);

        assertThat(calls.post(CHAT, talk("twice", 61)).body()).isEqualTo(refusal);
        assertThat(upstream.requests).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            429 | 1 | {'error':{'message':'Request too large for m on tokens per min (TPM): Limit 8000, Requested 14000.'}}
            400 | 2 | ``
            413 | 2 | <h1>Too large</h1>
            """)
    void aRateLimitAGuessOrTooManyBytesTeachNothing(int status, int tries, String refusal) {
        refuseOnce(call -> answer(call, status, json(refusal)));
        ObjectNode other = talk("other" + status, 61).put("model", "limited" + status);

        calls.post(CHAT, talk("limited" + status, 61));
        assertThat(upstream.requests).hasSize(tries);
        calls.post(CHAT, other);

        assertThat(upstream.last().body()).isEqualTo(other);
    }

    @Test
    void refusedThinkingIsLeftOutOfOneMoreTry() {
        refuseOnce(call -> answer(
                call,
                400,
                json("{'error':{'message':'messages.1.content.0: Invalid `signature` in `thinking` block'}}")));

        HttpResponse<String> answer = calls.post(MESSAGES, json("""
                {'messages': [{'role':'user','content':'Think.'},
                  {'role':'assistant','content':[{'type':'thinking','thinking':'','signature':'stale'},{'type':'text','text':'Done.'}]},
                  {'role':'user','content':'More.'}]}"""));

        assertThat(answer.body()).isEqualTo(OK);
        assertThat(upstream.last().body().toString()).contains("Done.").doesNotContain("stale");
    }

    @Test
    void usageIsRecordedBeforeTheLastEventReachesTheClient() throws IOException {
        upstream.script = call -> {
            call.begin(200, "text/event-stream");
            call.write(json("""
                    data: {'type':'message_start','message':{'usage':{'input_tokens':100,'cache_read_input_tokens':3000}}}

                    data: {'type':'message_delta','usage':{'output_tokens':9}}

                    data: {'type':'message_stop'}

                    """));
            call.awaitHangUp();
        };

        try (Socket socket =
                calls.open("POST " + MESSAGES, talk("metered", 12).toString(), "Compactor-Session: metered")) {
            assertThat(readThrough(socket, "message_stop")).contains("message_stop");
            assertThat(tokensOf("metered")).isEqualTo(3_100);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ": first\n\n", "data: {\"type\":\"response.created\"}\n\n"})
    void theStartOfAStreamIsPassedOnAndAClientThatLeavesEndsTheCall(String start) throws IOException {
        CompletableFuture<Void> hungUp = new CompletableFuture<>();
        upstream.script = call -> {
            if (!start.isEmpty()) {
                call.begin(200, "text/event-stream");
                call.write(start);
            }
            call.awaitHangUp();
            hungUp.complete(null);
        };

        try (Socket socket = calls.open("POST " + CHAT, talk("leaves", 11).toString())) {
            await().atMost(TestKafka.PATIENCE).until(() -> upstream.requests.size() == 1);
            assertThat(readThrough(socket, start)).contains(start);
        }

        assertThat(hungUp).succeedsWithin(TestKafka.PATIENCE);
    }

    @Test
    void anAnswerThatBreaksOffIsNotEndedAsIfWhole() {
        upstream.script = call -> {
            call.begin(200, "text/event-stream", "Transfer-Encoding: chunked");
            call.write("3\r\nabc\r\n");
        };

        assertThatThrownBy(() -> calls.post(CHAT, talk("broken", 1))).hasCauseInstanceOf(IOException.class);
    }

    @Test
    void aSilentUpstreamTimesOut() {
        upstream.script = StandInUpstream.Request::awaitHangUp;

        assertThat(tree(calls.get("/proxy/hasty/v1/models")).at("/error/code").asText())
                .isEqualTo("upstream_timeout");
    }

    @Test
    void prepareCutsTakesUsageAndCutsFurtherAfterAnOverflow() {
        ObjectNode body = Json.object().put("format", "chat").put("session_id", "library");
        body.putObject("policy").put("context_window", 20_000).put("reserved_output_tokens", 1_000);
        body.set("request", talk("library", 42));

        JsonNode whole = tree(calls.post("/v1/prepare?wait=settled", body));
        Schemas.assertValid("prepare.schema.json", body);
        assertThat(whole.path("request")).isEqualTo(talk("library", 42));
        assertThat(whole.path("status").asText()).isEqualTo("ok");
        assertThat(whole.path("limit").asInt()).isEqualTo(19_000);

        ObjectNode report = (ObjectNode) whole.path("usage_event").deepCopy();
        report.putObject("usage").put("prompt_tokens", 10_123);
        Schemas.assertValid("event.schema.json", report);
        service.ok("POST", "/v1/sessions/library/events", report.toString());
        assertThat(tokensOf("library")).isEqualTo(10_123);

        body.putObject("overflow").put("limit", 8_000).put("tokens", 10_123);
        JsonNode cut = tree(calls.post("/v1/prepare", body));
        Schemas.assertValid("prepared.schema.json", cut);
        assertThat(cut.path("tokens").asInt()).isBetween(1, 7_000);
        assertThat(cut.at("/request/messages").size()).isLessThan(30);
    }

    @Test
    void prepareGivesBackWhatItCannotRead() {
        HttpResponse<String> answer =
                calls.post("/v1/prepare", json("{'request': { 'messages' : [7] }, 'format': 'chat'}"));

        assertThat(answer.body()).contains(json("{ 'messages' : [7] }"));
        assertThat(tree(answer).path("status").asText()).isEqualTo("unreadable");
        Schemas.assertValid("prepared.schema.json", tree(answer));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            []                                                      | invalid_json       | object
            {'format':'chat',REQUEST} 1                             | invalid_json       | more than one
            {'format':'gemini',REQUEST}                             | invalid_field      | format
            {'format':'chat','request':'Hi.'}                       | invalid_field      | request
            {'format':'chat',REQUEST,'polcy':{}}                    | unknown_field      | polcy
            {'format':'chat',REQUEST,'session_id':7}                | invalid_field      | session_id
            {'format':'chat',REQUEST,'session_id':''}               | invalid_session_id | 256
            {'format':'chat',REQUEST,'metadata':{'a':1}}            | invalid_field      | metadata
            {'format':'chat',REQUEST,'overflow':{'limit':0}}        | invalid_field      | limit
            {'format':'chat',REQUEST,'policy':{'summarizer':'no'}}  | invalid_policy     | summarizer
            """)
    void prepareNamesWhatIsWrong(String body, String code, String named) {
        HttpResponse<String> answer =
                calls.post("/v1/prepare", json(body).replace("REQUEST", "\"request\":" + talk("wrong", 1)));

        assertThat(answer.statusCode()).isEqualTo(400);
        assertThat(tree(answer).at("/error/code").asText()).isEqualTo(code);
        assertThat(tree(answer).at("/error/message").asText()).contains(named);
    }
}
