package io.compactor.topology;

import io.compactor.records.Limits;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The partitions that are active here and fully restored. Thread-safe. */
final class OwnedPartitions {
    private final Databases databases = new Databases();
    private final Map<Integer, OwnedPartition> owned = new ConcurrentHashMap<>();
    private final Waiters waiters;
    private final Duration lease;

    OwnedPartitions(Waiters waiters, Duration lease) {
        this.waiters = waiters;
        this.lease = lease;
    }

    Databases databases() {
        return databases;
    }

    OwnedPartition acquire(int number, Limits limits) {
        OwnedPartition partition = new OwnedPartition(number, databases.of(number), waiters, lease, limits);
        partition.database().onCommit(partition::committed);
        owned.put(number, partition);
        return partition;
    }

    void release(OwnedPartition partition) {
        if (owned.remove(partition.number(), partition)) {
            partition.database().onCommit(() -> {});
            waiters.wakeAll();
        }
    }

    Optional<OwnedPartition> find(int number) {
        return Optional.ofNullable(owned.get(number));
    }

    List<OwnedPartition> all() {
        return List.copyOf(owned.values());
    }
}
