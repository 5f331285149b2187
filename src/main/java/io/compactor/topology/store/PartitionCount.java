package io.compactor.topology.store;

import io.compactor.session.NewerFormatException;
import io.compactor.session.Store;
import io.compactor.topology.PipelineException;
import java.nio.ByteBuffer;

/**
 * Keeps in each store the partition count by which its sessions were placed. Checking the topics cannot tell when they
 * and the setting were all changed together, after which most sessions would seem to be gone.
 */
public final class PartitionCount {
    /** This key sorts after every key of the state machine. */
    private static final byte[] KEY = {(byte) 0xFF, 'p'};

    private static final int VERSION = 1;

    private final Store store;
    private final int count;
    private boolean stored;

    /** Throws {@link PipelineException} if the store was written under another count. */
    public PartitionCount(Store store, int count) {
        this.store = store;
        this.count = count;
        byte[] value = store.get(KEY);
        if (value != null && value[0] != VERSION) {
            throw new NewerFormatException("the stored partition count", Byte.toUnsignedInt(value[0]), VERSION);
        }
        int earlier = value != null ? ByteBuffer.wrap(value).getInt(1) : count;
        if (earlier != count) {
            throw new PipelineException(
                    "the sessions were stored in %d partitions but there are now %d, and that count must never change"
                            .formatted(earlier, count));
        }
        stored = value != null;
    }

    public void remember() {
        if (!stored) {
            store.put(
                    KEY,
                    ByteBuffer.allocate(5).put((byte) VERSION).putInt(count).array());
            stored = true;
        }
    }
}
