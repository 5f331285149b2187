package io.compactor.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.cli.Configuration;
import io.compactor.cli.EmbeddedBroker;
import io.compactor.cli.Service;
import io.compactor.cli.config.LogSettings;
import io.compactor.topology.Baseline;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.Map;

/**
 * The main class of a child process. A line on its input starts its part with that file or directory, an empty line
 * stops it, and each is answered by a line. It outlives a measure, so that its code stays compiled, but not its input.
 */
public final class Host {
    enum Part {
        BROKER,
        PRODUCT,
        STATELESS,
        STORE_ONLY,
        WHOLE_TRANSCRIPT
    }

    private record Running(AutoCloseable part, String address) {}

    private Host() {}

    public static void main(String[] args) throws Exception {
        Part part = Part.valueOf(args[0]);
        new LogSettings(null, LogSettings.Level.WARN, null).apply();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        Running running = null;
        try {
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                if (running != null) {
                    running.part().close();
                }
                running = line.isEmpty() ? null : start(part, Path.of(line));
                System.out.println(Child.ANSWER + (running == null ? "" : running.address()));
            }
        } catch (Exception e) {
            System.err.println(part + " failed: " + e);
            System.exit(1);
        }
        System.exit(0);
    }

    private static Running start(Part part, Path path) throws IOException, InterruptedException {
        return switch (part) {
            case BROKER -> {
                // Kafka's own default. With smaller segments the log cleaner would compete for the processor.
                var broker = EmbeddedBroker.start(path, freePort(), Map.of("log.segment.bytes", "1073741824"));
                yield new Running(broker, broker.bootstrapServers());
            }
            case PRODUCT -> {
                Service service = Service.start(Configuration.load(path, Map.of()));
                service.awaitReady();
                yield new Running(service, service.url().toString());
            }
            case STATELESS ->
                new Running(
                        Baseline.stateless(Configuration.load(path, Map.of()).pipeline()), "");
            case STORE_ONLY ->
                new Running(
                        Baseline.storeOnly(Configuration.load(path, Map.of()).pipeline()), "");
            case WHOLE_TRANSCRIPT ->
                new Running(
                        Baseline.wholeTranscript(
                                Configuration.load(path, Map.of()).pipeline()),
                        "");
        };
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}
