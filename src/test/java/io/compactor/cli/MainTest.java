package io.compactor.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MainTest {
    @TempDir
    private Path directory;

    private static void assertOneLine(Invocation run, int exitCode, String expected) {
        assertThat(run.err()).startsWith("compactor: ").contains(expected).hasLineCount(1);
        assertThat(run.out()).isEmpty();
        assertThat(run.exitCode()).isEqualTo(exitCode);
    }

    private String config(String yaml) throws IOException {
        return Files.writeString(directory.resolve("c.yaml"), yaml).toString();
    }

    private static String freePort() {
        return String.valueOf(Ports.free());
    }

    @Test
    void helpListsTheCommandsWithExamples() {
        assertThat(Invocation.of("--help").out()).contains("dev", "serve", "topics", "Examples:", "Exit codes:");
        assertThat(Invocation.of("dev", "--help").out()).contains("--kafka-port", "default: 9092", "--config");
        assertThat(Invocation.of("--version").out()).startsWith("compactor ");
        assertThat(Invocation.of().exitCode()).isEqualTo(2);
    }

    @Test
    void aWrongCommandFlagOrSettingIsOneLine() throws IOException {
        assertOneLine(Invocation.of("serv"), 2, "did you mean serve?");
        assertOneLine(Invocation.of("dev", "--port", "eighty"), 2, "--port");
        assertOneLine(Invocation.of("dev", "--port", "70000"), 2, "port must be from 0 to 65535");
        assertOneLine(Invocation.of("dev", "--config", "no-such.yaml"), 2, "no-such.yaml does not exist");
        assertOneLine(Invocation.of("serve", "--config", config("polcy: {}")), 2, "`polcy` is not a setting");
        assertOneLine(Invocation.of("serve"), 2, "--bootstrap-servers");
    }

    @Test
    void aBusyPortIsOneLine() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String port = String.valueOf(taken.getLocalPort());
            String data = directory.toString();
            assertOneLine(
                    Invocation.of("dev", "--data-dir", data, "--port", port, "--kafka-port", freePort()), 1, "--port");
            assertOneLine(
                    Invocation.of("dev", "--data-dir", data, "--port", "0", "--kafka-port", port), 1, "--kafka-port");
        }
    }

    @Test
    void aDataDirectoryThatIsInUseOrIsAFileIsOneLine() throws IOException {
        try (DataDirectory held = DataDirectory.lock(directory)) {
            assertOneLine(Invocation.of("dev", "--data-dir", held.path().toString()), 1, "in use by another compactor");
        }
        assertOneLine(Invocation.of("dev", "--data-dir", config("")), 1, "it is not a directory");
    }

    @Test
    void anUnreachableBrokerIsOneLine() throws IOException {
        String broker = Ports.LOOPBACK + ":" + freePort();
        String config = config("kafka: {connect_timeout: 1s}");
        assertOneLine(
                Invocation.of(
                        "serve",
                        "--bootstrap-servers",
                        broker,
                        "--config",
                        config,
                        "--port",
                        "0",
                        "--state-dir",
                        directory.toString()),
                1,
                "no Kafka broker answered at " + broker);
        assertOneLine(Invocation.of("topics", "verify", "--bootstrap-servers", "no-port"), 1, "no-port");
    }

    @Test
    void aMalformedLoginIsNamedWithoutItsPassword() throws IOException {
        String config = config("""
                kafka:
                  config:
                    security.protocol: SASL_PLAINTEXT
                    sasl.mechanism: PLAIN
                    sasl.jaas.config: Module required password="a" hunter2;
                """);
        Invocation run = Invocation.of(
                "topics", "verify", "--config", config, "--bootstrap-servers", Ports.LOOPBACK + ":" + freePort());
        assertOneLine(run, 1, "`sasl.jaas.config` is malformed");
        assertThat(run.err()).doesNotContain("hunter2");
    }

    @Test
    void topicsArePrintedAsTheConfigurationWantsThem() throws IOException {
        String config =
                config("{erase_within: 8h, topics: {prefix: a., partitions: 3}, limits: {max_record_bytes: 1000000}}");

        JsonNode topics = new YAMLMapper()
                .readTree(Invocation.of("topics", "--config", config).out());

        assertThat(topics).hasSize(7).allSatisfy(topic -> {
            assertThat(topic.get("name").asText()).startsWith("a.");
            assertThat(topic.get("partitions").asInt()).isEqualTo(3);
            assertThat(topic.get("config").get("max.message.bytes").asInt()).isEqualTo(1_000_000);
        });
        assertThat(topics.get(0).get("config").get("retention.ms").asLong()).isEqualTo(6 * 3_600_000L);
    }
}
