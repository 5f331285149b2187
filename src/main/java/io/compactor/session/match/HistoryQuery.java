package io.compactor.session.match;

import com.fasterxml.jackson.databind.DeserializationFeature;
import io.compactor.Internal;
import io.compactor.records.Refusal;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.io.IOException;

/**
 * Asks a conversation how much of a history it holds.
 *
 * @param items a hash of what each item says
 * @param calls the same, with each result counted only by its call's id; empty unless the client named the session
 */
@Internal
public record HistoryQuery(Format format, Hashes items, Hashes calls) {
    /** Throws {@link Refusal}. */
    public static HistoryQuery read(byte[] json) {
        try {
            HistoryQuery query = Json.MAPPER
                    .readerFor(HistoryQuery.class)
                    .with(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
                    .readValue(json);
            if (query != null && (query.calls.count() == 0 || query.calls.count() == query.items.count())) {
                return query;
            }
        } catch (IOException e) {
            // The message below names all that can be wrong.
        }
        throw new Refusal(
                Refusal.Code.INVALID_FIELD, "a match needs `format`, and a hash for each item in `items` and `calls`");
    }
}
