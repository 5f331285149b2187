package io.compactor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.compactor.cli.EmbeddedBroker;
import io.compactor.records.KafkaClients;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.kafka.KafkaContainer;

/**
 * The one broker of a test JVM: a container where Docker runs, otherwise the embedded broker. Tests keep apart by
 * {@link #newPrefix}. It creates no topic by itself.
 */
public final class TestKafka {
    public static final Duration PATIENCE = Duration.ofSeconds(90);

    private static final AtomicInteger PREFIXES = new AtomicInteger();
    private static String servers;

    private TestKafka() {}

    public static synchronized String bootstrapServers() {
        if (servers == null) {
            servers = DockerClientFactory.instance().isDockerAvailable() ? container() : embedded();
        }
        return servers;
    }

    private static String container() {
        KafkaContainer container = new KafkaContainer("apache/kafka:4.4.0")
                .withEnv("KAFKA_AUTO_CREATE_TOPICS_ENABLE", "false")
                .withEnv("KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS", "1000");
        container.start();
        return container.getBootstrapServers();
    }

    private static String embedded() {
        EmbeddedBroker broker = EmbeddedBroker.temporary();
        Runtime.getRuntime().addShutdownHook(new Thread(broker::close));
        return broker.bootstrapServers();
    }

    public static String newPrefix() {
        return "test" + PREFIXES.incrementAndGet() + "-";
    }

    /** What a client needs to reach the broker; the caller may change the map. */
    public static Map<String, Object> clientProperties() {
        return KafkaClients.properties(bootstrapServers());
    }

    public static Admin admin() {
        return Admin.create(clientProperties());
    }

    /** Sends records of up to 64 MiB. */
    public static KafkaProducer<byte[], byte[]> producer(Map<String, Object> overrides) {
        Map<String, Object> properties = clientProperties();
        properties.put("max.request.size", 64 << 20);
        properties.put("buffer.memory", 128 << 20);
        properties.putAll(overrides);
        return new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** Waits until {@code count} committed records of the topic have this key, and returns all that have it. */
    public static List<ConsumerRecord<byte[], byte[]>> awaitRecords(String topic, String key, int count) {
        return awaitRecords(
                topic, record -> record.key() != null && key.equals(new String(record.key(), UTF_8)), count);
    }

    public static List<ConsumerRecord<byte[], byte[]>> awaitRecords(
            String topic, Predicate<ConsumerRecord<byte[], byte[]>> wanted, int count) {
        return await(count + " records on " + topic)
                .atMost(PATIENCE)
                .until(
                        () -> readAll(clientProperties(), topic).stream()
                                .filter(wanted)
                                .toList(),
                        found -> found.size() >= count);
    }

    /** All that is committed to a topic now. */
    public static List<ConsumerRecord<byte[], byte[]>> readAll(Map<String, Object> client, String topic) {
        Map<String, Object> properties = new HashMap<>(client);
        properties.put("isolation.level", "read_committed");
        properties.put("auto.offset.reset", "earliest");
        properties.put("fetch.max.wait.ms", 10);
        try (var consumer = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            List<TopicPartition> partitions = consumer.partitionsFor(topic).stream()
                    .map(partition -> new TopicPartition(topic, partition.partition()))
                    .toList();
            consumer.assign(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
            while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
                consumer.poll(Duration.ofMillis(20)).forEach(records::add);
            }
            return records;
        }
    }
}
