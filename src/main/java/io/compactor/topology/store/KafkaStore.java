package io.compactor.topology.store;

import io.compactor.session.Store;
import io.compactor.session.StoreReader;
import java.util.Arrays;
import java.util.function.BiPredicate;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.ReadOnlyKeyValueStore;
import org.jspecify.annotations.Nullable;

/** A store of Kafka Streams as the state machine sees it. */
public record KafkaStore(KeyValueStore<Bytes, byte[]> store) implements Store {

    public record Reader(ReadOnlyKeyValueStore<Bytes, byte[]> store) implements StoreReader {
        @Override
        public byte @Nullable [] get(byte[] key) {
            return store.get(Bytes.wrap(key));
        }

        @Override
        public void scan(byte[] from, byte[] until, BiPredicate<byte[], byte[]> visitor) {
            if (Arrays.compareUnsigned(from, until) >= 0) {
                return;
            }
            // Kafka's ranges include their end.
            try (KeyValueIterator<Bytes, byte[]> entries = store.range(Bytes.wrap(from), Bytes.wrap(until))) {
                while (entries.hasNext()) {
                    KeyValue<Bytes, byte[]> entry = entries.next();
                    if (Arrays.equals(entry.key.get(), until) || !visitor.test(entry.key.get(), entry.value)) {
                        return;
                    }
                }
            }
        }
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return store.get(Bytes.wrap(key));
    }

    @Override
    public void scan(byte[] from, byte[] until, BiPredicate<byte[], byte[]> visitor) {
        new Reader(store).scan(from, until, visitor);
    }

    @Override
    public void put(byte[] key, byte[] value) {
        store.put(Bytes.wrap(key), value);
    }

    /** The store's own {@code delete} reads the old value first. */
    @Override
    public void delete(byte[] key) {
        store.put(Bytes.wrap(key), null);
    }
}
