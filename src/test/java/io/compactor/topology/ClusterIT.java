package io.compactor.topology;

import static io.compactor.testing.TestKafka.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.compactor.cli.Configuration;
import io.compactor.cli.Service;
import io.compactor.testing.TestKafka;
import io.compactor.testing.TestService;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ClusterIT {
    private final Configuration configuration = TestService.configure("", Map.of());
    private final List<TopicSpec> topics = configuration.pipeline().topicSpecs();
    private final Cluster cluster = Cluster.connect(configuration.kafka(), configuration.topics());

    @AfterEach
    void deleteTopics() {
        try (cluster) {
            cluster.delete(topics);
        }
    }

    @Test
    void whereItMayNotCreateTopicsMissingOnesRefuseStartUp() {
        assertThatThrownBy(() -> Service.start(configuration.with("topics.create", false)))
                .hasMessageContaining("compactor-sessions-changelog does not exist");
    }

    @Test
    void aShorterErasureIsRefusedByVerifyingAndAppliedByCreating() {
        assertThat(cluster.create(topics)).hasSize(7);
        assertThat(cluster.create(topics)).isEmpty();
        List<TopicSpec> stricter =
                configuration.with("erase_within", "4h").pipeline().topicSpecs();

        assertThatThrownBy(() -> cluster.verify(stricter))
                .hasMessageContaining("conversation-events has retention.ms=453600000 and needs at most 10800000");
        assertThat(cluster.create(stricter)).anyMatch(change -> change.startsWith("set retention.ms"));
        await().atMost(PATIENCE)
                .untilAsserted(
                        () -> assertThatCode(() -> cluster.verify(stricter)).doesNotThrowAnyException());
    }

    @Test
    void morePartitionsAreFineForEventsAndRefuseStartUpForWindows() throws Exception {
        cluster.create(topics);
        try (Admin admin = TestKafka.admin()) {
            admin.createPartitions(Map.of(
                            configuration.topics().name(Topic.EVENTS), NewPartitions.increaseTo(3),
                            configuration.topics().name(Topic.WINDOWS), NewPartitions.increaseTo(3)))
                    .all()
                    .get();
        }
        await().atMost(PATIENCE)
                .untilAsserted(
                        () -> assertThatThrownBy(() -> cluster.verify(topics)).isInstanceOf(PipelineException.class));

        assertThatThrownBy(() -> Service.start(configuration))
                .hasMessageContaining("compacted-windows has 3 partitions but `topics.partitions` is 2")
                .hasMessageNotContaining("conversation-events");
    }
}
