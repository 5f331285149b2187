package io.compactor.topology;

import static io.compactor.records.SettingChecks.require;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

/**
 * The topics of one installation.
 *
 * @param prefix goes before the name of every topic and consumer group, so that installations can share a cluster
 * @param replicationFactor null leaves it to the brokers
 * @param create whether start-up creates and configures the topics, or only verifies them
 */
public record TopicSettings(
        String prefix, int partitions, @Nullable Integer replicationFactor, boolean create) {
    public TopicSettings {
        require(
                prefix.matches("[A-Za-z0-9._-]{0,100}"),
                "`prefix` may have up to 100 letters, digits, `.`, `_` and `-`");
        require(partitions >= 1 && partitions <= 10_000, "`partitions` must be from 1 to 10000");
        require(
                replicationFactor == null || (replicationFactor >= 1 && replicationFactor <= 100),
                "`replication_factor` must be from 1 to 100");
    }

    @JsonCreator
    public static TopicSettings of(
            @JsonProperty("prefix") @Nullable String prefix,
            @JsonProperty("partitions") @Nullable Integer partitions,
            @JsonProperty("replication_factor") @Nullable Integer replicationFactor,
            @JsonProperty("create") @Nullable Boolean create) {
        return new TopicSettings(
                requireNonNullElse(prefix, ""),
                requireNonNullElse(partitions, 12),
                replicationFactor,
                requireNonNullElse(create, true));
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
