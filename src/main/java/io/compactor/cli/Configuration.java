package io.compactor.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.gateway.GatewaySettings;
import io.compactor.http.HttpSettings;
import io.compactor.provider.SummarizerSettings;
import io.compactor.provider.Summarizers;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.records.Refusal;
import io.compactor.session.SessionSettings;
import io.compactor.topology.KafkaSettings;
import io.compactor.topology.PipelineSettings;
import io.compactor.topology.ProcessorSettings;
import io.compactor.topology.TopicSettings;
import io.compactor.worker.WorkerSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All settings, checked. Immutable. Whatever makes one throws {@link CommandFailure} for a bad setting. */
public final class Configuration {
    private static final Duration SHORTEST_ERASURE = Duration.ofSeconds(8);

    private final SettingTree given;
    private final Map<String, String> environment;
    private final Role role;
    private final KafkaSettings kafka;
    private final TopicSettings topics;
    private final ProcessorSettings processor;
    private final Duration eraseWithin;
    private final SessionSettings sessions;
    private final LogSettings log;
    private final HttpSettings http;
    private final GatewaySettings gateway;
    private final WorkerSettings worker;
    private final Map<String, SummarizerSettings> summarizers;

    record GivenLimits(
            @Nullable Integer maxRecordBytes,
            @Nullable Integer maxEventBytes,
            @Nullable Integer maxEventItems,
            @Nullable Integer maxJsonDepth) {}

    private Configuration(SettingTree given, Map<String, String> environment) {
        this.given = given;
        this.environment = environment;
        SettingBinder.refuseUnknownKeys(given.root(), Variables.SCHEMA, "");
        role = given.has("role") ? bind("role", Role.class) : Role.ALL;
        kafka = bind("kafka", KafkaSettings.class);
        topics = bind("topics", TopicSettings.class);
        processor = bind("processor", ProcessorSettings.class);
        log = bind("log", LogSettings.class);
        eraseWithin = given.has("erase_within") ? bind("erase_within", Duration.class) : Duration.ofDays(7);
        if (eraseWithin.compareTo(SHORTEST_ERASURE) < 0) {
            throw CommandFailure.badSetting("`erase_within` must be at least " + SHORTEST_ERASURE.toSeconds() + "s");
        }
        http = bind("http", HttpSettings.class);
        gateway = bind("gateway", GatewaySettings.class);
        worker = bind("worker", WorkerSettings.class);
        summarizers = bindSummarizers();
        sessions = bindSessions();
    }

    /** The file's settings, if there is a file, under those of the environment. */
    public static Configuration load(@Nullable Path file, Map<String, String> environment) {
        return load(file, environment, Map.of());
    }

    static Configuration load(@Nullable Path file, Map<String, String> environment, Map<String, Object> flags) {
        return layered(file != null ? SettingTree.read(file) : SettingTree.empty(), environment, flags);
    }

    public static Configuration parse(String yaml, Map<String, String> environment) {
        return layered(SettingTree.parse(yaml.getBytes(UTF_8), "the configuration"), environment, Map.of());
    }

    private static Configuration layered(SettingTree file, Map<String, String> environment, Map<String, Object> flags) {
        Variables.apply(environment, file);
        flags.forEach(file::put);
        return new Configuration(file, Map.copyOf(environment));
    }

    /** With a key such as {@code policy.context_window} set to a string, number, boolean, list or map. */
    public Configuration with(String key, Object value) {
        SettingTree changed = given.copy();
        changed.put(key, value);
        return new Configuration(changed, environment);
    }

    /** Like {@link #with}, unless the key is set. */
    public Configuration withDefault(String key, Object value) {
        return isSet(key) ? this : with(key, value);
    }

    /** Whether the file, a variable or a flag gives this key. */
    public boolean isSet(String key) {
        return given.has(key);
    }

    /** For a broker of this process: whatever concerns a real cluster's security or replication is left out. */
    public Configuration onEmbeddedBroker(String bootstrapServers) {
        return with(
                        "kafka",
                        Map.of(
                                "bootstrap_servers",
                                bootstrapServers,
                                "config",
                                kafka.configWithoutSecurity(),
                                "connect_timeout",
                                "1m"))
                .with("topics.replication_factor", 1)
                .with("topics.create", true)
                .with("processor.standby_replicas", 0)
                .withDefault("topics.partitions", 2);
    }

    void requireBrokers() {
        if (kafka.bootstrapServers() == null || kafka.bootstrapServers().isBlank()) {
            throw CommandFailure.badSetting("no broker is given: set --bootstrap-servers or `kafka.bootstrap_servers`");
        }
    }

    private <T> T bind(String key, Class<T> type) {
        return SettingBinder.bind(key, given.root().path(key), type);
    }

    private Map<String, SummarizerSettings> bindSummarizers() {
        Map<String, SummarizerSettings> bound = new HashMap<>();
        bind("summarizers", ObjectNode.class)
                .forEachEntry((name, one) ->
                        bound.put(name, SettingBinder.bind("summarizers." + name, one, SummarizerSettings.class)));
        return Map.copyOf(bound);
    }

    private SessionSettings bindSessions() {
        Limits limits = bindLimits();
        try {
            JsonNode changes = given.root().path("policy");
            Policy policy = given.has("policy") ? Policy.DEFAULT.with(changes) : Policy.DEFAULT;
            SessionSettings settings = new SessionSettings(policy, limits, Summarizers.profiles(summarizers));
            settings.checkSummarizer(policy);
            return settings;
        } catch (Refusal e) {
            throw CommandFailure.badSetting("in `policy`: " + e.reason());
        } catch (IllegalArgumentException e) {
            throw CommandFailure.badSetting(String.valueOf(e.getMessage()));
        }
    }

    private Limits bindLimits() {
        GivenLimits limits = bind("limits", GivenLimits.class);
        try {
            return new Limits(
                    requireNonNullElse(limits.maxRecordBytes(), Limits.DEFAULT.maxRecordBytes()),
                    requireNonNullElse(limits.maxEventBytes(), Limits.DEFAULT.maxEventBytes()),
                    requireNonNullElse(limits.maxEventItems(), Limits.DEFAULT.maxEventItems()),
                    requireNonNullElse(limits.maxJsonDepth(), Limits.DEFAULT.maxJsonDepth()));
        } catch (IllegalArgumentException e) {
            throw CommandFailure.badSetting("in `limits`: " + e.getMessage());
        }
    }

    public KafkaSettings kafka() {
        return kafka;
    }

    public TopicSettings topics() {
        return topics;
    }

    public SessionSettings sessions() {
        return sessions;
    }

    /** Where secrets are looked up. */
    Map<String, String> environment() {
        return environment;
    }

    Role role() {
        return role;
    }

    public PipelineSettings pipeline() {
        return new PipelineSettings(kafka, topics, processor, sessions, eraseWithin);
    }

    HttpSettings http() {
        return http;
    }

    GatewaySettings gateway() {
        return gateway;
    }

    WorkerSettings worker() {
        return worker;
    }

    Map<String, SummarizerSettings> summarizers() {
        return summarizers;
    }

    LogSettings log() {
        return log;
    }
}
