package io.compactor.cli;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a service until a signal or a failure, and holds the JVM's exit until all that its command opened is closed. */
final class Foreground implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Foreground.class);

    private final CompletableFuture<Void> closed = new CompletableFuture<>();

    /** Throws what stopped the service, unless that was a signal. */
    void run(Configuration configuration, Consumer<Service> onReady) {
        try (Service service = Service.start(configuration)) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(service), "compactor-shutdown"));
            service.awaitReady();
            if (service.isReady()) {
                onReady.accept(service);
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
