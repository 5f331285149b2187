package io.compactor.topology.store;

import static io.compactor.testing.TestKafka.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.compactor.cli.Configuration;
import io.compactor.testing.TestKafka;
import io.compactor.testing.TestService;
import io.compactor.topology.Cluster;
import io.compactor.topology.Topic;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class ProcessedCommandsIT {
    @Test
    void onlyCommittedCommandsOfOwnPartitionsAreDeleted() throws Exception {
        Configuration configuration = TestService.configure("", Map.of());
        String commands = configuration.topics().name(Topic.COMMANDS);
        String events = configuration.topics().name(Topic.EVENTS);
        List<TopicPartition> written = List.of(
                new TopicPartition(commands, 0), new TopicPartition(commands, 1), new TopicPartition(events, 0));
        try (Cluster cluster = Cluster.connect(configuration.kafka(), configuration.topics());
                Admin admin = TestKafka.admin();
                var producer = TestKafka.producer(Map.of())) {
            cluster.create(configuration.pipeline().topicSpecs());
            for (TopicPartition at : written) {
                for (int i = 0; i < 3; i++) {
                    producer.send(new ProducerRecord<>(at.topic(), at.partition(), new byte[1], new byte[1]))
                            .get();
                }
                await().atMost(PATIENCE)
                        .ignoreExceptions()
                        .untilAsserted(() -> admin.alterConsumerGroupOffsets(
                                        configuration.topics().applicationId(), Map.of(at, new OffsetAndMetadata(2)))
                                .all()
                                .get());
            }

            new ProcessedCommands(configuration.kafka(), configuration.topics()).delete(List.of(0));

            assertThat(TestKafka.readAll(TestKafka.clientProperties(), commands))
                    .extracting(record -> record.partition() + "@" + record.offset())
                    .containsExactlyInAnyOrder("0@2", "1@0", "1@1", "1@2");
            assertThat(TestKafka.readAll(TestKafka.clientProperties(), events)).hasSize(3);
            cluster.delete(configuration.pipeline().topicSpecs());
        }
    }
}
