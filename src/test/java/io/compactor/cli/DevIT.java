package io.compactor.cli;

import static io.compactor.testing.TestKafka.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.compactor.testing.TestService;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The packaged jar, as a process of its own. */
class DevIT {
    private static final String EVENT =
            "{\"event_id\": \"%s\", \"items\": [{\"role\": \"user\", \"content\": \"Private words\"}]}";

    @TempDir
    private Path directory;

    private final int port = Ports.free();
    private final int kafkaPort = Ports.free();
    private final URI url = URI.create("http://127.0.0.1:" + port);
    private Process process;

    @AfterEach
    void kill() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }

    private void start() throws IOException {
        ProcessBuilder dev = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-jar",
                        "target/compactor.jar",
                        "dev",
                        "--port",
                        String.valueOf(port),
                        "--kafka-port",
                        String.valueOf(kafkaPort),
                        "--data-dir",
                        directory.resolve("data").toString())
                .redirectError(directory.resolve("log").toFile());
        dev.environment().remove("JAVA_TOOL_OPTIONS");
        dev.environment().put("COMPACTOR_LOG_FORMAT", "json");
        // Longer than this test's patience: the restarted process must not wait for its old self to be missed.
        dev.environment().put("COMPACTOR_PROCESSOR_FAILOVER_TIMEOUT", "5m");
        process = dev.start();
        await().atMost(PATIENCE)
                .failFast("the process ended", () -> !process.isAlive())
                .ignoreExceptionsMatching(e -> e.getCause() instanceof ConnectException)
                .until(() -> TestService.send(url, "GET", "/readyz", null).statusCode() == 200);
    }

    private String post(String eventId) {
        return TestService.send(url, "POST", "/v1/sessions/s/events", EVENT.formatted(eventId))
                .body();
    }

    @Test
    void itSurvivesAKillAndStopsCleanlyOnASignal() throws Exception {
        start();
        assertThat(post("first")).contains("\"last_seq\":1");
        kill();

        start();
        assertThat(post("first")).contains("\"duplicate\":true");
        assertThat(post("second")).contains("\"last_seq\":2");

        process.destroy();
        assertThat(process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
        assertThat(Files.readAllLines(directory.resolve("log")))
                .anyMatch(line -> line.contains("\"message\":\"Ready: HTTP at " + url))
                .noneMatch(line -> line.contains("Private words"))
                .extracting(line -> Json.tree(line.getBytes(UTF_8)).get("level").asText())
                .containsOnly("INFO");
    }
}
