package io.compactor.gateway;

import io.compactor.gateway.wire.CompactionItem;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** The gateway's meters. Every label comes from a fixed set. */
record GatewayMetrics(MeterRegistry registry) {
    void compaction(CompactionItem.Origin origin, String outcome, long nanos) {
        Timer.builder("compactor.gateway.compaction")
                .description("How long clients waited for a compaction")
                .tags("origin", origin.wireName(), "outcome", outcome)
                .serviceLevelObjectives(IntStream.of(100, 500, 2_000, 10_000, 30_000, 120_000)
                        .mapToObj(Duration::ofMillis)
                        .toArray(Duration[]::new))
                .register(registry)
                .record(nanos, TimeUnit.NANOSECONDS);
    }

    void ahead(String outcome) {
        count("compactor.gateway.ahead", "Summaries started ahead, and look-ups of them", outcome);
    }

    void unreadable() {
        count("compactor.gateway.skipped", "Requests whose threshold was not applied", "unreadable");
    }

    void upstream(String outcome) {
        count("compactor.gateway.upstream.calls", "Calls to gateway.base_url", outcome);
    }

    private void count(String name, String description, String outcome) {
        Counter.builder(name)
                .description(description)
                .tag("outcome", outcome)
                .register(registry)
                .increment();
    }
}
