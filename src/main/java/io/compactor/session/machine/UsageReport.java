package io.compactor.session.machine;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Context.Problem;
import io.compactor.records.Event;
import io.compactor.session.match.Measured;
import io.compactor.session.state.Header;
import io.compactor.session.state.Meter;
import io.compactor.session.state.Size;
import io.compactor.session.store.proto.StoredCounts;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.Part;
import io.compactor.transcript.Role;
import io.compactor.transcript.Usage;
import java.util.List;
import java.util.Optional;

/** Decides whether the usage in an event tells the size of the session's context. */
record UsageReport(Event event, Header header, boolean current, Size prompt, Size answered) {
    /** Each pass of a hosted loop reads the whole prompt, so a sum is at least twice its size. Estimates err by less. */
    private static final double MOST_FOR_ONE_PASS = 1.5;

    /** {@code current} says whether the event's items answer the view as it is. */
    static UsageReport of(Event event, Header header, boolean current) {
        StoredCounts counts = header.counts();
        if (event.type() == Event.Type.USAGE) {
            Measured measured = Measured.of(event);
            Size sent = header.size().plus(new Size(measured.unstoredTokens(), 0, 0));
            return new UsageReport(
                    event,
                    header,
                    measured.seq() == counts.getHeadSeq()
                            && measured.generation() == header.generation().getNumber(),
                    sent,
                    sent);
        }
        // Usage measures the last response. With none in this generation, it can only have measured the whole view.
        return counts.hasBeforeResponse()
                ? new UsageReport(
                        event, header, current, Size.of(counts.getBeforeResponse()), Size.of(counts.getAfterResponse()))
                : new UsageReport(event, header, current, header.size(), header.size());
    }

    /** The meter, anchored on this report. A report that comes by itself is of a response that is not stored yet. */
    Meter meter() {
        Usage usage = event.usage();
        return header.meter()
                .withReport(
                        event.type() == Event.Type.USAGE ? new Usage(usage.inputTokens(), 0, 0, 0) : usage,
                        prompt,
                        answered);
    }

    /** Why the report is ignored, or empty if it counts or there is none. */
    Optional<Problem> whyIgnored(List<Item> items) {
        JsonNode sent = event.usageAsSent();
        long input = event.usage().inputTokens();
        if (sent == null) {
            return Optional.empty();
        }
        if (input == 0) {
            return ignored(
                    "no_input_tokens", "`usage` has no count of input tokens above 0 in a spelling that is known");
        }
        if (!current && event.type() == Event.Type.USAGE) {
            return ignored("other_generation", "the session has moved on from the request that was measured");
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
