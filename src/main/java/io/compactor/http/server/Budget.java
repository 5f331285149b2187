package io.compactor.http.server;

import io.compactor.session.Caller;
import java.util.IdentityHashMap;

/** An amount of something that requests share. Not thread-safe. */
final class Budget {
    /** A caller may hold this many times what it leaves free, so three quarters of what the others do not hold. */
    private static final int SHARE = 3;

    private final long capacity;
    private final boolean severalCallers;
    /** Each token has a {@link Caller} of its own, even where two have the same rights. */
    private final IdentityHashMap<Caller, Long> byCaller = new IdentityHashMap<>();

    private long used;

    Budget(long capacity, boolean severalCallers) {
        this.capacity = capacity;
        this.severalCallers = severalCallers;
    }

    /** A request that is alone always fits, so that a retry can work. */
    boolean fits(Caller caller, long amount) {
        long free = capacity - used - amount;
        long own = byCaller.getOrDefault(caller, 0L);
        boolean withinShare = !severalCallers || own == 0 || own + amount <= (double) SHARE * free;
        return used == 0 || (free >= 0 && withinShare);
    }

    /** A negative amount gives back. */
    void take(Caller caller, long amount) {
        used += amount;
        byCaller.merge(caller, amount, Long::sum);
    }

    long used() {
        return used;
    }
}
