package io.compactor.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.cli.config.LogSettings;
import io.compactor.cli.config.Role;
import io.compactor.cli.config.SettingBinder;
import io.compactor.cli.config.SettingTree;
import io.compactor.cli.config.Variables;
import io.compactor.gateway.GatewaySettings;
import io.compactor.http.HttpSettings;
import io.compactor.provider.SummarizerSettings;
import io.compactor.provider.Summarizers;
import io.compactor.provider.net.Authorities;
import io.compactor.proxy.UpstreamSettings;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.records.Refusal;
import io.compactor.records.tenant.TenantSettings;
import io.compactor.records.tenant.Tenants;
import io.compactor.session.SessionSettings;
import io.compactor.topology.KafkaSettings;
import io.compactor.topology.PipelineSettings;
import io.compactor.topology.ProcessorSettings;
import io.compactor.topology.TopicSettings;
import io.compactor.transcript.Json;
import io.compactor.worker.WorkerSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All settings, checked and immutable. Every method that makes one throws {@link CommandFailure} for a bad setting. */
public final class Configuration {
    private static final Duration SHORTEST_ERASURE = Duration.ofSeconds(8);

    private final SettingTree given;
    private final Map<String, String> environment;
    private final Role role;
    private final PipelineSettings pipeline;
    private final LogSettings log;
    private final HttpSettings http;
    private final GatewaySettings gateway;
    private final Map<String, UpstreamSettings> upstreams;
    private final WorkerSettings worker;
    private final Tenants tenants;
    private final Map<String, SummarizerSettings> summarizers;

    private Configuration(SettingTree given, Map<String, String> environment) {
        this.given = given;
        SettingBinder binder = new SettingBinder(given);
        this.environment =
                given.has("ca_file") ? withAuthorities(environment, binder.bind("ca_file", String.class)) : environment;
        tenants = new Tenants(binder.bindEach("tenants", TenantSettings.class));
        role = given.has("role") ? binder.bind("role", Role.class) : Role.ALL;
        log = binder.bind("log", LogSettings.class);
        http = binder.bind("http", HttpSettings.class);
        gateway = binder.bind("gateway", GatewaySettings.class);
        worker = binder.bind("worker", WorkerSettings.class);
        summarizers = binder.bindEach("summarizers", SummarizerSettings.class);
        pipeline = new PipelineSettings(
                binder.bind("kafka", KafkaSettings.class),
                binder.bind("topics", TopicSettings.class),
                binder.bind("processor", ProcessorSettings.class),
                sessions(binder.bindOver("limits", Limits.DEFAULT, Limits.class)),
                given.has("erase_within") ? binder.bind("erase_within", Duration.class) : Duration.ofDays(7));
        upstreams = binder.bindEach("upstreams", UpstreamSettings.class);
        upstreams.forEach(this::checkUpstream);
        if (pipeline.eraseWithin().compareTo(SHORTEST_ERASURE) < 0) {
            throw CommandFailure.badSetting("`erase_within` must be at least " + SHORTEST_ERASURE.toSeconds() + "s");
        }
    }

    private static Map<String, String> withAuthorities(Map<String, String> environment, String file) {
        Map<String, String> all = new HashMap<>(environment);
        all.put(Authorities.VARIABLE, file);
        return Map.copyOf(all);
    }

    /** The file's settings, if there is a file, under those of the environment. */
    public static Configuration load(@Nullable Path file, Map<String, String> environment) {
        return load(file, environment, Map.of());
    }

    static Configuration load(@Nullable Path file, Map<String, String> environment, Map<String, Object> flags) {
        return layered(file != null ? SettingTree.read(file) : new SettingTree(Json.object()), environment, flags);
    }

    public static Configuration parse(String yaml, Map<String, String> environment) {
        return layered(SettingTree.parse(yaml.getBytes(UTF_8), "the configuration"), environment, Map.of());
    }

    /** Exactly these settings. The environment gives only the secrets that they name. */
    @Internal
    public static Configuration of(ObjectNode settings, Map<String, String> environment) {
        return new Configuration(new SettingTree(settings.deepCopy()), environment);
    }

    private static Configuration layered(SettingTree file, Map<String, String> environment, Map<String, Object> flags) {
        Variables.apply(environment, file);
        flags.forEach(file::put);
        return new Configuration(file, Map.copyOf(environment));
    }

