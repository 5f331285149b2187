package io.compactor.sdk;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.sdk.internal.Json;
import java.util.List;

/**
 * The session that a fork has made.
 *
 * @param json every field of the service's answer
 */
public record Fork(JsonNode json) {
    public String sessionId() {
        return json.path("session_id").asText();
    }

    /** What had no counterpart in a new format. */
    public List<JsonNode> dropped() {
        return Json.elements(json.path("dropped")).toList();
    }
}
