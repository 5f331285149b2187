package io.compactor.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.http.Health;
import io.compactor.http.HttpApi;
import io.compactor.http.HttpSettings;
import io.compactor.http.Route;
import io.compactor.provider.Summarizers;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.session.SessionSettings;
import io.compactor.testing.StandInModel;
import io.compactor.testing.StandInReply;
import io.compactor.testing.TestHttp;
import io.compactor.testing.TestKafka;
import io.compactor.testing.TestService;
import io.compactor.transcript.Json;
import io.javalin.http.HandlerType;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One service with tokens for all of the gateway's tests, between a stand-in summarizer and a stand-in upstream. */
final class Rig {
    static final StandInModel MODEL = new StandInModel();
    static final StandInUpstream UPSTREAM = new StandInUpstream();
    static final String COMPACT = "/v1/responses/compact";
    static final String CREATE = "/v1/responses";
    static final int EVENT_BYTES = 140_000;

    static final TestService SERVICE = TestService.start(
            """
            summarizers:
              default: {base_url: "%1$s", model: stand-in, retry_delay: 50ms}
              small: {base_url: "%1$s", model: stand-in, context_window: 4000}
              padded: {base_url: "%1$s", model: stand-in, fallback: local}
            limits: {max_event_bytes: %3$d, max_event_items: 100}
            gateway: {base_url: "%2$s", api_key_env: UPSTREAM_KEY, compact_ahead: true, compact_threshold: 200000}
            http:
              tokens:
                - {token_env: RED, prefix: red/}
                - {token_env: BLUE, prefix: blue/, summarizers: [default]}
                - {token_env: GREEN, prefix: green/}
                - {token_env: READER, prefix: red/, scope: read}
            """.formatted(MODEL.url(), UPSTREAM.url(), EVENT_BYTES),
            Map.of(
                    "UPSTREAM_KEY",
                    "upstream-key",
                    "RED",
                    "red-token",
                    "BLUE",
                    "blue-token",
                    "GREEN",
                    "green-token",
                    "READER",
                    "reader-token"));

    static final Client RED = new Client(SERVICE.url(), Map.of("Authorization", "Bearer red-token"));
    static final Client BLUE = RED.with("Authorization", "Bearer blue-token");

    record Answer(int status, HttpHeaders headers, String text) {
        JsonNode json() {
            return Json.tree(text.getBytes(UTF_8));
        }

        String error() {
            return status + " " + json().at("/error/code").asText();
        }

        List<JsonNode> events() {
            return text.lines()
                    .filter(line -> line.startsWith("data: {"))
                    .map(line -> Json.tree(line.substring("data:".length()).getBytes(UTF_8)))
                    .toList();
        }

        /** The finished response, streamed or not. */
        JsonNode response() {
            assertThat(status).as(text).isEqualTo(200);
            List<JsonNode> events = events();
            return events.isEmpty() ? json() : events.get(events.size() - 1).path("response");
        }

        JsonNode output() {
            return response().path("output");
        }
    }

    record Client(URI base, Map<String, String> headers) {
        Client with(String header, String value) {
            Map<String, String> more = new LinkedHashMap<>(headers);
            more.put(header, value);
            return new Client(base, more);
        }

        Answer post(String path, Object body) {
            return send(request(path).POST(HttpRequest.BodyPublishers.ofString(body.toString())));
        }

        Answer get(String path) {
            return send(request(path));
        }

        /** Sends a request on a socket of its own, as HTTP/1.0, so that the answer's body arrives as plain lines. */
        Socket open(String path, Object body) throws IOException {
            Socket socket = new Socket(base.getHost(), base.getPort());
            socket.setSoTimeout((int) TestKafka.PATIENCE.toMillis());
            byte[] bytes = body.toString().getBytes(UTF_8);
            StringBuilder head = new StringBuilder("POST " + path + " HTTP/1.0\r\nHost: 127.0.0.1\r\n");
            headers.forEach((name, value) -> head.append(name + ": " + value + "\r\n"));
            socket.getOutputStream().write((head + "Content-Length: " + bytes.length + "\r\n\r\n").getBytes(UTF_8));
            socket.getOutputStream().write(bytes);
            return socket;
        }

        private HttpRequest.Builder request(String path) {
            HttpRequest.Builder request =
                    HttpRequest.newBuilder(base.resolve(path)).timeout(TestKafka.PATIENCE);
            headers.forEach(request::header);
            return request;
        }

        private static Answer send(HttpRequest.Builder request) {
            HttpResponse<String> answer = TestHttp.CLIENT
                    .sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                    .join();
            return new Answer(answer.statusCode(), answer.headers(), answer.body());
        }
    }

    /** A gateway with other settings, no tokens and only the local summarizer, over the same sessions. */
    static final class Variant implements AutoCloseable {
        final Client client;
        private final Gateway gateway;
        private final HttpApi server;

        Variant(String singleQuotedSettings) throws IOException {
            PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
            Summarizers local = new Summarizers(Map.of(), Map.of(), registry);
            SessionSettings sessions = new SessionSettings(
                    Policy.DEFAULT, SERVICE.configuration().sessions().limits(), Map.of());
            GatewaySettings settings = Json.MAPPER.treeToValue(Talks.json(singleQuotedSettings), GatewaySettings.class);
            gateway = new Gateway(settings, sessions, SERVICE.sessions(), () -> local, false, Map.of(), registry);
            server = HttpApi.start(
                    HttpSettings.DEFAULT.withPort(0),
                    Limits.DEFAULT,
                    null,
                    new Health(() -> true, () -> true),
                    registry,
                    Map.of(),
                    List.of(
                            new Route(HandlerType.POST, COMPACT, 1 << 20, gateway::compact, Gateway::errorBody),
                            new Route(HandlerType.POST, CREATE, 1 << 20, gateway::create, Gateway::errorBody)));
            client = new Client(URI.create("http://127.0.0.1:" + server.port()), Map.of());
        }

        @Override
        public void close() {
            server.close();
            gateway.close();
        }
    }

    private static int earlierCalls;

    private Rig() {}

    static void reset() {
        MODEL.script(call -> StandInReply.good());
        UPSTREAM.reset();
        earlierCalls = MODEL.calls().size();
    }

    /** The summarizer's calls since {@link #reset}. */
    static List<StandInModel.Call> summaries() {
        List<StandInModel.Call> calls = MODEL.calls();
        return calls.subList(earlierCalls, calls.size());
    }

    static String lastSummary() {
        return summaries().get(summaries().size() - 1).summary();
    }

    /** What the upstream is sent for these items. */
    static JsonNode forwarded(Object... parts) {
        RED.post(CREATE, Talks.request(parts)).response();
        return UPSTREAM.last().body().path("input");
    }
}
