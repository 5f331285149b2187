import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.slf4j.LoggerFactory;

/**
 * A downstream consumer that prints each session's newest summary, as an indexer would store it. It runs until Ctrl-C,
 * and its group resumes where it stopped.
 *
 * <pre>java -cp 'target/lib/*:lib/*' examples/WindowConsumer.java 127.0.0.1:9092</pre>
 */
public class WindowConsumer {
    public static void main(String[] arguments) throws IOException {
        if (arguments.length != 1) {
            System.err.println("usage: WindowConsumer.java BOOTSTRAP_SERVERS");
            System.exit(2);
        }
        ((Logger) LoggerFactory.getLogger("ROOT")).setLevel(Level.ERROR);
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", arguments[0],
                "group.id", "summary-indexer",
                "auto.offset.reset", "earliest",
                // Without this, a window of an aborted transaction would be read too.
                "isolation.level", "read_committed");
        ObjectMapper json = new ObjectMapper();
        Map<String, Long> generations = new HashMap<>();
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of("compacted-windows"));
            while (!System.out.checkError()) {
                for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofSeconds(1))) {
                    String session = json.writeValueAsString(record.key());
                    if (record.value() == null) {
                        generations.remove(session);
                        System.out.println(session + " is deleted");
                        continue;
                    }
                    // A session publishes many windows in one generation, and they all have the same summary.
                    JsonNode window = json.readTree(record.value());
                    long generation = window.get("generation").asLong();
                    if (generation > generations.getOrDefault(session, 0L)) {
                        generations.put(session, generation);
                        System.out.println(
                                session + " generation " + generation + ": " + window.at("/checkpoint/summary"));
                    }
                }
            }
        }
    }
}
