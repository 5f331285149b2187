package io.compactor.cli.dev;

import io.compactor.cli.Configuration;
import io.compactor.cli.DataDirectory;
import io.compactor.cli.EmbeddedBroker;
import io.compactor.cli.Ports;
import io.compactor.cli.Service;
import io.compactor.session.Sessions;
import java.io.PrintWriter;
import java.net.URI;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The topology and a worker for one run, on topics and in a directory of their own. So it touches no session of a
 * service on the same cluster, and leaves nothing behind, also when the user presses Ctrl-C.
 */
final class TemporaryPipeline implements AutoCloseable {
    private final Deque<Runnable> cleanUps = new ArrayDeque<>();

    private @Nullable Service running;

    private TemporaryPipeline() {}

    /** Uses the configured cluster if there is one, and otherwise an embedded broker. HTTP takes a free port on loopback. */
    static TemporaryPipeline start(Configuration configuration, boolean withHttp, PrintWriter err) {
        TemporaryPipeline pipeline = new TemporaryPipeline();
        Runtime.getRuntime().addShutdownHook(new Thread(pipeline::close, "replay-clean-up"));
        try {
            pipeline.open(configuration, withHttp, err);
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

    private void open(Configuration given, boolean withHttp, PrintWriter err) {
        Configuration configuration = given.withDefault("log.level", "warn");
        configuration.log().apply();
        // A missing key is reported before the seconds that a broker takes to start.
        LogOptions.summarizers(configuration);
        boolean embedded = !given.isSet("kafka.bootstrap_servers");
        err.println(embedded ? "Starting an embedded Kafka broker and the pipeline..." : "Starting the pipeline...");
        err.flush();
        if (embedded) {
            EmbeddedBroker broker = EmbeddedBroker.temporary();
            later(broker::close);
            configuration = configuration.onEmbeddedBroker(broker.bootstrapServers());
        }
        DataDirectory state = DataDirectory.temporary();
        later(state::close);
        String run = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
        Configuration own = configuration
                .with("role", "all")
                .with("topics.prefix", given.topics().prefix() + "replay-" + run + ".")
                .with("topics.create", true)
                .with("topics.partitions", 2)
                .with("processor.state_dir", state.path().resolve("state").toString())
                .with("processor.standby_replicas", 0);
        Service service = withHttp
                ? Service.start(own.with("http.host", Ports.LOOPBACK)
                        .with("http.port", 0)
                        .with("processor.advertised_host", Ports.LOOPBACK))
                : Service.startWithoutHttp(own);
        if (!embedded) {
            later(service::deleteTopics);
        }
        later(service::close);
        service.awaitReady();
        running = service;
    }

    /** Throws what has stopped the service, if something has. */
    Sessions sessions() {
        Service service = Objects.requireNonNull(running);
        service.check();
        return service.sessions();
    }

    URI inspector() {
        return Objects.requireNonNull(running).url().resolve("/");
    }

    /** Waits for Ctrl-C, or throws what stopped the service. */
    void awaitEnd() {
        Objects.requireNonNull(running).awaitEnd();
    }

    private synchronized void later(Runnable cleanUp) {
        cleanUps.push(cleanUp);
    }

    /** Runs every clean-up that has not run yet, newest first, even if one fails. */
    @Override
    public synchronized void close() {
        Runnable next = cleanUps.poll();
        if (next != null) {
            try {
                next.run();
            } finally {
                close();
            }
        }
    }
}
