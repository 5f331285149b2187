package io.compactor.gateway;

import static java.util.Objects.requireNonNullElse;

import io.compactor.records.Refusal;
import io.compactor.session.DirectCompaction;
import io.compactor.session.SessionSettings;
import io.compactor.transcript.Format;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one request shows of a conversation, with our items expanded.
 *
 * @param namedSummarizer null unless the caller chose one
 * @param threshold the size that it should stay under
 */
record Conversation(
        GatewaySessions sessions,
        ResponsesRequest request,
        List<InputItem> items,
        @Nullable String namedSummarizer,
        long threshold) {

    String summarizer(SessionSettings settings) {
        return requireNonNullElse(namedSummarizer, settings.defaults().summarizer());
    }

    /** Throws {@link OpenAiError} if there is no model, and {@link Refusal} for a malformed item. */
    DirectCompaction directCompaction(SessionSettings settings) {
        DirectCompaction.Terms terms = new DirectCompaction.Terms(
                Format.responses(), request.model(), summarizer(settings), threshold, request.overheadTokens());
        return new DirectCompaction("gateway", settings, terms, InputItem.raw(items), System.currentTimeMillis());
    }
}
