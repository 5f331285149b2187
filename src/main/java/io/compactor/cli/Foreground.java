package io.compactor.cli;

import io.compactor.Internal;
import java.net.URI;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a service until a signal or a failure, and holds the JVM's exit until all that its command opened is closed. */
@Internal
public final class Foreground implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Foreground.class);

    private final CompletableFuture<Void> closed = new CompletableFuture<>();

    /** Throws what stopped the service, unless that was a signal. {@code describe} words the line for its URL. */
    public void run(Configuration configuration, Function<URI, String> describe) {
        try (Service service = Service.start(configuration)) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(service), "compactor-shutdown"));
            service.awaitReady();
            if (service.isReady()) {
                LOG.info("Ready: {}", describe.apply(service.url()));
            }
            service.awaitEnd();
        }
    }

    private void stop(Service service) {
        if (!closed.isDone()) {
            LOG.info("Stopping");
            service.close();
            closed.join();
        }
    }

    @Override
    public void close() {
        closed.complete(null);
    }
}
