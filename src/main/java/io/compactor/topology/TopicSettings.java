package io.compactor.topology;

import static io.compactor.records.SettingChecks.require;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.compactor.topology.hosted.TopicRefusal;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The topics of one installation.
 *
 * @param prefix goes before the name of every topic and consumer group, so that installations can share a cluster
 * @param replicationFactor null leaves it to the brokers
 * @param create whether start-up creates and configures the topics, or only verifies them
 * @param unmanaged the topic settings that are left to the brokers
 */
public record TopicSettings(
        String prefix, int partitions, @Nullable Integer replicationFactor, boolean create, List<String> unmanaged) {
    public TopicSettings {
        require(
                prefix.matches("[A-Za-z0-9._-]{0,100}"),
                "`prefix` may have up to 100 letters, digits, `.`, `_` and `-`");
        require(partitions >= 1 && partitions <= 10_000, "`partitions` must be from 1 to 10000");
        require(
                replicationFactor == null || (replicationFactor >= 1 && replicationFactor <= 100),
                "`replication_factor` must be from 1 to 100");
        require(
                unmanaged.stream().allMatch(key -> key != null && TopicRefusal.OPTIONAL.contains(key)),
                "`unmanaged` may name only " + new TreeSet<>(TopicRefusal.OPTIONAL));
        unmanaged = List.copyOf(unmanaged);
    }

    public TopicSettings(String prefix, int partitions, @Nullable Integer replicationFactor, boolean create) {
        this(prefix, partitions, replicationFactor, create, List.of());
    }

    public static TopicSettings of(
            @Nullable String prefix,
            @Nullable Integer partitions,
            @Nullable Integer replicationFactor,
            @Nullable Boolean create) {
        return of(prefix, partitions, replicationFactor, create, null);
    }

    @JsonCreator
    static TopicSettings of(
            @JsonProperty("prefix") @Nullable String prefix,
            @JsonProperty("partitions") @Nullable Integer partitions,
            @JsonProperty("replication_factor") @Nullable Integer replicationFactor,
            @JsonProperty("create") @Nullable Boolean create,
            @JsonProperty("unmanaged") @Nullable List<String> unmanaged) {
        return new TopicSettings(
                requireNonNullElse(prefix, ""),
                requireNonNullElse(partitions, 12),
                replicationFactor,
                requireNonNullElse(create, true),
                requireNonNullElse(unmanaged, List.of()));
    }

    public String name(Topic topic) {
        return prefix + topic.baseName();
    }

    /** The processors' consumer group, and the start of their transactional ids. */
    public String applicationId() {
        return prefix + "compactor";
    }

    public String workerGroup() {
        return applicationId() + "-workers";
    }
}
