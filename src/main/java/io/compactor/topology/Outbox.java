package io.compactor.topology;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.records.Limits;
import io.compactor.records.Refusal;
import io.compactor.records.Rejection;
import io.compactor.session.Output;
import io.compactor.transcript.Json;
import java.time.Instant;
import java.util.UUID;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/** Writes one processor's public records, within its transaction. */
record Outbox(ProcessorContext<byte[], byte[]> context, Limits limits, String rejectionSink) {

    void request(Output.Request request) {
        String sessionId = request.request().sessionId();
        context.forward(
                record(CloudEvents.Type.REQUEST, sessionId, request.json(), request.traceparent()),
                SessionTopology.REQUESTS);
    }

    void window(Output.Window window) {
        CloudEvents.Type type = window.json() != null ? CloudEvents.Type.WINDOW : CloudEvents.Type.DELETION;
        Record<byte[], byte[]> record = record(type, window.sessionId(), window.json(), window.traceparent());
        if (window.cause() != null) {
            record.headers().add(CloudEvents.CAUSE, window.cause().wireName().getBytes(UTF_8));
        }
        context.forward(record, SessionTopology.WINDOWS);
    }

    void reject(
            Refusal refusal,
            @Nullable String sessionId,
            @Nullable String eventId,
            Rejection.Position source,
            byte @Nullable [] value,
            @Nullable String traceparent) {
        Instant now = Instant.ofEpochMilli(context.currentSystemTimeMs());
        byte[] json = Json.bytes(Rejection.of(refusal, sessionId, eventId, source, value, limits, now));
        context.forward(record(CloudEvents.Type.REJECTION, sessionId, json, traceparent), rejectionSink);
    }

    private Record<byte[], byte[]> record(
            CloudEvents.Type type, @Nullable String sessionId, byte @Nullable [] value, @Nullable String traceparent) {
        long now = context.currentSystemTimeMs();
        byte[] key = sessionId != null ? sessionId.getBytes(UTF_8) : null;
        var headers = CloudEvents.headers(type, UUID.randomUUID().toString(), sessionId, now, traceparent);
        return new Record<>(key, value, now, headers);
    }
}
