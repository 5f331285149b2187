import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.slf4j.LoggerFactory;

/**
 * A platform that uses Kafka alone: it publishes each turn, waits for the window that has it, and calls its model.
 *
 * <pre>java -cp 'target/lib/*:lib/*' examples/KafkaPlatform.java 127.0.0.1:9092 [SESSION]</pre>
 */
public class KafkaPlatform {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String WINDOWS = "compacted-windows";
    private static final String REJECTED = "rejected-events";

    public static void main(String[] arguments) throws Exception {
        if (arguments.length == 0) {
            System.err.println("usage: KafkaPlatform.java BOOTSTRAP_SERVERS [SESSION]");
            System.exit(2);
        }
        ((Logger) LoggerFactory.getLogger("ROOT")).setLevel(Level.ERROR);
        String session = arguments.length > 1 ? arguments[1] : "platform-" + UUID.randomUUID();
        // With more requests in flight, a new partition can take a later batch before the first. See docs/kafka.md.
        Map<String, Object> writing =
                Map.of("bootstrap.servers", arguments[0], "max.in.flight.requests.per.connection", 1);
        Map<String, Object> reading = Map.of("bootstrap.servers", arguments[0], "isolation.level", "read_committed");
        try (var producer = new KafkaProducer<>(writing, new StringSerializer(), new StringSerializer());
                var consumer = new KafkaConsumer<>(reading, new StringDeserializer(), new StringDeserializer())) {
            startAtTheEnd(consumer);
            List<Object> answers = List.of();
            for (int turn = 1; turn <= 12; turn++) {
                Object question = Map.of("role", "user", "content", "Tell me about chapter " + turn + ".");
                String eventId = UUID.randomUUID().toString();
                Map<String, Object> event = Map.of(
                        "event_id",
                        eventId,
                        "policy",
                        Map.of("context_window", 4000),
                        "items",
                        Stream.concat(answers.stream(), Stream.of(question)).toList(),
                        "publish",
                        true);
                producer.send(new ProducerRecord<>("conversation-events", session, JSON.writeValueAsString(event)))
                        .get();
                JsonNode window = awaitWindow(consumer, session, eventId);
                System.out.printf(
                        "turn %d: %s of %s tokens, generation %s%n",
                        turn, window.get("tokens"), window.get("limit"), window.get("generation"));
                answers = List.of(callModel(window.get("items")));
            }
        }
    }

    /** Your provider goes here: {@code messages} is a valid request for it as it stands. */
    private static Object callModel(JsonNode messages) {
        return Map.of("role", "assistant", "content", ("I was sent " + messages.size() + " messages. ").repeat(70));
    }

    /** Seeking is lazy, so asking for the position fixes it before the first event goes out. */
    private static void startAtTheEnd(Consumer<String, String> consumer) {
        List<TopicPartition> partitions = Stream.of(WINDOWS, REJECTED)
                .flatMap(topic -> consumer.partitionsFor(topic).stream())
                .map(info -> new TopicPartition(info.topic(), info.partition()))
                .toList();
        consumer.assign(partitions);
        consumer.seekToEnd(partitions);
        partitions.forEach(consumer::position);
    }

    /** A refused event gets no window, so this also watches the rejections. */
    private static JsonNode awaitWindow(Consumer<String, String> consumer, String session, String eventId)
            throws IOException {
        for (Instant end = Instant.now().plusSeconds(60); Instant.now().isBefore(end); ) {
            for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofSeconds(1))) {
                if (session.equals(record.key()) && record.value() != null) {
                    JsonNode value = JSON.readTree(record.value());
                    if (record.topic().equals(REJECTED)
                            && value.path("event_id").asText().equals(eventId)) {
                        throw new IOException("the event was refused: " + value.get("reason"));
                    }
                    if (value.path("last_event_id").asText().equals(eventId)) {
                        return value;
                    }
                }
            }
        }
        throw new IOException("no window came within a minute; is the service running?");
    }
}
