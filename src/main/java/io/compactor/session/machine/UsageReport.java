package io.compactor.session.machine;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Context.Problem;
import io.compactor.records.Event;
import io.compactor.session.state.Header;
import io.compactor.session.state.Meter;
import io.compactor.session.state.Size;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.Part;
import io.compactor.transcript.Role;
import java.util.List;
import java.util.Optional;

/** Decides whether the usage in an event tells the size of the session's context. */
record UsageReport(Event event, Header header) {
    /** Each pass of a hosted loop reads the whole prompt, so a sum is at least twice its size. Estimates err by less. */
    private static final double MOST_FOR_ONE_PASS = 1.5;

    /** The meter, anchored on this report. */
    Meter meter() {
        Size answered =
                header.counts().hasBeforeResponse() ? Size.of(header.counts().getAfterResponse()) : prompt();
        return header.meter().withReport(event.usage(), prompt(), answered);
    }

    /** Usage measures the last response. With none in this generation, it can only have measured the whole view. */
    private Size prompt() {
        return header.counts().hasBeforeResponse() ? Size.of(header.counts().getBeforeResponse()) : header.size();
    }

    /** Why the report is ignored, or empty if it counts or there is none. */
    Optional<Problem> whyIgnored(List<Item> items, boolean current) {
        Size prompt = prompt();
        JsonNode sent = event.usageAsSent();
        long input = event.usage().inputTokens();
        if (sent == null) {
            return Optional.empty();
        }
        if (input == 0) {
            return ignored(
                    "no_input_tokens", "`usage` has no count of input tokens above 0 in a spelling that is known");
        }
        if (!current) {
            return ignored(
                    "other_generation",
                    "the session is at generation %d, and the event %s"
                            .formatted(
                                    header.generation().getNumber(),
                                    event.generation() == null
                                            ? "has no `generation`"
                                            : "names " + event.generation()));
        }
        if (items.stream().anyMatch(item -> item.facts().role() == Role.COMPACTION)) {
            return ignored("provider_compacted", "the provider compacted the context during this call");
        }
        if (!Meter.plausible(event.usage(), prompt)) {
            return ignored(
                    "too_small",
                    "%d input tokens are too few for this context; the provider may have truncated it"
                            .formatted(input));
        }
        long expected = header.meter().tokens(prompt.tokens(), header.policy().overheadTokens());
        if (input > MOST_FOR_ONE_PASS * expected
                && sent.path("iterations").isEmpty()
                && ranHostedTools(sent, event, header.format())) {
            return ignored("summed", "%d input tokens are the sum of a hosted tool loop's passes".formatted(input));
        }
        return Optional.empty();
    }

    private static boolean ranHostedTools(JsonNode usage, Event event, Format format) {
        return usage.path("server_tool_use").valueStream().anyMatch(count -> count.asLong() > 0)
                || event.trees().stream().anyMatch(item -> isHostedCall(item, format));
    }

    private static boolean isHostedCall(JsonNode item, Format format) {
        List<Part.ToolCall> calls = format.parts(item).stream()
                .filter(Part.ToolCall.class::isInstance)
                .map(Part.ToolCall.class::cast)
                .toList();
        return calls.isEmpty()
                ? item.path("type").asText().endsWith("_call")
                : calls.stream().anyMatch(call -> call.id().isEmpty());
    }

    private static Optional<Problem> ignored(String code, String message) {
        return Optional.of(new Problem(code, message));
    }
}
