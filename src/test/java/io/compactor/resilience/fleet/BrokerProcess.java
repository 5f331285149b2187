package io.compactor.resilience.fleet;

import io.compactor.cli.EmbeddedBroker;
import io.compactor.records.KafkaClients;
import java.io.File;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

/** The packaged jar's broker, alone in a process. */
public final class BrokerProcess {
    private BrokerProcess() {}

    public static Child child(Path data, Path logs) {
        return child(data, logs, Child.freePort(), "-Xshare:auto", Map.of());
    }

    /** The settings for one more listener on each port, which tells its clients to come through that port's relay. */
    static Map<String, String> listeners(int port, Map<Integer, Relay> relays) {
        String at = "://127.0.0.1:";
        int controller = Child.freePort();
        String listeners = "CLIENT" + at + port + ",BROKER" + at + Child.freePort() + ",CONTROLLER" + at + controller;
        String advertised = listeners;
        String protocols = "CLIENT:PLAINTEXT,BROKER:PLAINTEXT,CONTROLLER:PLAINTEXT";
        for (var relay : relays.entrySet()) {
            String name = ",RELAYED" + relay.getKey();
            listeners += name + at + relay.getKey();
            advertised += name + at + relay.getValue().port();
            protocols += name + ":PLAINTEXT";
        }
        return Map.of(
                "listeners", listeners,
                "advertised.listeners", advertised,
                "listener.security.protocol.map", protocols,
                "controller.quorum.voters", "1@127.0.0.1:" + controller);
    }

    public static Child child(Path data, Path logs, int port, String javaOption, Map<String, String> settings) {
        String classes =
                Child.JAR + File.pathSeparator + Path.of("target/test-classes").toAbsolutePath();
        List<String> command = Child.leanJava(
                512,
                javaOption,
                "-cp",
                classes,
                BrokerProcess.class.getName(),
                data.resolve("broker").toString(),
                "" + port);
        settings.forEach((name, value) -> command.addAll(List.of(name, value)));
        return new Child("broker", port, logs, command, Map.of());
    }

    /** What a client needs to reach it; the caller may change the map. */
    public static Map<String, Object> client(Child broker) {
        return KafkaClients.properties("127.0.0.1:" + broker.port());
    }

    public static void main(String[] arguments) throws InterruptedException {
        // The verifier reads every window, so none may be compacted away.
        Map<String, String> settings = new HashMap<>(Map.of("log.cleaner.backoff.ms", "86400000"));
        for (int i = 2; i < arguments.length; i += 2) {
            settings.put(arguments[i], arguments[i + 1]);
        }
        EmbeddedBroker broker = EmbeddedBroker.start(Path.of(arguments[0]), Integer.parseInt(arguments[1]), settings);
        Runtime.getRuntime().addShutdownHook(new Thread(broker::close));
        new CountDownLatch(1).await();
    }
}
