package io.compactor.topology.internals;

import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.streams.processor.api.ProcessingContext;
import org.apache.kafka.streams.processor.internals.DefaultKafkaClientSupplier;
import org.jspecify.annotations.Nullable;

/**
 * When a stream thread commits, and how long it sleeps. It commits as soon as no record waits, so a lone event waits for
 * no interval, and under load all that arrived during one commit shares the next. A miscount, as after a rebalance,
 * only moves a commit.
 *
 * <p>Streams tells a processor nothing of what is queued, so the thread's consumer polls through one of these.
 */
public final class Pacing {
    static final Duration IDLE_AFTER = Duration.ofSeconds(10);

    /** A record ends a poll at once. Timers and lease renewals are only looked at between polls. */
    static final Duration IDLE_POLL = Duration.ofMillis(500);

    private static final ThreadLocal<@Nullable Pacing> OF_THREAD = new ThreadLocal<>();

    private final int fullPoll;
    private final Supplier<Set<TopicPartition>> assignment;
    private final LongSupplier nanoTime;
    private long lastActive;
    private int left;
    private boolean moreMayWait;

    /** Of the task that took the last record of a full poll. */
    private @Nullable ProcessingContext uncommitted;

    /** Streams makes this by reflection. */
    public static final class Clients extends DefaultKafkaClientSupplier {
        @Override
        public Consumer<byte[], byte[]> getConsumer(Map<String, Object> config) {
            int fullPoll = Integer.parseInt(
                    String.valueOf(config.get("max.poll.records")).strip());
            return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer()) {
                private final Pacing pacing = new Pacing(fullPoll, this::assignment, System::nanoTime);

                @Override
                public ConsumerRecords<byte[], byte[]> poll(Duration wait) {
                    return pacing.poll(wait, super::poll);
                }
            };
        }
    }

    Pacing(int fullPoll, Supplier<Set<TopicPartition>> assignment, LongSupplier nanoTime) {
        this.fullPoll = fullPoll;
        this.assignment = assignment;
        this.nanoTime = nanoTime;
        lastActive = nanoTime.getAsLong();
    }

    /** A processor calls this once for every record, on the thread that polled it. */
    public static void taken(ProcessingContext context) {
        Pacing pacing = OF_THREAD.get();
        if (pacing == null || --pacing.left != 0) {
            return;
        }
        if (pacing.moreMayWait) {
            pacing.uncommitted = context;
        } else {
            context.commit();
        }
    }

    ConsumerRecords<byte[], byte[]> poll(Duration wait, Function<Duration, ConsumerRecords<byte[], byte[]>> consumer) {
        OF_THREAD.set(this);
        ProcessingContext toCommit = uncommitted;
        uncommitted = null;
        Set<TopicPartition> assigned = assignment.get();
        boolean idle = !wait.isZero() && nanoTime.getAsLong() - lastActive > IDLE_AFTER.toNanos();
        ConsumerRecords<byte[], byte[]> records =
                consumer.apply(toCommit != null ? Duration.ZERO : idle ? IDLE_POLL : wait);
        if (!records.isEmpty()) {
            left = records.count();
            moreMayWait = left >= fullPoll;
            lastActive = nanoTime.getAsLong();
        } else if (!assigned.equals(assignment.get())) {
            // The task may have become a standby, which refuses to commit.
            lastActive = nanoTime.getAsLong();
        } else if (toCommit != null) {
            toCommit.commit();
        }
        return records;
    }
}
