package io.compactor.topology.routing;

import io.compactor.records.Limits;
import io.compactor.session.SessionReader;
import io.compactor.session.Sessions;
import io.compactor.topology.internals.Database;
import io.compactor.topology.store.KafkaStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * A partition whose sessions this instance answers for. {@link #read} is for any thread; the rest is for the stream
 * thread.
 *
 * <p>An instance that was paused or cut off does not know that others took its partitions. So it answers only under a
 * lease, shorter than the failover timeout, which each commit renews: the brokers refuse the commit of a former owner.
 */
public final class OwnedPartition {
    private final int number;
    private final Database database;
    private final Waiters waiters;
    private final long leaseNanos;
    private final Limits limits;
    private final Set<String> changed = new HashSet<>();
    private final List<Runnable> afterCommit = new ArrayList<>();
    private volatile boolean hasRead;
    private long lastTick = System.nanoTime();
    private volatile long confirmed = lastTick;

    OwnedPartition(int number, Database database, Waiters waiters, Duration lease, Limits limits) {
        this.limits = limits;
        this.number = number;
        this.database = database;
        this.waiters = waiters;
        this.leaseNanos = lease.toNanos();
    }

    int number() {
        return number;
    }

    Database database() {
        return database;
    }

    /** The session's waiters are woken by the next commit. */
    public void changed(String sessionId) {
        changed.add(sessionId);
    }

    /** The action runs on the stream thread, once what is written by now can be read. */
    public void afterCommit(Runnable action) {
        afterCommit.add(action);
    }

    /**
     * The brokers can only refuse a former owner's transaction if it commits an offset, and a task has none until it has
     * read a record. Till then it must write nothing, and its commits prove nothing. Any thread.
     */
    public boolean hasRead() {
        return hasRead;
    }

    public void markRead() {
        if (!hasRead) {
            hasRead = true;
        }
    }

    /** Several renewals fit in one lease, so that a slow commit does not end it. */
    public Duration renewalPeriod() {
        return Duration.ofNanos(leaseNanos / 6);
    }

    public void ticked() {
        lastTick = System.nanoTime();
    }

    void committed() {
        // The brokers accepted the commit after the tick. This call may come much later, after a pause.
        confirmed = lastTick;
        changed.forEach(waiters::wake);
        changed.clear();
        afterCommit.forEach(Runnable::run);
        afterCommit.clear();
    }

    boolean leased() {
        return System.nanoTime() - confirmed < leaseNanos;
    }

    public <T> T read(Function<SessionReader, T> query) {
        if (!leased()) {
            throw new Sessions.Unavailable("this instance has lost touch with Kafka, and its sessions may have moved");
        }
        return database.readCommitted(store -> query.apply(new SessionReader(new KafkaStore.Reader(store), limits)));
    }
}
