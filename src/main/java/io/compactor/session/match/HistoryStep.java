package io.compactor.session.match;

import com.fasterxml.jackson.databind.DeserializationFeature;
import io.compactor.Internal;
import io.compactor.records.Event;
import io.compactor.records.Refusal;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.util.Objects;
import java.util.stream.LongStream;

/**
 * The field {@code history} of an event of that type: where the event's items belong, and with what they go out.
 *
 * @param after the chain of the items before them
 * @param items as in {@link HistoryQuery}
 * @param leads whether the session that takes them becomes the main line
 * @param refresh whether a history that is stored already moves on to the newest checkpoint, and is cut if it must be
 * @param dropThinking whether the provider has refused the history's thinking
 * @param refusedTokens the size at which the provider has refused the history, or 0
 * @param call whether a model call goes out with this history
 * @param observed whether the call is sent untouched, whatever the session's view
 * @param pricesDigests whether a model would write the summaries, if it were not
 */
@Internal
public record HistoryStep(
        Hashes after,
        Hashes items,
        Hashes calls,
        Setting setting,
        boolean leads,
        boolean refresh,
        boolean dropThinking,
        long refusedTokens,
        boolean call,
        boolean observed,
        boolean pricesDigests) {
    private static final long LARGEST = 1_000_000_000;

    /** The estimate and a hash of a request's system prompt, tools and leading instructions. */
    public record Setting(long tokens, long hash) {}

    /** Throws {@link Refusal}. */
    public static HistoryStep of(Event event) {
        try {
            HistoryStep step = Json.MAPPER
                    .readerFor(HistoryStep.class)
                    .with(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
                    .readValue(Objects.requireNonNullElse(event.history(), Json.object()));
            int count = event.items().size();
            boolean hashed = step.after.count() == 1
                    && step.items.count() == count
                    && (step.calls.count() == 0 || step.calls.count() == count);
            if (hashed
                    && LongStream.of(step.setting.tokens, step.refusedTokens)
                            .allMatch(tokens -> tokens >= 0 && tokens <= LARGEST)) {
                return step;
            }
        } catch (IOException e) {
            // The message below names all that can be wrong.
        }
        throw new Refusal(
                Refusal.Code.INVALID_FIELD,
                "`history` needs `after`, `setting`, and a hash for each item in `items` and `calls`");
    }
}
