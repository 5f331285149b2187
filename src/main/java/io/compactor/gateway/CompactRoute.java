package io.compactor.gateway;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.gateway.wire.CompactionItem.Origin;
import io.compactor.gateway.wire.Expansion;
import io.compactor.gateway.wire.Ids;
import io.compactor.gateway.wire.InputItem;
import io.compactor.gateway.wire.OpenAiError;
import io.compactor.gateway.wire.ResponsesRequest;
import io.compactor.gateway.wire.Usages;
import io.compactor.session.SessionSettings;
import io.compactor.transcript.Clip;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.Json;
import io.compactor.transcript.Role;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** {@code POST /v1/responses/compact}. */
record CompactRoute(
        SessionSettings settings, long threshold, boolean asMessage, Compactor compactor, SavedResponses saved) {
    private static final int RETAINED_TOKENS = 64_000;
    private static final String CHECKPOINT_HEADER = "Compactor-Checkpoint";

    Runnable serve(GatewayCall call) {
        boolean plain = wantsMessage(call);
        Conversation conversation = conversation(call);
        Compactor.Compaction compaction =
                compactor.all(Origin.COMPACT, conversation, compactor.checked(conversation), call.client());

        List<InputItem> output = retainedRequests(conversation.items());
        if (plain) {
            output = Expansion.rebuilt(output, compaction.item());
        } else {
            output.add(InputItem.of(compaction.item().toJson()));
        }
        output = output.stream().map(CompactRoute::asOutput).toList();
        String id = SavedResponses.newId();
        saved.save(call.sessions(), id, output);
        ObjectNode response = Json.object()
                .put("id", id)
                .put("object", "response.compaction")
                .put("created_at", Instant.now().getEpochSecond())
                .putPOJO("output", InputItem.raw(output))
                .set("usage", Usages.of(compaction.usage()));
        call.client().answer(200, Json.bytes(response));
        return Gateway.ANSWERED;
    }

    private Conversation conversation(GatewayCall call) {
        ResponsesRequest request = call.request();
        if (!request.has(ResponsesRequest.INPUT) && !request.has(ResponsesRequest.PREVIOUS)) {
            throw OpenAiError.missing(ResponsesRequest.INPUT);
        }
        String summarizer = call.namedSummarizer(settings);
        List<InputItem> items = new ArrayList<>();
        request.previousResponseId().ifPresent(id -> items.addAll(saved.load(call.sessions(), id)));
        items.addAll(request.input().subList(0, request.input().size() - (request.endsWithTrigger() ? 1 : 0)));
        return new Conversation(call.sessions(), request, Expansion.of(items), summarizer, threshold);
    }

    private boolean wantsMessage(GatewayCall call) {
        String choice = call.client().http().header(CHECKPOINT_HEADER);
        if (choice != null && !choice.equals("message") && !choice.equals("item")) {
            throw OpenAiError.invalid(
                    "invalid_value", null, "The header " + CHECKPOINT_HEADER + " must be item or message.");
        }
        return choice == null ? asMessage : choice.equals("message");
    }

    /** The newest user messages that fit, in their order. The very newest is clipped if it alone does not. */
    private static List<InputItem> retainedRequests(List<InputItem> items) {
        List<InputItem> retained = new ArrayList<>();
        long left = RETAINED_TOKENS;
        for (int i = items.size() - 1; i >= 0 && left > 0; i--) {
            InputItem next = items.get(i);
            if (next.isRequest()) {
                Item message = Format.responses().read(next.json(), next.tree());
                left -= message.facts().tokens();
                if (left >= 0) {
                    retained.add(next);
                } else if (retained.isEmpty()) {
                    Item clipped = Clip.item(
                            Format.responses(),
                            message,
                            i + 1L,
                            RETAINED_TOKENS,
                            one -> one.facts().tokens());
                    retained.add(InputItem.of(clipped.json()));
                }
            }
        }
        Collections.reverse(retained);
        return retained;
    }

    /** Gives a user's or an instruction's message the form that it has in a response. */
    private static InputItem asOutput(InputItem item) {
        if (item.role() != Role.USER && item.role() != Role.INSTRUCTION) {
            return item;
        }
        ObjectNode message = Json.object()
                .put("type", "message")
                .put("id", Ids.fresh("msg_"))
                .put("role", item.tree().path("role").asText())
                .put("status", "completed");
        JsonNode content = item.tree().path("content");
        if (content.isArray()) {
            message.set("content", content);
        } else {
            message.putArray("content").addObject().put("type", "input_text").put("text", content.asText(""));
        }
        return InputItem.of(message);
    }
}
