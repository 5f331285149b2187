package io.compactor.topology.routing;

import io.compactor.topology.CommandRecord;
import io.compactor.topology.Topic;
import io.compactor.topology.TopicSettings;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Sends an empty command to each newly owned partition that has read nothing, so that its timers may run. */
public final class IdlePartitions {
    public static final Duration PERIOD = Duration.ofMillis(500);

    /** The command is repeated, since the partition's previous owner may have read the first one. */
    private static final Duration REPEAT = Duration.ofSeconds(2);

    private final Producer<byte[], byte[]> producer;
    private final String commandTopic;
    private final OwnedPartitions partitions;
    private final Map<OwnedPartition, Long> sent = new HashMap<>();

    public IdlePartitions(Producer<byte[], byte[]> producer, TopicSettings topics, OwnedPartitions partitions) {
        this.producer = producer;
        this.commandTopic = topics.name(Topic.COMMANDS);
        this.partitions = partitions;
    }

    public void sendEmptyCommands() throws InterruptedException, ExecutionException {
        long now = System.nanoTime();
        sent.values().removeIf(at -> now - at > REPEAT.toNanos());
        List<OwnedPartition> idle = partitions.all().stream()
                .filter(partition -> !partition.hasRead() && !sent.containsKey(partition))
                .toList();
        for (OwnedPartition partition : idle) {
            producer.send(new ProducerRecord<>(commandTopic, partition.number(), null, CommandRecord.empty()))
                    .get();
            sent.put(partition, now);
        }
    }
}
