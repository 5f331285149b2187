package io.compactor.sdk;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/** A part of a list. Each entry has all that the service said of it in {@code json}. */
public record Page<T>(List<T> data, boolean hasMore) {
    /** An item that a search found. */
    public record Match(JsonNode json) {
        public long seq() {
            return json.path("seq").asLong();
        }

        public String excerpt() {
            return json.path("excerpt").asText();
        }
    }

    /** An item as it arrived. */
    public record Original(JsonNode json) {
        public long seq() {
            return json.path("seq").asLong();
        }

        public JsonNode item() {
            return json.path("item");
        }
    }
}
