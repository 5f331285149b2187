package io.compactor.topology.metrics;

import io.compactor.session.SessionReader;
import io.compactor.session.Sessions;
import io.compactor.topology.routing.OwnedPartition;
import io.compactor.topology.routing.OwnedPartitions;
import io.compactor.topology.routing.Waiters;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.processor.StateRestoreListener;

/** Gauges of what this instance holds and waits for, its restoration included. */
public final class StateGauges implements StateRestoreListener {
    /** The gauges of one scrape share one scan of the stores. */
    private static final Duration SCAN_MAX_AGE = Duration.ofSeconds(1);

    private final MeterRegistry registry;
    private final OwnedPartitions partitions;
    private final Counter restored;
    private final Map<TopicPartition, Restoration> restoring = new ConcurrentHashMap<>();
    private List<SessionReader.Backlog> backlogs = List.of();
    private long scanned = System.nanoTime() - SCAN_MAX_AGE.toNanos();

    private record Restoration(long at, long end) {}

    public StateGauges(MeterRegistry registry, OwnedPartitions partitions) {
        this.registry = registry;
        this.partitions = partitions;
        restored = Counter.builder("compactor.restored.records")
                .description("Changelog records restored into active partitions")
                .register(registry);
    }

    public void watch(KafkaStreams streams, InputLag lag, Waiters waiters, Supplier<Number> rocksDbBytes) {
        for (KafkaStreams.State state : KafkaStreams.State.values()) {
            Gauge.builder("compactor.stream.state", () -> streams.state() == state ? 1 : 0)
                    .description("1 for the state that Kafka Streams is in")
                    .tag("state", state.name().toLowerCase(Locale.ROOT))
                    .register(registry);
        }
        gauge(
                "partitions.owned",
                "Partitions that this instance answers for",
                () -> partitions.all().size());
        gauge("partitions.restoring", "Partitions that it is restoring", restoring::size);
        gauge("restore.remaining.records", "Changelog offsets still to restore", this::remaining);
        gauge("input.lag.seconds", "Age of the oldest record that no processor has taken", lag::seconds);
        gauge("input.lag.records", "Offsets that no processor has taken", lag::offsets);
        gauge("waiters", "Requests that wait for an event or a summary", waiters::count);
        gauge("rocksdb.memory.bytes", "The part of RocksDB's budget that is in use", rocksDbBytes);
        gauge("sessions.degraded", "Sessions whose status is degraded", () -> sum(SessionReader.Backlog::degraded));
        gauge(
                "sessions.over.limit",
                "Sessions whose status is over_limit",
                () -> sum(SessionReader.Backlog::overLimit));
        gauge("pending.requests", "Sessions that wait for a summary", () -> sum(SessionReader.Backlog::pending));
        gauge("oldest.pending.request.seconds", "Age of the oldest request without an answer", this::oldestPending);
    }

    private void gauge(String name, String description, Supplier<Number> value) {
        Gauge.builder("compactor." + name, value).description(description).register(registry);
    }

    private long sum(ToLongFunction<SessionReader.Backlog> count) {
        return backlogs().stream().mapToLong(count).sum();
    }

    private double oldestPending() {
        long now = System.currentTimeMillis();
        long oldest = backlogs().stream()
                .flatMapToLong(backlog -> backlog.oldestPendingMillis().stream())
                .min()
                .orElse(now);
        return Math.max(0, now - oldest) / 1000.0;
    }

    private synchronized List<SessionReader.Backlog> backlogs() {
        if (System.nanoTime() - scanned >= SCAN_MAX_AGE.toNanos()) {
            List<SessionReader.Backlog> found = new ArrayList<>();
            for (OwnedPartition partition : partitions.all()) {
                try {
                    found.add(partition.read(SessionReader::backlog));
                } catch (Sessions.Unavailable e) {
                    // The partition's next owner reports it.
                }
            }
            backlogs = found;
            scanned = System.nanoTime();
        }
        return backlogs;
    }

    public long remaining() {
        return restoring.values().stream()
                .mapToLong(restoration -> Math.max(0, restoration.end() - restoration.at()))
                .sum();
    }

    @Override
    public void onRestoreStart(TopicPartition partition, String store, long start, long end) {
        restoring.put(partition, new Restoration(start, end));
    }

    @Override
    public void onBatchRestored(TopicPartition partition, String store, long batchEnd, long count) {
        restoring.computeIfPresent(partition, (same, before) -> new Restoration(batchEnd, before.end()));
        restored.increment((double) count);
    }

    @Override
    public void onRestoreEnd(TopicPartition partition, String store, long total) {
        restoring.remove(partition);
    }

    @Override
    public void onRestoreSuspended(TopicPartition partition, String store, long total) {
        restoring.remove(partition);
    }
}
