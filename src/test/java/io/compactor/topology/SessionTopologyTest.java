package io.compactor.topology;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.compactor.session.MemoryStore;
import io.compactor.session.NewerFormatException;
import io.compactor.session.SessionSettings;
import io.compactor.session.Sessions;
import io.compactor.topology.metrics.PipelineMetrics;
import io.compactor.topology.routing.OwnedPartition;
import io.compactor.topology.routing.OwnedPartitions;
import io.compactor.topology.routing.Waiters;
import io.compactor.topology.store.PartitionCount;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyTestDriver;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SessionTopologyTest {
    private static final TopicSettings TOPICS = TopicSettings.of("", 1, null, true);
    private static final String EXPIRING =
            "{\"policy\": {\"expire_when_idle\": \"1m\"}, \"items\": [{\"role\": \"user\", \"content\": \"Hi\"}]}";

    @TempDir
    private Path directory;

    @AutoClose
    private final Waiters waiters = new Waiters(10);

    private final AtomicBoolean lags = new AtomicBoolean();

    private Topology topology(OwnedPartitions partitions) {
        PipelineMetrics metrics = new PipelineMetrics(new SimpleMeterRegistry());
        return new SessionTopology(TOPICS, SessionSettings.DEFAULT, partitions, new GoalPreparer(1), lags::get, metrics)
                .build();
    }

    private TopologyTestDriver drive(OwnedPartitions partitions, Instant now) {
        Properties properties = new Properties();
        properties.put("application.id", TOPICS.applicationId());
        properties.put("state.dir", directory.toString());
        properties.put("default.key.serde", Serdes.ByteArraySerde.class);
        properties.put("default.value.serde", Serdes.ByteArraySerde.class);
        return new TopologyTestDriver(topology(partitions), properties, now);
    }

    private static void send(TopologyTestDriver driver, Topic topic, String key, byte[] value) {
        driver.createInputTopic(TOPICS.name(topic), new ByteArraySerializer(), new ByteArraySerializer())
                .pipeInput(key.getBytes(UTF_8), value);
    }

    private static long count(TopologyTestDriver driver, Topic topic) {
        return driver.createOutputTopic(TOPICS.name(topic), new ByteArrayDeserializer(), new ByteArrayDeserializer())
                .getQueueSize();
    }

    private OwnedPartitions partitions() {
        return new OwnedPartitions(waiters, Duration.ofHours(1));
    }

    @Test
    void theTopologyIsTheOneThatIsReleased() throws IOException {
        String described = topology(partitions()).describe().toString();
        assertThat(described)
                .as("renaming a store or a topic, or reordering the sub-topologies, breaks upgrades")
                .isEqualToIgnoringWhitespace(Files.readString(Path.of("topology", "description.txt")));
        assertThat(TOPICS.name(Topic.CHANGELOG))
                .isEqualTo(TOPICS.applicationId() + "-" + SessionTopology.STORE + "-changelog");
    }

    @Test
    void aSessionStaysInThePartitionWhereItWasStored() {
        assertThat(SessionTopology.partitionOf("s-42".getBytes(UTF_8), 12)).isEqualTo(5);
        assertThat(SessionTopology.partitionOf("会话/1".getBytes(UTF_8), 12)).isEqualTo(4);
    }

    @Test
    void noSessionExpiresWhileTheInputLags() {
        try (TopologyTestDriver driver = drive(partitions(), Instant.now())) {
            send(driver, Topic.EVENTS, "s", EXPIRING.getBytes(UTF_8));
            lags.set(true);
            driver.advanceWallClockTime(Duration.ofMinutes(2));
            assertThat(count(driver, Topic.WINDOWS)).isZero();

            lags.set(false);
            driver.advanceWallClockTime(Duration.ofMinutes(2));
            assertThat(count(driver, Topic.WINDOWS)).isOne();
        }
    }

    @Test
    void anOwnerWhoseLeaseHasRunOutDoesNotAnswer() {
        OwnedPartitions partitions = new OwnedPartitions(waiters, Duration.ZERO);
        try (TopologyTestDriver driver = drive(partitions, Instant.now())) {
            send(driver, Topic.EVENTS, "s", EXPIRING.getBytes(UTF_8));
            OwnedPartition owned = partitions.find(0).orElseThrow();
            assertThatThrownBy(() -> owned.read(reader -> reader.state("s"))).isInstanceOf(Sessions.Unavailable.class);
        }
    }

    @Test
    void aStoreThatHasClosedIsUnavailableRatherThanEmpty() {
        OwnedPartitions partitions = partitions();
        OwnedPartition owned;
        try (TopologyTestDriver driver = drive(partitions, Instant.now())) {
            send(driver, Topic.EVENTS, "s", EXPIRING.getBytes(UTF_8));
            owned = partitions.find(0).orElseThrow();
            assertThat(owned.read(reader -> reader.state("s")).orElseThrow().lastSeq())
                    .isOne();
        }
        assertThat(partitions.all()).isEmpty();
        assertThatThrownBy(() -> owned.read(reader -> reader.state("s"))).isInstanceOf(Sessions.Unavailable.class);
    }

    @Test
    void aRecordThatStraysOntoTheCommandTopicIsRejectedAndAnEmptyCommandIsNot() {
        try (TopologyTestDriver driver = drive(partitions(), Instant.now())) {
            send(driver, Topic.COMMANDS, "", CommandRecord.empty());
            assertThat(count(driver, Topic.REJECTED)).isZero();
            send(driver, Topic.COMMANDS, "s", EXPIRING.getBytes(UTF_8));
            assertThat(count(driver, Topic.REJECTED)).isOne();
        }
    }

    @Test
    void aStoreRemembersItsPartitionCountInBytesThatNeverChange() {
        MemoryStore store = new MemoryStore();
        byte[] key = HexFormat.of().parseHex("ff70");
        new PartitionCount(store, 12).remember();

        assertThat(store.get(key)).asHexString().isEqualTo("010000000C");
        assertThatThrownBy(() -> new PartitionCount(store, 24)).hasMessageContaining("stored in 12 partitions");
        store.put(key, new byte[] {2});
        assertThatThrownBy(() -> new PartitionCount(store, 12)).isInstanceOf(NewerFormatException.class);
    }
}
