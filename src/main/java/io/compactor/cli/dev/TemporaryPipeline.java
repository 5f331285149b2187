package io.compactor.cli.dev;

import io.compactor.cli.ClusterWatch;
import io.compactor.cli.CommandFailure;
import io.compactor.cli.Configuration;
import io.compactor.cli.DataDirectory;
import io.compactor.cli.EmbeddedBroker;
import io.compactor.cli.Service;
import io.compactor.concurrent.Daemons;
import io.compactor.concurrent.Futures;
import io.compactor.records.Durations;
import io.compactor.session.Sessions;
import io.compactor.topology.PipelineException;
import java.io.PrintWriter;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The topology and a worker for one run, on topics and in a directory of their own. So it touches no session of a
 * service on the same cluster, and leaves nothing behind, also when the user presses Ctrl-C. Only the command's thread
 * opens and closes things: a signal or a lost cluster makes that thread give up.
 */
final class TemporaryPipeline implements AutoCloseable {
    /** A start takes several round trips, each of which a slow cluster may stretch to {@code kafka.connect_timeout}. */
    private static final int TIMEOUTS_TO_START = 6;

    /** How long the service may take to stop without its cluster, where it has nothing to save. */
    private static final Duration LAST_STOP = Duration.ofSeconds(2);

    private static final Duration LONGEST_CLEAN_UP = Duration.ofMinutes(1);
    private static final Executor OWN_THREAD =
            task -> new Daemons("replay").newThread(task).start();

    /** A signal has come, and the user has been told. */
    static final class Interrupted extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final PrintWriter err;
    private final Deque<Runnable> cleanUps = new ArrayDeque<>();

    /** Never completes normally. */
    private final CompletableFuture<Void> givenUp = new CompletableFuture<>();

    private final CompletableFuture<Void> clusterLost = new CompletableFuture<>();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private volatile boolean endsByCtrlC;
    private @Nullable Service running;

    private TemporaryPipeline(PrintWriter err) {
        this.err = err;
    }

    /** Uses the configured cluster if there is one, and otherwise an embedded broker. HTTP takes a free port on loopback. */
    static TemporaryPipeline start(Configuration configuration, boolean withHttp, PrintWriter err) {
        TemporaryPipeline pipeline = new TemporaryPipeline(err);
        Runtime.getRuntime().addShutdownHook(new Thread(pipeline::interrupt, "replay-clean-up"));
        try {
            pipeline.open(configuration, withHttp);
            return pipeline;
        } catch (RuntimeException e) {
            try {
                pipeline.close();
            } catch (RuntimeException alsoFailed) {
                e.addSuppressed(alsoFailed);
            }
            throw e;
        }
    }

    private void open(Configuration given, boolean withHttp) {
        Configuration configuration = given.withDefault("log.level", "warn");
        configuration.log().apply();
        // A missing key is reported before the seconds that a broker takes to start.
        LogOptions.summarizers(configuration);
        boolean embedded = !given.isSet("kafka.bootstrap_servers");
        err.println(embedded ? "Starting an embedded Kafka broker and the pipeline..." : "Starting the pipeline...");
        err.flush();
        String prefix = given.topics().prefix() + "replay-"
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt()) + ".";
        if (embedded) {
            EmbeddedBroker broker = EmbeddedBroker.temporary();
            later(broker::close);
            configuration = configuration.onEmbeddedBroker(broker.bootstrapServers());
        } else {
            later(during(() -> ClusterWatch.start(given, cause -> lose(cause, prefix)))::close);
        }
        DataDirectory state = DataDirectory.temporary();
        later(state::close);

