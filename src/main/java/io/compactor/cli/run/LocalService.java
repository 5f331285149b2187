package io.compactor.cli.run;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.cli.CommandFailure;
import io.compactor.cli.Configuration;
import io.compactor.cli.EmbeddedBroker;
import io.compactor.cli.Ports;
import io.compactor.cli.Service;
import java.io.IOException;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A broker and a service on a folder's data, in this process and on loopback. The caller holds the folder's lock. */
final class LocalService implements AutoCloseable {
    private static final int POLL_MILLIS = 200;

    private final EmbeddedBroker broker;
    private final Service service;
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private volatile boolean signalled;

    /** Something that is asked a few times a second. */
    interface Condition {
        boolean holds() throws IOException;
    }

    LocalService(ServiceFolder folder, ObjectNode settings, Service.Observer observer) throws IOException {
        Configuration configuration = Configuration.of(settings, System.getenv());
        configuration.log().apply();
        broker = EmbeddedBroker.start(folder.path().resolve("kafka"), Ports.free(), Map.of());
        try {
            service = Service.start(
                    configuration
                            .onEmbeddedBroker(broker.bootstrapServers())
                            .with(
                                    "processor.state_dir",
                                    folder.path().resolve("state").toString())
                            .with("processor.instance_id", "run")
                            .with("http.host", Ports.LOOPBACK)
                            // Agents that outlive a crash of the service still have its old address.
                            .with(
                                    "http.port",
                                    folder.port().filter(LocalService::isFree).orElse(0)),
                    observer);
        } catch (RuntimeException e) {
            broker.close();
            throw e;
        }
        Runtime.getRuntime().addShutdownHook(new Thread(this::stop, "compactor-shutdown"));
    }

    private static boolean isFree(int port) {
        try {
            Ports.requireFree(Ports.LOOPBACK, port, "");
            return true;
        } catch (CommandFailure taken) {
            return false;
        }
    }

    URI awaitReady() {
        service.awaitReady();
        return service.url();
    }

    /** Returns when the condition holds or a signal has come, and throws what stopped the service. */
    void serveUntil(Condition done) throws IOException, InterruptedException {
        while (!signalled && !done.holds()) {
            service.check();
            Thread.sleep(POLL_MILLIS);
        }
    }

    private void stop() {
        signalled = true;
        service.close();
        closed.join();
    }

    @Override
    public void close() {
        try (broker) {
            service.close();
        } finally {
            closed.complete(null);
        }
    }
}
