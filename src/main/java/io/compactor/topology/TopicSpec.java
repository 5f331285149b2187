package io.compactor.topology;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.compactor.Internal;
import io.compactor.records.Durations;
import io.compactor.records.Limits;
import io.compactor.topology.hosted.TopicRefusal;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One topic as {@code topology/topics.yaml} and the configuration want it. */
public record TopicSpec(String name, int partitions, boolean fixedPartitions, SortedMap<String, String> config) {
    static final String TOMBSTONES = "delete.retention.ms";

    private static final Pattern SHARE = Pattern.compile("\\$\\{erase_within\\*(\\d+)/(\\d+)}");

    public static List<TopicSpec> all(TopicSettings topics, Limits limits, Duration eraseWithin) {
        JsonNode file = file();
        return Arrays.stream(Topic.values())
                .map(topic -> {
                    JsonNode own = file.required("topics").required(topic.baseName());
                    String policy = own.required("cleanup.policy").asText();
                    SortedMap<String, String> config = new TreeMap<>(Map.of("cleanup.policy", policy));
                    for (JsonNode part : List.of(
                            file.path("all"), file.path("by_cleanup_policy").path(policy))) {
                        part.forEachEntry((key, value) -> config.put(key, filled(value.asText(), limits, eraseWithin)));
                    }
                    boolean fixed = own.path("fixed_partitions").asBoolean();
                    return new TopicSpec(topics.name(topic), topics.partitions(), fixed, config);
                })
                .toList();
    }

    private static String filled(String value, Limits limits, Duration eraseWithin) {
        Matcher share = SHARE.matcher(value);
        if (share.matches()) {
            return String.valueOf(
                    eraseWithin.toMillis() * Long.parseLong(share.group(1)) / Long.parseLong(share.group(2)));
        }
        return value.replace("${max_record_bytes}", String.valueOf(limits.maxRecordBytes()));
    }

    private static JsonNode file() {
        try (InputStream yaml = TopicSpec.class.getResourceAsStream("/topology/topics.yaml")) {
            return new YAMLMapper().readTree(yaml);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The settings that the service gives the topic: all but {@code topics.unmanaged}. */
    @Internal
    public Map<String, String> managed(TopicSettings topics) {
        Map<String, String> managed = new TreeMap<>(config);
        topics.unmanaged().forEach(managed::remove);
        return managed;
    }

    /** What is wrong with a value that a topic has, or null if it is as safe as the wanted one. */
    @Nullable
    String problemWith(String key, String actual) {
        String wanted = config.getOrDefault(key, actual);
        String needed = switch (key) {
            case "max.message.bytes", TOMBSTONES ->
                Long.parseLong(actual) >= Long.parseLong(wanted) ? null : "at least " + wanted;
            case "retention.ms", "segment.ms", "max.compaction.lag.ms" ->
                Long.parseLong(actual) >= 0 && Long.parseLong(actual) <= Long.parseLong(wanted)
                        ? null
                        : "at most " + wanted;
            default -> actual.equals(wanted) ? null : wanted;
        };
        return needed == null
                ? null
                : "%s has %s=%s and needs %s%s".formatted(name, key, actual, needed, remedy(key, actual));
    }

    private static String remedy(String key, String actual) {
        if (key.equals("max.message.bytes")) {
            return " (or lower `limits.max_record_bytes`)";
        }
        if (key.equals(TOMBSTONES)) {
            return " (or lower `erase_within` to "
                    + Durations.format(Duration.ofMillis(Long.parseLong(actual)).multipliedBy(2)) + ")";
        }
        if (TopicRefusal.OPTIONAL.contains(key)) {
            return " (for `erase_within`; if the brokers forbid that, see `topics.unmanaged`)";
        }
        return key.endsWith(".ms") ? " (for `erase_within`)" : "";
    }
}
