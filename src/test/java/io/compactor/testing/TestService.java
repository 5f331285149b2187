package io.compactor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.cli.Configuration;
import io.compactor.cli.Service;
import io.compactor.session.Sessions;
import io.compactor.topology.Topic;
import io.compactor.transcript.Json;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The whole service in this JVM, ready, on free ports and on topics of its own. Its state lies under {@code target}. */
public final class TestService implements AutoCloseable {
    private static TestService shared;

    private final Configuration configuration;
    private final Service service;

    private TestService(Configuration configuration) {
        this.configuration = configuration;
        this.service = Service.start(configuration);
        CompletableFuture.runAsync(service::awaitReady, task -> new Thread(task).start())
                .orTimeout(TestKafka.PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join();
    }

    /** One for the JVM, with the default settings and the local summarizer. Tests keep apart by session id. */
    public static synchronized TestService shared() {
        if (shared == null) {
            shared = start("", Map.of());
        }
        return shared;
    }

    public static TestService start(String yaml, Map<String, String> environment) {
        return start(configure(yaml, environment));
    }

    public static TestService start(Configuration configuration) {
        return new TestService(configuration);
    }

    /** Fills in what the text leaves open: the shared broker, a new prefix, a free port and a new directory. */
    public static Configuration configure(String yaml, Map<String, String> environment) {
        Configuration given = Configuration.parse(yaml, environment);
        return (given.isSet("kafka.bootstrap_servers")
                        ? given
                        : given.with("kafka.bootstrap_servers", TestKafka.bootstrapServers()))
                .withDefault("kafka.connect_timeout", "1m")
                .withDefault("topics.prefix", TestKafka.newPrefix())
                .withDefault("topics.partitions", 2)
                .withDefault("processor.state_dir", Program.newDirectory().toString())
                .withDefault("http.host", "127.0.0.1")
                .withDefault("http.port", 0)
                .withDefault("worker.shutdown_grace", "1s");
    }

    /** A second instance on the same topics. It takes its share of the partitions a moment after it is ready. */
    public TestService another() {
        return start(configuration
                .with("processor.state_dir", Program.newDirectory().toString())
                .with("http.port", 0));
    }

    public Configuration configuration() {
        return configuration;
    }

    public Service service() {
        return service;
    }

    public Sessions sessions() {
        return service.sessions();
    }

    /** With no path. */
    public URI url() {
        return service.url();
    }

    public String topic(Topic topic) {
        return configuration.topics().name(topic);
    }

    /** {@code body} may be null. */
    public HttpResponse<String> send(String method, String path, String body) {
        return send(url(), method, path, body);
    }

    public static HttpResponse<String> send(URI base, String method, String path, String body) {
        HttpRequest request = HttpRequest.newBuilder(URI.create(base + path))
                .method(
                        method,
                        body == null ? HttpRequest.BodyPublishers.noBody() : HttpRequest.BodyPublishers.ofString(body))
                .header("Content-Type", "application/json")
                .timeout(TestKafka.PATIENCE)
                .build();
        return TestHttp.CLIENT
                .sendAsync(request, HttpResponse.BodyHandlers.ofString())
                .join();
    }

    /** The body of an answer that must be 200. */
    public JsonNode ok(String method, String path, String body) {
        HttpResponse<String> response = send(method, path, body);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return Json.tree(response.body().getBytes(UTF_8));
    }

    @Override
    public void close() {
        service.close();
    }
}
