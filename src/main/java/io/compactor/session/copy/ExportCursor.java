package io.compactor.session.copy;

import io.compactor.Internal;
import io.compactor.records.Refusal;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * Where an export goes on. Items and checkpoints never change, so its pages add up to one moment of the session.
 *
 * @param at the last seq to take, or null for all
 * @param convertsTo the format that the lines are meant for; if it is not the session's, only one branch is taken
 * @param moment null before the first page
 * @param seq the last item that is done
 * @param generation the last checkpoint that was looked at
 * @param best the last checkpoint that was written
 */
@Internal
public record ExportCursor(
        @Nullable Long at,
        @Nullable Format convertsTo,
        @Nullable Moment moment,
        long seq,
        long generation,
        long best) {
    /**
     * The session when the first page was read.
     *
     * @param branch its number in a conversation, whose main line may move on
     * @param generation the one in which {@code lastSeq} was the end
     * @param newest the session's generation
     */
    public record Moment(int branch, long incarnation, long lastSeq, long generation, long newest) {}

    public static ExportCursor start(@Nullable Long at, @Nullable Format convertsTo) {
        return new ExportCursor(at, convertsTo, null, 0, 0, 0);
    }

    public String encoded() {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(Json.bytes(this));
    }

    /** Throws {@link Refusal}. */
    public static ExportCursor decode(String text) {
        try {
            ExportCursor cursor = StrictJson.read(Base64.getUrlDecoder().decode(text), ExportCursor.class);
            if (cursor != null && (cursor.seq | cursor.generation | cursor.best) >= 0) {
                return cursor;
            }
        } catch (IllegalArgumentException | Refusal unreadable) {
            // It is refused like one that is out of range.
        }
        throw new Refusal(Refusal.Code.INVALID_FIELD, "`page` is no cursor of an export");
    }
}
