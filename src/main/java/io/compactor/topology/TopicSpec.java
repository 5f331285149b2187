package io.compactor.topology;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.compactor.records.Limits;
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

    /** What is wrong with a value that a topic has, or null if it is as safe as the wanted one. */
    @Nullable
    String problemWith(String key, String actual) {
        String wanted = config.getOrDefault(key, actual);
        String needed = switch (key) {
            case "max.message.bytes", "delete.retention.ms" ->
                Long.parseLong(actual) >= Long.parseLong(wanted) ? null : "at least " + wanted;
            case "retention.ms", "segment.ms", "max.compaction.lag.ms" ->
                Long.parseLong(actual) >= 0 && Long.parseLong(actual) <= Long.parseLong(wanted)
                        ? null
                        : "at most " + wanted;
            default -> actual.equals(wanted) ? null : wanted;
        };
        String setting = key.equals("max.message.bytes")
                ? " (or lower `limits.max_record_bytes`)"
                : key.endsWith(".ms") ? " (for `erase_within`)" : "";
        return needed == null ? null : "%s has %s=%s and needs %s%s".formatted(name, key, actual, needed, setting);
    }
}
