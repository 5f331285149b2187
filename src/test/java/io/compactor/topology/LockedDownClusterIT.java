package io.compactor.topology;

import static io.compactor.testing.TestKafka.PATIENCE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.cli.Configuration;
import io.compactor.cli.Service;
import io.compactor.testing.TestKafka;
import io.compactor.testing.TestService;
import io.compactor.topology.store.ProcessedCommands;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A processor and a worker apart, each with only its documented rights. Their {@code erase_within} is a few seconds. */
class LockedDownClusterIT {
    @TempDir
    private static Path directory;

    private static LockedDownBroker broker;
    private static TestService processor;
    private static TestService worker;

    @BeforeAll
    static void start() throws Exception {
        broker = new LockedDownBroker(directory);
        create(broker.as("creator"));
        worker = TestService.start(broker.as("worker").with("role", "worker"));
        processor = TestService.start(broker.as("processor").with("role", "processor"));
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable part : new AutoCloseable[] {processor, worker, broker}) {
            if (part != null) {
                part.close();
            }
        }
    }

    private static void create(Configuration configuration) {
        try (Cluster cluster = Cluster.connect(configuration.kafka(), configuration.topics())) {
            cluster.create(configuration.pipeline().topicSpecs());
        }
    }

    private static String turn(String question, String answer) {
        return "{\"items\": [{\"role\": \"user\", \"content\": \"%s\"}, {\"role\": \"assistant\", \"content\": \"%s\"}]}"
                .formatted(question, answer);
    }

    @Test
    void aSessionManyTimesLargerThanARecordIsCompacted() {
        String path = "/v1/sessions/large/events?wait=settled";
        processor.ok("POST", path, "{\"policy\": {\"context_window\": 10000000}}");
        JsonNode context = null;
        for (int i = 0; i < 8; i++) {
            context = processor.ok("POST", path, turn("Question " + i, "A long answer. ".repeat(20_000)));
        }

        assertThat(context.get("status").asText()).isEqualTo("ok");
        assertThat(context.at("/checkpoint/summarized_through").asInt()).isPositive();
        String tooLarge = turn("Question", "x".repeat(LockedDownBroker.LARGEST_RECORD));
        assertThat(processor.send("POST", path, tooLarge).statusCode()).isEqualTo(413);
    }

    @Test
    void theRightToDeleteCommandsIsOptional() {
        processor.ok("POST", "/v1/sessions/commanded/events", turn("Question", "Answer"));
        Configuration configuration = processor.configuration();
        var commands = new ProcessedCommands(configuration.kafka(), configuration.topics());

        assertThatCode(() -> commands.delete(List.of(0, 1))).doesNotThrowAnyException();
    }

    @Test
    void aWorkerServesOnlyHealthAndMetrics() {
        assertThat(worker.send("GET", "/healthz", null).statusCode()).isEqualTo(200);
        assertThat(worker.send("GET", "/readyz", null).statusCode()).isEqualTo(200);
        assertThat(worker.send("GET", "/metrics", null).body()).contains("jvm_memory_used_bytes");
        assertThat(worker.send("GET", "/v1/sessions", null).statusCode()).isEqualTo(404);
    }

    @Test
    void aWrongPasswordAMissingRightAndACapOnRecordsAreEachNamed() throws IOException {
        Configuration stranger = broker.as("processor", "mistyped");
        assertThatThrownBy(() -> Service.start(stranger))
                .hasMessageContaining("cannot authenticate")
                .hasMessageNotContaining("mistyped");
        Configuration unentitled = broker.as("worker");
        assertThatThrownBy(() -> Service.start(unentitled))
                .hasMessageContaining("needs Describe and DescribeConfigs on conversation-events");
        Configuration large =
                broker.as("creator").with("topics.prefix", "co-").with("limits.max_record_bytes", 9 << 20);
        assertThatThrownBy(() -> create(large)).hasMessageContaining("lower `limits.max_record_bytes`");
    }

    @Test
    void deletedTextLeavesEveryFileOfAnIdleInstallation() throws IOException {
        String secret = "Zq8vK2xW7pLm4TnB9cRd";
        String kept = "Hy3sF6uJ1gNe5AoV0wXi";
        Path state = processor.configuration().pipeline().processor().stateDir().resolve("compactor");
        processor.ok("POST", "/v1/sessions/kept/events", turn(kept, "Noted."));
        String path = "/v1/sessions/erased/events?wait=settled";
        processor.ok("POST", path, "{\"policy\": {\"context_window\": 4000}}");
        for (int i = 0; i < 6; i++) {
            processor.ok("POST", path, turn(secret, (secret + " is the answer. ").repeat(30)));
        }
        processor.ok("POST", path, "{\"type\": \"compact\"}");
        processor.send(
                "POST", path, "{\"if_version\": 0, " + turn(secret, "Refused.").substring(1));
        assertThat(filesWith(secret, broker.logs()))
                .extracting(file -> file.getParent().getFileName().toString().replaceFirst("-\\d+$", ""))
                .contains(
                        "compacted-windows",
                        "compactor-sessions-changelog",
                        "conversation-events",
                        "compaction-requests");
        await().atMost(PATIENCE).until(() -> !filesWith(secret, state).isEmpty());

        assertThat(processor.send("DELETE", "/v1/sessions/erased", null).statusCode())
                .isEqualTo(204);

        await().atMost(PATIENCE).untilAsserted(() -> {
            assertThat(filesWith(secret, state)).isEmpty();
            assertThat(filesWith(secret, broker.logs())).isEmpty();
            assertThat(TestKafka.readAll(broker.operator(), "rejected-events")).isEmpty();
        });
        assertThat(TestKafka.readAll(broker.operator(), "compacted-windows"))
                .as("what closes the segments is invisible")
                .allMatch(record -> new String(record.key(), UTF_8).matches("[a-z]+"));
        assertThat(processor.send("GET", "/metrics", null).body())
                .containsPattern("compactor_chore_failures_total\\{chore=\"roll_segments\"} 0")
                .doesNotContain("lag_seconds NaN");
        assertOldLocalStateIsReplacedFromTheChangelog(state, kept);
    }

    private static void assertOldLocalStateIsReplacedFromTheChangelog(Path state, String kept) throws IOException {
        processor.close();
        Path task = state.resolve("1_0");
        Path leftover = Files.createFile(task.resolve("leftover"));
        Files.setLastModifiedTime(task, FileTime.from(Instant.now().minusSeconds(60)));

        processor = TestService.start(processor.configuration());

        assertThat(leftover).doesNotExist();
        assertThat(processor.ok("GET", "/v1/sessions/kept/context", null).toString())
                .contains(kept);
        assertThat(processor.send("GET", "/v1/sessions/erased/context", null).statusCode())
                .isEqualTo(404);
    }

    /** A file that is deleted meanwhile makes it look again, so that nothing is missed that moved to another. */
    private static List<Path> filesWith(String text, Path root) {
        return await().atMost(PATIENCE)
                .ignoreExceptionsMatching(e -> e instanceof IOException || e instanceof UncheckedIOException)
                .until(
                        () -> {
                            List<Path> found = new ArrayList<>();
                            try (Stream<Path> files = Files.walk(root)) {
                                for (Path file :
                                        files.filter(Files::isRegularFile).toList()) {
                                    if (!file.toString().endsWith("index")
                                            && Files.readString(file, ISO_8859_1)
                                                    .contains(text)) {
                                        found.add(file);
                                    }
                                }
                            }
                            return found;
                        },
                        found -> true);
    }
}
