package io.compactor.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.compactor.Internal;
import io.compactor.records.CompactionResult;
import io.compactor.topology.CloudEvents;
import io.compactor.topology.PipelineSettings;
import io.compactor.topology.Topic;
import io.compactor.transcript.Json;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes the cost of the gateway's summaries to {@code compaction-results}. Thread-safe. */
@Internal
public final class CostRecords implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CostRecords.class);

    private final PipelineSettings settings;
    private final String topic;
    private @Nullable KafkaProducer<byte[], byte[]> producer;

    public CostRecords(PipelineSettings settings) {
        this.settings = settings;
        this.topic = settings.topics().name(Topic.RESULTS);
    }

    /** A failure is only logged, so that a client never loses a summary that is paid for. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback hears of a failure.
    public void write(CompactionResult cost) {
        String id = requireNonNull(cost.sessionId());
        Headers headers = CloudEvents.headers(
                CloudEvents.Type.RESULT, UUID.randomUUID().toString(), id, System.currentTimeMillis(), null);
        try {
            producer()
                    .send(
                            new ProducerRecord<>(topic, null, id.getBytes(UTF_8), Json.bytes(cost), headers),
                            (written, failure) -> report(failure));
        } catch (KafkaException | IllegalStateException failure) {
            report(failure);
        }
    }

    private void report(@Nullable Exception failure) {
        if (failure != null) {
            LOG.warn("Cannot write the cost of a summary to {}: {}", topic, failure.toString());
        }
    }

    /** Made at first use: most instances never summarize on these routes. */
    private synchronized KafkaProducer<byte[], byte[]> producer() {
        if (producer == null) {
            Map<String, Object> properties = settings.submitProperties();
            properties.put("client.id", properties.get("client.id") + "-costs");
            producer = new KafkaProducer<>(properties, new ByteArraySerializer(), new ByteArraySerializer());
        }
        return producer;
    }

    @Override
    public synchronized void close() {
        if (producer != null) {
            producer.close(Duration.ofSeconds(2));
        }
    }
}
