package io.compactor.topology.store;

import io.compactor.topology.KafkaSettings;
import io.compactor.topology.Topic;
import io.compactor.topology.TopicSettings;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Frees Kafka's disk of the commands whose effect is committed. Each is a copy of an event, and is never read again. */
public final class ProcessedCommands {
    private static final Logger LOG = LoggerFactory.getLogger(ProcessedCommands.class);

    public static final Duration PERIOD = Duration.ofMinutes(5);

    private final KafkaSettings kafka;
    private final TopicSettings topics;
    private volatile boolean refused;

    public ProcessedCommands(KafkaSettings kafka, TopicSettings topics) {
        this.kafka = kafka;
        this.topics = topics;
    }

    /** If the brokers do not allow it, the commands stay for their retention. */
    public void delete(List<Integer> partitions) throws InterruptedException, ExecutionException {
        if (refused || partitions.isEmpty()) {
            return;
        }
        String topic = topics.name(Topic.COMMANDS);
        Map<String, Object> properties = kafka.clientProperties();
        properties.put("client.id", topics.applicationId() + "-commands");
        Admin admin = Admin.create(properties);
        try {
            Map<TopicPartition, RecordsToDelete> processed = new HashMap<>();
            admin.listConsumerGroupOffsets(topics.applicationId())
                    .partitionsToOffsetAndMetadata()
                    .get()
                    .forEach((at, committed) -> {
                        if (committed != null && at.topic().equals(topic) && partitions.contains(at.partition())) {
                            processed.put(at, RecordsToDelete.beforeOffset(committed.offset()));
                        }
                    });
            admin.deleteRecords(processed).all().get();
        } catch (ExecutionException e) {
            refused = e.getCause() instanceof AuthorizationException
                    || e.getCause() instanceof PolicyViolationException
                    || e.getCause() instanceof UnsupportedVersionException;
            if (!refused) {
                throw e;
            }
            LOG.info("Processed commands stay in {} for its retention, which the right to Delete would spare", topic);
        } finally {
            admin.close(Duration.ZERO);
        }
    }
}
