package io.compactor.session.store;

import io.compactor.Internal;
import io.compactor.session.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * Works through the keys of one timed kind that are due. It remembers when the next one is, and scans only then and
 * from there, because a scan wades through the tombstones before its first key and after its last.
 */
@Internal
public final class Sweep {
    private static final int BATCH = 64;
    private static final byte[] NO_REST = {};

    private final Store store;
    private final byte kind;
    /** No key of this kind is due before this. */
    private long from;

    public Sweep(Store store, byte kind) {
        this.store = store;
        this.kind = kind;
    }

    /** Must hear of every key of its kind that is added. It passes over others. */
    public void added(byte[] key) {
        if (key[0] == kind) {
            from = Math.min(from, Keys.timeOf(key));
        }
    }

    /** No key is due before this time. */
    public long next() {
        return from;
    }

    /** Hands each key due by {@code time} to {@code action}, which removes it and returns true, or is out of time. */
    public void run(long time, BooleanSupplier timeLeft, Predicate<byte[]> action) {
        while (from <= time) {
            List<byte[]> keys = new ArrayList<>();
            store.scan(Keys.timed(kind, from, NO_REST), Keys.afterAll(new byte[] {kind}), (key, value) -> {
                keys.add(key);
                return keys.size() < BATCH && Keys.timeOf(key) <= time;
            });
            from = keys.isEmpty() ? Long.MAX_VALUE : Keys.timeOf(keys.get(0));
            // An action may add a key before the one that is not yet due, so only a new scan can tell which is next.
            keys.removeIf(key -> Keys.timeOf(key) > time);
            for (byte[] key : keys) {
                from = Keys.timeOf(key);
                if (!action.test(key) || !timeLeft.getAsBoolean()) {
                    return;
                }
            }
        }
    }
}
