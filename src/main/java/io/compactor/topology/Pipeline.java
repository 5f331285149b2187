package io.compactor.topology;

import io.compactor.Internal;
import io.compactor.records.EventReader;
import io.compactor.session.NewerFormatException;
import io.compactor.session.Output;
import io.compactor.session.Sessions;
import io.compactor.topology.internals.CommitFailures;
import io.compactor.topology.metrics.AccountMetrics;
import io.compactor.topology.metrics.InputLag;
import io.compactor.topology.metrics.KafkaMeters;
import io.compactor.topology.metrics.PipelineMetrics;
import io.compactor.topology.metrics.StateGauges;
import io.compactor.topology.routing.IdlePartitions;
import io.compactor.topology.routing.KafkaSessions;
import io.compactor.topology.routing.OwnedPartitions;
import io.compactor.topology.routing.Routing;
import io.compactor.topology.routing.Waiters;
import io.compactor.topology.store.Erasure;
import io.compactor.topology.store.ProcessedCommands;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.InvalidSessionTimeoutException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.state.HostInfo;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** One running instance of the topology, with all that it needs beside it. The topics must exist. */
public final class Pipeline implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Pipeline.class);
    private static final Duration SLOW_START = Duration.ofSeconds(30);
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(20);

    private final Deque<Runnable> closers = new ArrayDeque<>();
    private final CompletableFuture<Void> running = new CompletableFuture<>();
    private final Consumer<PipelineException> onFatal;
    private final KafkaStreams streams;
    private final Sessions sessions;
    private final Runnable startTasks;
    private volatile boolean closed;
    private int slowStartReports;

    /**
     * @param address where other instances reach this one's HTTP API, or null if it runs alone without one
     * @param onFatal hears why the pipeline has stopped or must stop, and must not block
     */
    public Pipeline(
            PipelineSettings settings,
            @Nullable InetSocketAddress address,
            MeterRegistry registry,
            Consumer<PipelineException> onFatal) {
        this(settings, address, registry, onFatal, new AccountMetrics(registry, List.of()));
    }

    /** {@code accounts} hears what each command adds to its session's account, on a stream thread. */
    @Internal
    public Pipeline(
            PipelineSettings settings,
            @Nullable InetSocketAddress address,
            MeterRegistry registry,
            Consumer<PipelineException> onFatal,
            Consumer<Output.Accounted> accounts) {
        this.onFatal = onFatal;
        TopicSettings topics = settings.topics();
        ProcessorSettings processor = settings.processor();
        HostInfo self = address == null ? null : new HostInfo(address.getHostString(), address.getPort());
        try {
            RocksDbMemory memory = new RocksDbMemory(processor.rocksdbMemoryBytes(), processor.stateDir());
            closers.push(memory::close);
            Waiters waiters = new Waiters(processor.maxWaiters());
            closers.push(waiters::close);
            InputLag lag = new InputLag(settings.kafka(), topics);
            closers.push(lag::close);
            var producer = new KafkaProducer<>(
                    settings.submitProperties(), new ByteArraySerializer(), new ByteArraySerializer());
            closers.push(() -> producer.close(Duration.ofSeconds(2)));

            OwnedPartitions partitions = new OwnedPartitions(waiters, settings.lease());
            GoalPreparer preparer = new GoalPreparer(processor.threads());
            closers.push(preparer::close);
            Topology topology = new SessionTopology(
                            topics,
                            settings.sessions(),
                            partitions,
                            preparer,
                            lag::lags,
                            new PipelineMetrics(registry, accounts))
                    .build();
            streams = new KafkaStreams(topology, new StreamsConfig(settings.streamsProperties(self, memory)));
            // Leaving hands the partitions to their standbys now, not after the failover timeout.
            closers.push(() -> streams.close(CloseOptions.timeout(CLOSE_TIMEOUT)
                    .withGroupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP)));
            Routing routing = new Routing(streams, topics.name(Topic.COMMANDS), self);
            EventReader events = new EventReader(settings.sessions().limits());
            sessions = new KafkaSessions(topics, events, producer, partitions, routing, waiters, this::fail);

            StateGauges gauges = new StateGauges(registry, partitions);
            gauges.watch(streams, lag, waiters, () -> closed ? 0 : memory.usedBytes());
            new KafkaMeters(registry, streams).register();
            streams.setGlobalStateRestoreListener(gauges);
            PeriodicTasks tasks = new PeriodicTasks(registry);
            closers.push(tasks::close);
            startTasks = () -> {
                IdlePartitions idle = new IdlePartitions(producer, topics, partitions);
                tasks.every(SLOW_START, "report_start", () -> reportSlowStart(gauges.remaining()));
                tasks.every(IdlePartitions.PERIOD, "nudge_partitions", idle::sendEmptyCommands);
                tasks.every(InputLag.PERIOD, "measure_lag", lag::measure);
                ProcessedCommands commands = new ProcessedCommands(settings.kafka(), topics);
                tasks.every(ProcessedCommands.PERIOD, "delete_commands", () -> commands.delete(partitions.numbers()));
                Erasure erasure = settings.erasure();
                tasks.every(erasure.scrubPeriod(), "scrub_stores", () -> erasure.scrub(partitions.databases()));
                tasks.every(erasure.rollPeriod(), "roll_segments", () -> erasure.rollSegments(partitions.numbers()));
            };
        } catch (KafkaException | PipelineException e) {
            close();
            throw explain(e);
        }
    }

    private void reportSlowStart(long toRestore) {
        if (running.isDone()) {
            return;
        }
        if (toRestore > 0) {
            LOG.info("Restoring: {} changelog records to go", toRestore);
        } else {
            LOG.atLevel(++slowStartReports * SLOW_START.toSeconds() > 90 ? Level.WARN : Level.INFO)
                    .log(
                            "Waiting for partitions. If this lasts, `log.library_level: warn` shows why; a cluster of fewer than "
                                    + "three brokers needs lower replication factors for its offsets and transaction logs");
        }
    }

    /** Returns at once. The future completes when this instance has first restored all its partitions. */
    public CompletableFuture<Void> start() {
        streams.setUncaughtExceptionHandler(failure -> {
            if (CommitFailures.isTransient(failure)) {
                LOG.warn("The brokers did not confirm a commit, so its thread starts again");
                return StreamThreadExceptionResponse.REPLACE_THREAD;
            }
            fail(failure);
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
        streams.setStateListener((state, before) -> {
            LOG.atLevel(running.isDone() && !closed ? Level.INFO : Level.DEBUG).log("The topology is {}", state);
            if (state == KafkaStreams.State.RUNNING) {
                running.complete(null);
            } else if (state == KafkaStreams.State.ERROR) {
                fail(new PipelineException("Kafka Streams has stopped with an error"));
            }
        });
        try {
            streams.start();
        } catch (KafkaException e) {
            throw explain(e);
        }
        startTasks.run();
        return running;
    }

    public Sessions sessions() {
        return sessions;
    }

    /** An instance that rebalances or restores is live. */
    public boolean isLive() {
        KafkaStreams.State state = streams.state();
        return state != KafkaStreams.State.ERROR && state != KafkaStreams.State.PENDING_ERROR;
    }

    /** An instance stays ready in later rebalances, which would otherwise take all out of service at once. */
    public boolean isReady() {
        return running.isDone() && !closed && streams.state().isRunningOrRebalancing();
    }

    private void fail(Throwable failure) {
        if (!closed) {
            onFatal.accept(explain(failure));
        }
    }

    private static PipelineException explain(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof PipelineException known) {
                return known;
            } else if (cause instanceof NewerFormatException) {
                return new PipelineException(String.valueOf(cause.getMessage()), failure);
            } else if (cause instanceof FencedInstanceIdException) {
                return new PipelineException(
                        "another processor has started with this `processor.instance_id`", failure);
            } else if (cause instanceof InvalidSessionTimeoutException) {
                return new PipelineException(
                        "`processor.failover_timeout` must lie between the brokers' `group.min.session.timeout.ms`, "
                                + "which is 6s by default, and their `group.max.session.timeout.ms`",
                        failure);
            } else if (cause instanceof AuthorizationException) {
                return new PipelineException("the Kafka user lacks an ACL: " + cause.getMessage(), failure);
            }
        }
        return new PipelineException("the topology failed: " + PipelineException.rootOf(failure), failure);
    }

    /** Commits what is processed and hands the partitions over. */
    @Override
    public void close() {
        closed = true;
        for (Runnable closer = closers.poll(); closer != null; closer = closers.poll()) {
            closer.run();
        }
    }
}
