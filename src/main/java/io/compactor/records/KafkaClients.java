package io.compactor.records;

import io.compactor.Internal;
import java.util.HashMap;
import java.util.Map;

/** The properties that every Kafka client starts from. An operator's own properties override them. */
@Internal
public final class KafkaClients {
    private static final int POLL_BYTES = 64 << 20;
    private static final int FETCH_BYTES = 16 << 20;

    /**
     * A broker takes any sequence number from a producer that is new to a partition. So if it refuses the first batch,
     * as it does while the partition is being created or moved, and takes the second, then the first is out of order for
     * ever. A producer with one request in flight sends no second batch before the first is taken.
     */
    public static final Map<String, Object> ORDERED_WRITES = Map.of("max.in.flight.requests.per.connection", 1);

    private KafkaClients() {}

    /** The caller may change the map. */
    public static Map<String, Object> properties(String bootstrapServers) {
        Map<String, Object> properties = new HashMap<>(ORDERED_WRITES);
        properties.put("bootstrap.servers", bootstrapServers);
        properties.put("enable.metrics.push", "false");
        return properties;
    }

    /**
     * Bounds a consumer's memory. Kafka bounds a fetch by its compressed size, and decompresses it one poll at a time,
     * so only the number of records bounds the bytes of a poll.
     */
    public static Map<String, Object> boundedPolls(Limits limits) {
        return Map.of(
                "max.poll.records", Math.max(2, POLL_BYTES / limits.maxRecordBytes()), "fetch.max.bytes", FETCH_BYTES);
    }
}
