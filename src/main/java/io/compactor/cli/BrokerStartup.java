package io.compactor.cli;

import java.lang.reflect.Field;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import kafka.server.ControllerServer;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.metadata.KRaftMetadataCache;
import scala.Option;

/**
 * Starts a node's broker only once its controller has fenced the broker's previous run.
 *
 * <p>A broker that starts sooner takes that run's partitions for its own, and begins to end its open transactions. The
 * fencing then leaves the partitions without a leader, and Kafka drops the markers of such partitions (KAFKA-20734).
 * The transaction stays open for ever, and no {@code read_committed} reader gets past it.
 */
final class BrokerStartup {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final long POLL_MILLIS = 10;

    private BrokerStartup() {}

    static void run(KafkaRaftServer server, int nodeId)
            throws ReflectiveOperationException, InterruptedException, TimeoutException {
        Field field = KafkaRaftServer.class.getDeclaredField("controller");
        field.setAccessible(true);
        ControllerServer controller = (ControllerServer) ((Option<?>) field.get(server)).get();
        controller.startup();
        // The cache is empty until the controller has read its whole log.
        KRaftMetadataCache metadata = controller.metadataCache();
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (metadata.currentImage().isEmpty() || metadata.hasAliveBroker(nodeId)) {
            if (System.nanoTime() - deadline > 0) {
                controller.shutdown();
                throw new TimeoutException("its controller has not fenced the previous run");
            }
            TimeUnit.MILLISECONDS.sleep(POLL_MILLIS);
        }
        server.startup();
    }
}
