package io.compactor.logs;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.transcript.Format;
import java.util.List;

/**
 * One recorded conversation.
 *
 * @param sessionId the log's own, or a fixed stand-in; never taken from the file's name
 */
public record Recording(String sessionId, Format format, List<Step> steps) {
    public int itemCount() {
        return steps.stream()
                .mapToInt(step -> step.event().path("items").size())
                .sum();
    }

    /** The estimate for all of its items, on every branch. */
    public long tokens() {
        return steps.stream().mapToLong(Step::tokens).sum();
    }

    /** This recording without what its events say of one field of the policy. */
    public Recording withoutPolicyField(String field) {
        return new Recording(
                sessionId,
                format,
                steps.stream().map(step -> without(step, field)).toList());
    }

    private static Step without(Step step, String field) {
        if (!(step.event().path("policy") instanceof ObjectNode policy)) {
            return step;
        }
        ObjectNode event = step.editableEvent().set("policy", policy.deepCopy().without(field));
        return new Step(step.line(), step.timeMillis(), event, step.tokens(), step.unseenTokens());
    }
}
