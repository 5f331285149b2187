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

/** Feeds the backlog from the consumer, seeks back for parked requests, and commits. One thread uses it. */
final class RequestReader implements ConsumerRebalanceListener, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RequestReader.class);
    private static final Duration BROKER_TIMEOUT = Duration.ofSeconds(3);
    private static final long COMMIT_EVERY = Duration.ofMillis(100).toNanos();
    /** After going back for parked requests, a partition reads new ones for this long, so that they get their turn. */
    private static final long STAY_AT_HEAD = Duration.ofMillis(250).toNanos();

    private final Consumer<byte[], byte[]> consumer;
    private final Backlog backlog;
    private final Runnable collectFinished;
    private final Map<TopicPartition, PartitionProgress> assigned = new HashMap<>();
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
        trackNewPartitions();
        assigned.forEach((partition, progress) -> seekAndPause(partition, progress, reading));
        ConsumerRecords<byte[], byte[]> records = consumer.poll(wait);
        for (TopicPartition partition : List.copyOf(assigned.keySet())) {
            take(partition, records.records(partition));
        }
    }

    private void trackNewPartitions() {
        Set<TopicPartition> fresh = new HashSet<>(consumer.assignment());
        fresh.removeAll(assigned.keySet());
        if (fresh.isEmpty()) {
            return;
        }
        try {
            Map<TopicPartition, OffsetAndMetadata> commits = consumer.committed(fresh, BROKER_TIMEOUT);
            for (TopicPartition partition : fresh) {
                OffsetAndMetadata commit = commits.get(partition);
                PartitionProgress progress = new PartitionProgress(commit);
                assigned.put(partition, progress);
                committed.put(partition, progress.commit(metadataChars));
                if (commit != null) {
                    consumer.seek(partition, progress.cursor());
                }
            }
        } catch (TimeoutException e) {
            LOG.warn("Cannot read the worker's committed offsets yet");
        }
    }

    private void seekAndPause(TopicPartition partition, PartitionProgress progress, boolean reading) {
        long now = System.nanoTime();
        boolean full = backlog.isFull();
        boolean mayGoBack = full || now - backAtHead.getOrDefault(partition, now - STAY_AT_HEAD) >= STAY_AT_HEAD;
        boolean wasBehind = !progress.isAtHead();
        long from = progress.cursor();
        // A pass runs to its end before the next begins.
        long to = progress.moveCursor(mayGoBack && !wasBehind);
        if (to != from) {
            consumer.seek(partition, to);
        }
        if (wasBehind && progress.isAtHead()) {
            backAtHead.put(partition, now);
        }
        if (reading && (!full || !progress.isAtHead())) {
            consumer.resume(List.of(partition));
        } else {
            consumer.pause(List.of(partition));
        }
    }

    private void take(TopicPartition partition, List<ConsumerRecord<byte[], byte[]>> records) {
        PartitionProgress progress = assigned.get(partition);
        if (progress == null) {
            return;
        }
        boolean wasBehind = !progress.isAtHead();
        long position;
        try {
            position = consumer.position(partition, Duration.ZERO);
        } catch (TimeoutException e) {
            // The consumer is looking up where the partition starts.
            position = records.isEmpty()
                    ? progress.cursor()
                    : records.get(records.size() - 1).offset() + 1;
        }
        if ((records.isEmpty() ? position : records.get(0).offset()) < progress.cursor()) {
            LOG.warn("{} is shorter than it was, so it is read from its start", partition);
            backlog.release(progress);
            progress = new PartitionProgress(null);
            assigned.put(partition, progress);
        }
        for (ConsumerRecord<byte[], byte[]> record : records) {
            if (!backlog.accept(progress, record)) {
                consumer.seek(partition, record.offset());
                position = record.offset();
                break;
            }
        }
        backlog.advanceTo(progress, position);
        if (wasBehind && progress.isAtHead()) {
            backAtHead.put(partition, System.nanoTime());
        }
    }

    /** Commits what has changed, without waiting. A commit that fails is made again. */
    void commitSoon() {
        if (committing || System.nanoTime() - lastCommit < COMMIT_EVERY) {
            return;
        }
        lastCommit = System.nanoTime();
        Map<TopicPartition, OffsetAndMetadata> changes = changes(assigned.keySet());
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
            PartitionProgress progress = assigned.get(partition);
            OffsetAndMetadata commit = progress == null ? null : progress.commit(metadataChars);
            if (commit != null && !commit.equals(committed.get(partition))) {
                changes.put(partition, commit);
            }
        }
        return changes;
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        // Nothing is read until the committed offsets have shown what is already finished.
        consumer.pause(partitions);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        collectFinished.run();
        Map<TopicPartition, OffsetAndMetadata> changes = changes(partitions);
        try {
            if (!changes.isEmpty()) {
                consumer.commitSync(changes, BROKER_TIMEOUT);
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
            PartitionProgress progress = assigned.remove(partition);
            if (progress != null) {
                backlog.release(progress);
            }
            backAtHead.remove(partition);
            committed.remove(partition);
        }
    }

    /** Leaves the group even as a static member, so that other workers take over at once. */
    @Override
    public void close() {
        try {
            onPartitionsRevoked(List.copyOf(assigned.keySet()));
        } finally {
            consumer.close(CloseOptions.timeout(BROKER_TIMEOUT)
                    .withGroupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
        }
    }
}
