package io.compactor.topology;

import static io.compactor.testing.TestKafka.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.compactor.records.Context;
import io.compactor.session.Sessions;
import io.compactor.testing.TestKafka;
import io.compactor.testing.TestService;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(180)
class InstancesIT {
    private static final String EVENT = "{\"items\": [{\"role\": \"user\", \"content\": \"Hello\"}]}";
    private static final List<String> IDS =
            IntStream.range(0, 8).mapToObj(i -> "s" + i).toList();

    /** Asks without pause until the instance answers, and fails at an answer that is missing or old. */
    private static void assertAnswersOnlyWith(long lastSeq, Sessions sessions, String id) {
        Optional<Context> first = await().atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(1))
                .ignoreException(Sessions.Unavailable.class)
                .until(() -> sessions.read(id, reader -> reader.state(id)), answer -> true);
        assertThat(first).map(Context::lastSeq).contains(lastSeq);
    }

    @Test
    void sessionsMoveToAnInstanceThatJoinsAndAllOfThemWhenTheOtherLeaves() {
        // With this timeout, only leaving the group can hand the partitions over in time.
        TestService first = TestService.start("processor: {failover_timeout: 5m, instance_id: first}", Map.of());
        IDS.forEach(id -> first.ok("POST", "/v1/sessions/" + id + "/events", EVENT));
        try (first;
                TestService second = TestService.start(TestService.configure("", Map.of())
                        .with("topics.prefix", first.configuration().topics().prefix()))) {
            await().atMost(PATIENCE)
                    .ignoreException(Sessions.Unavailable.class)
                    .until(() -> first.sessions().share().partitions().size() == 1
                            && second.sessions().share().partitions().size() == 1);
            assertThat(first.sessions().peers()).containsExactly(second.url());
            for (String id : IDS) {
                boolean atFirst = first.sessions().ownerOf(id).isEmpty();
                TestService owner = atFirst ? first : second;
                TestService other = atFirst ? second : first;
                assertThat(other.sessions().ownerOf(id)).contains(owner.url());
                assertThatThrownBy(() -> other.sessions().read(id, reader -> reader.state(id)))
                        .as("a standby does not answer")
                        .isInstanceOf(Sessions.Unavailable.class);
                assertThat(other.ok("POST", "/v1/sessions/" + id + "/events", EVENT)
                                .get("last_seq")
                                .asInt())
                        .isEqualTo(2);
            }

            first.close();

            IDS.forEach(id -> assertAnswersOnlyWith(2, second.sessions(), id));
            assertThat(second.sessions().peers()).isEmpty();
        }
    }

    @Test
    void timersRunAfterARestoreThoughNoEventComesAndANewerCommandThenStopsTheInstance() throws Exception {
        TestService before = TestService.start("role: processor", Map.of());
        try (before) {
            before.ok("POST", "/v1/sessions/s/events", "{\"policy\": {\"expire_when_idle\": \"3s\"}}");
        }
        try (TestService restored = before.another();
                var producer = TestKafka.producer(Map.of())) {
            assertThat(TestKafka.awaitRecords(restored.topic(Topic.WINDOWS), "s", 1)
                            .get(0)
                            .value())
                    .isNull();

            byte[] newer = {(byte) 0xC0, 2, 0};
            producer.send(new ProducerRecord<>(restored.topic(Topic.COMMANDS), "s".getBytes(UTF_8), newer))
                    .get();

            assertThatThrownBy(restored.service()::awaitEnd)
                    .isInstanceOf(PipelineException.class)
                    .hasMessageStartingWith("a command record has format version 2");
            assertThat(restored.send("GET", "/healthz", null).statusCode()).isEqualTo(503);
            assertThat(restored.send("GET", "/readyz", null).statusCode()).isEqualTo(503);
        }
    }
}
