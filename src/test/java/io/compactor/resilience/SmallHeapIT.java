package io.compactor.resilience;

import static io.compactor.resilience.fleet.Patience.waitFor;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Limits;
import io.compactor.resilience.fleet.Child;
import io.compactor.resilience.fleet.Patience;
import io.compactor.testing.StalledClients;
import io.compactor.testing.TestHttp;
import io.compactor.testing.TestKafka;
import io.compactor.topology.KafkaSettings;
import io.compactor.topology.Topic;
import io.compactor.topology.TopicSettings;
import io.compactor.topology.TopicTail;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/**
 * Loads that are larger than the heap of one {@code serve} process with default limits. The process ends at its first
 * {@link OutOfMemoryError}, and a bystander must get 200 for every turn that it takes meanwhile.
 */
class SmallHeapIT {
    /** The least that the chart allows. */
    private static final int HEAP_MEBIBYTES = 384;

    private static final int BACKLOG = 110;
    private static final int MEGABYTE = 1_000_000;
    private static final String HI = "{\"role\":\"user\",\"content\":\"Hi\"}";
    private static final String PREFIX = TestKafka.newPrefix();

    @TempDir
    static Path data;

    private static Child service;

    @BeforeAll
    static void startOnABacklog() throws Exception {
        try (Admin admin = TestKafka.admin();
                var producer = TestKafka.producer(Map.of("compression.type", "zstd"))) {
            List<NewTopic> topics = Stream.of("conversation-events", "compaction-requests")
                    .map(name -> new NewTopic(PREFIX + name, 1, (short) 1))
                    .toList();
            admin.createTopics(topics).all().get();
            byte[] event = picture(4 * MEGABYTE).getBytes(UTF_8);
            for (int i = 0; i < BACKLOG; i++) {
                for (NewTopic topic : topics) {
                    producer.send(new ProducerRecord<>(topic.name(), ("backlog-" + i).getBytes(UTF_8), event))
                            .get();
                }
            }
        }
        start("first");
    }

    @AfterAll
    static void stop() {
        service.close();
    }

    @Test
    void aBacklogOfCompressibleRecordsIsProcessedTailedAndRestored() throws Throwable {
        besideABystander(() -> {
            awaitBacklog();
            waitFor("the worker", service::check)
                    .until(() -> send("/metrics", null)
                            .body()
                            .contains("compactor_worker_skipped_total{reason=\"unreadable\"} " + BACKLOG + ".0"));
        });
        assertThat(bytesOfEachPollOfTheEvents())
                .hasSizeGreaterThan(BACKLOG / 16)
                .allMatch(bytes -> bytes <= 64 << 20);

        service.stop();
        start("restored");

        besideABystander(SmallHeapIT::awaitBacklog);
    }

    @Test
    void aCrowdReadsOneLargeContext() throws Throwable {
        String context = largeContext("crowd");

        besideABystander(() -> {
            List<CompletableFuture<HttpResponse<Void>>> readers = Stream.generate(() ->
                            TestHttp.CLIENT.sendAsync(request(context, null), HttpResponse.BodyHandlers.discarding()))
                    .limit(200)
                    .toList();
            assertThat(readers.stream().map(reader -> reader.join().statusCode()))
                    .contains(200)
                    .isSubsetOf(200, 429);
        });
    }

    @Test
    void answersThatNobodyReadsGiveWayToOneThatIsRead() throws Throwable {
        String unread = largeContext("unread");
        String wanted = largeContext("wanted");

        besideABystander(() -> {
            try (StalledClients stalled = new StalledClients(service.port())) {
                List<Socket> sockets = new ArrayList<>();
                for (int i = 0; i < 60; i++) {
                    sockets.add(stalled.ask(unread));
                }
                for (Socket socket : sockets) {
                    assertThat(StalledClients.statusOf(socket)).isIn(200, 429);
                }
                assertThat(ok(wanted, null).get("items").toString()).hasSizeGreaterThan(7 * MEGABYTE);
            }
        });
    }

    @Test
    void stalledUploadsGiveWayToOneThatMoves() throws Throwable {
        besideABystander(() -> {
            try (StalledClients stalled = new StalledClients(service.port())) {
                for (int i = 0; i < 60; i++) {
                    stalled.upload("/v1/sessions/stalled/events", 8 * MEGABYTE, 7 * MEGABYTE);
                }
                String event = picture(7 * MEGABYTE);
                waitFor("room for an upload", service::check)
                        .until(() -> send("/v1/sessions/moving/events", event).statusCode() == 200);
            }
        });
    }

