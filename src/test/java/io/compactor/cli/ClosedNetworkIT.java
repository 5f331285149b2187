package io.compactor.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.testing.StandInModel;
import io.compactor.testing.TestAuthority;
import io.compactor.testing.TestKafka;
import io.compactor.testing.TestService;
import io.compactor.testing.Tunnel;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two instances with TLS and tenants, whose model has a private authority and lies behind a proxy. */
class ClosedNetworkIT {
    private static final TestAuthority AUTHORITY = new TestAuthority();
    private static final HttpClient CLIENT = AUTHORITY.newClient();
    private static final String HELLO = "{\"role\": \"user\", \"content\": \"Hello\"}";

    @TempDir
    private static Path files;

    private static StandInModel model;
    private static Tunnel proxy;
    private static TestService first;
    private static TestService second;

    @BeforeAll
    static void start() throws IOException {
        model = new StandInModel();
        proxy = new Tunnel(AUTHORITY.issue("model.test"), model);
        Files.writeString(files.resolve("ca"), AUTHORITY.pem());
        AUTHORITY.issue("127.0.0.1").writeTo(files.resolve("crt"), files.resolve("key"));
        for (String name : List.of("all", "slow", "poor", "turning")) {
            Files.writeString(files.resolve(name), name);
        }
        first = TestService.start(
                """
                ca_file: 'DIR/ca'
                kafka: {config: {acceptable.recovery.lag: 1000000}}
                http:
                  tls_certificate_file: 'DIR/crt'
                  tls_key_file: 'DIR/key'
                  tokens:
                    - {token_file: 'DIR/all'}
                    - {token_file: 'DIR/slow', prefix: slow-}
                    - {token_file: 'DIR/poor', prefix: poor-}
                    - {token_file: 'DIR/turning', prefix: turning-}
                tenants:
                  slow-: {requests_per_second: 1}
                  poor-: {summary_tokens_per_hour: 1}
                summarizers: {default: {base_url: 'https://model.test/v1', model: stand-in}}
                gateway: {base_url: 'https://model.test/gateway'}
                upstreams: {main: {base_url: 'https://model.test/upstream'}}
                """.replace("DIR", files.toString()),
                Map.of("HTTPS_PROXY", proxy.address(), "HTTP_PROXY", proxy.address()));
        second = first.another();
        await().atMost(TestKafka.PATIENCE)
                .ignoreExceptions()
                .until(() -> first.sessions().share().partitions().size() == 1
                        && second.sessions().share().partitions().size() == 1
                        && send(first, "all", "/v1/sessions", null).statusCode() == 200);
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable part : new AutoCloseable[] {second, first, proxy, model}) {
            if (part != null) {
                part.close();
            }
        }
    }

    @Test
    void instancesReachEachOtherByTlsAndOnlyTheModelThroughTheProxy() {
        String id = ownedBy(second, "far-");
        JsonNode context = talk("all", id, 6);

        assertThat(first.url()).hasScheme("https");
        assertThat(context.at("/checkpoint/source").asText()).isEqualTo("model");
        assertThat(proxy.requests()).isNotEmpty().allMatch(request -> request.startsWith("CONNECT model.test:443 "));
    }

    @Test
    void theProxyAndTheOpenAiRouteReachTheirUpstreamsThroughTheProxy() {
        ok("all", "/proxy/main/v1/chat/completions", "{\"model\": \"m\", \"messages\": [" + HELLO + "]}");
        ok("all", "/v1/responses", "{\"model\": \"m\", \"input\": [" + HELLO + "]}");

        assertThat(model.calls())
                .map(call -> call.uri().getPath())
                .contains("/upstream/chat/completions", "/gateway/responses");
    }

    @Test
    void commandsNeedTheAuthority() {
        String url = "--url=" + first.url();
        String token = "--token-file=" + files.resolve("all");

        assertThat(Invocation.of("sessions", url, token, "--ca-file=" + files.resolve("ca"))
                        .exitCode())
                .isZero();
        assertThat(Invocation.of("sessions", url, token).err()).contains("cannot reach the service", "--ca-file");
    }

    @Test
    void newConnectionsGetARenewedCertificateOnceBothFilesAreReplaced() throws Exception {
        Certificate before = served();
        TestAuthority.Identity renewed = AUTHORITY.issue("127.0.0.1");

        Files.writeString(files.resolve("crt"), renewed.certificatePem());
        await().during(Duration.ofMillis(1_200)).atMost(TestKafka.PATIENCE).until(() -> served().equals(before));
        Files.writeString(files.resolve("key"), renewed.keyPem());
        await().atMost(TestKafka.PATIENCE).until(() -> served().equals(renewed.certificate()));
    }

    @Test
    void aTokenIsRotatedAndRevokedThroughItsFile() throws IOException {
        Files.writeString(files.resolve("turning"), "turning\nnext\n");
        await().atMost(TestKafka.PATIENCE).until(() -> statusOf("next") == 200);
        assertThat(statusOf("turning")).isEqualTo(200);

        Files.delete(files.resolve("turning"));
        await().atMost(TestKafka.PATIENCE).until(() -> statusOf("next") == 401);
        assertThat(statusOf("all")).isEqualTo(200);
    }

    @Test
    void aTenantAboveItsRateIsTurnedAwayAloneAndCountsOnlyWhereItCalled() {
        HttpResponse<String> refused = await().atMost(TestKafka.PATIENCE)
                .until(() -> send(second, "slow", "/v1/tools", null), answer -> answer.statusCode() == 429);

        assertThat(refused.body()).contains("requests_per_second");
        assertThat(refused.headers().firstValue("Retry-After")).hasValue("1");
        // The instance that has just refused the tenant owns this session.
        ok("slow", "/v1/sessions/" + ownedBy(second, "slow-") + "/events", "{\"items\": [" + HELLO + "]}");
        assertThat(send(second, "all", "/v1/tools", null).statusCode()).isEqualTo(200);
    }

    @Test
    void aTenantOverItsBudgetKeepsEveryItemAndGetsContextsThatFit() {
        int turns = 16;
        talk("poor", "poor-1", turns);
        JsonNode context = await().atMost(TestKafka.PATIENCE)
                .until(
                        () -> ok("poor", "/v1/sessions/poor-1/context", null),
                        now -> now.toString().contains("summary_tokens_per_hour"));

        assertThat(context.path("status").asText()).isEqualTo("degraded");
        assertThat(ok("poor", "/v1/sessions/poor-1/items", null).path("data")).hasSize(2 * turns);
        assertThat(callsAbout("poor-1")).isLessThanOrEqualTo(1);

        // An instance whose budget is still full grants one call, whatever its size.
        String compact = "{\"model\": \"m\", \"input\": [" + turn("poor-list") + "]}";
        for (int i = 0; i < 3; i++) {
            assertThat(ok("poor", "/v1/responses/compact", compact).path("output"))
                    .isNotEmpty();
        }
        assertThat(callsAbout("poor-list")).isLessThanOrEqualTo(1);
    }

    private static long callsAbout(String word) {
        return model.calls().stream().filter(call -> call.text().contains(word)).count();
    }

    private static String turn(String word) {
        return "{\"role\": \"user\", \"content\": \"Tell me of %s.\"}, {\"role\": \"assistant\", \"content\": \"%s\"}"
                .formatted(word, "It is a long story. ".repeat(120));
    }

    /** Checks that every context fits, and returns the last. Only the operator waits for summaries. */
    private static JsonNode talk(String token, String id, int turns) {
        String session = "/v1/sessions/" + id;
        ok(token, session + "/events", "{\"policy\": {\"context_window\": 4000}}");
        JsonNode context = null;
        for (int i = 0; i < turns; i++) {
            ok(token, session + "/events", "{\"items\": [" + turn(id) + "]}");
            context = ok(token, session + "/context" + (token.equals("all") ? "?wait=settled" : ""), null);
            assertThat(context.path("tokens").asLong())
                    .isBetween(1L, context.path("limit").asLong());
        }
        return context;
    }

    private static String ownedBy(TestService instance, String prefix) {
        return IntStream.range(0, 100)
                .mapToObj(number -> prefix + number)
                .filter(id -> instance.sessions().ownerOf(id).isEmpty())
                .findFirst()
                .orElseThrow();
    }

    private static Certificate served() throws SSLPeerUnverifiedException {
        return AUTHORITY
                .newClient()
                .sendAsync(
                        HttpRequest.newBuilder(first.url().resolve("/healthz")).build(),
                        HttpResponse.BodyHandlers.discarding())
                .join()
                .sslSession()
                .orElseThrow()
                .getPeerCertificates()[0];
    }

    private static int statusOf(String token) {
        return send(first, token, "/v1/tools", null).statusCode();
    }

    private static JsonNode ok(String token, String path, String body) {
        HttpResponse<String> answer = send(first, token, path, body);
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
        return Json.tree(answer.body().getBytes(UTF_8));
    }

    private static HttpResponse<String> send(TestService to, String token, String path, String body) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(to.url() + path))
                .header("Authorization", "Bearer " + token)
                .header("Compactor-Token", token)
                .header("Content-Type", "application/json");
        if (body != null) {
            request.POST(HttpRequest.BodyPublishers.ofString(body));
        }
        return CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }
}
