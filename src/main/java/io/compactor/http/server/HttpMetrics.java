package io.compactor.http.server;

import io.compactor.Internal;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

/** The server's meters. No label holds anything that a client chose. */
@Internal
public final class HttpMetrics {
    private static final Duration[] BUCKETS = LongStream.of(5, 10, 25, 50, 100, 250, 500, 1_000, 5_000, 30_000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);

    private final Meter.MeterProvider<Timer> requests;

    public HttpMetrics(MeterRegistry registry, Admission admission) {
        requests = Timer.builder("compactor.http.requests")
                .description("Requests, from arrival to the end of the answer")
                .serviceLevelObjectives(BUCKETS)
                .withRegistry(registry);
        Gauge.builder("compactor.http.in.flight.requests", admission::requests)
                .description("Requests that count against http.max_requests")
                .register(registry);
        Gauge.builder("compactor.http.in.flight", admission::bytes)
                .description("Bodies that count against http.max_bytes_in_flight")
                .baseUnit("bytes")
                .register(registry);
    }

    /** Takes the route's template, never its path. */
    void answered(String method, String route, int status, long nanos) {
        requests.withTags("method", method, "route", route, "status", Integer.toString(status))
                .record(nanos, TimeUnit.NANOSECONDS);
    }

    /** A request that has no route, and so no method that is known to be one. */
    void unrouted(int status) {
        answered("other", "none", status, 0);
    }
}
