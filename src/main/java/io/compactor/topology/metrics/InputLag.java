package io.compactor.topology.metrics;

import io.compactor.topology.KafkaSettings;
import io.compactor.topology.Topic;
import io.compactor.topology.TopicSettings;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutionException;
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
public final class InputLag implements AutoCloseable {
    public static final Duration PERIOD = Duration.ofSeconds(2);

    private static final Duration TOLERATED_LAG = Duration.ofSeconds(5);
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final TopicSettings topics;
    private final Admin admin;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private volatile Reading last = new Reading(Double.NaN, Double.NaN, System.nanoTime());

    /** While the topics end here, nothing waits, and an idle instance need ask no more. */
    private Map<TopicPartition, Long> endsWhenCaughtUp = Map.of();

    private record Reading(double seconds, double offsets, long nanoTime) {}

    public InputLag(KafkaSettings kafka, TopicSettings topics) {
        this.topics = topics;
        Map<String, Object> properties = kafka.clientProperties();
        properties.put("client.id", topics.applicationId() + "-lag");
        properties.put("default.api.timeout.ms", (int) TIMEOUT.toMillis());
        properties.put("request.timeout.ms", (int) TIMEOUT.toMillis());
        admin = Admin.create(properties);
        properties.put("isolation.level", "read_committed");
        properties.put("auto.offset.reset", "earliest");
        properties.put("allow.auto.create.topics", false);
        properties.put("max.partition.fetch.bytes", 16 * 1024);
        properties.put("max.poll.records", 1);
        properties.put("fetch.max.wait.ms", 50);
        consumer = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    /** An unknown lag counts as lag, so that no session expires while its next event waits in a topic. */
    public boolean lags() {
        Reading reading = last;
        return Double.isNaN(reading.seconds())
                || reading.seconds() > TOLERATED_LAG.toSeconds()
                || System.nanoTime() - reading.nanoTime()
                        > PERIOD.plus(TOLERATED_LAG).toNanos();
    }

    /** The age of the oldest record that waits; NaN before the first measurement. */
    double seconds() {
        return last.seconds();
    }

    double offsets() {
        return last.offsets();
    }

    public void measure() throws InterruptedException, ExecutionException {
        long started = System.nanoTime();
        List<TopicPartition> input = Stream.of(Topic.EVENTS, Topic.RESULTS, Topic.COMMANDS)
                .flatMap(topic -> consumer.partitionsFor(topics.name(topic)).stream())
                .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
                .toList();
        Map<TopicPartition, Long> ends = consumer.endOffsets(input);
        if (ends.equals(endsWhenCaughtUp)) {
            last = new Reading(0, 0, started);
            return;
        }
        Map<TopicPartition, OffsetAndMetadata> done = admin.listConsumerGroupOffsets(topics.applicationId())
                .partitionsToOffsetAndMetadata()
                .get();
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
            if (System.nanoTime() - started > TIMEOUT.toNanos()) {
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
        // The partitions stay assigned, and so their metadata is not fetched again.
        endsWhenCaughtUp = offsets == 0 ? ends : Map.of();
        last = new Reading(Math.max(0, System.currentTimeMillis() - oldest) / 1000.0, (double) offsets, started);
    }

    private long distance(TopicPartition partition, Map<TopicPartition, Long> ends) {
        return Objects.requireNonNull(ends.get(partition)) - consumer.position(partition);
    }

    /** The caller must first stop the measurements. */
    @Override
    public void close() {
        admin.close(Duration.ZERO);
        consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
}
