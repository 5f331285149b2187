package io.compactor.topology.store;

import io.compactor.topology.internals.Database;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.state.KeyValueBytesStoreSupplier;
import org.apache.kafka.streams.state.KeyValueStore;

/** Makes the stores for Kafka Streams, and knows those that are open here: active, restoring or standby. Thread-safe. */
public final class Databases implements KeyValueBytesStoreSupplier {
    public static final String NAME = "sessions";

    private final Map<Integer, Database> open = new ConcurrentHashMap<>();

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public KeyValueStore<Bytes, byte[]> get() {
        return new Database(name(), metricsScope(), open);
    }

    @Override
    public String metricsScope() {
        return "rocksdb";
    }

    public Database of(int partition) {
        return Objects.requireNonNull(open.get(partition));
    }

    public List<Database> all() {
        return List.copyOf(open.values());
    }
}
