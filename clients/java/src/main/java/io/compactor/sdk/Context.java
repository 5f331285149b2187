package io.compactor.sdk;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.sdk.internal.Json;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What to send the model: the system prompt, the tools and the items go to the provider as they are.
 *
 * @param json every field of the service's context schema, with all the items. The caller may change it.
 */
public record Context(JsonNode json) {
    public List<JsonNode> items() {
        return Json.elements(json.path("items")).toList();
    }

    /** Parallel to the items, with null for what the service wrote. */
    public List<@Nullable Long> seqs() {
        return Json.elements(json.path("seqs"))
                .<@Nullable Long>map(seq -> seq.isNull() ? null : seq.asLong())
                .toList();
    }

    public Optional<JsonNode> system() {
        return Optional.ofNullable(json.get("system"));
    }

    public List<JsonNode> tools() {
        return Json.elements(json.path("tools")).toList();
    }

    /** The seqs that the event's items got, if this is the answer to one. */
    public List<Long> appended() {
        return Json.elements(json.path("appended")).map(JsonNode::asLong).toList();
    }

    public long version() {
        return json.path("version").asLong();
    }

    /** Within one generation, the items only grow at their end. */
    public long generation() {
        return json.path("generation").asLong();
    }

    public long lastSeq() {
        return json.path("last_seq").asLong();
    }

    public long tokens() {
        return json.path("tokens").asLong();
    }

    public long limit() {
        return json.path("limit").asLong();
    }

    /** {@code ok}, {@code degraded} or {@code over_limit}. */
    public String status() {
        return json.path("status").asText();
    }
}
