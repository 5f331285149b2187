package io.compactor.worker;

import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * One tenant's requests for one summarizer, oldest first. Queues share partitions, so a full queue must not stop the
 * reading: it <em>parks</em> further requests, which keeps their offsets only, and has them read again once there is
 * room. The backlog stays in Kafka.
 */
final class TenantQueue {
    private final int maxRequests;
    private final long maxBytes;
    private final Map<Job, byte[]> queued = new LinkedHashMap<>();
    /** The parked requests that are being read again. Their room in the queue is reserved. */
    private final Set<Job> rereading = new HashSet<>();

    private final Set<Job> parked = new LinkedHashSet<>();
    private long queuedBytes;
    private int running;

    TenantQueue(int maxRequests, long maxBytes) {
        this.maxRequests = maxRequests;
        this.maxBytes = maxBytes;
    }

    void add(Job job, byte[] value) {
        if (parked.isEmpty() && hasRoomFor(job)) {
            queuedBytes += job.size;
            queued.put(job, value);
        } else {
            parked.add(job);
        }
    }

    /** Takes a request that was read again. */
    void restore(Job job, byte[] value) {
        if (rereading.remove(job)) {
            queued.put(job, value);
        }
    }

    /** Removes a waiting job. Returns false if the job is not waiting. */
    boolean remove(Job job) {
        if (queued.remove(job) != null || rereading.remove(job)) {
            queuedBytes -= job.size;
            return true;
        }
        return parked.remove(job);
    }

    void removeAllOf(PartitionProgress progress) {
        Stream.of(queued.keySet(), rereading, parked)
                .flatMap(Set::stream)
                .filter(job -> job.progress == progress)
                .toList()
                .forEach(this::remove);
    }

    boolean hasNext() {
        return !queued.isEmpty();
    }

    Job oldest() {
        return queued.keySet().iterator().next();
    }

    void startOldest(BiConsumer<Job, byte[]> call) {
        Job job = oldest();
        byte[] value = Objects.requireNonNull(queued.get(job));
        remove(job);
        running++;
        call.accept(job, value);
    }

    void finished() {
        running--;
    }

    /** Has parked requests read again once the queue is half empty, so that one pass over the log fetches many. */
    void refill() {
        if (held() > maxRequests / 2 || queuedBytes > maxBytes / 2) {
            return;
        }
        for (Iterator<Job> oldest = parked.iterator(); oldest.hasNext(); ) {
            Job job = oldest.next();
            if (!hasRoomFor(job)) {
                return;
            }
            oldest.remove();
            queuedBytes += job.size;
            rereading.add(job);
            job.progress.readAgain(job);
        }
    }

    private boolean hasRoomFor(Job job) {
        return held() == 0 || (held() < maxRequests && queuedBytes + job.size <= maxBytes);
    }

    private int held() {
        return queued.size() + rereading.size();
    }

    int waiting() {
        return held() + parked.size();
    }

    long queuedBytes() {
        return queuedBytes;
    }

    int running() {
        return running;
    }
}
