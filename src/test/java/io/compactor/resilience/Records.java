package io.compactor.resilience;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.resilience.fleet.Api;
import io.compactor.resilience.verify.Evidence;
import io.compactor.testing.TestKafka;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** What is committed to the service's public topics. */
final class Records {
    private record Row(String session, long time, JsonNode value) {
        String attempt() {
            return value.get("request_id").asText() + "/" + value.get("attempt");
        }
    }

    private final List<Row> requests;
    private final List<Row> results;
    private final List<Row> windows;
    private final List<Row> rejections;

    Records(Map<String, Object> client) throws IOException {
        requests = read(client, "compaction-requests");
        results = read(client, "compaction-results");
        windows = read(client, "compacted-windows");
        rejections = read(client, "rejected-events");
    }

    private static List<Row> read(Map<String, Object> client, String topic) throws IOException {
        List<Row> rows = new ArrayList<>();
        for (ConsumerRecord<byte[], byte[]> record : TestKafka.readAll(client, topic)) {
            rows.add(new Row(new String(record.key(), UTF_8), record.timestamp(), Api.JSON.readTree(record.value())));
        }
        return rows;
    }

    Evidence about(Evidence.Sent sent, JsonNode context, List<JsonNode> items, List<JsonNode> checkpoints) {
        String id = sent.conversation().id();
        return new Evidence(
                sent,
                context,
                items,
                checkpoints,
                of(id, requests),
                of(id, results),
                of(id, windows),
                of(id, rejections));
    }

    private static List<JsonNode> of(String session, List<Row> rows) {
        return rows.stream()
                .filter(row -> row.session().equals(session))
                .map(Row::value)
                .toList();
    }

    /** From each attempt of a request to its first result, by the broker's clock. */
    List<Wait> answers() {
        Map<String, Long> answered = new HashMap<>();
        results.forEach(result -> answered.putIfAbsent(result.attempt(), result.time()));
        return requests.stream()
                .filter(request -> answered.containsKey(request.attempt()))
                .map(request -> new Wait(request.time(), answered.get(request.attempt())))
                .toList();
    }
}
