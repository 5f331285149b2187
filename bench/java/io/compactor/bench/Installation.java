package io.compactor.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.cli.Configuration;
import io.compactor.topology.Cluster;
import io.compactor.topology.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;

/** One running contender with its topics and its state, which {@link #close} removes. */
final class Installation implements AutoCloseable {
    private final Child child;
    private final Path file;
    private final Configuration configuration;
    private final String url;

    Installation(Child child, Path file) throws IOException {
        this.child = child;
        this.file = file;
        configuration = Configuration.load(file, Map.of());
        try (Cluster cluster = Cluster.connect(configuration.kafka(), configuration.topics())) {
            cluster.create(configuration.pipeline().topicSpecs());
        }
        url = child.start(file);
    }

    boolean isProduct() {
        return !url.isEmpty();
    }

    Api api() {
        return new Api(url);
    }

    Duration cpu() {
        return child.cpu();
    }

    int partitions() {
        return configuration.topics().partitions();
    }

    ProducerRecord<byte[], byte[]> record(Topic topic, String key, byte[] value) {
        return new ProducerRecord<>(configuration.topics().name(topic), key.getBytes(UTF_8), value);
    }

    /** It compresses as the product's producers do. */
    KafkaProducer<byte[], byte[]> producer(Map<String, Object> settings) {
        Map<String, Object> properties = configuration.kafka().clientProperties();
        properties.put("compression.type", "zstd");
        properties.put("compression.zstd.level", 1);
        properties.put("batch.size", 128 * 1024);
        properties.put("max.request.size", configuration.sessions().limits().maxRecordBytes());
        properties.putAll(settings);
        return new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** It reads what is committed, from the topic's start. */
    KafkaConsumer<byte[], byte[]> consumer(Topic topic) {
        Map<String, Object> properties = configuration.kafka().clientProperties();
        properties.put("isolation.level", "read_committed");
        var consumer = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        List<TopicPartition> all = IntStream.range(0, partitions())
                .mapToObj(i -> new TopicPartition(configuration.topics().name(topic), i))
                .toList();
        consumer.assign(all);
        all.forEach(partition -> consumer.seek(partition, 0));
        return consumer;
    }

    /** The size of a topic's segments on the broker. */
    long bytesOf(Topic topic) throws InterruptedException, ExecutionException {
        try (Admin admin = Admin.create(configuration.kafka().clientProperties())) {
            int broker = admin.describeCluster().nodes().get().iterator().next().id();
            return admin.describeLogDirs(List.of(broker)).allDescriptions().get().get(broker).values().stream()
                    .flatMap(logs -> logs.replicaInfos().entrySet().stream())
                    .filter(replica -> replica.getKey()
                            .topic()
                            .equals(configuration.topics().name(topic)))
                    .mapToLong(replica -> replica.getValue().size())
                    .sum();
        }
    }

    @Override
    public void close() throws IOException {
        child.stop();
        try (Cluster cluster = Cluster.connect(configuration.kafka(), configuration.topics())) {
            cluster.delete(configuration.pipeline().topicSpecs());
        }
        Utils.delete(file.getParent().toFile());
    }
}
