package io.compactor.resilience;

import io.compactor.cli.EmbeddedBroker;
import io.compactor.records.KafkaClients;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

/** The packaged jar's broker, alone in a process. */
public final class BrokerProcess {
    private BrokerProcess() {}

    static Child child(Path data, Path logs) {
        int port = Child.freePort();
        String classes =
                Child.JAR + File.pathSeparator + Path.of("target/test-classes").toAbsolutePath();
        List<String> command = Child.leanJava(
                512,
                "-cp",
                classes,
                BrokerProcess.class.getName(),
                data.resolve("broker").toString(),
                "" + port);
        return new Child("broker", port, logs, command, Map.of());
    }

    /** What a client needs to reach it; the caller may change the map. */
    static Map<String, Object> client(Child broker) {
        return KafkaClients.properties("127.0.0.1:" + broker.port());
    }

    public static void main(String[] arguments) throws InterruptedException {
        // The verifier reads every window, so none may be compacted away.
        Map<String, String> settings = Map.of("log.cleaner.backoff.ms", "86400000");
        EmbeddedBroker broker = EmbeddedBroker.start(Path.of(arguments[0]), Integer.parseInt(arguments[1]), settings);
        Runtime.getRuntime().addShutdownHook(new Thread(broker::close));
        new CountDownLatch(1).await();
    }
}
