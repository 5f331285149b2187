package io.compactor.resilience;

import static io.compactor.resilience.fleet.Patience.waitFor;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.resilience.fleet.Api;
import io.compactor.resilience.fleet.BrokerProcess;
import io.compactor.resilience.fleet.Child;
import io.compactor.resilience.verify.Turns;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Fills one {@code serve} process with sessions of 50 KB, reads them, and looks at its peak resident memory. */
class MemoryIT {
    private static final int SESSIONS = Integer.getInteger("memory.sessions", 0);
    private static final String JAVA_OPTS = System.getProperty("memory.java", "-Xmx768m -XX:+UseG1GC");
    private static final long LIMIT = 1536L << 20;
    private static final long SESSION_BYTES = 50_000;
    private static final int TURNS = 5;
    private static final int ITEMS = 4 * TURNS;
    private static final List<String> FORMATS = List.of("chat", "responses", "anthropic");

    private final Api api = new Api();
    private final Random random = new Random(1);
    private long itemBytes;
    private long reads;

    @Test
    void sessionsFarLargerThanMemoryRunInAProcessOfBoundedSize(@TempDir Path data) throws Exception {
        assumeTrue(SESSIONS > 0, "takes minutes and 15 GB of disk: run it with -Dmemory.sessions=100000");
        assertThat(Files.getFileStore(data).getUsableSpace())
                .as("free bytes in %s", data)
                .isGreaterThan(3L * SESSIONS * SESSION_BYTES);
        Path logs = Files.createDirectories(Path.of("target/memory"));
        try (Child broker = BrokerProcess.child(data, logs).start();
                Child service = serve(broker, data, logs).start()) {
            waitFor("the service", service::check).until(() -> api.status(service.port(), "/readyz") == 200);
            long started = System.nanoTime();
            write(broker, service);
            awaitLastTurns(service);
            long seconds = Duration.ofNanos(System.nanoTime() - started).toSeconds();

            List<JsonNode> listed = waitFor("the list", service::check)
                    .until(() -> api.all(service.port(), "/v1/sessions", "session_id"), rows -> true);
            assertThat(listed)
                    .hasSize(SESSIONS)
                    .allMatch(row -> row.get("last_seq").asInt() == ITEMS);
            for (int session = 0; session < SESSIONS; session += 11) {
                String path = "/v1/sessions/" + id(session) + "/context";
                waitFor(path, service::check)
                        .until(() ->
                                api.get(service.port(), path).get("last_seq").asInt() == ITEMS);
                reads++;
            }

            long peak = service.peakResidentBytes();
            System.out.printf(
                    "%,d sessions, %,d bytes of items in %d s, %,d bytes of state, %,d reads, %s: peak resident %d MiB%n",
                    SESSIONS, itemBytes, seconds, sizeOf(data.resolve("state")), reads, JAVA_OPTS, peak >> 20);
            assertThat(itemBytes).isGreaterThanOrEqualTo(SESSIONS * SESSION_BYTES);
            assertThat(peak).isLessThan(LIMIT);
        }
    }

    private static Child serve(Child broker, Path data, Path logs) {
        int port = Child.freePort();
        List<String> command = List.of(
                "./compactor",
                "serve",
                "--bootstrap-servers=127.0.0.1:" + broker.port(),
                "--port=" + port,
                "--state-dir=" + data.resolve("state"));
        Map<String, String> environment = Map.of("JAVA_OPTS", JAVA_OPTS, "COMPACTOR_KAFKA_CONNECT_TIMEOUT", "4m");
        return new Child("service", port, logs, command, environment);
    }

    /** Each session gets one turn in every pass, so that none stays in a cache. Nothing waits for the service. */
    @SuppressWarnings("FutureReturnValueIgnored") // A record that is lost shows in the list of sessions.
    private void write(Child broker, Child service) throws IOException {
        Prose prose = new Prose();
        Map<String, Object> settings = BrokerProcess.client(broker);
        settings.putAll(Map.of("compression.type", "lz4", "batch.size", 256 << 10, "linger.ms", 100));
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            for (int turn = 0; turn < TURNS; turn++) {
                for (int session = 0; session < SESSIONS; session++) {
                    byte[] event = event(prose, session, turn);
                    producer.send(new ProducerRecord<>(
                            "conversation-events", id(session).getBytes(UTF_8), event));
                }
                service.check();
                System.out.printf("Sent turn %d: peak resident %d MiB%n", turn + 1, service.peakResidentBytes() >> 20);
            }
        }
    }

    private byte[] event(Prose prose, int session, int turn) {
        Turns turns = new Turns(FORMATS.get(session % FORMATS.size()));
        ArrayNode items = Json.array()
                .add(turns.user(prose.passage(random, 500)))
                .add(turns.call("call_" + turn))
                .add(turns.result("call_" + turn, prose.passage(random, 7_500)))
                .add(turns.answer(prose.passage(random, 1_600)));
        ObjectNode event = Json.object().put("event_id", "e" + turn).put("format", turns.format());
        if (turn == 0 && session % 100 == 0) {
            event.putObject("policy").put("context_window", 12_000);
        }
        int envelope = Json.bytes(event.set("items", Json.array())).length;
        byte[] json = Json.bytes(event.set("items", items));
        itemBytes += json.length - envelope;
        return json;
    }

    /** A partition keeps its order, so the last sessions to be written are the last to be applied. */
    private void awaitLastTurns(Child service) {
        for (int session = Math.max(0, SESSIONS - 200); session < SESSIONS; session++) {
            String path = "/v1/sessions/" + id(session);
            waitFor("the last turn of " + path, service::check)
                    .atMost(Duration.ofHours(1))
                    .until(() -> {
                        readAtRandom(service);
                        return api.status(service.port(), path) == 200
                                && api.get(service.port(), path).get("last_seq").asInt() == ITEMS;
                    });
        }
    }

    private void readAtRandom(Child service) throws IOException, InterruptedException {
        for (String route : List.of("/context", "/items", "/search?q=session")) {
            if (api.status(service.port(), "/v1/sessions/" + id(random.nextInt(SESSIONS)) + route) == 200) {
                reads++;
            }
        }
    }

    private static String id(int session) {
        return "session-" + session;
    }

    private static long sizeOf(Path directory) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.mapToLong(file -> file.toFile().length()).sum();
        }
    }
}
