package io.compactor.cli.dev;

import io.compactor.cli.CommandFailure;
import io.compactor.cli.ConfigOption;
import io.compactor.cli.Configuration;
import io.compactor.cli.DataDirectory;
import io.compactor.cli.EmbeddedBroker;
import io.compactor.cli.Foreground;
import io.compactor.cli.Ports;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "dev",
        header = "Run the broker, the topology, the worker and HTTP in one process.",
        description = "All of it listens on loopback, and its state survives a restart.",
        footer = {
            "%nExample:",
            "  compactor dev",
            "  curl localhost:8080/v1/sessions/s1/events -H 'Content-Type: application/json' \\",
            "    -d '{\"items\": [{\"role\": \"user\", \"content\": \"Hello\"}]}'"
        })
public final class DevCommand implements Runnable {
    @Option(names = "--port", paramLabel = "PORT", description = "Of the HTTP API (default: 8080).")
    private @Nullable Integer port;

    @Option(names = "--kafka-port", paramLabel = "PORT", description = "Of the broker (default: ${DEFAULT-VALUE}).")
    private int kafkaPort = 9092;

    @Option(names = "--data-dir", paramLabel = "DIR", description = "For topics and state (default: ${DEFAULT-VALUE}).")
    private Path dataDir = Path.of(".compactor", "dev");

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Override
    public void run() {
        Configuration configuration = config.flag("http.port", port)
                .load()
                .onEmbeddedBroker(Ports.LOOPBACK + ":" + kafkaPort)
                .with("role", "all")
                .with("processor.state_dir", dataDir.resolve("state").toString())
                // The same name after a crash gets the partitions back at once.
                .with("processor.instance_id", "dev")
                .withDefault("http.host", Ports.LOOPBACK);
        try (Foreground foreground = new Foreground();
                DataDirectory directory = DataDirectory.lock(dataDir)) {
            checkBeforeTheBrokerStarts(configuration);
            try (EmbeddedBroker broker = EmbeddedBroker.start(directory.path().resolve("kafka"), kafkaPort, Map.of())) {
                foreground.run(
                        configuration,
                        url -> "HTTP at " + url + ", Kafka at " + broker.bootstrapServers() + ", data in " + dataDir);
            }
        }
    }

    private void checkBeforeTheBrokerStarts(Configuration configuration) {
        int httpPort = configuration.http().port();
        if (httpPort == kafkaPort) {
            throw CommandFailure.badSetting("--port and --kafka-port must differ");
        }
        if (httpPort != 0) {
            Ports.requireFree(configuration.http().bindHost(), httpPort, "--port");
        }
    }
}
