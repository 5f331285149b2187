package io.compactor.records.cost;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.compactor.Internal;
import io.compactor.transcript.Json;
import io.compactor.transcript.Usage;
import java.math.BigDecimal;
import java.util.Optional;
import java.util.stream.DoubleStream;

/** What one model charges for a million tokens, in any one currency. */
@Internal
public record Rates(double fresh, double cached, double output) {
    public static final String EXPECTED = "the prices of fresh input, cached input and output, as in [3, 0.3, 15]";

    private static final double MILLION = 1e6;
    private static final double HIGHEST = 1e9;

    /** Empty unless {@code list} is as {@link #EXPECTED}. */
    public static Optional<Rates> in(JsonNode list) {
        boolean valid = list.isArray()
                && list.size() == 3
                && list.valueStream()
                        .allMatch(price -> price.isNumber() && price.asDouble() >= 0 && price.asDouble() <= HIGHEST);
        return valid
                ? Optional.of(new Rates(
                        list.get(0).asDouble(),
                        list.get(1).asDouble(),
                        list.get(2).asDouble()))
                : Optional.empty();
    }

    public double of(Usage usage) {
        long read = Math.min(usage.inputTokens(), usage.cacheReadTokens());
        return ((usage.inputTokens() - read) * fresh + read * cached + usage.outputTokens() * output) / MILLION;
    }

    /** The price of a prompt, of which {@code read} tokens come from the cache. */
    public double ofInput(long tokens, long read) {
        return of(new Usage(tokens, read, 0, 0));
    }

    /** The numbers as they read back from JSON, so that a policy equals its own copy. */
    public ArrayNode json() {
        ArrayNode list = Json.array();
        DoubleStream.of(fresh, cached, output).forEach(price -> {
            if (price == (int) price) {
                list.add((int) price);
            } else {
                list.add(BigDecimal.valueOf(price));
            }
        });
        return list;
    }
}
