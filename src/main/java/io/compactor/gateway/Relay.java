package io.compactor.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.gateway.wire.OpenAiError;
import io.compactor.provider.ServerSentEvents;
import io.compactor.provider.UpstreamBody;
import io.compactor.transcript.Json;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Passes one answer of the upstream on to the client as it arrives. */
record Relay(
        Exchange client,
        UpstreamBody body,
        Duration timeout,
        EventStream events,
        @Nullable Splice splice) {
    /** The most that is held of one event, or of a body that must be changed. */
    private static final int MOST_HELD_BYTES = 64 << 20;

    void run(int status, Map<String, List<String>> headers, boolean isStream) {
        boolean succeeded = status / 100 == 2;
        if (succeeded && isStream) {
            client.begin(status, headers);
            events.reportingFailure(this::stream);
        } else if (client.hasBegun()) {
            JsonNode error = parsed(whole()).orElseGet(Json::object).path("error");
            events.fail(
                    error.path("code").asText("upstream_error"),
                    error.path("message").asText("The upstream answered with status " + status + " and no stream."));
        } else if (succeeded && splice != null) {
            ObjectNode response =
                    parsed(whole()).orElseThrow(() -> OpenAiError.upstream("The upstream's answer is no JSON object."));
            client.begin(status, headers);
            client.write(Json.bytes(splice.into(response)));
        } else {
            Optional<byte[]> chunk = next();
            client.begin(status, headers);
            for (; chunk.isPresent(); chunk = next()) {
                client.write(chunk.get());
            }
        }
    }

    private void stream() {
        events.pass(new byte[0], null);
        ServerSentEvents frames = new ServerSentEvents();
        for (Optional<byte[]> chunk = next(); chunk.isPresent(); chunk = next()) {
            frames.add(chunk.get()).forEach(this::send);
            checkHeld(frames.unfinishedBytes());
        }
        byte[] rest = frames.unfinished();
        boolean wholeEvent = ServerSentEvents.eventIn(rest).isPresent();
        if (wholeEvent || (splice == null && events.hasEnded())) {
            send(rest);
        }
        if (wholeEvent && splice == null) {
            events.pass("\n\n".getBytes(UTF_8), null);
        }
        events.fail("upstream_error", "The upstream's stream ended before the response did.");
    }

    private void send(byte[] frame) {
        ObjectNode event = ServerSentEvents.eventIn(frame).orElse(null);
        if (splice != null && event != null && event.path("type").isTextual()) {
            splice.send(event, events);
        } else {
            events.pass(frame, event);
        }
    }

    private byte[] whole() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (Optional<byte[]> chunk = next(); chunk.isPresent(); chunk = next()) {
            bytes.writeBytes(chunk.get());
            checkHeld(bytes.size());
        }
        return bytes.toByteArray();
    }

    private Optional<byte[]> next() {
        try {
            return client.await(body.next(), timeout);
        } catch (TimeoutException e) {
            throw Upstream.silent();
        } catch (ExecutionException e) {
            throw OpenAiError.upstream("The upstream's answer broke off.");
        }
    }

    private static Optional<ObjectNode> parsed(byte[] json) {
        return Json.objectIn(new String(json, UTF_8));
    }

    private static void checkHeld(int bytes) {
        if (bytes > MOST_HELD_BYTES) {
            throw OpenAiError.upstream("The upstream sent more than " + MOST_HELD_BYTES + " bytes in one piece.");
        }
    }
}
