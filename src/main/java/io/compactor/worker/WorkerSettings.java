package io.compactor.worker;

import static io.compactor.records.SettingChecks.require;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The {@code worker} section. The first three bounds are per summarizer, and each lets at least one request through.
 *
 * @param queueRequests how many waiting requests are held in memory; of further ones, only the offset is
 * @param queueBytes the same bound in bytes
 * @param inFlightBytes the size of the requests whose calls are in flight, each of which holds about three times its size
 * @param backlogRequests how many unfinished requests the worker keeps track of before it stops reading
 * @param shutdownGrace how long a stopping worker waits for its calls in flight
 */
public record WorkerSettings(
        int queueRequests, long queueBytes, long inFlightBytes, int backlogRequests, Duration shutdownGrace) {
    public static final WorkerSettings DEFAULT = of(null, null, null, null, null);

    public WorkerSettings {
        require(queueRequests >= 1, "queue_requests must be at least 1");
        require(queueBytes >= 1, "queue_bytes must be at least 1");
        require(inFlightBytes >= 1, "in_flight_bytes must be at least 1");
        require(backlogRequests >= 1, "backlog_requests must be at least 1");
        require(!shutdownGrace.isNegative(), "shutdown_grace must not be negative");
    }

    @JsonCreator
    static WorkerSettings of(
            @JsonProperty("queue_requests") @Nullable Integer queueRequests,
            @JsonProperty("queue_bytes") @Nullable Long queueBytes,
            @JsonProperty("in_flight_bytes") @Nullable Long inFlightBytes,
            @JsonProperty("backlog_requests") @Nullable Integer backlogRequests,
            @JsonProperty("shutdown_grace") @Nullable Duration shutdownGrace) {
        return new WorkerSettings(
                requireNonNullElse(queueRequests, 1_000),
                requireNonNullElse(queueBytes, 16L << 20),
                requireNonNullElse(
                        inFlightBytes, Math.max(64L << 20, Runtime.getRuntime().maxMemory() / 12)),
                requireNonNullElse(backlogRequests, 100_000),
                requireNonNullElse(shutdownGrace, Duration.ofSeconds(20)));
    }
}
