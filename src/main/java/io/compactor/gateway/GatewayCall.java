package io.compactor.gateway;

import io.compactor.gateway.wire.OpenAiError;
import io.compactor.gateway.wire.ResponsesRequest;
import io.compactor.records.Refusal;
import io.compactor.session.Caller;
import io.compactor.session.SessionSettings;
import io.compactor.transcript.Json;
import org.jspecify.annotations.Nullable;

/**
 * One authenticated request.
 *
 * @param release tells the server that the request's body is no longer held
 */
record GatewayCall(
        Exchange client, Caller caller, GatewaySessions sessions, ResponsesRequest request, Runnable release) {
    private static final String SUMMARIZER = "Compactor-Summarizer";

    /** The summarizer that the request's header chooses. Throws {@link OpenAiError} if it may not. */
    @Nullable
    String namedSummarizer(SessionSettings settings) {
        String name = client.http().header(SUMMARIZER);
        if (name == null) {
            return null;
        }
        if (!caller.mayName(name)) {
            throw new OpenAiError(
                    403,
                    "forbidden",
                    null,
                    "The token may not name the summarizer " + Refusal.quoted(name) + ".",
                    false);
        }
        try {
            settings.checkSummarizer(settings.defaults().with(Json.object().put("summarizer", name)));
            return name;
        } catch (Refusal e) {
            throw OpenAiError.invalid("invalid_value", null, "The header " + SUMMARIZER + " is wrong: " + e.reason());
        }
    }
}
