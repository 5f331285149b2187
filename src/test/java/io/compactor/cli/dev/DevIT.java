package io.compactor.cli.dev;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.cli.Ports;
import io.compactor.testing.Program;
import io.compactor.testing.TestService;
import io.compactor.transcript.Json;
import java.net.URI;
import java.nio.file.Path;
import java.util.Map;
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
    private Program dev;

    @AfterEach
    void kill() {
        dev.close();
    }

    private void start() {
        // Longer than this test's patience: the restarted process must not wait for its old self to be missed.
        String failoverTimeout = "5m";
        dev = Program.isolated(
                directory,
                Map.of("COMPACTOR_LOG_FORMAT", "json", "COMPACTOR_PROCESSOR_FAILOVER_TIMEOUT", failoverTimeout),
                Program.compactorCommand(
                        "dev", "--port", port, "--kafka-port", kafkaPort, "--data-dir", directory.resolve("data")));
        dev.awaitReady(url);
    }

    private String post(String eventId) {
        return TestService.send(url, "POST", "/v1/sessions/s/events", EVENT.formatted(eventId))
                .body();
    }

    @Test
    void itSurvivesAKillAndStopsCleanlyOnASignal() {
        start();
        assertThat(post("first")).contains("\"last_seq\":1");
        kill();

        start();
        assertThat(post("first")).contains("\"duplicate\":true");
        assertThat(post("second")).contains("\"last_seq\":2");

        assertThat(dev.terminate().err().lines())
                .anyMatch(line -> line.contains("\"message\":\"Ready: HTTP at " + url))
                .noneMatch(line -> line.contains("Private words"))
                .extracting(line -> Json.tree(line.getBytes(UTF_8)).get("level").asText())
                .containsOnly("INFO");
    }
}
