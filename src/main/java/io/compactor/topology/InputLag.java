package io.compactor.topology;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * How far all processors together are behind their input. Offsets cannot tell, since commit markers keep their distance
 * above zero, so this reads the first record that each partition has not processed. One thread measures; any may ask.
 */
final class InputLag implements AutoCloseable {
    static final Duration PERIOD = Duration.ofSeconds(2);

    private static final Duration TOLERATED = Duration.ofSeconds(5);
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final TopicSettings topics;
    private final Admin admin;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private volatile Reading last = new Reading(Double.NaN, Double.NaN, System.nanoTime());

    private record Reading(double seconds, double offsets, long nanoTime) {}

    InputLag(KafkaSettings kafka, TopicSettings topics) {
        this.topics = topics;
        Map<String, Object> properties = kafka.clientProperties();
        properties.put("client.id", topics.applicationId() + "-lag");
        properties.put("default.api.timeout.ms", (int) PATIENCE.toMillis());
        properties.put("request.timeout.ms", (int) PATIENCE.toMillis());
        admin = Admin.create(properties);
        properties.put("isolation.level", "read_committed");
        properties.put("auto.offset.reset", "earliest");
        properties.put("allow.auto.create.topics", false);
        properties.put("max.partition.fetch.bytes", 16 * 1024);
        properties.put("max.poll.records", 1);
        properties.put("fetch.max.wait.ms", 50);
        consumer = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    /** True also when nobody knows, so that no session expires while its next event waits in a topic. */
    boolean lags() {
        Reading reading = last;
        return Double.isNaN(reading.seconds())
                || reading.seconds() > TOLERATED.toSeconds()
                || System.nanoTime() - reading.nanoTime()
                        > PERIOD.plus(TOLERATED).toNanos();
    }

    /** The age of the oldest record that waits; NaN before the first measurement. */
    double seconds() {
        return last.seconds();
    }

    double offsets() {
        return last.offsets();
    }

    void measure() {
        long started = System.nanoTime();
        List<TopicPartition> input = Stream.of(Topic.EVENTS, Topic.RESULTS, Topic.COMMANDS)
                .flatMap(topic -> consumer.partitionsFor(topics.name(topic)).stream())
                .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
                .toList();
        Map<TopicPartition, Long> ends = consumer.endOffsets(input);
        Map<TopicPartition, OffsetAndMetadata> done = Cluster.get(
                admin.listConsumerGroupOffsets(topics.applicationId()).partitionsToOffsetAndMetadata());
        consumer.assign(input);
        consumer.pause(input);
        Set<TopicPartition> behind = new HashSet<>();
        for (TopicPartition partition : input) {
            OffsetAndMetadata committed = done.get(partition);
            consumer.seek(partition, committed != null ? committed.offset() : 0);
            if (distance(partition, ends) > 0) {
                behind.add(partition);
            }
        }
        consumer.resume(behind);
        long oldest = Long.MAX_VALUE;
        long offsets = 0;
        while (!behind.isEmpty()) {
            if (System.nanoTime() - started > PATIENCE.toNanos()) {
                throw new TimeoutException("no answer for " + behind);
            }
            ConsumerRecords<byte[], byte[]> first = consumer.poll(Duration.ofMillis(10));
            for (TopicPartition partition : first.partitions()) {
                oldest = Math.min(oldest, first.records(partition).get(0).timestamp());
                offsets += Math.max(0, distance(partition, ends)) + 1;
            }
            List<TopicPartition> known = behind.stream()
                    .filter(partition -> first.partitions().contains(partition) || distance(partition, ends) <= 0)
                    .toList();
            consumer.pause(known);
            known.forEach(behind::remove);
        }
        consumer.unsubscribe();
        last = new Reading(Math.max(0, System.currentTimeMillis() - oldest) / 1000.0, (double) offsets, started);
    }

    private long distance(TopicPartition partition, Map<TopicPartition, Long> ends) {
        return Objects.requireNonNull(ends.get(partition)) - consumer.position(partition);
    }

    /** Only once no measurement runs. */
    @Override
    public void close() {
        admin.close(Duration.ZERO);
        consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
}
