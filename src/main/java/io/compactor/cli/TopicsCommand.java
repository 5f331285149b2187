package io.compactor.cli;

import io.compactor.topology.Cluster;
import io.compactor.topology.TopicSettings;
import io.compactor.topology.TopicSpec;
import java.io.PrintWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "topics",
        header = "Print, create or verify the topics that a configuration needs.",
        description = "For clusters where the service itself may not create topics (topics.create: false).",
        footer = {
            "%nExamples:",
            "  compactor topics --config compactor.yaml",
            "  compactor topics create --bootstrap-servers kafka:9092"
        })
final class TopicsCommand implements Runnable {
    enum Action {
        PRINT,
        CREATE,
        VERIFY
    }

    @Parameters(
            arity = "0..1",
            paramLabel = "ACTION",
            description = "print (default; as YAML, with no broker), create (also corrects settings) or verify.")
    private Action action = Action.PRINT;

    @Option(names = "--bootstrap-servers", paramLabel = "HOST:PORT", description = "Brokers, separated by commas.")
    private @Nullable String bootstrapServers;

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Override
    public void run() {
        Configuration configuration =
                config.flag("kafka.bootstrap_servers", bootstrapServers).load();
        List<TopicSpec> topics = configuration.pipeline().topicSpecs();
        PrintWriter out = spec.commandLine().getOut();
        if (action == Action.PRINT) {
            topics.forEach(topic -> print(topic, configuration.topics(), out));
        } else {
            configuration.requireBrokers();
            try (Cluster cluster = Cluster.connect(configuration.kafka(), configuration.topics())) {
                if (action == Action.CREATE) {
                    cluster.create(topics).forEach(out::println);
                } else {
                    cluster.verify(topics);
                }
            }
            out.println("All " + topics.size() + " topics are in order.");
        }
        out.flush();
    }

    private static void print(TopicSpec topic, TopicSettings topics, PrintWriter out) {
        out.println("- name: " + topic.name());
        out.println("  partitions: " + topic.partitions() + (topic.fixedPartitions() ? "  # must never change" : ""));
        if (topics.replicationFactor() != null) {
            out.println("  replication_factor: " + topics.replicationFactor());
        }
        out.println("  config:");
        topic.managed(topics).forEach((key, value) -> out.println("    " + key + ": " + value));
    }
}
