package io.compactor.topology;

import static io.compactor.records.SettingChecks.require;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One instance of the topology.
 *
 * @param instanceId makes it a static member, which gets its partitions back after a restart
 * @param advertisedHost where other instances reach its HTTP port; null derives it from the address that it listens on
 * @param failoverTimeout how long an instance may be silent before others take its partitions
 */
public record ProcessorSettings(
        Path stateDir,
        @Nullable String instanceId,
        @Nullable String advertisedHost,
        int threads,
        int standbyReplicas,
        Duration commitInterval,
        Duration failoverTimeout,
        long rocksdbMemoryBytes,
        int maxWaiters) {
    private static final long MIB = 1024 * 1024;

    public ProcessorSettings {
        require(
                instanceId == null || instanceId.matches("[A-Za-z0-9._-]{1,200}"),
                "`instance_id` may have 1 to 200 letters, digits, `.`, `_` and `-`");
        require(
                advertisedHost == null || advertisedHost.matches("[A-Za-z0-9.-]+|[0-9A-Fa-f]*(:[0-9A-Fa-f.]*){2,7}"),
                "`advertised_host` must be a host name or an address, with no scheme or port");
        require(threads >= 1 && threads <= 256, "`threads` must be from 1 to 256");
        require(standbyReplicas >= 0, "`standby_replicas` must be at least 0");
        require(
                commitInterval.toMillis() >= 1 && commitInterval.toMillis() <= 1000,
                "`commit_interval` must be from 1ms to 1s");
        require(
                failoverTimeout.toSeconds() >= 3 && failoverTimeout.toSeconds() <= 300,
                "`failover_timeout` must be from 3s to 5m");
        require(rocksdbMemoryBytes >= 16 * MIB, "`rocksdb_memory_bytes` must be at least " + 16 * MIB);
        require(maxWaiters >= 1, "`max_waiters` must be at least 1");
    }

    @JsonCreator
    public static ProcessorSettings of(
            @JsonProperty("state_dir") @Nullable String stateDir,
            @JsonProperty("instance_id") @Nullable String instanceId,
            @JsonProperty("advertised_host") @Nullable String advertisedHost,
            @JsonProperty("threads") @Nullable Integer threads,
            @JsonProperty("standby_replicas") @Nullable Integer standbyReplicas,
            @JsonProperty("commit_interval") @Nullable Duration commitInterval,
            @JsonProperty("failover_timeout") @Nullable Duration failoverTimeout,
            @JsonProperty("rocksdb_memory_bytes") @Nullable Long rocksdbMemoryBytes,
            @JsonProperty("max_waiters") @Nullable Integer maxWaiters) {
        return new ProcessorSettings(
                Path.of(requireNonNullElse(stateDir, ".compactor/state")),
                instanceId,
                advertisedHost,
                requireNonNullElse(threads, 1),
                requireNonNullElse(standbyReplicas, 1),
                requireNonNullElse(commitInterval, Duration.ofMillis(100)),
                requireNonNullElse(failoverTimeout, Duration.ofSeconds(30)),
                requireNonNullElse(rocksdbMemoryBytes, 256 * MIB),
                requireNonNullElse(maxWaiters, 10_000));
    }
}
