package io.compactor.gateway.wire;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.transcript.Json;
import io.compactor.transcript.Usage;

/** Writes the {@code usage} of a response. */
@Internal
public final class Usages {
    private Usages() {}

    public static ObjectNode of(Usage usage) {
        return plus(MissingNode.getInstance(), usage);
    }

    /** A copy of {@code reported}, which may be absent, with {@code more} added and every field that clients require. */
    public static ObjectNode plus(JsonNode reported, Usage more) {
        ObjectNode sum = reported instanceof ObjectNode fields ? fields.deepCopy() : Json.object();
        long total = sum.path("total_tokens")
                .asLong(sum.path("input_tokens").asLong()
                        + sum.path("output_tokens").asLong());
        add(sum, "input_tokens", more.inputTokens());
        add(details(sum, "input_tokens_details"), "cached_tokens", more.cacheReadTokens());
        add(details(sum, "input_tokens_details"), "cache_write_tokens", more.cacheWriteTokens());
        add(sum, "output_tokens", more.outputTokens());
        add(details(sum, "output_tokens_details"), "reasoning_tokens", 0);
        return sum.put("total_tokens", total + more.inputTokens() + more.outputTokens());
    }

    private static ObjectNode details(ObjectNode usage, String name) {
        return usage.get(name) instanceof ObjectNode details ? details : usage.putObject(name);
    }

    private static void add(ObjectNode holder, String name, long tokens) {
        holder.put(name, holder.path(name).asLong() + tokens);
    }
}
