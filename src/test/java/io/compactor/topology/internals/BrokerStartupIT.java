package io.compactor.topology.internals;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.compactor.cli.EmbeddedBroker;
import io.compactor.cli.Ports;
import io.compactor.testing.TestKafka;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BrokerStartupIT {
    private static final String ABORT_INTERVAL = "transaction.abort.timed.out.transaction.cleanup.interval.ms";

    @Test
    void aTransactionThatTheLastRunLeftOpenIsEnded(@TempDir Path directory) throws Exception {
        int port = Ports.free();

        Map<String, Object> client = Map.of("bootstrap.servers", Ports.LOOPBACK + ":" + port);
        TopicPartition partition = new TopicPartition("topic", 0);
        try (EmbeddedBroker broker = EmbeddedBroker.start(directory, port, Map.of(ABORT_INTERVAL, "600000"));
                Admin admin = Admin.create(client)) {
            admin.createTopics(List.of(new NewTopic(partition.topic(), 1, (short) 1)))
                    .all()
                    .get();
            var producer = new KafkaProducer<>(
                    Map.<String, Object>of(
                            "bootstrap.servers",
                            broker.bootstrapServers(),
                            "transactional.id",
                            "open",
                            "transaction.timeout.ms",
                            1_000),
                    new StringSerializer(),
                    new StringSerializer());
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(partition.topic(), "value")).get();
            producer.close(Duration.ZERO);
            assertThat(committedEnd(admin, partition)).isZero();
        }

        try (EmbeddedBroker broker = EmbeddedBroker.start(directory, port, Map.of(ABORT_INTERVAL, "200"));
                Admin admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrapServers()))) {
            await().atMost(TestKafka.PATIENCE).until(() -> committedEnd(admin, partition) == 2);
        }
    }

    /** How far a {@code read_committed} reader can get. The marker that ends a transaction takes an offset too. */
    private static long committedEnd(Admin admin, TopicPartition partition) throws Exception {
        return admin.listOffsets(
                        Map.of(partition, OffsetSpec.latest()), new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
                .partitionResult(partition)
                .get()
                .offset();
    }
}
