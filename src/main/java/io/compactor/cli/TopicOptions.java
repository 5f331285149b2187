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
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The flags of the commands that print a topic, and the printing that follows from them. */
final class TopicOptions {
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

    /** Prints a line for each record, and returns how many. {@code describe} must make its line safe to print. */
    long print(Topic topic, PrintWriter out, Function<JsonNode, String> describe) {
        Instant from = from();
        Configuration given =
                config.load(bootstrapServers != null ? Map.of("kafka.bootstrap_servers", bootstrapServers) : Map.of());
        Configuration configuration = given.withDefault("log.level", "warn");
        if (configuration.kafka().bootstrapServers() == null) {
            configuration = configuration.with("kafka.bootstrap_servers", DEV_BROKER);
        }
        configuration.log().apply();
        long printed = 0;
        try (TopicTail tail = TopicTail.open(configuration.kafka(), configuration.topics(), topic, from)) {
            while ((follows || !tail.hasCaughtUp()) && !out.checkError()) {
                for (TopicTail.Message message : tail.poll()) {
                    if (message.key().startsWith(prefix)) {
                        out.println(line(message, describe));
                        printed++;
                    }
                }
            }
        }
        return printed;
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

    private String line(TopicTail.Message message, Function<JsonNode, String> describe) {
        String time = message.time().truncatedTo(ChronoUnit.SECONDS) + "  ";
        String text = message.value() == null ? "" : new String(message.value(), UTF_8);
        JsonNode value = Json.objectIn(text).orElse(null);
        if (value != null) {
            return json ? Terminal.json(text) : time + describe.apply(value);
        }
        String state = message.value() == null ? "deleted" : "unreadable";
        JsonNode note = Json.object().put("session_id", message.key()).put(state, true);
        return json ? Terminal.json(note.toString()) : time + Terminal.line(message.key()) + "  " + state;
    }
}
