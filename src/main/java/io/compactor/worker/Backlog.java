package io.compactor.worker;

import io.compactor.records.Policy;
import io.compactor.records.tenant.Tenants;
import io.compactor.topology.Traceparent;
import io.compactor.worker.PartitionProgress.Span;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.ToIntFunction;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Every request that has been read and is not finished, in one queue per summarizer. One thread. */
final class Backlog {
    private static final Logger LOG = LoggerFactory.getLogger(Backlog.class);

    private final WorkerSettings settings;
    private final Map<String, JobQueue> queues = new HashMap<>();
    private final Counter superseded;
    private final Counter unreadable;
    private final Counter expired;

    Backlog(WorkerSettings settings, Set<String> summarizers, Tenants tenants, MeterRegistry meters) {
        this.settings = settings;
        for (String name : summarizers) {
            JobQueue queue = new JobQueue(settings, tenants);
            queues.put(name, queue);
            // Read from other threads without a lock: a gauge may be a moment stale.
            Gauge.builder("compactor.worker.queued", queue, JobQueue::waiting)
                    .description("Requests that wait for a call")
                    .tag("summarizer", name)
                    .register(meters);
            Gauge.builder("compactor.worker.queue.bytes", queue, JobQueue::queuedBytes)
                    .description("Memory that waiting requests take")
                    .tag("summarizer", name)
                    .register(meters);
        }
        superseded = skipped("superseded", meters);
        unreadable = skipped("unreadable", meters);
        expired = skipped("expired", meters);
    }

    private static Counter skipped(String reason, MeterRegistry meters) {
        return Counter.builder("compactor.worker.skipped")
                .description("Requests that got no call and no result of their own")
                .tag("reason", reason)
                .register(meters);
    }

    /** Takes the next record of a partition. False if it is new and there is no room: it must be delivered again. */
    boolean accept(PartitionProgress progress, ConsumerRecord<byte[], byte[]> record) {
        long offset = record.offset();
        if (!progress.isNew(offset)) {
            progress.takeReread(offset).ifPresent(job -> tenantQueueOf(job).restore(job, record.value()));
        } else if (isFull()) {
            return false;
        } else {
            progress.takeNew(offset).ifPresent(span -> admit(progress, span, record));
        }
        advanceTo(progress, offset + 1);
        return true;
    }

    /** Notes that the consumer has delivered all that the partition still holds before {@code position}. */
    void advanceTo(PartitionProgress progress, long position) {
        for (Job job : progress.advanceTo(position)) {
            LOG.warn("Request {} left the topic before its turn came", job.envelope.requestId());
            tenantQueueOf(job).remove(job);
            progress.finish(job);
            expired.increment();
        }
    }

    private void admit(PartitionProgress progress, Span span, ConsumerRecord<byte[], byte[]> record) {
        Optional<Envelope> read = Envelope.read(record.value());
        if (read.isEmpty()) {
            LOG.error(
                    "Skipped the record at offset {} of {}-{}: it is not JSON with a session_id, request_id and summarizer",
                    record.offset(),
                    record.topic(),
                    record.partition());
            unreadable.increment();
            progress.finish(span);
            return;
        }
        Envelope envelope = read.get();
        Job earlier = progress.newestOf(envelope.sessionId()).orElse(null);
        if (earlier != null && earlier.alsoAnswer(envelope, span)) {
            superseded.increment();
            return;
        }
        // A session has one current request, so an answer to an earlier one would be thrown away.
        if (earlier != null && tenantQueueOf(earlier).remove(earlier)) {
            progress.finish(earlier);
            superseded.increment();
        }
        Job job = new Job(envelope, progress, span, record.value().length, Traceparent.of(record.headers()));
        progress.open(job);
        tenantQueueOf(job).add(job, record.value());
    }

    /** Starts what each summarizer has room for, and asks for parked requests where that made room. */
    void start(ToIntFunction<String> capacity, BiConsumer<Job, byte[]> call) {
        queues.forEach((name, queue) -> {
            queue.start(capacity.applyAsInt(name), call);
            queue.refill();
        });
    }

    /** Ends a job whose result is written. */
    void finish(Job job) {
        queueOf(job).finished(job);
        job.progress.finish(job);
    }

    /** Leaves a partition's waiting requests to its next owner. Calls in flight go on, since they are paid for. */
    void release(PartitionProgress progress) {
        queues.values().forEach(queue -> queue.removeAllOf(progress));
    }

    boolean isFull() {
        return waiting() + running() >= settings.backlogRequests();
    }

    int waiting() {
        return queues.values().stream().mapToInt(JobQueue::waiting).sum();
    }

    int running() {
        return queues.values().stream().mapToInt(JobQueue::running).sum();
    }

    private TenantQueue tenantQueueOf(Job job) {
        return queueOf(job).of(job);
    }

    /** A request for an unknown summarizer is refused at once, so it can share the queue that needs no model. */
    private JobQueue queueOf(Job job) {
        return Objects.requireNonNull(queues.getOrDefault(job.envelope.summarizer(), queues.get(Policy.LOCAL)));
    }
}
