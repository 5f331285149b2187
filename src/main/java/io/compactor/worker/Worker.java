package io.compactor.worker;

import io.compactor.provider.Summarizers;
import io.compactor.records.KafkaClients;
import io.compactor.records.Limits;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers compaction requests. One thread owns the consumer and all bookkeeping, and never waits for a model. A request
 * is committed after its result is written, so a crash repeats calls and loses none.
 */
public final class Worker implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);
    /** A poll ends early for a record, and not for a finished call. */
    private static final Duration BUSY_POLL = Duration.ofMillis(20);

    private static final Duration IDLE_POLL = Duration.ofMillis(500);

    /**
     * Where the worker reads and writes.
     *
     * @param kafka client properties, which override the worker's own tuning
     * @param instanceId a name that stays the same across restarts, with which a worker that was killed gets its
     *     partitions back without waiting for the group to miss it
     */
    public record Connection(
            Map<String, Object> kafka,
            String groupId,
            @Nullable String instanceId,
            String requestsTopic,
            String resultsTopic) {}

    private final WorkerSettings settings;
    private final Summarizers summarizers;
    private final Consumer<Throwable> onFatal;
    private final Backlog backlog;
    private final RequestReader reader;
    private final JobRunner runner;
    private final Queue<Job> written = new ConcurrentLinkedQueue<>();
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    private final Thread thread = new Thread(this::run, "worker");
    private volatile boolean stopping;

    /** {@code onFatal} is told, once and on the worker's thread, if the worker stops for any reason but {@link #close}. */
    public Worker(
            Connection connection,
            WorkerSettings settings,
            Limits limits,
            Summarizers summarizers,
            MeterRegistry meters,
            Consumer<Throwable> onFatal) {
        this.settings = settings;
        this.summarizers = summarizers;
        this.onFatal = onFatal;
        this.backlog = new Backlog(settings, summarizers.names(), summarizers.tenants(), meters);
        this.reader = new RequestReader(consumer(connection, limits), backlog, this::collectWritten);
        this.runner = new JobRunner(
                summarizers,
                producer(connection, limits),
                connection.resultsTopic(),
                limits,
                written::add,
                error -> failure.compareAndSet(null, error));
        reader.subscribe(connection.requestsTopic());
    }

    public void start() {
        thread.start();
    }

    /** True while it works or waits for a broker or a model. */
    public boolean isRunning() {
        return thread.isAlive() && failure.get() == null;
    }

    private void run() {
        try (reader;
                runner) {
            while (!stopping && failure.get() == null) {
                backlog.start(summarizers::capacity, runner::start);
                reader.commitSoon();
                reader.poll(backlog.waiting() + backlog.running() > 0 ? BUSY_POLL : IDLE_POLL, true);
                collectWritten();
            }
            drain();
        } catch (RuntimeException | Error e) {
            failure.compareAndSet(null, e);
        }
        Throwable cause = failure.get();
        if (cause != null) {
            LOG.error("The worker stopped", cause);
            onFatal.accept(cause);
        }
    }

    private void drain() {
        long deadline = System.nanoTime() + settings.shutdownGrace().toNanos();
        while (backlog.running() > 0 && failure.get() == null && deadline - System.nanoTime() > 0) {
            reader.poll(BUSY_POLL, false);
            collectWritten();
            reader.commitSoon();
        }
        if (backlog.running() > 0) {
            LOG.info("Stopping with {} calls in flight, which the next worker repeats", backlog.running());
        }
    }

    private void collectWritten() {
        for (Job job = written.poll(); job != null; job = written.poll()) {
            backlog.finish(job);
        }
    }

    /** Starts no more calls, waits up to {@code shutdown_grace} for those in flight, commits and leaves the group. */
    @Override
    public void close() {
        stopping = true;
        if (thread.getState() == Thread.State.NEW) {
            thread.start();
        }
        try {
            if (Thread.currentThread() != thread) {
                // The margin bounds the wait where `onFatal` is itself waiting for this call, as in a shutdown hook.
                thread.join(settings.shutdownGrace().plusSeconds(10).toMillis());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static KafkaConsumer<byte[], byte[]> consumer(Connection connection, Limits limits) {
        Map<String, Object> config = new HashMap<>(KafkaClients.boundedPolls(limits));
        config.put(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG, 10_000);
        config.put(ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG, 1_000);
        // Going back for parked requests waits for the fetch that is out.
        config.put(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 100);
        config.put(ConsumerConfig.FETCH_MAX_BYTES_CONFIG, 4 << 20);
        config.putAll(connection.kafka());
        config.put(ConsumerConfig.GROUP_ID_CONFIG, connection.groupId());
        config.compute(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG, (key, given) -> connection.instanceId());
        config.put(ConsumerConfig.GROUP_PROTOCOL_CONFIG, "classic");
        config.put(ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG, CooperativeStickyAssignor.class.getName());
        config.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
        config.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
        config.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
        config.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
        return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    private static KafkaProducer<byte[], byte[]> producer(Connection connection, Limits limits) {
        Map<String, Object> config = new HashMap<>(KafkaClients.ORDERED_WRITES);
        config.put(ProducerConfig.COMPRESSION_TYPE_CONFIG, "lz4");
        config.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, 5_000);
        config.put(ProducerConfig.BUFFER_MEMORY_CONFIG, Math.max(32L << 20, 2L * limits.maxRecordBytes()));
        config.putAll(connection.kafka());
        config.remove(ProducerConfig.TRANSACTIONAL_ID_CONFIG);
        config.put(ProducerConfig.ACKS_CONFIG, "all");
        config.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, limits.maxRecordBytes());
        return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    }
}
