package io.compactor.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.gateway.wire.OpenAiError;
import io.compactor.transcript.Json;
import java.io.ByteArrayOutputStream;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The server-sent events of one response, ours and the upstream's, in an order that the SDKs accept. */
final class EventStream {
    private static final Set<String> ENDINGS =
            Set.of("response.completed", "response.incomplete", "response.failed", "response.cancelled", "error");

    private final Exchange client;
    private final String model;
    private final boolean parallelCalls;
    private @Nullable ObjectNode response;
    private long nextNumber;
    private boolean open;
    private boolean ended;

    EventStream(GatewayCall call) {
        client = call.client();
        model = call.request().field("model").asText();
        parallelCalls = call.request().field("parallel_tool_calls").asBoolean(true);
    }

    static boolean isEnding(String type) {
        return ENDINGS.contains(type);
    }

    boolean hasEnded() {
        return ended;
    }

    /** A response of our own that has just begun. */
    ObjectNode ownResponse() {
        ObjectNode own = Json.object()
                .put("id", SavedResponses.newId())
                .put("object", "response")
                .put("created_at", Instant.now().getEpochSecond())
                .put("status", "in_progress")
                .put("model", model)
                .put("parallel_tool_calls", parallelCalls)
                .put("tool_choice", "auto");
        Stream.of("error", "incomplete_details", "instructions", "metadata", "temperature", "top_p", "usage")
                .forEach(own::putNull);
        own.putArray("tools");
        own.putArray("output");
        return own;
    }

    /** Runs {@code work}, and tells of its failure in the stream if that is open. */
    void reportingFailure(Runnable work) {
        try {
            work.run();
        } catch (OpenAiError error) {
            report(error);
        }
    }

    /** Tells of {@code error} in the stream if that is open, and otherwise throws it. */
    void report(OpenAiError error) {
        if (!open) {
            throw error;
        }
        fail(error.code, error.reason);
    }

    /** Ends the stream as failed, unless it has ended. SDKs take a stream that merely stops for a success. */
    void fail(String code, String message) {
        if (ended) {
            return;
        }
        ObjectNode failed = response == null ? ownResponse() : response;
        if (response == null) {
            send("response.created", failed);
        }
        failed.put("status", "failed").putObject("error").put("code", code).put("message", message);
        send("response.failed", failed);
    }

    void send(String type, ObjectNode about) {
        send(Json.object().put("type", type).set("response", about));
    }

    void sendFirstItem(ObjectNode item) {
        for (String type : List.of("response.output_item.added", "response.output_item.done")) {
            send(Json.object().put("type", type).put("output_index", 0).set("item", item));
        }
    }

    /** Sends an event under the next sequence number. */
    void send(ObjectNode event) {
        event.put("sequence_number", nextNumber);
        String name = event.path("type").asText().replaceAll("\\R", " ");
        ByteArrayOutputStream frame = new ByteArrayOutputStream();
        frame.writeBytes(("event: " + name + "\ndata: ").getBytes(UTF_8));
        frame.writeBytes(Json.bytes(event));
        frame.writeBytes("\n\n".getBytes(UTF_8));
        pass(frame.toByteArray(), event);
    }

    void sendComment() {
        pass(": compacting\n\n".getBytes(UTF_8), null);
    }

    /** Sends a frame as it is. {@code event} is what it holds, if that is a JSON object. */
    void pass(byte[] frame, @Nullable ObjectNode event) {
        if (!open) {
            open = true;
            client.beginEvents();
        }
        if (event != null) {
            nextNumber = event.path("sequence_number").asLong(nextNumber) + 1;
            ended |= isEnding(event.path("type").asText()) || event.hasNonNull("error");
            response = event.get("response") instanceof ObjectNode latest ? withoutEcho(latest) : response;
        }
        client.write(frame);
    }

    /** A response repeats its request's instructions and tools, which an open stream must not hold on to. */
    private static ObjectNode withoutEcho(ObjectNode response) {
        ObjectNode copy = Json.object().setAll(response);
        copy.putNull("instructions").putArray("tools");
        return copy;
    }
}
