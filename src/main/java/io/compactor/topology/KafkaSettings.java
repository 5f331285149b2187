package io.compactor.topology;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.compactor.records.KafkaClients;
import io.compactor.transcript.TextFile;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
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
    /** What the guarantees rest on, or what a setting of ours decides. */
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
            configFiles.forEach((name, file) -> all.put(name, read(name, file)));
        }
        if (config != null) {
            all.putAll(config);
        }
        all.values().removeIf(Objects::isNull);
        all.keySet().stream()
                .filter(name -> RESERVED.contains(name.replaceFirst("^((main|restore)\\.)?(consumer|producer)\\.", "")))
                .findAny()
                .ifPresent(name -> {
                    throw new IllegalArgumentException(
                            "the Kafka property `" + name + "` is set by the service itself");
                });
        if (connectTimeout != null && connectTimeout.toSeconds() < 1) {
            throw new IllegalArgumentException("`connect_timeout` must be at least 1s");
        }
        String servers = all.remove("bootstrap.servers");
        return new KafkaSettings(
                bootstrapServers != null ? bootstrapServers : servers,
                Map.copyOf(all),
                connectTimeout != null ? connectTimeout : Duration.ofSeconds(15));
    }

    private static String read(String name, @Nullable String file) {
        try {
            byte[] saved = Files.readAllBytes(Path.of(Objects.toString(file, "")));
            return new String(TextFile.toUtf8(saved), StandardCharsets.UTF_8).strip();
        } catch (IOException e) {
            throw new IllegalArgumentException("`config_files` cannot read " + file + " for `" + name + "`", e);
        }
    }

    public Map<String, String> configWithoutSecurity() {
        Map<String, String> open = new HashMap<>(config);
        open.keySet().removeIf(name -> name.matches("(security|sasl|ssl)\\..*"));
        return open;
    }

    /** What every client starts from; the caller may change the map. */
    public Map<String, Object> clientProperties() {
        Map<String, Object> properties = KafkaClients.properties(Objects.requireNonNull(bootstrapServers));
        properties.putAll(config);
        return properties;
    }

    @Override
    public String toString() {
        return "KafkaSettings[" + bootstrapServers + ", " + config.keySet() + "]";
    }
}
