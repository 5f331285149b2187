package io.compactor.worker;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.OffsetMetadataTooLarge;
import org.apache.kafka.common.errors.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Feeds the backlog from the consumer, steers the consumer to what the backlog wants, and commits. One thread. */
final class RequestReader implements ConsumerRebalanceListener, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RequestReader.class);
    private static final Duration PATIENCE = Duration.ofSeconds(3);
    private static final long COMMIT_EVERY = Duration.ofMillis(100).toNanos();
    /** After going back for parked requests, a partition reads new ones for this long, so that they get their turn. */
    private static final long STAY_AT_HEAD = Duration.ofMillis(250).toNanos();

    private final Consumer<byte[], byte[]> consumer;
    private final Backlog backlog;
    private final Runnable collectFinished;
    private final Map<TopicPartition, Ledger> ledgers = new HashMap<>();
    private final Map<TopicPartition, Long> backAtHead = new HashMap<>();
    private final Map<TopicPartition, OffsetAndMetadata> committed = new HashMap<>();
    private int metadataChars = FinishedOffsets.METADATA_CHARS;
    private boolean committing;
    private long lastCommit = System.nanoTime();

    RequestReader(Consumer<byte[], byte[]> consumer, Backlog backlog, Runnable collectFinished) {
        this.consumer = consumer;
        this.backlog = backlog;
        this.collectFinished = collectFinished;
    }

    void subscribe(String topic) {
        consumer.subscribe(List.of(topic), this);
    }

    /** With {@code reading} false, it only keeps the worker in its group. */
    void poll(Duration wait, boolean reading) {
        openLedgers();
        ledgers.forEach((partition, ledger) -> steer(partition, ledger, reading));
        ConsumerRecords<byte[], byte[]> records = consumer.poll(wait);
        for (TopicPartition partition : List.copyOf(ledgers.keySet())) {
            take(partition, records.records(partition));
        }
    }

    private void openLedgers() {
        Set<TopicPartition> fresh = new HashSet<>(consumer.assignment());
        fresh.removeAll(ledgers.keySet());
        if (fresh.isEmpty()) {
            return;
        }
        try {
            Map<TopicPartition, OffsetAndMetadata> commits = consumer.committed(fresh, PATIENCE);
            for (TopicPartition partition : fresh) {
                OffsetAndMetadata commit = commits.get(partition);
                Ledger ledger = new Ledger(commit);
                ledgers.put(partition, ledger);
                committed.put(partition, ledger.commit(metadataChars));
                if (commit != null) {
                    consumer.seek(partition, ledger.cursor());
                }
            }
        } catch (TimeoutException e) {
            LOG.warn("Cannot read the worker's committed offsets yet");
        }
    }

    private void steer(TopicPartition partition, Ledger ledger, boolean reading) {
        long now = System.nanoTime();
        boolean full = backlog.isFull();
        boolean mayGoBack = full || now - backAtHead.getOrDefault(partition, now - STAY_AT_HEAD) >= STAY_AT_HEAD;
        boolean wasBehind = !ledger.isAtHead();
        long from = ledger.cursor();
        // A pass runs to its end before the next begins.
        long to = ledger.aim(mayGoBack && !wasBehind);
        if (to != from) {
            consumer.seek(partition, to);
        }
        if (wasBehind && ledger.isAtHead()) {
            backAtHead.put(partition, now);
        }
        if (reading && (!full || !ledger.isAtHead())) {
            consumer.resume(List.of(partition));
        } else {
            consumer.pause(List.of(partition));
        }
    }

    private void take(TopicPartition partition, List<ConsumerRecord<byte[], byte[]>> records) {
        Ledger ledger = ledgers.get(partition);
        if (ledger == null) {
            return;
        }
        boolean wasBehind = !ledger.isAtHead();
        long position;
        try {
            position = consumer.position(partition, Duration.ZERO);
        } catch (TimeoutException e) {
            // The consumer is looking up where the partition starts.
            position = records.isEmpty()
                    ? ledger.cursor()
                    : records.get(records.size() - 1).offset() + 1;
        }
        if ((records.isEmpty() ? position : records.get(0).offset()) < ledger.cursor()) {
            LOG.warn("{} is shorter than it was, so it is read from its start", partition);
            backlog.release(ledger);
            ledger = new Ledger(null);
            ledgers.put(partition, ledger);
        }
        for (ConsumerRecord<byte[], byte[]> record : records) {
            if (!backlog.accept(ledger, record)) {
                consumer.seek(partition, record.offset());
                position = record.offset();
                break;
            }
        }
        backlog.reach(ledger, position);
        if (wasBehind && ledger.isAtHead()) {
            backAtHead.put(partition, System.nanoTime());
        }
    }

    /** Commits what has changed, without waiting. A commit that fails is made again. */
    void commitSoon() {
        if (committing || System.nanoTime() - lastCommit < COMMIT_EVERY) {
            return;
        }
        lastCommit = System.nanoTime();
        Map<TopicPartition, OffsetAndMetadata> changes = changes(ledgers.keySet());
        if (changes.isEmpty()) {
            return;
        }
        committing = true;
        consumer.commitAsync(changes, (offsets, error) -> {
            committing = false;
            if (error == null) {
                committed.putAll(changes);
            } else if (error instanceof OffsetMetadataTooLarge) {
                metadataChars /= 2;
            } else {
                LOG.debug("A commit failed, and will be made again", error);
            }
        });
    }

    private Map<TopicPartition, OffsetAndMetadata> changes(Collection<TopicPartition> partitions) {
        Map<TopicPartition, OffsetAndMetadata> changes = new HashMap<>();
        for (TopicPartition partition : partitions) {
            Ledger ledger = ledgers.get(partition);
            OffsetAndMetadata commit = ledger == null ? null : ledger.commit(metadataChars);
            if (commit != null && !commit.equals(committed.get(partition))) {
                changes.put(partition, commit);
            }
        }
        return changes;
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        // Nothing is read before its ledger says what is already finished.
        consumer.pause(partitions);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        collectFinished.run();
        Map<TopicPartition, OffsetAndMetadata> changes = changes(partitions);
        try {
            if (!changes.isEmpty()) {
                consumer.commitSync(changes, PATIENCE);
            }
        } catch (KafkaException e) {
            LOG.warn(
                    "Cannot commit before handing over {}, so some calls may be repeated: {}",
                    partitions,
                    e.toString());
        }
        onPartitionsLost(partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        for (TopicPartition partition : partitions) {
            Ledger ledger = ledgers.remove(partition);
            if (ledger != null) {
                backlog.release(ledger);
            }
            backAtHead.remove(partition);
            committed.remove(partition);
        }
    }

    /** Leaves the group even as a static member, so that other workers take over at once. */
    @Override
    public void close() {
        try {
            onPartitionsRevoked(List.copyOf(ledgers.keySet()));
        } finally {
            consumer.close(CloseOptions.timeout(PATIENCE)
                    .withGroupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
        }
    }
}
