package io.compactor.topology;

import io.compactor.Internal;
import io.compactor.records.KafkaClients;
import io.compactor.session.SessionSettings;
import io.compactor.topology.internals.Pacing;
import io.compactor.topology.routing.Routing;
import io.compactor.topology.store.Erasure;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.processor.WallclockTimestampExtractor;
import org.apache.kafka.streams.state.HostInfo;
import org.jspecify.annotations.Nullable;

/** All that the pipeline takes from the configuration, and the properties of its clients that follow from it. */
public record PipelineSettings(
        KafkaSettings kafka,
        TopicSettings topics,
        ProcessorSettings processor,
        SessionSettings sessions,
        Duration eraseWithin) {
    private static final int BATCH_BYTES = 128 * 1024;
    private static final String HEARTBEAT = "heartbeat.interval.ms";
    private static final Duration LONGEST_TRANSACTION = Duration.ofSeconds(10);

    public List<TopicSpec> topicSpecs() {
        return TopicSpec.all(topics, sessions.limits(), eraseWithin);
    }

    Erasure erasure() {
        return new Erasure(eraseWithin, kafka, topics);
    }

    /** The lease for reads ends before the brokers can give a silent instance's partitions away. */
    Duration lease() {
        return processor.failoverTimeout().minus(heartbeat().multipliedBy(2));
    }

    /** The heartbeat also decides how soon an instance hears of a rebalance. A long one would leave no lease. */
    private Duration heartbeat() {
        Object wanted =
                ConfigDef.parseType(HEARTBEAT, kafka.config().getOrDefault(HEARTBEAT, "500"), ConfigDef.Type.INT);
        return Duration.ofMillis(
                Math.min((int) wanted, processor.failoverTimeout().toMillis() / 6));
    }

    /** The properties of the producer that writes submitted events. */
    @Internal
    public Map<String, Object> submitProperties() {
        Map<String, Object> properties = producerProperties();
        properties.putIfAbsent("client.id", topics.applicationId() + "-http");
        properties.putIfAbsent("linger.ms", 0);
        properties.putIfAbsent("retry.backoff.ms", 10);
        // A caller is better served by a quick 503 than by waiting for room in the buffer.
        properties.put("max.block.ms", 2_000);
        return properties;
    }

    Map<String, Object> streamsProperties(@Nullable HostInfo self, RocksDbMemory memory) {
        Map<String, Object> properties = producerProperties();
        properties.putIfAbsent(
                "poll.ms", Math.min(100, processor.commitInterval().toMillis()));
        KafkaClients.boundedPolls(sessions.limits()).forEach(properties::putIfAbsent);
        // A transaction that starts before the last one's markers are written is told to try again.
        properties.putIfAbsent("producer.retry.backoff.ms", properties.getOrDefault("retry.backoff.ms", 10));
        properties.put(HEARTBEAT, (int) heartbeat().toMillis());
        // Events and results need no common order, so neither waits for the other.
        properties.putIfAbsent("max.task.idle.ms", -1);
        properties.putIfAbsent("probing.rebalance.interval.ms", 60_000);
        properties.putIfAbsent(
                "state.cleanup.delay.ms", erasure().abandonedStateAge().toMillis());

        properties.put("application.id", topics.applicationId());
        properties.put("processing.guarantee", "exactly_once_v2");
        properties.put("enable.transactional.statestores", true);
        properties.put("default.interactive.query.isolation.level", "READ_COMMITTED");
        // Under the `streams` protocol a static member cannot restart, and no replica is warmed before a move.
        properties.put("group.protocol", "classic");
        properties.put("default.key.serde", Serdes.ByteArraySerde.class);
        properties.put("default.value.serde", Serdes.ByteArraySerde.class);
        properties.put("default.timestamp.extractor", WallclockTimestampExtractor.class);
        properties.put("statestore.cache.max.bytes", 0);
        properties.put("state.dir", processor.stateDir().toString());
        properties.put("state.cleanup.dir.max.age.ms", erasure().staleStateAge().toMillis());
        properties.put("rocksdb.config.setter", RocksDbMemory.Setter.class);
        properties.put(RocksDbMemory.PROPERTY, memory);
        properties.put("num.stream.threads", processor.threads());
        properties.put("num.standby.replicas", processor.standbyReplicas());
        properties.put("commit.interval.ms", processor.commitInterval().toMillis());
        properties.put("default.client.supplier", Pacing.Clients.class);
        properties.put("session.timeout.ms", (int) processor.failoverTimeout().toMillis());
        // A silent instance's open transaction holds up every reader, so it lasts no longer than its partitions do.
        properties.putIfAbsent("transaction.timeout.ms", (int) Math.min(
                LONGEST_TRANSACTION.toMillis(), processor.failoverTimeout().toMillis()));
        if (processor.instanceId() != null) {
            properties.put("group.instance.id", processor.instanceId());
        }
        if (self != null) {
            properties.put("application.server", Routing.address(self));
        }
        return properties;
    }

    private Map<String, Object> producerProperties() {
        int largest = sessions.limits().maxRecordBytes();
        Map<String, Object> properties = kafka.clientProperties();
        properties.putIfAbsent("compression.type", "zstd");
        properties.putIfAbsent("compression.zstd.level", 1);
        properties.putIfAbsent("batch.size", BATCH_BYTES);
        properties.putIfAbsent("buffer.memory", Math.max(64L << 20, 4L * largest));
        properties.put("max.request.size", largest);
        return properties;
    }
}
