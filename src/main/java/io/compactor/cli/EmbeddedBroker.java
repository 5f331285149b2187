package io.compactor.cli;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;

/** A real Kafka broker and its controller in this process, on loopback. What it has stored survives a restart. */
public final class EmbeddedBroker implements AutoCloseable {
    private static final String CLUSTER_ID = "Y29udGV4dC1jb21wYWN0bw";
    private static final int NODE_ID = 1;

    private final KafkaRaftServer server;
    private final DataDirectory directory;
    private final int port;

    private EmbeddedBroker(KafkaRaftServer server, DataDirectory directory, int port) {
        this.server = server;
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
            format(logs);
            Properties settings = settings(logs, port);
            settings.putAll(overrides);
            KafkaRaftServer server = new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
            BrokerStartup.run(server, NODE_ID);
            return new EmbeddedBroker(server, directory, port);
        } catch (CommandFailure e) {
            directory.close();
            throw e;
        } catch (Exception e) {
            directory.close();
            throw new CommandFailure("the embedded broker did not start in " + directory.path() + ": " + e, e);
        }
    }

    private static void format(String logs) throws Exception {
        new Formatter()
                .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8))
                .setNodeId(NODE_ID)
                .setClusterId(CLUSTER_ID)
                .setDirectories(List.of(logs))
                .setMetadataLogDirectory(logs)
                .setControllerListenerName("CONTROLLER")
                .setReleaseVersion(MetadataVersion.LATEST_PRODUCTION)
                .setIgnoreFormatted(true)
                .run();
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
            server.shutdown();
            server.awaitShutdown();
        }
    }
}
