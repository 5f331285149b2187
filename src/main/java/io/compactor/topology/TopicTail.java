package io.compactor.topology;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.records.KafkaClients;
import io.compactor.records.Limits;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a topic's committed records from a moment on. It joins no group and commits nothing. One thread; every failure
 * is a {@link PipelineException}.
 */
public final class TopicTail implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(250);
    private static final long MOST_EMPTY_POLLS = Duration.ofMinutes(1).dividedBy(POLL);

    /** @param key empty if the record has none */
    public record Message(Instant time, String key, byte @Nullable [] value) {}

    private final Consumer<byte[], byte[]> consumer;
    private final String topic;
    private final Map<TopicPartition, Long> ends = new HashMap<>();
    private long emptyPolls;

    private TopicTail(Consumer<byte[], byte[]> consumer, String topic) {
        this.consumer = consumer;
        this.topic = topic;
    }

    public static TopicTail open(KafkaSettings kafka, TopicSettings topics, Topic topic, Instant from) {
        // The admin client says why a cluster cannot be reached, where a consumer would only time out.
        Cluster.connect(kafka, topics).close();
        Map<String, Object> properties = kafka.clientProperties();
        KafkaClients.boundedPolls(Limits.DEFAULT).forEach(properties::putIfAbsent);
        properties.put("isolation.level", "read_committed");
        properties.put("auto.offset.reset", "earliest");
        properties.put("allow.auto.create.topics", "false");
        ByteArrayDeserializer bytes = new ByteArrayDeserializer();
        String name = topics.name(topic);
        TopicTail tail =
                new TopicTail(explainingFailure(name, () -> new KafkaConsumer<>(properties, bytes, bytes)), name);
        try {
            return explainingFailure(name, () -> tail.seek(from));
        } catch (RuntimeException e) {
            tail.close();
            throw e;
        }
    }

    private TopicTail seek(Instant from) {
        Map<TopicPartition, Long> times = new HashMap<>();
        consumer.partitionsFor(topic)
                .forEach(info -> times.put(new TopicPartition(topic, info.partition()), from.toEpochMilli()));
        if (times.isEmpty()) {
            throw new PipelineException("the cluster has no topic " + topic + "; is topics.prefix the service's?");
        }
        consumer.assign(times.keySet());
        ends.putAll(consumer.endOffsets(times.keySet()));
        var starts = consumer.offsetsForTimes(times);
        ends.forEach((partition, end) -> {
            var start = starts.get(partition);
            consumer.seek(partition, start == null ? end : start.offset());
        });
        return this;
    }

    /** Whether it has read all that the topic held when it was opened. */
    public boolean hasCaughtUp() {
        if (emptyPolls > MOST_EMPTY_POLLS) {
            throw new PipelineException("the cluster stopped answering before the end of " + topic);
        }
        return explainingFailure(
                topic,
                () -> ends.entrySet().stream().allMatch(end -> consumer.position(end.getKey()) >= end.getValue()));
    }

    /** Waits a moment for records. Those of one key keep their order. */
    public List<Message> poll() {
        List<Message> messages = new ArrayList<>();
        for (ConsumerRecord<byte[], byte[]> record : explainingFailure(topic, () -> consumer.poll(POLL))) {
            String key = record.key() == null ? "" : new String(record.key(), UTF_8);
            messages.add(new Message(Instant.ofEpochMilli(record.timestamp()), key, record.value()));
        }
        emptyPolls = messages.isEmpty() ? emptyPolls + 1 : 0;
        return messages;
    }

    private static <T> T explainingFailure(String topic, Supplier<T> call) {
        try {
            return call.get();
        } catch (KafkaException e) {
            throw new PipelineException("cannot read " + topic + ": " + e.getMessage(), e);
        }
    }

    @Override
    public void close() {
        consumer.close();
    }
}