        Configuration own = configuration
                .with("role", "all")
                .with("topics.prefix", prefix)
                .with("topics.create", true)
                .with("topics.partitions", 2)
                .with("processor.state_dir", state.path().resolve("state").toString())
                .with("processor.standby_replicas", 0)
                // A call that is in flight at the end has no session left to serve.
                .with("worker.shutdown_grace", "0s");
        if (!embedded) {
            later(() -> unlessLost(() -> Service.deleteTopics(own), Duration.ZERO));
        }
        Service service = withHttp ? Service.start(own.onLoopback()) : Service.startWithoutHttp(own);
        later(() -> unlessLost(service::close, LAST_STOP));
        awaitReady(service, own.kafka().connectTimeout().multipliedBy(TIMEOUTS_TO_START));
        running = service;
    }

    private void awaitReady(Service service, Duration patience) {
        CompletableFuture<Boolean> ready = CompletableFuture.runAsync(service::awaitReady, OWN_THREAD)
                .thenApply(done -> true)
                .completeOnTimeout(false, patience.toMillis(), TimeUnit.MILLISECONDS);
        if (!await(ready)) {
            throw new CommandFailure("the cluster assigned no partitions within " + Durations.format(patience)
                    + "; with fewer than three brokers it needs a lower `offsets.topic.replication.factor` and"
                    + " `transaction.state.log.replication.factor`. COMPACTOR_LOG_LIBRARY_LEVEL=warn shows more");
        }
    }

    /** Does {@code work} on another thread, and throws as soon as a signal comes or the cluster is lost. */
    <T> T during(Supplier<T> work) {
        return await(CompletableFuture.supplyAsync(work, OWN_THREAD));
    }

    private <T> T await(CompletableFuture<T> outcome) {
        Futures.join(CompletableFuture.anyOf(givenUp, outcome));
        return Futures.join(outcome);
    }

    /** Throws what has stopped the service or the run, if something has. */
    Sessions sessions() {
        throwIfGivenUp();
        Service service = Objects.requireNonNull(running);
        service.check();
        return service.sessions();
    }

    URI inspector() {
        return Objects.requireNonNull(running).url().resolve("/");
    }

    /** Says {@code farewell}, and waits for Ctrl-C or for what stops the service. Either is thrown. */
    void awaitEnd(String farewell) {
        endsByCtrlC = true;
        err.println(farewell);
        err.flush();
        await(CompletableFuture.runAsync(Objects.requireNonNull(running)::awaitEnd, OWN_THREAD));
    }

    private void lose(PipelineException cause, String prefix) {
        clusterLost.complete(null);
        givenUp.completeExceptionally(new CommandFailure(
                cause.getMessage() + ". The topics and groups named " + prefix + "* remain there", cause));
    }

    /** Holds the JVM's exit until the command's thread has cleaned up. */
    private void interrupt() {
        if (!closed.isDone() && givenUp.completeExceptionally(new Interrupted()) && !endsByCtrlC) {
            err.println();
            LogOptions.report(err, "interrupted; removing the replay's topics and files");
        }
        closed.completeOnTimeout(null, LONGEST_CLEAN_UP.toSeconds(), TimeUnit.SECONDS)
                .join();
    }

    /** Waits for a step that needs the cluster, but only for {@code grace} once that is lost. */
    private void unlessLost(Runnable step, Duration grace) {
        Executor afterGrace = CompletableFuture.delayedExecutor(grace.toMillis(), TimeUnit.MILLISECONDS);
        Futures.join(CompletableFuture.anyOf(
                CompletableFuture.runAsync(step, OWN_THREAD), clusterLost.thenRunAsync(() -> {}, afterGrace)));
    }

    /** Throws if the run has been given up meanwhile. */
    private void later(Runnable cleanUp) {
        cleanUps.push(cleanUp);
        throwIfGivenUp();
    }

    private void throwIfGivenUp() {
        if (givenUp.isDone()) {
            Futures.join(givenUp);
        }
    }

    /** Runs every clean-up that has not run yet, newest first, even if one fails. */
    @Override
    public void close() {
        Runnable next = cleanUps.poll();
        if (next == null) {
            closed.complete(null);
            return;
        }
        try {
            next.run();
        } finally {
            close();
        }
    }
}
