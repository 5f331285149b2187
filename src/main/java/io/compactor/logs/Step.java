package io.compactor.logs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Json;
import java.util.List;

/**
 * One event of a recording. In an agent's log it holds a model response and all that came before the next one.
 *
 * @param line where it starts in the file
 * @param timeMillis when it was recorded, or 0 if the log doesn't say; it never falls from one step to the next
 * @param event without {@code session_id} and {@code generation}; nobody changes it
 * @param tokens the estimate for its items
 * @param unseenTokens by how much its {@code usage} exceeds what the log shows of that prompt
 */
public record Step(int line, long timeMillis, ObjectNode event, long tokens, long unseenTokens) {
    public List<JsonNode> items() {
        return event.path("items").valueStream().toList();
    }

    public boolean is(String type) {
        return event.path("type").asText("append").equals(type);
    }

    /** A copy of the event whose top-level fields the caller may change. */
    public ObjectNode editableEvent() {
        return Json.object().setAll(event);
    }

    /**
     * The event for a session with this limit. Usage can show tokens that the log lacks, such as the platform's system
     * prompt, and a session can never compact those. If they would take over a third of the limit, the usage is left
     * out.
     */
    public byte[] eventFor(long limit) {
        return Json.bytes(unseenTokens > limit / 3 ? editableEvent().without("usage") : event);
    }
}
