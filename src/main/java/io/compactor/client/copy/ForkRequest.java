package io.compactor.client.copy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.records.Fields;
import io.compactor.records.Refusal;
import io.compactor.records.SessionIds;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The body of a fork, as {@code fork.schema.json} describes it. */
@Internal
public record ForkRequest(
        String to,
        @Nullable Long at,
        @Nullable String eventId,
        ObjectNode policy,
        @Nullable String model,
        @Nullable Format format) {
    private static final int LONGEST_NAME = 256;

    /** Throws {@link Refusal}. */
    public static ForkRequest read(byte[] body) {
        ObjectNode fields = Json.objectIn(Json.text(body))
                .orElseThrow(() -> new Refusal(Refusal.Code.INVALID_JSON, "the body must be one JSON object"));
        Fields in = new Fields(fields, Refusal.Code.INVALID_FIELD);
        in.allowOnly(List.of("to", "at", "event_id", "policy", "model", "format"), "a fork");
        if (!fields.path("to").isTextual()) {
            throw in.wrong("to", "given: the id of the new session");
        }
        if (!(in.value("policy").orElseGet(Json::object) instanceof ObjectNode policy)) {
            throw in.wrong("policy", "an object");
        }
        return new ForkRequest(
                SessionIds.checked(fields.path("to").textValue()),
                in.whole("at", 0, Long.MAX_VALUE).orElse(null),
                in.text("event_id", LONGEST_NAME).orElse(null),
                policy,
                in.text("model", LONGEST_NAME).orElse(null),
                in.value("format")
                        .map(name -> Format.named(name.asText())
                                .orElseThrow(() -> in.wrong("format", "chat, responses or anthropic")))
                        .orElse(null));
    }
}
