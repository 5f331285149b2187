package io.compactor.topology.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import org.apache.kafka.common.Metric;
import org.apache.kafka.streams.KafkaStreams;

/**
 * The few of Kafka Streams' own metrics that an operator acts on, each summed over its threads and stores. All of them
 * would be some 2,400 series.
 */
public final class KafkaMeters {
    private static final String THREADS = "stream-thread-metrics";
    private static final String STORES = "stream-state-metrics";
    private static final Duration LIST_MAX_AGE = Duration.ofSeconds(1);

    private final MeterRegistry registry;
    private final KafkaStreams streams;
    private Map<String, List<Metric>> byName = Map.of();
    private long listedAt;

    public KafkaMeters(MeterRegistry registry, KafkaStreams streams) {
        this.registry = registry;
        this.streams = streams;
    }

    public void register() {
        total("commits", "Commits of the stream threads", THREADS, "commit-total");
        total(
                "rebalances",
                "Rebalances that the stream threads took part in",
                "consumer-coordinator-metrics",
                "rebalance-total");
        total("send.errors", "Records that the topology failed to write", "producer-metrics", "record-error-total");
        total("send.retries", "Writes that the topology repeated", "producer-metrics", "record-retry-total");
        total("sent.bytes", "Bytes that the topology sent to brokers", "producer-metrics", "outgoing-byte-total");
        gauge(
                "commit.latency.seconds",
                "Mean time of a recent commit, on the slowest thread",
                () -> values(THREADS, "commit-latency-avg").max().orElse(0) / 1000);
        gauge(
                "process.ratio",
                "Share of its time that the busiest thread spends processing",
                () -> values(THREADS, "process-ratio").max().orElse(0));
        gauge(
                "store.disk.bytes",
                "Size of RocksDB's files, standbys included",
                () -> values(STORES, "total-sst-files-size").sum());
    }

    private void total(String name, String description, String group, String metric) {
        FunctionCounter.builder(
                        "compactor.kafka." + name,
                        streams,
                        same -> values(group, metric).sum())
                .description(description)
                .register(registry);
    }

    private void gauge(String name, String description, Supplier<Number> value) {
        Gauge.builder("compactor.kafka." + name, value).description(description).register(registry);
    }

    /** Listing copies every metric, so the meters of one scrape share a list. Their values are always current. */
    private synchronized List<Metric> named(String name) {
        if (byName.isEmpty() || System.nanoTime() - listedAt > LIST_MAX_AGE.toNanos()) {
            byName = streams.metrics().values().stream()
                    .collect(Collectors.groupingBy(metric -> metric.metricName().name()));
            listedAt = System.nanoTime();
        }
        return byName.getOrDefault(name, List.of());
    }

    private DoubleStream values(String group, String name) {
        return named(name).stream()
                .filter(metric -> metric.metricName().group().equals(group))
                .mapToDouble(metric -> ((Number) metric.metricValue()).doubleValue())
                .filter(Double::isFinite);
    }
}
