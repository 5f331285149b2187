package io.compactor.cli;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.compactor.cli.config.LogSettings;
import io.compactor.cli.config.Role;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigurationTest {
    @TempDir
    private Path directory;

    @Test
    void flagsOverrideVariablesWhichOverrideTheFile() throws IOException {
        Path file =
                Files.writeString(directory.resolve("c.yaml"), "topics: {prefix: file-, partitions: 3, create: false}");
        Map<String, String> variables =
                Map.of("COMPACTOR_TOPICS_PREFIX", "variable-", "COMPACTOR_TOPICS_PARTITIONS", "5");

        var topics = Configuration.load(file, variables, Map.of("topics.prefix", "flag-"))
                .topics();

        assertThat(topics.prefix()).isEqualTo("flag-");
        assertThat(topics.partitions()).isEqualTo(5);
        assertThat(topics.create()).isFalse();
    }

    @Test
    void variablesReachListsDurationsAndTheEntriesOfMaps() {
        Configuration configuration = Configuration.parse(
                "summarizers: {My-Model: {base_url: 'http://127.0.0.1:1/v1'}}",
                Map.of(
                        "COMPACTOR_SUMMARIZERS_MY_MODEL_CONTEXT_WINDOW", "9000",
                        "COMPACTOR_SUMMARIZERS_DEFAULT_BASE_URL", "http://127.0.0.1:2/v1",
                        "COMPACTOR_POLICY_KEEP_TOOL_OUTPUTS", "[read, plan]",
                        "COMPACTOR_POLICY_SUMMARY_INSTRUCTIONS", "keep: all #ids",
                        "COMPACTOR_PROCESSOR_INSTANCE_ID", "007",
                        "COMPACTOR_ERASE_WITHIN", "12h",
                        "COMPACTOR_HTTP_PORT", "81",
                        "COMPACTOR_LOG_LEVEL", "off",
                        "COMPACTOR_ROLE", ""));

        assertThat(configuration.summarizers()).containsOnlyKeys("My-Model", "default");
        assertThat(configuration.summarizers().get("My-Model").contextWindow()).isEqualTo(9000);
        assertThat(configuration.sessions().defaults().keepToolOutputs()).containsExactly("read", "plan");
        assertThat(configuration.sessions().defaults().summaryInstructions()).isEqualTo("keep: all #ids");
        assertThat(configuration.pipeline().processor().instanceId()).isEqualTo("007");
        assertThat(configuration.pipeline().eraseWithin()).isEqualTo(Duration.ofHours(12));
        assertThat(configuration.http().port()).isEqualTo(81);
        assertThat(configuration.log().level()).isEqualTo(LogSettings.Level.OFF);
        assertThat(configuration.role()).isEqualTo(Role.ALL);
    }

    @Test
    void kafkaPropertiesComeFromVariablesAndFilesAndAreNeverPrinted() throws IOException {
        Path secret = Files.writeString(directory.resolve("jaas"), "\uFEFFhunter2\r\n");
        var kafka = Configuration.parse(
                        "kafka: {config: {linger.ms: 5, client.rack: a}, config_files: {sasl.jaas.config: '%s'}}"
                                .formatted(secret),
                        Map.of("KAFKA_CLIENT_RACK", "b", "KAFKA_BOOTSTRAP_SERVERS", "127.0.0.1:1"))
                .kafka();

        assertThat(kafka.clientProperties())
                .containsEntry("linger.ms", "5")
                .containsEntry("client.rack", "b")
                .containsEntry("sasl.jaas.config", "hunter2")
                .containsEntry("bootstrap.servers", "127.0.0.1:1");
        assertThat(kafka.toString()).doesNotContain("hunter2");
    }

    @Test
    void aMisspelledVariableIsRefusedButNotThoseOfKubernetesOrOfSecrets() {
        assertThatThrownBy(() -> Configuration.parse("", Map.of("COMPACTOR_POLICY_WINDOW", "1")))
                .hasMessage("the variable COMPACTOR_POLICY_WINDOW names no setting");

        Configuration configuration = Configuration.parse(
                "http: {tokens: [{token_env: COMPACTOR_HTTP_TOKEN}]}",
                Map.of(
                        "COMPACTOR_PORT", "tcp://10.0.0.1:80",
                        "COMPACTOR_WORKER_SERVICE_HOST", "10.0.0.2",
                        "COMPACTOR_HTTP_TOKEN", "secret"));
        assertThat(configuration.http().port()).isEqualTo(8080);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
                    polcy: {}                                  | `polcy` is not a setting
                    policy: {window: 1}                        | `policy.window` is not a setting
                    http: {tokens: [{token: hunter2}]}         | `http.tokens[0].token` is not a setting
                    summarizers: {a: {api_key: hunter2}}       | `summarizers.a.api_key` is not a setting
                    summarizers: {a: {model: m}}               | base_url
                    summarizers: [a]                           | `summarizers` must be a mapping
                    processor: {threads: many}                 | `processor.threads` must be a whole number
                    processor: {threads: 1.5}                  | `processor.threads` must be a whole number
                    processor: {threads: 99999999999}          | `processor.threads` is too large
                    processor: {threads: 0}                    | `threads` must be from 1 to 256
                    processor: {commit_interval: 5}            | `processor.commit_interval` must be a duration
                    processor: {advertised_host: 'http://a:1'} | `advertised_host` must be a host name
                    topics: {prefix: 'a b'}                    | `prefix` may have
                    topics: {create: perhaps}                  | `topics.create` must be true or false
                    topics: 3                                  | `topics` must be a mapping
                    role: boss                                 | `role` must be one of all, processor, worker
                    erase_within: 1s                           | `erase_within` must be at least
                    limits: {max_record_bytes: 10}             | max_record_bytes must be at least
                    policy: {target_percent: 90}               | `target_percent` must be less than
                    policy: {summarizer: missing}              | `missing` is not configured
                    kafka: {config: {isolation.level: x}}      | `isolation.level` is set by the service
                    kafka: {config: {producer.acks: 1}}        | `producer.acks` is set by the service
                    kafka: {config_files: {a: no-such-file}}   | cannot read no-such-file
                    kafka: {config: {a: hunter2: b}}           | line 1: not valid YAML
                    {role: all, role: worker}                  | Duplicate field 'role'
                    {role: &a all, topics: {prefix: *a}}       | aliases are not supported
                    just text                                  | must hold one mapping
                    """)
    void aBadSettingIsRefusedByNameOnOneLine(String yaml, String expected) {
        assertThatThrownBy(() -> Configuration.parse(yaml, Map.of()))
                .isInstanceOf(CommandFailure.class)
                .hasMessageContaining(expected)
                .message()
                .hasLineCount(1)
                .doesNotContain("hunter2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "# nothing\n", "---\n", "{}", "policy:\nsummarizers:\nhttp:\nrole:\n"})
    void whatSaysNothingGivesTheDefaults(String yaml) {
        assertThat(Configuration.parse(yaml, Map.of()).sessions().defaults().contextWindow())
                .isEqualTo(200_000);
    }

    @Test
    void aFileReadsTheSameWithAByteOrderMarkCrlfOrUtf16() throws IOException {
        String text = "\uFEFF\r\npolicy:\r\n\r\n  summary_instructions: Grüße\r\n";
        for (byte[] saved : List.of(text.getBytes(UTF_8), text.getBytes(UTF_16LE))) {
            Path file = Files.write(directory.resolve("c.yaml"), saved);
            assertThat(Configuration.load(file, Map.of()).sessions().defaults().summaryInstructions())
                    .isEqualTo("Grüße");
        }
    }

    @Test
    void theEmbeddedBrokerGetsNoneOfAClustersSecurityOrReplication() {
        Configuration configuration = Configuration.parse(
                        "topics: {replication_factor: 3, create: false}",
                        Map.of("KAFKA_SECURITY_PROTOCOL", "SASL_SSL", "KAFKA_LINGER_MS", "1"))
                .onEmbeddedBroker("127.0.0.1:1");

        assertThat(configuration.kafka().config()).containsKey("linger.ms").doesNotContainKey("security.protocol");
        assertThat(configuration.topics().replicationFactor()).isOne();
        assertThat(configuration.topics().create()).isTrue();
    }
}
