package io.compactor.topology;

import static io.compactor.records.SettingChecks.require;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.compactor.records.KafkaClients;
import io.compactor.topology.hosted.Credentials;
import io.compactor.topology.internals.ReloadingTls;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How to reach the cluster.
 *
 * @param config properties for every client, which may hold secrets
 * @param connectTimeout how long start-up waits for a broker
 */
public record KafkaSettings(@Nullable String bootstrapServers, Map<String, String> config, Duration connectTimeout) {
    /** Operators cannot set these properties: the guarantees rest on them, or another setting decides them. */
    private static final Set<String> RESERVED = Set.of(
            "acks",
            "application.id",
            "application.server",
            "auto.offset.reset",
            "default.interactive.query.isolation.level",
            "enable.auto.commit",
            "enable.idempotence",
            "enable.transactional.statestores",
            "group.id",
            "group.instance.id",
            "group.protocol",
            "isolation.level",
            "partitioner.class",
            "partitioner.ignore.keys",
            "processing.guarantee",
            "state.dir",
            "transactional.id");

    @JsonCreator
    public static KafkaSettings of(
            @JsonProperty("bootstrap_servers") @Nullable String bootstrapServers,
            @JsonProperty("config") @Nullable Map<String, String> config,
            @JsonProperty("config_files") @Nullable Map<String, String> configFiles,
            @JsonProperty("connect_timeout") @Nullable Duration connectTimeout) {
        Map<String, String> all = new HashMap<>();
        if (configFiles != null) {
            configFiles.forEach((name, file) -> {
                all.put(name, read(name, file));
                if (name.matches("(sasl|ssl)\\..*") && (config == null || !config.containsKey(name))) {
                    all.put(name + ReloadingTls.FILE_SUFFIX, file);
                }
            });
        }
        if (config != null) {
            all.putAll(config);
        }
        all.values().removeIf(Objects::isNull);
        for (String name : all.keySet()) {
            String bare = name.replaceFirst("^((main|restore)\\.)?(consumer|producer)\\.", "");
            require(!RESERVED.contains(bare), "the Kafka property `" + name + "` is set by the service itself");
        }
        require(connectTimeout == null || connectTimeout.toSeconds() >= 1, "`connect_timeout` must be at least 1s");
        String servers = all.remove("bootstrap.servers");
        return new KafkaSettings(
                bootstrapServers != null ? bootstrapServers : servers,
                Map.copyOf(all),
                connectTimeout != null ? connectTimeout : Duration.ofSeconds(15));
    }

    private static String read(String name, @Nullable String file) {
        try {
            return Json.text(Files.readAllBytes(Path.of(Objects.toString(file, ""))))
                    .strip();
        } catch (IOException e) {
            throw new IllegalArgumentException("`config_files` cannot read " + file + " for `" + name + "`", e);
        }
    }

    public Map<String, String> configWithoutSecurity() {
        Map<String, String> open = new HashMap<>(config);
        open.keySet().removeIf(name -> name.matches("(security|sasl|ssl)\\..*"));
        return open;
    }

    /** The properties that every client starts from. The caller may change the map. */
    public Map<String, Object> clientProperties() {
        Map<String, Object> properties = KafkaClients.properties(Objects.requireNonNull(bootstrapServers));
        properties.putAll(Credentials.handlersFor(config));
        properties.putAll(config);
        return properties;
    }

    @Override
    public String toString() {
        return "KafkaSettings[" + bootstrapServers + ", " + config.keySet() + "]";
    }
}
