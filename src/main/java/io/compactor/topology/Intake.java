package io.compactor.topology;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.compactor.Internal;
import io.compactor.records.EventReader;
import io.compactor.records.Limits;
import io.compactor.records.Refusal;
import io.compactor.records.Rejection;
import io.compactor.records.SessionIds;
import io.compactor.topology.internals.Pacing;
import io.compactor.topology.metrics.PipelineMetrics;
import java.util.regex.Pattern;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Re-keys events and results as commands, so that a session reaches one task whatever partitioner its producers use.
 * It checks only the key and the size: the state machine parses each value, once.
 */
@Internal
public final class Intake implements Processor<byte[], byte[], byte[], byte[]> {
    /** The header of an event whose sender waits for the outcome. */
    public static final String RECEIPT_HEADER = "compactor_receipt";

    private static final Pattern RECEIPT_ID = Pattern.compile("[0-9a-f]{32}");

    private final String resultsTopic;
    private final Limits limits;
    private final EventReader events;
    private final PipelineMetrics metrics;
    private ProcessorContext<byte[], byte[]> context;
    private Outbox outbox;

    @SuppressWarnings("NullAway.Init")
    Intake(TopicSettings topics, Limits limits, PipelineMetrics metrics) {
        this.resultsTopic = topics.name(Topic.RESULTS);
        this.limits = limits;
        this.events = new EventReader(limits);
        this.metrics = metrics;
    }

    @Override
    public void init(ProcessorContext<byte[], byte[]> context) {
        this.context = context;
        this.outbox = new Outbox(context, limits, SessionTopology.UNROUTABLE);
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
        Pacing.taken(context);
        RecordMetadata at = context.recordMetadata().orElseThrow();
        Topic source = at.topic().equals(resultsTopic) ? Topic.RESULTS : Topic.EVENTS;
        String traceparent = Traceparent.of(record.headers());
        byte[] value = record.value();
        String sessionId = null;
        try {
            sessionId = SessionIds.fromKey(record.key());
            check(source, value);
            var command = new CommandRecord(
                    source, at.partition(), at.offset(), receiptId(record.headers()), traceparent, value);
            context.forward(
                    new Record<>(record.key(), command.encode(), context.currentSystemTimeMs()),
                    SessionTopology.COMMANDS_OUT);
        } catch (Refusal refusal) {
            String eventId = source == Topic.EVENTS ? events.eventIdOf(value).orElse(null) : null;
            var position = new Rejection.Position(at.topic(), at.partition(), at.offset());
            outbox.reject(refusal, sessionId, eventId, position, value, traceparent);
            metrics.rejected(refusal.code());
        }
    }

    /** A compressed record can be far larger than its topic's limit, and as a command it must fit uncompressed. */
    private void check(Topic source, byte @Nullable [] value) {
        if (source == Topic.EVENTS) {
            events.checkSize(value != null ? value.length : 0);
        } else if (value == null) {
            throw new Refusal(Refusal.Code.INVALID_RESULT, "a result has no value");
        } else if (value.length > limits.maxValueBytes()) {
            throw new Refusal(Refusal.Code.TOO_LARGE, "the result is larger than " + limits.maxValueBytes() + " bytes");
        }
    }

    private static @Nullable String receiptId(Headers headers) {
        Header header = headers.lastHeader(RECEIPT_HEADER);
        if (header == null || header.value() == null) {
            return null;
        }
        String id = new String(header.value(), US_ASCII);
        return RECEIPT_ID.matcher(id).matches() ? id : null;
    }
}
