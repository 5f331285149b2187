package io.compactor.topology.routing;

import io.compactor.records.Limits;
import io.compactor.topology.store.Databases;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The partitions that are active here and fully restored. Thread-safe. */
public final class OwnedPartitions {
    private final Databases databases = new Databases();
    private final Map<Integer, OwnedPartition> owned = new ConcurrentHashMap<>();
    private final Waiters waiters;
    private final Duration lease;

    public OwnedPartitions(Waiters waiters, Duration lease) {
        this.waiters = waiters;
        this.lease = lease;
    }

    public Databases databases() {
        return databases;
    }

    public OwnedPartition acquire(int number, Limits limits) {
        OwnedPartition partition = new OwnedPartition(number, databases.of(number), waiters, lease, limits);
        partition.database().onCommit(partition::committed);
        owned.put(number, partition);
        return partition;
    }

    public void release(OwnedPartition partition) {
        if (owned.remove(partition.number(), partition)) {
            partition.database().onCommit(() -> {});
            waiters.wakeAll();
        }
    }

    public Optional<OwnedPartition> find(int number) {
        return Optional.ofNullable(owned.get(number));
    }

    public List<OwnedPartition> all() {
        return List.copyOf(owned.values());
    }

    public List<Integer> numbers() {
        return List.copyOf(owned.keySet());
    }
}
