package io.compactor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.cli.Ports;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** One real {@code compactor dev} with tokens, for the whole JVM. Tests keep apart by session id. */
public final class DevProcess {
    public static final String ADMIN = "admin-token-for-the-tests";
    /** Reaches only {@code acme/}, and may only read. */
    public static final String ACME_READER = "reader-token-for-the-tests";

    private static DevProcess shared;

    public final String url;
    public final String brokers;
    public final Path adminTokenFile;

    private DevProcess() throws IOException {
        Path directory = Program.newDirectory();
        adminTokenFile = Files.writeString(directory.resolve("token"), ADMIN + "\n");
        Path config = Files.writeString(
                directory.resolve("compactor.yaml"),
                "http: {tokens: [{token_env: ADMIN}, {token_env: READER, prefix: acme/, scope: read}]}");
        int kafkaPort = Ports.free();
        Program dev = Program.compactor(
                Map.of("ADMIN", ADMIN, "READER", ACME_READER),
                "dev",
                "--port=0",
                "--kafka-port=" + kafkaPort,
                "--data-dir=" + directory.resolve("data"),
                "--config=" + config);
        Runtime.getRuntime().addShutdownHook(new Thread(dev::close));
        url = dev.awaitOutput("Ready: HTTP at (\\S+),");
        brokers = "127.0.0.1:" + kafkaPort;
    }

    public static synchronized DevProcess shared() {
        if (shared == null) {
            try {
                shared = new DevProcess();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return shared;
    }

    public static Map<String, String> message(String role, String text) {
        return Map.of("role", role, "content", text);
    }

    /** Applies an event, and waits for the summaries that it causes. */
    public JsonNode post(String session, Object event) {
        return ok(send("POST", session, "/events?wait=settled", event));
    }

    public JsonNode get(String session, String route) {
        return ok(send("GET", session, route, null));
    }

    /** As the administrator. {@code body} may be null. */
    public HttpResponse<String> send(String method, String session, String route, Object body) {
        String id = URLEncoder.encode(session, UTF_8).replace("+", "%20");
        HttpRequest request = HttpRequest.newBuilder(URI.create(url + "/v1/sessions/" + id + route))
                .method(method, HttpRequest.BodyPublishers.ofByteArray(body == null ? new byte[0] : Json.bytes(body)))
                .header("Authorization", "Bearer " + ADMIN)
                .timeout(TestKafka.PATIENCE)
                .build();
        return TestHttp.CLIENT
                .sendAsync(request, HttpResponse.BodyHandlers.ofString())
                .join();
    }

    private static JsonNode ok(HttpResponse<String> response) {
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return Json.tree(response.body().getBytes(UTF_8));
    }
}
