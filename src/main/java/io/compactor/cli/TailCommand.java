package io.compactor.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Durations;
import io.compactor.topology.Topic;
import io.compactor.topology.TopicTail;
import io.compactor.transcript.Json;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The commands that print the records of a topic, one a line. */
@SuppressWarnings("NullAway.Init")
abstract class TailCommand implements Runnable {
    private static final String DEV_BROKER = Ports.LOOPBACK + ":9092";

    @Parameters(arity = "0..1", paramLabel = "PREFIX", description = "Only sessions whose id starts with this.")
    private String prefix = "";

    @Option(
            names = {"-f", "--follow"},
            description = "Keep printing new records, until Ctrl-C.")
    private boolean follows;

    @Option(
            names = "--since",
            paramLabel = "DURATION",
            description = "Only records this recent, such as 0s, 10m or 2d.")
    private @Nullable String since;

    @Option(names = "--json", description = "Print each record as a line of JSON.")
    private boolean json;

    @Option(
            names = "--bootstrap-servers",
            paramLabel = "HOST:PORT",
            description = "Brokers (default: the configured ones, or " + DEV_BROKER + ").")
    private @Nullable String bootstrapServers;

    @Mixin
    private ConfigOption config = new ConfigOption();

    @Spec
    private CommandSpec spec;

    private final Topic topic;
    private final String ifEmpty;

    private TailCommand(Topic topic, String ifEmpty) {
        this.topic = topic;
        this.ifEmpty = ifEmpty;
    }

    /** One record as a line that is safe to print. */
    abstract String describe(JsonNode value);

    @Override
    public void run() {
        PrintWriter out = spec.commandLine().getOut();
        Instant from = from();
        Configuration given =
                config.flag("kafka.bootstrap_servers", bootstrapServers).load();
        Configuration configuration = given.withDefault("log.level", "warn");
        if (configuration.kafka().bootstrapServers() == null) {
            configuration = configuration.with("kafka.bootstrap_servers", DEV_BROKER);
        }
        configuration.log().apply();
        long printed = 0;
        try (ClusterWatch cluster = ClusterWatch.start(configuration, lost -> {});
                TopicTail tail = TopicTail.open(configuration.kafka(), configuration.topics(), topic, from)) {
            while ((follows || !tail.hasCaughtUp()) && !out.checkError()) {
                cluster.check();
                for (TopicTail.Message message : tail.poll()) {
                    if (message.key().startsWith(prefix)) {
                        out.println(line(message));
                        printed++;
                    }
                }
            }
        }
        if (printed == 0) {
            spec.commandLine().getErr().println(ifEmpty);
        }
    }

    private Instant from() {
        if (since == null) {
            return Instant.EPOCH;
        }
        Duration age = Durations.parse(since)
                .orElseThrow(() -> CommandFailure.badSetting("--since must be a duration, such as 30s, 10m or 2d"));
        Instant now = Instant.now();
        return age.toSeconds() < now.getEpochSecond() ? now.minus(age) : Instant.EPOCH;
    }

    private String line(TopicTail.Message message) {
        String time = message.time().truncatedTo(ChronoUnit.SECONDS) + "  ";
        String text = message.value() == null ? "" : new String(message.value(), UTF_8);
        JsonNode value = Json.objectIn(text).orElse(null);
        if (value != null) {
            return json ? Terminal.json(text) : time + describe(value);
        }
        String state = message.value() == null ? "deleted" : "unreadable";
        JsonNode note = Json.object().put("session_id", message.key()).put(state, true);
        return json ? Terminal.json(note.toString()) : time + Terminal.line(message.key()) + "  " + state;
    }

    @Command(
            name = "windows",
            header = "Show or follow the contexts that the service publishes.",
            description = "Reads compacted-windows from Kafka, and prints a line for each window and each deletion.",
            footer = {
                "%nExamples:",
                "  compactor windows --follow --since 0s",
                "  compactor windows acme/ --json --config compactor.yaml | jq .tokens"
            })
    static final class Windows extends TailCommand {
        Windows() {
            super(Topic.WINDOWS, "No windows.");
        }

        @Override
        String describe(JsonNode window) {
            return new ContextFigures(window).line();
        }
    }

    @Command(
            name = "rejections",
            header = "Show or follow the events that the service refused.",
            description = "Reads rejected-events from Kafka: the session, the code, the reason and where the event is.",
            footer = {
                "%nExamples:",
                "  compactor rejections --since 1h",
                "  compactor rejections --json | jq -r '.original | @base64d'"
            })
    static final class Rejections extends TailCommand {
        Rejections() {
            super(Topic.REJECTED, "No rejected events.");
        }

        @Override
        String describe(JsonNode rejection) {
            JsonNode source = rejection.path("source");
            return Terminal.line("%s  %s: %s  (%s%s, partition %d, offset %d)"
                    .formatted(
                            rejection.path("session_id").asText("(no session)"),
                            rejection.path("code").asText(),
                            rejection.path("reason").asText(),
                            rejection.hasNonNull("event_id")
                                    ? "event " + rejection.path("event_id").asText() + ", "
                                    : "",
                            source.path("topic").asText(),
                            source.path("partition").asInt(),
                            source.path("offset").asLong()));
        }
    }
}
