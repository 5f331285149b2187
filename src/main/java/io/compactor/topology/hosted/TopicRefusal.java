package io.compactor.topology.hosted;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Finds what a cluster dislikes about the topics by offering it one setting at a time, since each service words its
 * refusal differently and names only the first fault.
 *
 * @param accepts whether the cluster would create a topic with these settings
 */
public record TopicRefusal(Predicate<Map<String, String>> accepts) {
    /** The topic settings that {@code topics.unmanaged} may name. */
    public static final Set<String> OPTIONAL =
            Set.of("segment.ms", "min.compaction.lag.ms", "max.compaction.lag.ms", "delete.retention.ms");

    private static final String SIZE = "max.message.bytes";

    /** What the operator can change, given the settings of all topics that are to be created. */
    public List<String> remedies(List<Map<String, String>> topics) {
        if (!accepts.test(Map.of())) {
            return List.of("check `topics.partitions` and `topics.replication_factor`");
        }
        Map<String, String> refused = new TreeMap<>();
        topics.stream()
                .flatMap(settings -> settings.entrySet().stream())
                .distinct()
                .filter(setting -> !accepts.test(Map.of(setting.getKey(), setting.getValue())))
                .forEach(setting -> refused.put(setting.getKey(), setting.getValue()));

        List<String> remedies = new ArrayList<>();
        if (refused.containsKey(SIZE)) {
            remedies.add("lower `limits.max_record_bytes`" + usualCap());
        }
        List<String> optional =
                refused.keySet().stream().filter(OPTIONAL::contains).toList();
        if (!optional.isEmpty()) {
            remedies.add(
                    "add " + optional + " to `topics.unmanaged`, or raise `erase_within` if the brokers set a minimum");
        }
        if (refused.containsKey("retention.ms")) {
            remedies.add("change `erase_within`, of which retention.ms is three quarters");
        }
        return remedies;
    }

    private String usualCap() {
        return IntStream.of(8 << 20, 4 << 20, 2 << 20, 1 << 20, 1_000_000)
                .mapToObj(String::valueOf)
                .filter(bytes -> accepts.test(Map.of(SIZE, bytes)))
                .findFirst()
                .map(bytes -> " to " + bytes)
                .orElse("");
    }
}
