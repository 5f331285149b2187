package io.compactor.gateway;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.gateway.wire.CompactionItem.Origin;
import io.compactor.gateway.wire.Expansion;
import io.compactor.gateway.wire.InputItem;
import io.compactor.gateway.wire.OpenAiError;
import io.compactor.gateway.wire.ResponsesRequest;
import io.compactor.gateway.wire.Usages;
import io.compactor.session.SessionSettings;
import io.compactor.session.rounds.ListCompaction;
import io.compactor.transcript.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** {@code POST /v1/responses}. */
record CreateRoute(
        SessionSettings settings,
        long usualThreshold,
        boolean providerCompacts,
        Compactor compactor,
        SavedResponses saved,
        @Nullable Upstream upstream) {
    private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(2);

    /** Until then the status is open, so that an error of the upstream can pass through as it is. */
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(20);

    /** Returns the step that is left, which may last long and so holds nothing of {@code call}'s request. */
    Runnable serve(GatewayCall call) {
        ResponsesRequest request = call.request();
        Set<String> withheld = new HashSet<>();
        List<InputItem> input = new ArrayList<>();
        request.previousResponseId().filter(SavedResponses::isOurs).ifPresent(id -> {
            input.addAll(saved.load(call.sessions(), id));
            withheld.add(ResponsesRequest.PREVIOUS);
        });
        input.addAll(request.input());
        List<InputItem> items = Expansion.of(input);
        if (providerCompacts) {
            return requireUpstream().forwarding(call, request.rewritten(items, withheld), new EventStream(call), null);
        }

        boolean seesAll = (!request.has(ResponsesRequest.PREVIOUS) || withheld.contains(ResponsesRequest.PREVIOUS))
                && !request.has("conversation")
                && items.stream().noneMatch(InputItem::isReference);
        OptionalLong managed = request.threshold(usualThreshold);
        boolean triggered = request.endsWithTrigger();
        if (!seesAll) {
            // The upstream holds part of the history, so only it can compact it, and it gets the threshold.
            return requireUpstream().forwarding(call, request.rewritten(items, withheld), new EventStream(call), null);
        }

        Conversation conversation = new Conversation(
                call.sessions(),
                request,
                triggered ? items.subList(0, items.size() - 1) : items,
                call.namedSummarizer(settings),
                managed.orElse(usualThreshold));
        if (triggered) {
            answerTrigger(call, conversation);
            return Gateway.ANSWERED;
        }
        return forward(call, conversation, managed.isPresent(), withheld);
    }

    private void answerTrigger(GatewayCall call, Conversation conversation) {
        ListCompaction list = compactor.checked(conversation);
        ResponsesRequest request = call.request();
        EventStream events = new EventStream(call);
        ObjectNode response = events.ownResponse();
        if (request.streams()) {
            events.send("response.created", response);
            events.send("response.in_progress", response);
            // Codex does not count a comment as a sign of life.
            call.client().keepAlive(PROGRESS_INTERVAL, () -> events.send("response.in_progress", response));
        }
        events.reportingFailure(() -> {
            Compactor.Compaction compaction = compactor.all(Origin.TRIGGER, conversation, list, call.client());
            ObjectNode item = compaction.item().toJson();
            if (request.field("store").asBoolean(true)) {
                saved.save(call.sessions(), response.path("id").asText(), List.of(InputItem.of(item)));
            }
            response.put("status", "completed").set("usage", Usages.of(compaction.usage()));
            response.putArray("output").add(item);
            if (request.streams()) {
                events.sendFirstItem(item);
                events.send("response.completed", response);
            } else {
                call.client().answer(200, Json.bytes(response));
            }
        });
    }

    /**
     * The stream is not opened with a response of our own, as that of a trigger is: the response must have the
     * upstream's id, by which clients continue from it.
     */
    private Runnable forward(GatewayCall call, Conversation conversation, boolean managed, Set<String> withheld) {
        Upstream target = requireUpstream();
        EventStream events = new EventStream(call);
        Optional<ListCompaction> list = managed ? compactor.readable(conversation) : Optional.empty();
        // The upstream may compact what we cannot read, so then it gets the threshold.
        if (!managed || list.isPresent()) {
            withheld.add(ResponsesRequest.MANAGEMENT);
        }
        if (!managed) {
            compactor.passing(conversation);
        } else if (call.request().streams()) {
            call.client().keepAlive(LONGEST_SILENCE, events::sendComment);
        }
        try {
            Optional<Compactor.Compaction> compaction =
                    list.flatMap(read -> compactor.aboveThreshold(conversation, read, call.client()));
            call.client().stopKeepAlive();
            List<InputItem> window = compaction
                    .map(done -> Expansion.rebuilt(List.of(), done.item()))
                    .orElse(conversation.items());
            Splice splice = compaction
                    .map(done -> new Splice(done.item().toJson(), done.usage()))
                    .orElse(null);
            return target.forwarding(call, call.request().rewritten(window, withheld), events, splice);
        } catch (OpenAiError error) {
            events.report(error);
            return Gateway.ANSWERED;
        }
    }

    private Upstream requireUpstream() {
        if (upstream == null) {
            throw OpenAiError.notConfigured("Set gateway.base_url to the server that POST /v1/responses goes on to.");
        }
        return upstream;
    }
}
