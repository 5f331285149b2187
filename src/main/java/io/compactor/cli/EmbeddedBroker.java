package io.compactor.cli;

import io.compactor.topology.internals.BrokerStartup;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;

/** A real Kafka broker and its controller in this process, on loopback. What it has stored survives a restart. */
public final class EmbeddedBroker implements AutoCloseable {

    private static final int NODE_ID = 1;

    private final Runnable stop;
    private final DataDirectory directory;
    private final int port;

    private EmbeddedBroker(Runnable stop, DataDirectory directory, int port) {
        this.stop = stop;
        this.directory = directory;
        this.port = port;
    }

    /** On a free port, in a directory that {@link #close} removes. */
    public static EmbeddedBroker temporary() {
        return start(DataDirectory.temporary(), Ports.free(), Map.of());
    }

    /** Clients connect to the listener {@code CLIENT}; {@code overrides} are broker settings. */
    public static EmbeddedBroker start(Path directory, int port, Map<String, String> overrides) {
        return start(DataDirectory.lock(directory), port, overrides);
    }

    private static EmbeddedBroker start(DataDirectory directory, int port, Map<String, String> overrides) {
        try {
            Ports.requireFree(Ports.LOOPBACK, port, "--kafka-port");
            String logs = directory.path().resolve("log").toString();
            Properties settings = settings(logs, port);
            settings.putAll(overrides);
            return new EmbeddedBroker(BrokerStartup.run(settings, logs, NODE_ID), directory, port);
        } catch (CommandFailure e) {
            directory.close();
            throw e;
        } catch (Exception e) {
            directory.close();
            throw new CommandFailure("the embedded broker did not start in " + directory.path() + ": " + e, e);
        }
    }

    private static Properties settings(String logs, int port) throws IOException {
        String controller = Ports.LOOPBACK + ":" + Ports.free();
        String broker = Ports.LOOPBACK + ":" + Ports.free();
        Properties settings = new Properties();
        try (var defaults = EmbeddedBroker.class.getResourceAsStream("broker.properties")) {
            settings.load(defaults);
        }
        settings.put("node.id", String.valueOf(NODE_ID));
        settings.put("log.dirs", logs);
        settings.put("controller.quorum.voters", NODE_ID + "@" + controller);
        settings.put(
                "listeners",
                "CLIENT://" + Ports.LOOPBACK + ":" + port + ",BROKER://" + broker + ",CONTROLLER://" + controller);
        return settings;
    }

    public String bootstrapServers() {
        return Ports.LOOPBACK + ":" + port;
    }

    @Override
    public void close() {
        try (directory) {
            stop.run();
        }
    }
}
