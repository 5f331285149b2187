package io.compactor.topology;

import static io.compactor.testing.TestKafka.PATIENCE;
import static io.compactor.testing.TestKafka.awaitRecords;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Context;
import io.compactor.records.Limits;
import io.compactor.records.Page;
import io.compactor.session.Receipt;
import io.compactor.testing.Needs;
import io.compactor.testing.TestKafka;
import io.compactor.testing.TestService;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class PipelineIT {
    private static final String TRACE = "00-0123456789abcdef0123456789abcdef-0123456789abcdef-01";

    private final TestService service = TestService.shared();

    private static String turn(int number, String fields) {
        return ("{%s\"policy\": {\"context_window\": 4000}, \"items\": [{\"role\": \"user\", \"content\": \"Question %d\"},"
                        + " {\"role\": \"assistant\", \"content\": \"%s\"}]}")
                .formatted(fields, number, "An answer of some length. ".repeat(40));
    }

    private RecordMetadata publish(Topic topic, String key, String value) throws Exception {
        try (var producer = TestKafka.producer(Map.of("compression.type", "lz4"))) {
            var record = new ProducerRecord<>(
                    service.topic(topic),
                    key == null ? null : key.getBytes(UTF_8),
                    value == null ? null : value.getBytes(UTF_8));
            record.headers().add("traceparent", TRACE.getBytes(UTF_8));
            return producer.send(record).get();
        }
    }

    private JsonNode rejectionOf(RecordMetadata sent) {
        var rejected = awaitRecords(
                service.topic(Topic.REJECTED),
                record -> {
                    JsonNode source = Json.tree(record.value()).get("source");
                    return source.get("topic").asText().equals(sent.topic())
                            && source.get("partition").asInt() == sent.partition()
                            && source.get("offset").asLong() == sent.offset();
                },
                1);
        assertThat(rejected).hasSize(1);
        assertThat(headers(rejected.get(0)))
                .containsEntry("ce_type", "io.compactor.event.rejected")
                .containsEntry("traceparent", TRACE);
        return Json.tree(rejected.get(0).value());
    }

    private static Map<String, String> headers(ConsumerRecord<byte[], byte[]> record) {
        Map<String, String> headers = new HashMap<>();
        record.headers().forEach(header -> headers.put(header.key(), new String(header.value(), UTF_8)));
        return headers;
    }

    @Test
    void aTraceTravelsFromTheEventToItsRequestResultAndWindow() throws Exception {
        for (int i = 0; i < 6; i++) {
            service.ok("POST", "/v1/sessions/traced/events", turn(i, ""));
        }
        publish(Topic.EVENTS, "traced", "{\"type\": \"compact\"}");

        Map.of(
                        Topic.REQUESTS,
                        "compaction.requested",
                        Topic.RESULTS,
                        "compaction.answered",
                        Topic.WINDOWS,
                        "window.published")
                .forEach((topic, type) -> assertThat(headers(
                                awaitRecords(service.topic(topic), "traced", 1).get(0)))
                        .containsEntry("traceparent", TRACE)
                        .containsEntry("ce_specversion", "1.0")
                        .containsEntry("ce_type", "io.compactor." + type)
                        .containsEntry("ce_subject", "traced")
                        .containsEntry("content-type", "application/json")
                        .containsKeys("ce_id", "ce_source", "ce_time"));
        assertThat(headers(
                        awaitRecords(service.topic(Topic.WINDOWS), "traced", 1).get(0)))
                .containsEntry("ce_cause", "compaction");
    }

    @Test
    void aHistorysEventSkipsIntakeAndIsRejectedWithItsOwnPlace() throws Exception {
        byte[] report = "{\"type\": \"usage\"}".getBytes(UTF_8);

        var receipt =
                service.sessions().submit("direct", report, TRACE, PATIENCE).join();

        assertThat(receipt.refusal()).isNotNull();
        var command = awaitRecords(service.topic(Topic.COMMANDS), "direct", 1).get(0);
        var place = new TopicPartition(command.topic(), command.partition());
        assertThat(rejectionOf(new RecordMetadata(place, command.offset(), 0, 0, 0, 0))
                        .get("original")
                        .binaryValue())
                .isEqualTo(report);
    }

    @Test
    void aNullValueDeletesTheSessionAndPublishesATombstone() throws Exception {
        service.ok("POST", "/v1/sessions/doomed/events", turn(1, ""));
        publish(Topic.EVENTS, "doomed", null);

        var tombstone = awaitRecords(service.topic(Topic.WINDOWS), "doomed", 1).get(0);
        assertThat(tombstone.value()).isNull();
        assertThat(headers(tombstone))
                .containsEntry("ce_type", "io.compactor.session.deleted")
                .doesNotContainKey("content-type");
        assertThat(service.sessions()
                        .await("doomed", reader -> reader.state("doomed").isEmpty(), PATIENCE)
                        .join())
                .isTrue();
    }

    @Test
    void badRecordsAreRejectedWithTheirPositionAndLaterOnesGoOn() throws Exception {
        String justOver = "x".repeat(Limits.DEFAULT.maxEventBytes());
        String beyondTheTopicsLimit = "x".repeat(2 * Limits.DEFAULT.maxRecordBytes());
        List<Map.Entry<String, RecordMetadata>> sent = List.of(
                Map.entry("missing_key", publish(Topic.EVENTS, null, turn(1, ""))),
                Map.entry("invalid_session_id", publish(Topic.EVENTS, "k".repeat(100_000), turn(1, ""))),
                Map.entry("invalid_json", publish(Topic.EVENTS, "bad", "{\"items\": [")),
                Map.entry("invalid_json", publish(Topic.EVENTS, "bad", "")),
                Map.entry("unknown_field", publish(Topic.EVENTS, "bad", "{\"itmes\": []}")),
                Map.entry("too_large", publish(Topic.EVENTS, "bad", "{\"model\": \"" + justOver + "\"}")),
                Map.entry("too_large", publish(Topic.EVENTS, "bad", beyondTheTopicsLimit)),
                Map.entry("too_large", publish(Topic.RESULTS, "bad", beyondTheTopicsLimit)),
                Map.entry("invalid_result", publish(Topic.RESULTS, "bad", null)),
                Map.entry("invalid_result", publish(Topic.RESULTS, "bad", "not a result")));
        publish(Topic.EVENTS, "bad", "\0\0\0\0\7" + turn(1, "\"event_id\": \"good\", "));

        assertThat(service.ok("GET", "/v1/sessions/bad/context?after=good", null)
                        .get("last_seq")
                        .asInt())
                .isEqualTo(2);
        sent.forEach(one ->
                assertThat(rejectionOf(one.getValue()).get("code").asText()).isEqualTo(one.getKey()));
    }

    @Test
    void anEventOfTheLargestSizeThatCannotBeCompressedIsApplied() {
        String frame = "{\"items\": [{\"role\": \"user\", \"content\": \"%s\"}]}";
        byte[] noise = new byte[Limits.DEFAULT.maxEventBytes()];
        new Random(1).nextBytes(noise);
        String text = Base64.getEncoder().encodeToString(noise).substring(0, noise.length - frame.length() + 2);

        Receipt receipt = service.sessions()
                .submit("largest", frame.formatted(text).getBytes(UTF_8), null, PATIENCE)
                .join();

        assertThat(receipt.outcome()).isEqualTo(Receipt.Outcome.APPLIED);
        service.sessions().submit("largest", null, null, PATIENCE).join();
    }

    @Test
    void aWaiterIsWokenByTheCommitThatItWaitsFor() throws Exception {
        CompletableFuture<Boolean> waiting =
                service.sessions().await("awaited", reader -> reader.hasEvent("awaited", "e"), PATIENCE);
        assertThat(service.sessions()
                        .await("awaited", reader -> false, Duration.ofMillis(1))
                        .join())
                .isFalse();
        assertThat(waiting).isNotDone();

        publish(Topic.EVENTS, "awaited", turn(1, "\"event_id\": \"e\", "));

        assertThat(waiting.join()).isTrue();
    }

    @Test
    void anIdleSessionExpiresThoughCommitMarkersKeepTheOffsetsApart() {
        service.ok("POST", "/v1/sessions/idle/events", "{\"policy\": {\"expire_when_idle\": \"1s\"}}");
        assertThat(awaitRecords(service.topic(Topic.WINDOWS), "idle", 1).get(0).value())
                .isNull();
    }

    @Test
    void aListIsMergedInOrderAcrossPartitions() {
        List<String> ids = IntStream.range(10, 30).mapToObj(i -> "listed/" + i).toList();
        ids.stream()
                .map(id -> service.sessions().submit(id, turn(1, "").getBytes(UTF_8), null, PATIENCE))
                .toList()
                .forEach(CompletableFuture::join);

        List<String> listed = new ArrayList<>();
        Page<Context> page;
        do {
            page = service.sessions().list("listed/", listed.isEmpty() ? null : listed.get(listed.size() - 1), 3);
            page.data().forEach(context -> listed.add(context.sessionId()));
        } while (page.hasMore());

        assertThat(listed).isEqualTo(ids);
    }

    @Test
    void everyDocumentedMetricIsServedAndNoneNamesASession() throws IOException {
        service.ok("POST", "/v1/sessions/a-private-name/events", turn(1, ""));
        List<String> documented = Pattern.compile("`(compactor_\\w+)`")
                .matcher(Files.readString(Path.of("docs", "kafka.md")))
                .results()
                .map(match -> "# TYPE " + match.group(1) + " ")
                .toList();

        String metrics = await().atMost(PATIENCE)
                .until(() -> service.send("GET", "/metrics", null).body(), text -> !text.contains("lag_seconds NaN"));

        assertThat(documented).hasSizeGreaterThan(20);
        assertThat(metrics)
                .contains(documented)
                .contains("compactor_stream_state{state=\"running\"} 1", "jvm_memory_used_bytes")
                .containsPattern("compactor_events_total\\{outcome=\"applied\"} [1-9]")
                .containsPattern("compactor_kafka_commits_total [1-9]")
                .doesNotContain("a-private-name");
    }

    @Test
    void kcatPublishesTurnsAndReadsTheCompactedWindowBack() throws Exception {
        // librdkafka puts these sessions in other partitions than the Java client does.
        List<String> ids = IntStream.range(0, 6).mapToObj(i -> "kcat-" + i).toList();
        String turns = ids.stream()
                .flatMap(id -> IntStream.range(0, 20)
                        .mapToObj(i -> id + "|" + turn(i, "\"event_id\": \"e" + i + "\", ") + "\n"))
                .collect(Collectors.joining());

        kcat(turns, "-P", "-K", "|", "-t", service.topic(Topic.EVENTS));

        assertThat(TestKafka.readAll(TestKafka.clientProperties(), service.topic(Topic.EVENTS)))
                .anyMatch(record -> record.key() != null
                        && ids.contains(new String(record.key(), UTF_8))
                        && record.partition() != SessionTopology.partitionOf(record.key(), 2));
        for (String id : ids) {
            JsonNode context = service.ok("GET", "/v1/sessions/" + id + "/context?after=e19&wait=settled", null);
            assertThat(context.get("last_seq").asInt()).isEqualTo(40);
        }
        List<JsonNode> windows = kcat("", "-C", "-e", "-q", "-f", "%k %s\\n", "-t", service.topic(Topic.WINDOWS))
                .lines()
                .filter(line -> line.startsWith("kcat-"))
                .map(line -> Json.tree(line.substring(line.indexOf(' ')).getBytes(UTF_8)))
                .toList();
        assertThat(windows)
                .extracting(window -> window.get("session_id").asText())
                .containsAll(ids);
        assertThat(windows).allSatisfy(window -> {
            assertThat(window.get("generation").asInt()).isPositive();
            assertThat(window.get("tokens").asInt())
                    .isLessThanOrEqualTo(window.get("limit").asInt());
        });
    }

    private static String kcat(String input, String... arguments) throws Exception {
        List<String> command =
                new ArrayList<>(List.of(Needs.program("kcat").toString(), "-b", TestKafka.bootstrapServers()));
        command.addAll(List.of(arguments));
        Process kcat = new ProcessBuilder(command).redirectErrorStream(true).start();
        try (var in = kcat.getOutputStream()) {
            in.write(input.getBytes(UTF_8));
        }
        String output = new String(kcat.getInputStream().readAllBytes(), UTF_8);
        assertThat(kcat.waitFor()).as(output).isZero();
        return output;
    }
}
