package io.compactor.topology;

import io.compactor.session.NewerFormatException;
import io.compactor.session.Store;
import java.nio.ByteBuffer;

/**
 * Keeps in each store the partition count by which its sessions were placed. Checking the topics cannot tell when they
 * and the setting were all changed together, after which most sessions would seem to be gone.
 */
final class PartitionCount {
    /** Beyond every kind of key that the state machine has. */
    private static final byte[] KEY = {(byte) 0xFF, 'p'};

    private static final int VERSION = 1;

    private final Store store;
    private final int count;
    private boolean stored;

    private PartitionCount(Store store, int count, boolean stored) {
        this.store = store;
        this.count = count;
        this.stored = stored;
    }

    static PartitionCount check(Store store, int configured) {
        byte[] value = store.get(KEY);
        if (value != null && value[0] != VERSION) {
            throw new NewerFormatException("the stored partition count", Byte.toUnsignedInt(value[0]), VERSION);
        }
        int stored = value != null ? ByteBuffer.wrap(value).getInt(1) : configured;
        if (stored != configured) {
            throw new PipelineException(
                    "the sessions were stored in %d partitions but there are now %d, and that count must never change"
                            .formatted(stored, configured));
        }
        return new PartitionCount(store, configured, value != null);
    }

    void remember() {
        if (!stored) {
            store.put(
                    KEY,
                    ByteBuffer.allocate(5).put((byte) VERSION).putInt(count).array());
            stored = true;
        }
    }
}
