package io.compactor.session.match;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.Internal;
import io.compactor.records.Event;
import io.compactor.records.Refusal;
import io.compactor.transcript.Json;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * The field {@code history} of an event of type {@code usage}: which request the usage measured.
 *
 * @param unstoredTokens the estimate of what the request held after item {@code seq}
 */
@Internal
public record Measured(long seq, long generation, long unstoredTokens) {
    /** Throws {@link Refusal}. */
    public static Measured of(Event event) {
        JsonNode fields = Objects.requireNonNullElse(event.history(), Json.object());
        if (!Stream.of("seq", "generation", "unstored_tokens")
                .map(fields::path)
                .allMatch(value -> value.isInt() && value.intValue() >= 0)) {
            throw new Refusal(Refusal.Code.INVALID_FIELD, "`history` needs `seq`, `generation` and `unstored_tokens`");
        }
        return Json.MAPPER.convertValue(fields, Measured.class);
    }
}
