package io.compactor.worker;

import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * The requests of one summarizer, oldest first. Summarizers share partitions, so a full queue must not stop the
 * reading: it <em>parks</em> further requests, which keeps their offsets only, and has them read again once there is
 * room. The backlog stays in Kafka.
 */
final class JobQueue {
    private final WorkerSettings settings;
    private final Map<Job, byte[]> queued = new LinkedHashMap<>();
    /** The parked requests that are being read again. Their room in the queue is reserved. */
    private final Set<Job> rereading = new HashSet<>();

    private final Set<Job> parked = new LinkedHashSet<>();
    private long queuedBytes;
    private int running;
    private long runningBytes;

    JobQueue(WorkerSettings settings) {
        this.settings = settings;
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

    void start(int capacity, BiConsumer<Job, byte[]> call) {
        while (running < capacity && !queued.isEmpty()) {
            Map.Entry<Job, byte[]> oldest = queued.entrySet().iterator().next();
            Job job = oldest.getKey();
            byte[] value = oldest.getValue();
            if (running > 0 && runningBytes + job.size > settings.inFlightBytes()) {
                return;
            }
            remove(job);
            running++;
            runningBytes += job.size;
            call.accept(job, value);
        }
    }

    void finished(Job job) {
        running--;
        runningBytes -= job.size;
    }

    /** Has parked requests read again once the queue is half empty, so that one pass over the log fetches many. */
    void refill() {
        if (held() > settings.queueRequests() / 2 || queuedBytes > settings.queueBytes() / 2) {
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
        return held() == 0 || (held() < settings.queueRequests() && queuedBytes + job.size <= settings.queueBytes());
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
