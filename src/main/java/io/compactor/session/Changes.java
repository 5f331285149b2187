package io.compactor.session;

import io.compactor.records.Refusal;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The writes of one command, held back until it has succeeded, so that a refused one stores nothing. */
final class Changes {
    private static final byte[] DELETED = {};

    private final Store store;
    private final int maxValueBytes;
    private final Map<ByteBuffer, byte[]> writes = new LinkedHashMap<>();

    private boolean storeFailed;

    Changes(Store store, int maxValueBytes) {
        this.store = store;
        this.maxValueBytes = maxValueBytes;
    }

    byte @Nullable [] get(byte[] key) {
        byte[] written = writes.get(ByteBuffer.wrap(key));
        if (written == null) {
            storeFailed = true;
            byte[] stored = store.get(key);
            storeFailed = false;
            return stored;
        }
        return written.length == 0 ? null : written;
    }

    void put(byte[] key, byte[] value) {
        if (value.length > maxValueBytes) {
            throw new Refusal(
                    Refusal.Code.TOO_LARGE,
                    "an item with its calls, or the session's open calls or pins, would not fit max_record_bytes");
        }
        writes.put(ByteBuffer.wrap(key), value);
    }

    void delete(byte[] key) {
        writes.put(ByteBuffer.wrap(key), DELETED);
    }

    @SuppressWarnings("ByteBufferBackingArray") // Each buffer wraps a whole key.
    void commit() {
        storeFailed = true;
        writes.forEach((key, value) -> {
            if (value.length == 0) {
                store.delete(key.array());
            } else {
                store.put(key.array(), value);
            }
        });
        storeFailed = false;
    }

    /** Whether the last use of the store ended with an exception, which is then the runtime's to deal with. */
    boolean storeFailed() {
        return storeFailed;
    }
}
