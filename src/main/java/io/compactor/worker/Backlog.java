package io.compactor.worker;

import io.compactor.records.Policy;
import io.compactor.topology.Traceparent;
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

/** Every request that has been read and is not finished, in one lane per summarizer. One thread. */
final class Backlog {
    private static final Logger LOG = LoggerFactory.getLogger(Backlog.class);

    private final WorkerSettings settings;
    private final Map<String, Lane> lanes = new HashMap<>();
    private final Counter superseded;
    private final Counter unreadable;
    private final Counter expired;

    Backlog(WorkerSettings settings, Set<String> summarizers, MeterRegistry meters) {
        this.settings = settings;
        for (String name : summarizers) {
            Lane lane = new Lane(settings);
            lanes.put(name, lane);
            // Read from other threads without a lock: a gauge may be a moment stale.
            Gauge.builder("compactor.worker.queued", lane, Lane::waiting)
                    .description("Requests that wait for a call")
                    .tag("summarizer", name)
                    .register(meters);
            Gauge.builder("compactor.worker.queue.bytes", lane, Lane::queuedBytes)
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
    boolean accept(Ledger ledger, ConsumerRecord<byte[], byte[]> record) {
        long offset = record.offset();
        if (!ledger.isNew(offset)) {
            ledger.takeWanted(offset).ifPresent(job -> laneOf(job).restore(job, record.value()));
        } else if (isFull()) {
            return false;
        } else {
            ledger.claim(offset).ifPresent(span -> admit(ledger, span, record));
        }
        reach(ledger, offset + 1);
        return true;
    }

    /** The consumer has delivered all that the partition still holds before {@code position}. */
    void reach(Ledger ledger, long position) {
        for (Job job : ledger.reach(position)) {
            LOG.warn("Request {} left the topic before its turn came", job.envelope.requestId());
            laneOf(job).remove(job);
            ledger.finish(job);
            expired.increment();
        }
    }

    private void admit(Ledger ledger, Ledger.Span span, ConsumerRecord<byte[], byte[]> record) {
        Optional<Envelope> read = Envelope.read(record.value());
        if (read.isEmpty()) {
            LOG.error(
                    "Skipped the record at offset {} of {}-{}: it is not JSON with a session_id, request_id and summarizer",
                    record.offset(),
                    record.topic(),
                    record.partition());
            unreadable.increment();
            ledger.finish(span);
            return;
        }
        Envelope envelope = read.get();
        Job earlier = ledger.newestOf(envelope.sessionId()).orElse(null);
        if (earlier != null && earlier.absorb(envelope, span)) {
            superseded.increment();
            return;
        }
        // A session has one current request, so an answer to an earlier one would be thrown away.
        if (earlier != null && laneOf(earlier).remove(earlier)) {
            ledger.finish(earlier);
            superseded.increment();
        }
        Job job = new Job(envelope, ledger, span, record.value().length, Traceparent.of(record.headers()));
        ledger.open(job);
        laneOf(job).add(job, record.value());
    }

    /** Starts what each summarizer has room for, and asks for parked requests where that made room. */
    void start(ToIntFunction<String> capacity, BiConsumer<Job, byte[]> call) {
        lanes.forEach((name, lane) -> {
            lane.start(capacity.applyAsInt(name), call);
            lane.refill();
        });
    }

    /** The job's result is written. */
    void finish(Job job) {
        laneOf(job).finished(job);
        job.ledger.finish(job);
    }

    /** Leaves a partition's waiting requests to its next owner. Calls in flight go on, since they are paid for. */
    void release(Ledger ledger) {
        lanes.values().forEach(lane -> lane.removeAllOf(ledger));
    }

    boolean isFull() {
        return waiting() + running() >= settings.backlogRequests();
    }

    int waiting() {
        return lanes.values().stream().mapToInt(Lane::waiting).sum();
    }

    int running() {
        return lanes.values().stream().mapToInt(Lane::running).sum();
    }

    /** A request for an unknown summarizer is refused at once, so it can share the lane that needs no model. */
    private Lane laneOf(Job job) {
        return Objects.requireNonNull(lanes.getOrDefault(job.envelope.summarizer(), lanes.get(Policy.LOCAL)));
    }
}
