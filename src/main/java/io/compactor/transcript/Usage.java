package io.compactor.transcript;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.databind.JsonNode;

/**
 * What one model call used, in the same terms for every provider.
 *
 * @param inputTokens the whole prompt, cached or not
 * @param cacheReadTokens the share of the prompt that was read from the cache
 * @param cacheWriteTokens the share of the prompt that was written to the cache
 * @param outputTokens the answer, with its reasoning
 */
public record Usage(long inputTokens, long cacheReadTokens, long cacheWriteTokens, long outputTokens) {
    public static final Usage NONE = new Usage(0, 0, 0, 0);

    private static final long LARGEST = 1_000_000_000;

    /**
     * The size of the prompt and the answer, from a usage object of any of the three APIs. The keys tell them apart,
     * since gateways hand one provider's usage to a client of another. Missing figures are 0.
     */
    public static Usage measured(JsonNode usage) {
        JsonNode last = usage;
        for (JsonNode iteration : usage.path("iterations")) {
            if (Content.type(iteration).equals("message")) {
                last = iteration;
            }
        }
        return single(last);
    }

    /** What the call is billed for. Anthropic leaves its compaction passes out of the top-level figures. */
    public static Usage billed(JsonNode usage) {
        Usage sum = NONE;
        for (JsonNode iteration : usage.path("iterations")) {
            sum = sum.plus(single(iteration));
        }
        return sum.isEmpty() ? single(usage) : sum;
    }

    private static Usage single(JsonNode usage) {
        boolean chat = usage.has("prompt_tokens");
        long input = count(usage, chat ? "prompt_tokens" : "input_tokens");
        long output = count(usage, chat ? "completion_tokens" : "output_tokens");
        JsonNode details = usage.path(chat ? "prompt_tokens_details" : "input_tokens_details");
        if (chat || details.isObject()) {
            return new Usage(input, count(details, "cached_tokens"), count(details, "cache_write_tokens"), output);
        }
        long read = count(usage, "cache_read_input_tokens");
        long written = count(usage, "cache_creation_input_tokens");
        return new Usage(input + read + written, read, written, output);
    }

    private static long count(JsonNode holder, String field) {
        JsonNode value = holder.path(field);
        return value.isNumber() ? (long) Math.max(0, Math.min(LARGEST, value.doubleValue())) : 0;
    }

    public Usage plus(Usage other) {
        return new Usage(
                inputTokens + other.inputTokens,
                cacheReadTokens + other.cacheReadTokens,
                cacheWriteTokens + other.cacheWriteTokens,
                outputTokens + other.outputTokens);
    }

    @JsonIgnore
    public boolean isEmpty() {
        return inputTokens == 0 && outputTokens == 0;
    }
}
