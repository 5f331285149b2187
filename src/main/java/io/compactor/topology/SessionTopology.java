package io.compactor.topology;

import io.compactor.Internal;
import io.compactor.session.SessionSettings;
import io.compactor.topology.metrics.PipelineMetrics;
import io.compactor.topology.routing.OwnedPartitions;
import io.compactor.topology.store.Databases;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.StreamPartitioner;
import org.apache.kafka.streams.state.Stores;

/** The processors and what joins them. {@code topology/description.txt} pins every name, since upgrades rely on them. */
@Internal
public record SessionTopology(
        TopicSettings topics,
        SessionSettings settings,
        OwnedPartitions partitions,
        GoalPreparer preparer,
        BooleanSupplier inputLags,
        PipelineMetrics metrics) {
    static final String STORE = Databases.NAME;
    static final String COMMANDS_OUT = "write-commands";
    static final String UNROUTABLE = "write-unroutable";
    static final String REQUESTS = "write-requests";
    static final String WINDOWS = "write-windows";
    static final String REJECTIONS = "write-rejections";

    private static final String INPUT = "read-input";
    private static final String INTAKE = "intake";
    private static final String COMMANDS_IN = "read-commands";
    private static final String PROCESSOR = "session-processor";

    /** Partitions as the Java client does, but by the configured count, so that enlarging a topic moves no key. */
    public static int partitionOf(byte[] key, int partitions) {
        return Utils.toPositive(Utils.murmur2(key)) % partitions;
    }

    @SuppressWarnings("removal") // The only abstract method of StreamPartitioner is deprecated.
    Topology build() {
        StreamPartitioner<byte[], byte[]> bySession =
                (topic, key, value, count) -> Optional.of(Set.of(partitionOf(key, topics.partitions())));
        return new Topology()
                .addSource(INPUT, topics.name(Topic.EVENTS), topics.name(Topic.RESULTS))
                .addProcessor(INTAKE, () -> new Intake(topics, settings.limits(), metrics), INPUT)
                .addSink(COMMANDS_OUT, topics.name(Topic.COMMANDS), bySession, INTAKE)
                .addSink(UNROUTABLE, topics.name(Topic.REJECTED), INTAKE)
                .addSource(COMMANDS_IN, topics.name(Topic.COMMANDS))
                .addProcessor(PROCESSOR, () -> new SessionProcessor(this), COMMANDS_IN)
                .addStateStore(
                        Stores.keyValueStoreBuilder(partitions.databases(), Serdes.Bytes(), Serdes.ByteArray()),
                        PROCESSOR)
                .addSink(REQUESTS, topics.name(Topic.REQUESTS), PROCESSOR)
                .addSink(WINDOWS, topics.name(Topic.WINDOWS), bySession, PROCESSOR)
                .addSink(REJECTIONS, topics.name(Topic.REJECTED), PROCESSOR);
    }
}
