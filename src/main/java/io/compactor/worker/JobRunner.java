package io.compactor.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.concurrent.Daemons;
import io.compactor.concurrent.Futures;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.EventReader;
import io.compactor.records.Failure;
import io.compactor.records.Limits;
import io.compactor.summary.Summarizer;
import io.compactor.topology.CloudEvents;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a job from its bytes to a written result, off the consumer's thread. Every job gets exactly one result. */
@SuppressWarnings("FutureReturnValueIgnored") // Outcomes arrive through `written` and `fatal`.
final class JobRunner implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(JobRunner.class);
    /** Room for what intake wraps around a result. */
    private static final int WRAPPING_BYTES = 8 * 1024;

    private final Summarizer summarizer;
    private final Producer<byte[], byte[]> producer;
    private final String topic;
    private final int maxResultBytes;
    private final Consumer<Job> written;
    private final Consumer<Throwable> fatal;
    private final Map<Job, CompletableFuture<?>> inFlight = new ConcurrentHashMap<>();
    private final ExecutorService threads = Executors.newFixedThreadPool(
            Math.max(2, Runtime.getRuntime().availableProcessors()), new Daemons("worker-call"));
    private volatile boolean closed;

    JobRunner(
            Summarizer summarizer,
            Producer<byte[], byte[]> producer,
            String topic,
            Limits limits,
            Consumer<Job> written,
            Consumer<Throwable> fatal) {
        this.summarizer = summarizer;
        this.producer = producer;
        this.topic = topic;
        this.maxResultBytes = limits.maxValueBytes() - WRAPPING_BYTES;
        this.written = written;
        this.fatal = fatal;
    }

    void start(Job job, byte[] value) {
        Instant started = Instant.now();
        CompletableFuture.supplyAsync(() -> call(job, value), threads)
                .thenCompose(call -> call)
                .handleAsync((result, error) -> error == null ? result : failed(job.envelope, error), threads)
                .thenAccept(result -> write(job, record(job, result.withTimes(started, Instant.now()))))
                .whenComplete((done, thrown) -> stopOn(thrown));
    }

    private CompletableFuture<CompactionResult> call(Job job, byte[] value) {
        Envelope envelope = job.envelope;
        if (envelope.isNewer()) {
            return refused(
                    envelope,
                    "the request has schema_version " + envelope.schemaVersion() + " and this worker reads "
                            + EventReader.SCHEMA_VERSION + "; upgrade the workers");
        }
        CompactionRequest request;
        try {
            request = Json.read(value, CompactionRequest.class);
        } catch (IOException e) {
            return refused(envelope, "the request does not follow its schema");
        }
        CompletableFuture<CompactionResult> call = summarizer.summarize(request);
        inFlight.put(job, call);
        call.whenComplete((result, error) -> inFlight.remove(job));
        if (closed) {
            call.cancel(true);
        }
        return call;
    }

    private static CompletableFuture<CompactionResult> refused(Envelope envelope, String why) {
        LOG.error("Cannot work on request {}: {}", envelope.requestId(), why);
        return CompletableFuture.completedFuture(envelope.failed(Failure.Type.INVALID_REQUEST, why));
    }

    /** One request that cannot be rendered must not stop every worker in turn, so it is answered as a failure. */
    private CompactionResult failed(Envelope envelope, Throwable error) {
        Throwable cause = Futures.causeOf(error);
        if (closed || cause instanceof Error) {
            throw new CompletionException(cause);
        }
        // The exception's message may quote an item.
        RuntimeException trace = new RuntimeException(cause.getClass().getName());
        trace.setStackTrace(cause.getStackTrace());
        LOG.error("Cannot work on request {}", envelope.requestId(), trace);
        return envelope.failed(
                Failure.Type.INVALID_REQUEST,
                "the worker cannot process the request (" + cause.getClass().getSimpleName() + ")");
    }

    private ProducerRecord<byte[], byte[]> record(Job job, CompactionResult result) {
        int attempt = job.finalAttempt();
        byte[] value = Json.bytes(forAttempt(result, attempt, null));
        if (value.length > maxResultBytes) {
            Failure tooLong = Failure.of(Failure.Type.TOO_LONG, "the answer does not fit one record");
            value = Json.bytes(forAttempt(result, attempt, tooLong));
        }
        if (value.length > maxResultBytes) {
            value = Json.bytes(forAttempt(
                    job.envelope.failed(Failure.Type.TOO_LONG, "the result does not fit one record"), attempt, null));
        }
        String sessionId = job.envelope.sessionId();
        long now = System.currentTimeMillis();
        String id = UUID.randomUUID().toString();
        return new ProducerRecord<>(
                topic,
                null,
                sessionId.getBytes(UTF_8),
                value,
                CloudEvents.headers(CloudEvents.Type.RESULT, id, sessionId, now, job.traceparent));
    }

    /** The result as the answer to {@code attempt}, with {@code instead} in place of what the model wrote. */
    private static CompactionResult forAttempt(CompactionResult result, int attempt, @Nullable Failure instead) {
        boolean kept = instead == null;
        return new CompactionResult(
                result.schemaVersion(),
                result.sessionId(),
                result.requestId(),
                attempt,
                kept ? result.summary() : null,
                kept ? result.compaction() : null,
                kept ? result.failure() : instead,
                kept ? result.source() : null,
                result.model(),
                result.usage(),
                result.startedAt(),
                result.finishedAt(),
                result.metadata(),
                kept ? result.fallbackFor() : null);
    }

    /** Retries for as long as the brokers are away, since the answer is already paid for. */
    private void write(Job job, ProducerRecord<byte[], byte[]> record) {
        producer.send(record, (metadata, error) -> {
            if (error == null) {
                written.accept(job);
            } else if (error instanceof RetriableException && !closed) {
                LOG.warn("Cannot write a result to {} yet: {}", topic, error.getMessage());
                CompletableFuture.runAsync(
                                () -> write(job, record),
                                CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, threads))
                        .whenComplete((done, thrown) -> stopOn(thrown));
            } else {
                stopOn(error);
            }
        });
    }

    private void stopOn(@Nullable Throwable error) {
        if (error != null && !closed) {
            fatal.accept(error);
        }
    }

    /** Ends the calls in flight, which get no result, and waits briefly for the results that are on their way. */
    @Override
    public void close() {
        closed = true;
        inFlight.values().forEach(call -> call.cancel(true));
        producer.close(Duration.ofSeconds(2));
        threads.shutdownNow();
    }
}