    /** With a key such as {@code policy.context_window} set to a string, number, boolean, list or map. */
    public Configuration with(String key, Object value) {
        SettingTree changed = new SettingTree(given.root().deepCopy());
        changed.put(key, value);
        return new Configuration(changed, environment);
    }

    /** Like {@link #with}, unless the key is set. */
    public Configuration withDefault(String key, Object value) {
        return isSet(key) ? this : with(key, value);
    }

    /** What the file, the variables and the flags give. */
    @Internal
    public ObjectNode tree() {
        return given.root().deepCopy();
    }

    /** Whether the file, a variable or a flag gives this key. */
    public boolean isSet(String key) {
        return given.has(key);
    }

    /** For a broker of this process: whatever concerns a real cluster's security or replication is left out. */
    public Configuration onEmbeddedBroker(String bootstrapServers) {
        Map<String, String> config = kafka().configWithoutSecurity();
        // Shorter times serve a large backlog and a group that changes, and would keep an idle laptop's broker busy.
        config.putIfAbsent("fetch.max.wait.ms", "500");
        config.putIfAbsent("heartbeat.interval.ms", "3000");
        return with("kafka", Map.of("config", config, "connect_timeout", "1m"))
                .with("kafka.bootstrap_servers", bootstrapServers)
                .with("topics.replication_factor", 1)
                .with("topics.create", true)
                .with("processor.standby_replicas", 0)
                .withDefault("topics.partitions", 2);
    }

    /** For a browser on this machine: plain HTTP on a free port of loopback. */
    @Internal
    public Configuration onLoopback() {
        SettingTree changed = new SettingTree(given.root().deepCopy());
        changed.put("http.host", Ports.LOOPBACK);
        changed.put("http.port", 0);
        changed.put("processor.advertised_host", Ports.LOOPBACK);
        changed.root().withObjectProperty("http").remove(List.of("tls_certificate_file", "tls_key_file"));
        return new Configuration(changed, environment);
    }

    void requireBrokers() {
        if (kafka().bootstrapServers() == null || kafka().bootstrapServers().isBlank()) {
            throw CommandFailure.badSetting("no broker is given: set --bootstrap-servers or `kafka.bootstrap_servers`");
        }
    }

    private SessionSettings sessions(Limits limits) {
        try {

            Policy policy =
                    given.has("policy") ? Policy.DEFAULT.with(given.root().get("policy")) : Policy.DEFAULT;
            SessionSettings settings = new SessionSettings(policy, limits, Summarizers.profiles(summarizers));
            settings.checkSummarizer(policy);
            return settings;
        } catch (Refusal e) {
            throw CommandFailure.badSetting("in `policy`: " + e.reason());
        } catch (IllegalArgumentException e) {
            throw CommandFailure.badSetting(String.valueOf(e.getMessage()));
        }
    }

    private void checkUpstream(String name, UpstreamSettings upstream) {
        try {
            upstream.check(name, sessions());
        } catch (Refusal | IllegalArgumentException e) {
            throw CommandFailure.badSetting("in " + Refusal.quoted("upstreams." + name) + ": " + e.getMessage());
        }
    }

    @Internal
    public Map<String, UpstreamSettings> upstreams() {
        return upstreams;
    }

    public KafkaSettings kafka() {
        return pipeline.kafka();
    }

    public TopicSettings topics() {
        return pipeline.topics();
    }

    public SessionSettings sessions() {
        return pipeline.sessions();
    }

    @Internal
    public Tenants tenants() {
        return tenants;
    }

    /** Where secrets, the proxy and {@code ca_file} are looked up. */
    @Internal
    public Map<String, String> environment() {
        return environment;
    }

    @Internal
    public Role role() {
        return role;
    }

    public PipelineSettings pipeline() {
        return pipeline;
    }

    @Internal
    public HttpSettings http() {
        return http;
    }

    GatewaySettings gateway() {
        return gateway;
    }

    @Internal
    public WorkerSettings worker() {
        return worker;
    }

    @Internal
    public Map<String, SummarizerSettings> summarizers() {
        return summarizers;
    }

    @Internal
    public LogSettings log() {
        return log;
    }
}
