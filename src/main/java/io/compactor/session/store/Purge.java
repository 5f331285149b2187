package io.compactor.session.store;

import io.compactor.Internal;
import io.compactor.session.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;

/** Removes what a deleted incarnation stored, in slices. Its marker holds the last key that is gone. */
@Internal
public final class Purge {
    public static final byte[] START = Stored.PURGE.write(Stored.bytes(new byte[] {0}));

    private static final int SLICE = 256;

    private Purge() {}

    /** Returns whether it finished. */
    public static boolean run(Store store, byte[] marker, BooleanSupplier timeLeft) {
        byte[] owner = Keys.restOf(marker);
        byte[] last = Stored.PURGE
                .read(Objects.requireNonNull(store.get(marker)))
                .getValue()
                .toByteArray();
        for (byte kind : Keys.OF_A_SESSION) {
            byte[] prefix = Keys.owned(kind, owner);
            while (kind >= last[0]) {
                List<byte[]> keys = new ArrayList<>();
                store.scan(kind == last[0] ? Keys.after(last) : prefix, Keys.afterAll(prefix), (key, value) -> {
                    keys.add(key);
                    return keys.size() < SLICE;
                });
                keys.forEach(store::delete);
                if (keys.size() < SLICE) {
                    break;
                }
                last = keys.get(SLICE - 1);
                if (!timeLeft.getAsBoolean()) {
                    store.put(marker, Stored.PURGE.write(Stored.bytes(last)));
                    return false;
                }
            }
        }
        store.delete(marker);
        return true;
    }
}
