package io.compactor.transcript;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.content.Content;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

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
     * The size of the prompt and the answer, from the usage object of an API or a framework. The keys tell them apart,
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

    /** Frameworks respell the providers' keys, so a key is compared without its case and its underscores. */
    private static Usage single(JsonNode usage) {
        Map<String, JsonNode> fields = respelled(usage);
        long input = first(
                fields,
                "prompttokens",
                "inputtokens",
                "prompttokencount",
                "inputtokencount",
                "promptevalcount",
                "requesttokens",
                "input");
        long output = first(
                        fields,
                        "completiontokens",
                        "outputtokens",
                        "candidatestokencount",
                        "outputtokencount",
                        "evalcount",
                        "responsetokens",
                        "output")
                + first(fields, "thoughtstokencount");
        for (String name : List.of("prompttokensdetails", "inputtokensdetails", "inputtokendetails")) {
            if (fields.get(name) instanceof ObjectNode object) {
                Map<String, JsonNode> details = respelled(object);
                return new Usage(
                        input,
                        first(details, "cachedtokens", "cachereadtokens", "cacheread"),
                        first(details, "cachewritetokens", "cachecreation"),
                        output);
            }
        }
        if (fields.get("cache") instanceof ObjectNode cache) {
            cache.forEachEntry((name, count) -> fields.put("cache" + name, count));
        }
        long read = first(fields, "cachereadinputtokens", "cacheread");
        long written = first(fields, "cachecreationinputtokens", "cachewriteinputtokens", "cachewrite");
        // Anthropic counts cached tokens beside the input. A total can show that a gateway has added them in.
        boolean included = fields.containsKey("prompttokens")
                || (input >= read + written && first(fields, "totaltokens") == input + output);
        return new Usage(included ? input : input + read + written, read, written, output);
    }

    private static Map<String, JsonNode> respelled(JsonNode object) {
        Map<String, JsonNode> fields = new HashMap<>();
        object.properties()
                .forEach(field ->
                        fields.put(field.getKey().replace("_", "").toLowerCase(Locale.ROOT), field.getValue()));
        return fields;
    }

    /** The first of these fields that holds a count, by itself or as the {@code total} of its parts. */
    private static long first(Map<String, JsonNode> fields, String... names) {
        for (String name : names) {
            JsonNode value = fields.get(name);
            JsonNode count = value != null && value.isObject() ? value.get("total") : value;
            if (count != null && count.isNumber()) {
                return (long) Math.max(0, Math.min(LARGEST, count.doubleValue()));
            }
        }
        return 0;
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
