package io.compactor.topology;

import io.compactor.session.SessionSettings;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.StreamPartitioner;
import org.apache.kafka.streams.state.Stores;

/** The processors and what joins them. {@code topology/description.txt} pins every name, since upgrades rely on them. */
final class SessionTopology {
    static final String STORE = "sessions";
    static final String COMMANDS_OUT = "write-commands";
    static final String UNROUTABLE = "write-unroutable";
    static final String REQUESTS = "write-requests";
    static final String WINDOWS = "write-windows";
    static final String REJECTIONS = "write-rejections";

    private static final String INPUT = "read-input";
    private static final String INTAKE = "intake";
    private static final String COMMANDS_IN = "read-commands";
    private static final String PROCESSOR = "session-processor";

    private SessionTopology() {}

    /** The Java client's own rule, but over the configured count, which a topic that is enlarged does not move. */
    static int partitionOf(byte[] key, int partitions) {
        return Utils.toPositive(Utils.murmur2(key)) % partitions;
    }

    @SuppressWarnings("removal") // The only abstract method of StreamPartitioner is deprecated.
    static Topology build(
            TopicSettings topics,
            SessionSettings settings,
            OwnedPartitions partitions,
            BooleanSupplier inputLags,
            PipelineMetrics metrics) {
        StreamPartitioner<byte[], byte[]> bySession =
                (topic, key, value, count) -> Optional.of(Set.of(partitionOf(key, topics.partitions())));
        return new Topology()
                .addSource(INPUT, topics.name(Topic.EVENTS), topics.name(Topic.RESULTS))
                .addProcessor(INTAKE, () -> new Intake(topics, settings.limits(), metrics), INPUT)
                .addSink(COMMANDS_OUT, topics.name(Topic.COMMANDS), bySession, INTAKE)
                .addSink(UNROUTABLE, topics.name(Topic.REJECTED), INTAKE)
                .addSource(COMMANDS_IN, topics.name(Topic.COMMANDS))
                .addProcessor(
                        PROCESSOR,
                        () -> new SessionProcessor(topics, settings, partitions, inputLags, metrics),
                        COMMANDS_IN)
                .addStateStore(
                        Stores.keyValueStoreBuilder(partitions.databases(), Serdes.Bytes(), Serdes.ByteArray()),
                        PROCESSOR)
                .addSink(REQUESTS, topics.name(Topic.REQUESTS), PROCESSOR)
                .addSink(WINDOWS, topics.name(Topic.WINDOWS), bySession, PROCESSOR)
                .addSink(REJECTIONS, topics.name(Topic.REJECTED), PROCESSOR);
    }
}
