package io.compactor.topology.store;

import io.compactor.topology.KafkaSettings;
import io.compactor.topology.Topic;
import io.compactor.topology.TopicSettings;
import io.compactor.topology.internals.Database;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.rocksdb.RocksDBException;

/**
 * Makes deleted text disappear within {@code erase_within}. The topics' settings are not enough: neither Kafka nor
 * RocksDB compacts what nobody writes to, so an idle installation would keep that text for ever.
 */
public record Erasure(Duration within, KafkaSettings kafka, TopicSettings topics) {
    private static final Duration LONGEST_UNFLUSHED = Duration.ofMinutes(5);
    private static final Duration STREAMS_CLEANUP_DELAY = Duration.ofMinutes(10);
    /** No session has this id, and no entry of the store this key. */
    private static final byte[] NO_KEY = {(byte) 0xFF};

    /** How often the stores are flushed, which also bounds what a partition replays after a crash. */
    public Duration scrubPeriod() {
        return shorter(within.dividedBy(16), LONGEST_UNFLUSHED);
    }

    public Duration rollPeriod() {
        return within.dividedBy(8);
    }

    /** How long the state of a partition that has moved away is kept. */
    public Duration abandonedStateAge() {
        return shorter(within.dividedBy(8), STREAMS_CLEANUP_DELAY);
    }

    /** Older local state may have missed a tombstone that the changelog no longer has, and is not used. */
    public Duration staleStateAge() {
        return within.dividedBy(4);
    }

    public void scrub(Databases databases) throws RocksDBException, IOException, IllegalAccessException {
        for (Database database : databases.all()) {
            database.scrub(Instant.now().minus(within.dividedBy(2)));
        }
    }

    /**
     * A broker closes a segment only when it appends. This appends to each compacted partition in a transaction that it
     * aborts, which {@code read_committed} readers never see.
     */
    public void rollSegments(List<Integer> partitions) throws InterruptedException, ExecutionException {
        if (partitions.isEmpty()) {
            return;
        }
        Map<String, Object> properties = kafka.clientProperties();
        properties.put("client.id", topics.applicationId() + "-erasure");
        properties.put("transactional.id", topics.applicationId() + "-erasure-" + UUID.randomUUID());
        properties.put("transaction.timeout.ms", 10_000);
        var producer = new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
        try {
            producer.initTransactions();
            producer.beginTransaction();
            List<Future<?>> writes = new ArrayList<>();
            for (Topic topic : List.of(Topic.WINDOWS, Topic.CHANGELOG)) {
                for (int partition : partitions) {
                    writes.add(producer.send(new ProducerRecord<>(topics.name(topic), partition, NO_KEY, null)));
                }
            }
            for (Future<?> write : writes) {
                write.get();
            }
            producer.abortTransaction();
        } finally {
            // Closing fails, loudly, on a thread that a shutdown has interrupted.
            boolean interrupted = Thread.interrupted();
            producer.close(Duration.ZERO);
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static Duration shorter(Duration one, Duration other) {
        return one.compareTo(other) < 0 ? one : other;
    }
}
