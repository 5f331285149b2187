package io.compactor.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.cli.Configuration;
import io.compactor.http.server.TenantRates;
import io.compactor.proxy.Proxy;
import io.compactor.records.Limits;
import io.compactor.records.tenant.Tenants;
import io.compactor.session.SessionSettings;
import io.compactor.testing.Browser;
import io.compactor.testing.StandInModel;
import io.compactor.topology.metrics.AccountMetrics;
import io.compactor.transcript.Json;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.net.URI;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A browser on a new service for each test: the real HTTP server, proxy and state machine, with sessions in memory. */
abstract class Inspected {
    static final String ADMIN = "admin-token-for-the-tests";
    static final String ACME = "acme-token-for-the-tests";
    static final String ACME_READER = "reader-token-for-the-tests";
    static final Map<String, Object> SMALL = Map.of("context_window", 4000);

    private static final Map<String, String> TOKENS = Map.of("ADMIN", ADMIN, "ACME", ACME, "READER", ACME_READER);
    private static final String CONFIG = """
            http:
              host: 127.0.0.1
              tokens: [{token_env: ADMIN}, {token_env: ACME, prefix: acme/}, {token_env: READER, prefix: acme/, scope: read}]
            upstreams:
              model: {base_url: "%1$s", policy: {context_window: 4000}}
              watched: {base_url: "%1$s", policy: {context_window: 4000}, observe: true}""";

    final Browser browser = Browser.shared();
    final MemoryCluster cluster = new MemoryCluster(1);
    Client client;

    private final StandInModel model = new StandInModel();
    private Proxy proxy;
    private HttpApi api;
    private int port;

    @BeforeEach
    void signIn() {
        startService();
        client = new Client(URI.create("http://127.0.0.1:" + port)).as(ADMIN);
        browser.emulate(1280, "light");
        browser.open(client.base() + "/");
        enterToken(ADMIN);
        browser.awaitText(".welcome", "No sessions yet");
        browser.requests.clear();
        browser.problems.clear();
    }

    @AfterEach
    void nothingBrokeAndNothingCameFromElsewhere() {
        browser.evaluate("sessionStorage.clear()");
        browser.open("about:blank");
        stopService();
        model.close();
        assertThat(browser.problems).isEmpty();
        assertThat(browser.requests).allMatch(url -> url.startsWith(client.base() + "/") && !url.contains("token"));
    }

    /** After a stop, it has the same port and the same sessions. */
    void startService() {
        Configuration config = Configuration.parse(CONFIG.formatted(model.url()), TOKENS);
        MemoryCluster.Instance sessions = cluster.instances.get(0);
        PrometheusMeterRegistry registry = Servers.registry();
        var unused = new AccountMetrics(registry, List.of("acme/"));
        proxy = new Proxy(config.upstreams(), SessionSettings.DEFAULT, sessions, TOKENS, registry, (a, b, c, d) -> {});
        api = HttpApi.start(
                config.http().withPort(port),
                Limits.DEFAULT,
                sessions,
                Servers.HEALTHY,
                registry,
                TOKENS,
                List.of(),
                List.of(proxy),
                new TenantRates(Tenants.NONE, "", registry, System::nanoTime));
        port = api.port();
    }

    void stopService() {
        api.close();
        proxy.close();
    }

    void switchTo(String token) {
        browser.click("#forget", "Forget");
        enterToken(token);
    }

    void enterToken(String token) {
        browser.awaitText("h1", "needs a token");
        browser.type(token);
        browser.press("Enter");
    }

    void open(String session, String rest) {
        browser.evaluate("location.hash = 'session=%s%s'".formatted(URLEncoder.encode(session, UTF_8), rest));
    }

    void search(String words) {
        browser.awaitText(".search", "Search");
        browser.evaluate("document.querySelector('.search input').select()");
        browser.type(words);
        browser.press("Enter");
    }

    JsonNode post(String session, Object event) {
        return client.post(Client.path(session) + "/events", json(event)).ok();
    }

    /** Answers the session's requests for summaries until it has no more. */
    void summarize(String session, String summary) {
        browser.eventually(() -> {
            cluster.answerRequests(summary);
            assertThat(get(session, "").get("compacting").asBoolean()).isFalse();
        });
    }

    JsonNode get(String session, String route) {
        return client.get(Client.path(session) + route).ok();
    }

    /** Calls the model through the proxy as Claude Code would name the session. {@code agent} is empty for its main one. */
    void call(String upstream, String token, String session, String agent, List<?> messages) {
        new Client(client.base())
                .with("Compactor-Token", token)
                .with("x-claude-code-session-id", session)
                .with("x-claude-code-agent-id", agent)
                .post("/proxy/" + upstream + "/v1/chat/completions", json(Map.of("model", "m", "messages", messages)))
                .ok();
    }

    static Map<String, String> message(String role, String text) {
        return Map.of("role", role, "content", text);
    }

    /** Of about 215 tokens each, or far fewer if there are more than 100. */
    static List<Map<String, String>> turns(int count) {
        String filler = "It works well. ".repeat(count > 100 ? 1 : 49);
        return IntStream.rangeClosed(1, count)
                .boxed()
                .flatMap(turn -> Stream.of(
                        message("user", "Look at module_" + turn + ".py"),
                        message("assistant", "See test_" + turn + ".py. " + filler)))
                .toList();
    }

    private static String json(Object value) {
        return new String(Json.bytes(value), UTF_8);
    }
}
