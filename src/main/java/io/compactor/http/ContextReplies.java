package io.compactor.http;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.compactor.http.server.Reply;
import io.compactor.records.Context;
import io.compactor.session.Receipt;
import io.compactor.session.Sessions;
import io.compactor.transcript.Json;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The forms that a context takes in answers. One that was read without its items has no keys for them. */
final class ContextReplies {
    private static final ObjectMapper WITHOUT_ITEMS = Json.MAPPER.copy().addMixIn(Context.class, WithoutItems.class);

    @JsonIgnoreProperties({"items", "seqs"})
    private interface WithoutItems {}

    record Answer(
            @Nullable String eventId,
            boolean duplicate,
            List<Long> appended,
            @JsonInclude(JsonInclude.Include.NON_NULL) Context.@Nullable Problem usageIgnored,
            @JsonUnwrapped Context context) {}

    record Deleted(
            @Nullable String eventId, boolean duplicate, List<Long> appended, String sessionId, boolean deleted) {}

    private ContextReplies() {}

    /** The memory that an answer with the session's items takes while it is built: stored, in pieces, and whole. */
    static long bytesToBuild(Sessions sessions, String id) {
        return 3 * sessions.read(id, state -> state.contextBytes(id));
    }

    static Reply answer(Receipt receipt, Context context) {
        // Another writer's event may have followed this one, and `if_version` must then report the conflict.
        Context own = receipt.version() == 0 ? context : context.atVersion(receipt.version());
        Answer answer =
                new Answer(receipt.eventId(), isDuplicate(receipt), receipt.appended(), receipt.usageIgnored(), own);
        try {
            return new Reply(200, (context.items() == null ? WITHOUT_ITEMS : Json.MAPPER).writeValueAsBytes(answer));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The answer to an event whose session is gone, by that event or by a later one. */
    static Reply deleted(Receipt receipt, String sessionId) {
        return Reply.ok(new Deleted(receipt.eventId(), isDuplicate(receipt), receipt.appended(), sessionId, true));
    }

    /** The answer to a part of an import, whose session may not show yet. */
    static Reply ofPart(Receipt receipt) {
        return Reply.ok(Map.of("duplicate", isDuplicate(receipt), "appended", List.of(), "version", receipt.version()));
    }

    private static boolean isDuplicate(Receipt receipt) {
        return receipt.outcome() == Receipt.Outcome.DUPLICATE;
    }
}
