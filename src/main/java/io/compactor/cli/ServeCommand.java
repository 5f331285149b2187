package io.compactor.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "serve",
        header = "Run one instance against a Kafka cluster.",
        description = "Instances with the same topics share the sessions, and any processor answers for all of them.",
        footer = {
            "%nExamples:",
            "  compactor serve --bootstrap-servers kafka:9092",
            "  compactor serve --role processor --instance-id a --config compactor.yaml",
            "  compactor serve --role worker --config compactor.yaml"
        })
final class ServeCommand implements Runnable {
    @Option(names = "--bootstrap-servers", paramLabel = "HOST:PORT", description = "Brokers, separated by commas.")
    private @Nullable String bootstrapServers;

    @Option(names = "--role", paramLabel = "ROLE", description = "all (default), processor or worker.")
    private @Nullable String role;

    @Option(
            names = "--host",
            paramLabel = "ADDRESS",
            description = "Where HTTP listens (default: loopback, or all addresses if tokens are configured).")
    private @Nullable String host;

    @Option(names = "--port", paramLabel = "PORT", description = "Of HTTP (default: 8080).")
    private @Nullable Integer port;

    @Option(names = "--advertised-host", paramLabel = "HOST", description = "Where other processors reach this one.")
    private @Nullable String advertisedHost;

    @Option(names = "--instance-id", paramLabel = "NAME", description = "Unique, and the same after a restart.")
    private @Nullable String instanceId;

    @Option(names = "--state-dir", paramLabel = "DIR", description = "For RocksDB (default: .compactor/state).")
    private @Nullable String stateDir;

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Override
    public void run() {
        Configuration configuration = config.flag("kafka.bootstrap_servers", bootstrapServers)
                .flag("role", role)
                .flag("http.host", host)
                .flag("http.port", port)
                .flag("processor.advertised_host", advertisedHost)
                .flag("processor.instance_id", instanceId)
                .flag("processor.state_dir", stateDir)
                .load();
        configuration.requireBrokers();
        try (Foreground foreground = new Foreground()) {
            foreground.run(configuration, url -> "role " + configuration.role().wireName() + ", HTTP at " + url);
        }
    }
}
