package io.compactor.topology;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Gives each idle partition that has come here a record to read, without which its timers would not run. One thread. */
final class Nudges {
    static final Duration PERIOD = SessionProcessor.TICK;
    /** The partition's last owner may have read the first one. */
    private static final Duration REPEAT = Duration.ofSeconds(2);

    private final Producer<byte[], byte[]> producer;
    private final String commandTopic;
    private final OwnedPartitions partitions;
    private final Map<OwnedPartition, Long> sent = new HashMap<>();

    Nudges(Producer<byte[], byte[]> producer, TopicSettings topics, OwnedPartitions partitions) {
        this.producer = producer;
        this.commandTopic = topics.name(Topic.COMMANDS);
        this.partitions = partitions;
    }

    void send() throws InterruptedException, ExecutionException {
        long now = System.nanoTime();
        sent.values().removeIf(at -> now - at > REPEAT.toNanos());
        List<OwnedPartition> idle = partitions.all().stream()
                .filter(partition -> !partition.hasRead() && !sent.containsKey(partition))
                .toList();
        for (OwnedPartition partition : idle) {
            producer.send(new ProducerRecord<>(commandTopic, partition.number(), null, CommandRecord.nudge()))
                    .get();
            sent.put(partition, now);
        }
    }
}
