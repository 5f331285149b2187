package io.compactor.topology.internals;

import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import kafka.server.ControllerServer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.KRaftMetadataCache;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;
import scala.Option;

/**
 * Starts a node's broker only once its controller has fenced the broker's previous run.
 *
 * <p>A broker that starts sooner takes that run's partitions for its own, and begins to end its open transactions. The
 * fencing then leaves the partitions without a leader, and Kafka drops the markers of such partitions (KAFKA-20734).
 * The transaction stays open for ever, and no {@code read_committed} reader gets past it.
 */
public final class BrokerStartup {
    private static final String CLUSTER_ID = "Y29udGV4dC1jb21wYWN0bw";
    private static final Duration FENCING_TIMEOUT = Duration.ofMinutes(2);
    private static final long POLL_MILLIS = 10;

    private BrokerStartup() {}

    /** Formats the directory {@code logs} if it is new, and starts the node. Returns what stops it. */
    public static Runnable run(Properties settings, String logs, int nodeId) throws Exception {
        new Formatter()
                .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8))
                .setNodeId(nodeId)
                .setClusterId(CLUSTER_ID)
                .setDirectories(List.of(logs))
                .setMetadataLogDirectory(logs)
                .setControllerListenerName("CONTROLLER")
                .setReleaseVersion(MetadataVersion.LATEST_PRODUCTION)
                .setIgnoreFormatted(true)
                .run();
        KafkaRaftServer server = new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
        ControllerServer controller = (ControllerServer) ((Option<?>) field(server, "controller")).get();
        controller.startup();
        // The cache is empty until the controller has read its whole log.
        KRaftMetadataCache metadata = controller.metadataCache();
        long deadline = System.nanoTime() + FENCING_TIMEOUT.toNanos();
        while (metadata.currentImage().isEmpty() || metadata.hasAliveBroker(nodeId)) {
            if (System.nanoTime() - deadline > 0) {
                controller.shutdown();
                throw new TimeoutException("its controller has not fenced the previous run");
            }
            endSessions(controller);
            TimeUnit.MILLISECONDS.sleep(POLL_MILLIS);
        }
        server.startup();
        return () -> {
            server.shutdown();
            server.awaitShutdown();
        };
    }

    /**
     * The previous run is over, since this one has its directory, but the controller would wait 9 s for its heartbeat.
     * A shorter session timeout would also fence a broker that merely stalls, so its last contact is backdated instead.
     */
    private static void endSessions(ControllerServer controller) throws ReflectiveOperationException {
        Object heartbeats = field(field(controller.controller(), "clusterControl"), "heartbeatManager");
        // It is null until the controller is active.
        if (heartbeats != null) {
            @SuppressWarnings("unchecked")
            Map<Object, Long> contacts = (Map<Object, Long>) field(field(heartbeats, "tracker"), "contactTimes");
            contacts.replaceAll((broker, time) -> System.nanoTime() - FENCING_TIMEOUT.toNanos());
        }
    }

    private static Object field(Object owner, String name) throws ReflectiveOperationException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }
}
