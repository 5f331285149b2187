package io.compactor.session;

import java.lang.ref.WeakReference;
import java.util.Map;

/**
 * Items of a session that were read while its caller waited for Kafka. An item never changes, so they still hold
 * afterwards. They go at the next garbage collection, so that callers who wait long take no memory.
 */
public final class ReadAhead {
    public static final ReadAhead NONE = new ReadAhead(-1, Map.of());

    private final long incarnation;
    private final WeakReference<Map<Long, Entry>> entries;

    ReadAhead(long incarnation, Map<Long, Entry> entries) {
        this.incarnation = incarnation;
        this.entries = new WeakReference<>(entries);
    }

    Map<Long, Entry> entriesOf(Header header) {
        Map<Long, Entry> kept = entries.get();
        return kept != null && header.incarnation == incarnation ? kept : Map.of();
    }
}
