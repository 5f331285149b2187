package io.compactor.session;

import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** Reads bytes by key. Keys are ordered as unsigned bytes. Two reads need not see the same state. */
public interface StoreReader {
    byte @Nullable [] get(byte[] key);

    /** Visits the keys from {@code from} up to but not including {@code until}, while the visitor returns true. */
    void scan(byte[] from, byte[] until, BiPredicate<byte[], byte[]> visitor);
}
