package io.compactor.session.store;

import io.compactor.Internal;
import io.compactor.records.Refusal;
import io.compactor.session.Store;
import io.compactor.session.StoreReader;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The writes of one command, held back until it has succeeded, so that a refused one stores nothing. */
@Internal
public final class Changes implements StoreReader {
    private static final byte[] DELETED = {};

    private final Store store;
    private final int maxValueBytes;
    private final Map<ByteBuffer, byte[]> writes = new LinkedHashMap<>();

    private boolean storeFailed;

    public Changes(Store store, int maxValueBytes) {
        this.store = store;
        this.maxValueBytes = maxValueBytes;
    }

    /** Visits nothing: a scan would miss the writes that are held back. */
    @Override
    public void scan(byte[] from, byte[] until, BiPredicate<byte[], byte[]> visitor) {}

    @Override
    public byte @Nullable [] get(byte[] key) {
        byte[] written = writes.get(ByteBuffer.wrap(key));
        if (written == null) {
            storeFailed = true;
            byte[] stored = store.get(key);
            storeFailed = false;
            return stored;
        }
        return written.length == 0 ? null : written;
    }

    public void put(byte[] key, byte[] value) {
        if (value.length > maxValueBytes) {
            throw new Refusal(
                    Refusal.Code.TOO_LARGE,
                    "an item with its calls, or the session's open calls or pins, would not fit max_record_bytes");
        }
        writes.put(ByteBuffer.wrap(key), value);
    }

    /** Null deletes. */
    public void set(byte[] key, byte @Nullable [] value) {
        put(key, value == null ? DELETED : value);
    }

    public void delete(byte[] key) {
        writes.put(ByteBuffer.wrap(key), DELETED);
    }

    /** {@code added} hears of each key that is put. */
    @SuppressWarnings("ByteBufferBackingArray") // Each buffer wraps a whole key.
    public void commit(Consumer<byte[]> added) {
        storeFailed = true;
        writes.forEach((key, value) -> {
            if (value.length == 0) {
                store.delete(key.array());
            } else {
                store.put(key.array(), value);
                added.accept(key.array());
            }
        });
        storeFailed = false;
    }

    /** Whether the last use of the store ended with an exception, which is then the runtime's to deal with. */
    public boolean storeFailed() {
        return storeFailed;
    }
}
