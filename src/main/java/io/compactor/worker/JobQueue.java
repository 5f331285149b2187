package io.compactor.worker;

import io.compactor.records.tenant.Tenants;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;

/** The requests of one summarizer. The next call goes to the tenant with the fewest in flight, and equals take turns. */
final class JobQueue {
    private final WorkerSettings settings;
    private final Tenants tenants;
    private final Map<String, TenantQueue> byTenant = new HashMap<>();

    /** The tenant that was served last is at the end. */
    private final List<TenantQueue> turns = new ArrayList<>();

    private int running;
    private long runningBytes;

    JobQueue(WorkerSettings settings, Tenants tenants) {
        this.settings = settings;
        this.tenants = tenants;
        int shares = tenants.prefixes().size();
        for (String prefix : tenants.prefixes()) {
            byTenant.put(prefix, new TenantQueue(settings.queueRequests() / shares, settings.queueBytes() / shares));
        }
        turns.addAll(byTenant.values());
    }

    /** Where the job waits. */
    TenantQueue of(Job job) {
        return Objects.requireNonNull(byTenant.get(tenants.of(job.envelope.sessionId())));
    }

    void removeAllOf(PartitionProgress progress) {
        turns.forEach(queue -> queue.removeAllOf(progress));
    }

    void start(int capacity, BiConsumer<Job, byte[]> call) {
        while (running < capacity) {
            TenantQueue next = turns.stream()
                    .filter(TenantQueue::hasNext)
                    .min(Comparator.comparingInt(TenantQueue::running))
                    .orElse(null);
            if (next == null || (running > 0 && runningBytes + next.oldest().size > settings.inFlightBytes())) {
                return;
            }
            turns.remove(next);
            turns.add(next);
            running++;
            runningBytes += next.oldest().size;
            next.startOldest(call);
        }
    }

    void finished(Job job) {
        running--;
        runningBytes -= job.size;
        of(job).finished();
    }

    void refill() {
        turns.forEach(TenantQueue::refill);
    }

    int waiting() {
        return byTenant.values().stream().mapToInt(TenantQueue::waiting).sum();
    }

    long queuedBytes() {
        return byTenant.values().stream().mapToLong(TenantQueue::queuedBytes).sum();
    }

    int running() {
        return running;
    }
}
