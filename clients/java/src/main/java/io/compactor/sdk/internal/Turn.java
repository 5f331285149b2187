package io.compactor.sdk.internal;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.sdk.Format;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A request, as digests, and what the service prepared from it.
 *
 * @param limit 0 if the service did not measure the request
 */
record Turn(
        Scope scope,
        Map<String, Part.Digest> fields,
        List<Part.Digest> items,
        List<Part.Digest> meanings,
        Body prepared,
        @Nullable String cursor,
        @Nullable String session,
        long tokens,
        long limit) {
    private static final int BYTES_PER_ITEM = 200;

    /** Turns of different scopes never stand in for each other. */
    record Scope(
            @Nullable String session,
            Format format,
            @Nullable JsonNode policy) {}

    long bytes() {
        return prepared.parts().mapToLong(part -> part.json().length).sum() + (long) BYTES_PER_ITEM * items.size();
    }
}