    @Test
    void aTailLargerThanTheHeapIsNotBuiltAndCanBeCompacted() throws Throwable {
        String session = "/v1/sessions/tail";

        besideABystander(() -> {
            String first = "{\"policy\":{\"auto_compact\":false},\"items\":[" + HI + "]}";
            ok(session + "/events?timeout=120", first);
            String event = picture(4 * MEGABYTE);
            for (int i = 0; i < BACKLOG; i++) {
                ok(session + "/events?timeout=120", event);
            }
            assertTooLarge(send(session + "/context", null));

            ok(session + "/events?wait=settled&timeout=200", "{\"type\":\"compact\"}");

            JsonNode context = ok(session + "/context", null);
            assertThat(context.get("status").asText()).isEqualTo("ok");
            assertThat(context.get("last_seq").asInt()).isEqualTo(BACKLOG + 1);
        });
    }

    @Test
    void pinsAreRefusedPastTheirLimit() throws Throwable {
        String session = "/v1/sessions/pins";
        String pinned = picture(4 * MEGABYTE).replaceFirst("\\{", "{\"pin\":true,");
        int fitting = (int) (Limits.DEFAULT.maxViewBytes() / 2 / pinned.length());

        besideABystander(() -> {
            for (int i = 0; i < fitting; i++) {
                ok(session + "/events?timeout=120", pinned);
            }
            assertTooLarge(send(session + "/events?timeout=120", pinned));

            ok(session + "/events?timeout=120", "{\"type\":\"compact\"}");
            assertThat(ok(session + "/context", null).get("items")).hasSize(fitting);
        });
    }

    private static void start(String name) throws IOException {
        int port = Child.freePort();
        Path config = Files.writeString(
                data.resolve("compactor.yaml"), "topics: {prefix: %s, partitions: 2}".formatted(PREFIX));
        List<String> command = Child.leanJava(
                HEAP_MEBIBYTES,
                "-jar",
                Child.JAR.toString(),
                "serve",
                "--config=" + config,
                "--bootstrap-servers=" + TestKafka.bootstrapServers(),
                "--port=" + port,
                "--state-dir=" + data.resolve(name));
        Path logs = Files.createDirectories(Path.of("target/small-heap"));
        service = new Child(name, port, logs, command, Map.of()).start();
        waitFor("the service", service::check).until(() -> send("/readyz", null).statusCode() == 200);
    }

    private static void awaitBacklog() {
        waitFor("the backlog", service::check)
                .until(() -> ok("/v1/sessions?prefix=backlog-&limit=1000", null)
                                .get("data")
                                .size()
                        == BACKLOG);
    }

    private static List<Long> bytesOfEachPollOfTheEvents() {
        KafkaSettings kafka = KafkaSettings.of(TestKafka.bootstrapServers(), null, null, null);
        List<Long> polls = new ArrayList<>();
        try (TopicTail tail =
                TopicTail.open(kafka, TopicSettings.of(PREFIX, 2, null, null), Topic.EVENTS, Instant.EPOCH)) {
            while (!tail.hasCaughtUp()) {
                polls.add(tail.poll().stream()
                        .mapToLong(message -> message.value().length)
                        .sum());
            }
        }
        return polls;
    }

    private static void assertTooLarge(HttpResponse<String> refused) {
        assertThat(refused.statusCode()).isEqualTo(413);
        assertThat(refused.body()).contains("too_large", "max_record_bytes");
    }

    private static String largeContext(String session) {
        ok("/v1/sessions/" + session + "/events?timeout=120", picture(7 * MEGABYTE));
        return "/v1/sessions/" + session + "/context";
    }

    /** An event of many bytes and few tokens. */
    private static String picture(int bytes) {
        return """
                {"items":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,%s"}}]}]}""".formatted("A".repeat(bytes));
    }

    private static void besideABystander(Executable load) throws Throwable {
        AtomicBoolean over = new AtomicBoolean();
        CompletableFuture<Void> bystander = CompletableFuture.runAsync(
                () -> {
                    do {
                        takeATurn();
                    } while (!over.get());
                },
                task -> new Thread(task, "bystander").start());
        try {
            load.execute();
        } finally {
            over.set(true);
            service.check();
        }
        bystander.join();
    }

    private static void takeATurn() {
        JsonNode written = ok("/v1/sessions/bystander/events?timeout=120", "{\"items\":[" + HI + "]}");
        assertThat(ok("/v1/sessions/bystander/context", null).get("last_seq")).isEqualTo(written.get("last_seq"));
    }

    private static JsonNode ok(String path, String body) {
        HttpResponse<String> response = send(path, body);
        assertThat(response.statusCode())
                .as(() -> path + ": " + response.body())
                .isEqualTo(200);
        return Json.tree(response.body().getBytes(UTF_8));
    }

    private static HttpResponse<String> send(String path, String body) {
        return TestHttp.CLIENT
                .sendAsync(request(path, body), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    /** A GET if {@code body} is null. */
    private static HttpRequest request(String path, String body) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + service.port() + path))
                .timeout(Patience.LIMIT);
        return (body == null ? request : request.POST(HttpRequest.BodyPublishers.ofString(body))).build();
    }
}
