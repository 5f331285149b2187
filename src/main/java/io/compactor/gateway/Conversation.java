package io.compactor.gateway;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.gateway.wire.InputItem;
import io.compactor.gateway.wire.ResponsesRequest;
import io.compactor.records.Refusal;
import io.compactor.session.SessionSettings;
import io.compactor.session.rounds.ListCompaction;
import io.compactor.session.state.Appender;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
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
    ListCompaction compaction(SessionSettings settings) {
        ListCompaction.Terms terms = new ListCompaction.Terms(
                Format.responses(), request.model(), summarizer(settings), threshold, request.overheadTokens());
        List<JsonNode> trees = items.stream().map(InputItem::tree).toList();
        List<Item> read =
                Appender.read(terms.format(), InputItem.raw(items), trees, ResponsesRequest.INPUT, "this API's");
        // The name starts with the tenant, whose budget pays for the summary.
        return new ListCompaction(sessions.idOf("gateway"), settings, terms, read, trees, System.currentTimeMillis());
    }
}
