package io.compactor.transcript;

import io.compactor.Internal;
import io.compactor.transcript.Details.Trait;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Follows a transcript from left to right, pairs results with calls by occurrence, and says where groups start. It
 * never looks ahead, so what it says of an item does not change when more arrive.
 */
public final class Pairing {
    /** A group of this many model items ends at the next item that does not depend on an earlier one. */
    private static final int LONG_RUN = 12;
    /** A group of this many items ends even if that parts reasoning from its answer, or splits a hosted tool loop. */
    private static final int LONGEST_RUN = 32;

    private final Format format;
    private final List<Open> open;
    private boolean inResponse;
    private Trail trail;

    /** A call that waits for its result, and the seq of the item that made it. */
    public record Open(Call call, long seq) {
        /** The call once the result in item {@code resultSeq} has said that more will come. */
        Open running(long resultSeq) {
            return call.async() ? this : new Open(new Call(call.id(), call.name(), call.type(), true), resultSeq);
        }
    }

    /**
     * How the transcript ends.
     *
     * @param last the role of its last item of a known type
     * @param run how many items of its last group are tied to the model's first
     * @param reasoned whether that group holds reasoning
     * @param tied whether the last model item needs the next: it is reasoning, or a hosted call without its result
     */
    @Internal
    public record Trail(@Nullable Role last, int run, boolean reasoned, boolean tied) {
        public static final Trail START = new Trail(null, 0, false, false);
    }

    /** All that a pairing remembers. {@code inResponse}: the next model item would continue a response. */
    public record State(
            List<Open> open, boolean inResponse, @Internal Trail trail) {
        public static final State START = new State(List.of(), false);

        public State(List<Open> open, boolean inResponse) {
            this(open, inResponse, Trail.START);
        }

        public boolean awaitsResults() {
            return anyAwaited(open);
        }
    }

    /**
     * Where one item stands.
     *
     * @param startsGroup whether a cut may fall before it
     * @param passed the calls whose turn it ends without a result
     * @param answers for each of its results, the call that it answers; empty if that is late or has none
     * @param waits whether it may not stand between the open calls and their results, and so shows after them
     */
    public record Step(
            boolean startsGroup,
            boolean startsResponse,
            List<Open> passed,
            List<Optional<Open>> answers,
            boolean waits) {}

    public Pairing(Format format, State state) {
        this.format = format;
        this.open = new ArrayList<>(state.open());
        this.inResponse = state.inResponse();
        this.trail = state.trail();
    }

    public State state() {
        return new State(List.copyOf(open), inResponse, trail);
    }

    /** Whether a call of the current turn still waits for its result. */
    public boolean awaitsResults() {
        return anyAwaited(open);
    }

    /** The role of the last item of a known type. */
    @Internal
    public @Nullable Role last() {
        return trail.last();
    }

    @Internal
    public boolean hasOpenCallOf(long seq) {
        return open.stream().anyMatch(call -> call.seq() == seq);
    }

    private static boolean anyAwaited(List<Open> open) {
        for (Open call : open) {
            if (!call.call().async()) {
                return true;
            }
        }
        return false;
    }

    public Step next(long seq, Facts facts) {
        boolean awaited = awaitsResults();
        List<Optional<Open>> answers = new ArrayList<>(facts.results().size());
        boolean answersAny = false;
        boolean stray = false;
        for (String id : facts.results()) {
            Optional<Open> answer = close(id);
            answers.add(answer);
            if (answer.isPresent() && facts.details().running().contains(id)) {
                open.add(answer.get().running(seq));
            }
            answersAny |= answer.isPresent();
            stray |= answer.isEmpty();
        }
        Role role = facts.role();
        // A provider's compaction starts its own group, unless that would part calls from their results.
        boolean continues = inResponse && (role == Role.MODEL || (role == Role.COMPACTION && awaited));
        boolean startsResponse = role.byModel() && !continues;
        boolean passes = startsResponse || role == Role.USER || (stray && answersAny);
        List<Open> passed = passes ? pass() : List.of();
        boolean startsGroup = passes ? !answersAny : !awaited && (stray || role.instructs());
        startsGroup = startsGroup ? !staysWithHostedCall(facts) : !awaited && endsLongRun(facts);
        follow(facts, startsGroup);
        boolean waits = !passes && awaited && (stray || (role.instructs() && !format.allowsInstructionAmongResults()));
        facts.calls().forEach(call -> open.add(new Open(call, seq)));
        if (role != Role.OTHER) {
            inResponse = role.byModel() && format.splitsResponses();
        }
        return new Step(startsGroup, startsResponse, passed, answers, waits);
    }

    /** The result of a hosted call opens the next model message, so no cut falls before that. */
    private boolean staysWithHostedCall(Facts facts) {
        if (format.splitsResponses() || trail.run() >= LONGEST_RUN) {
            return false;
        }
        return facts.role().byModel() ? facts.has(Trait.ANSWERS_HOSTED_CALL) : trail.tied();
    }

    private boolean endsLongRun(Facts facts) {
        if (trail.tied() || (facts.role() != Role.MODEL && facts.role() != Role.OTHER)) {
            return false;
        }
        boolean needsNothingBefore = facts.role() == Role.MODEL && (isReasoning(facts) || !trail.reasoned());
        return trail.run() >= (needsNothingBefore ? LONG_RUN : LONGEST_RUN);
    }

    private boolean isReasoning(Facts facts) {
        return format.splitsResponses() && facts.reasoningTokens() > 0;
    }

    private void follow(Facts facts, boolean startsGroup) {
        Role role = facts.role();
        Trail before = startsGroup ? Trail.START : trail;
        boolean counts = role.byModel() || role == Role.OTHER || before.tied();
        trail = new Trail(
                role == Role.OTHER ? trail.last() : role,
                Math.min(LONGEST_RUN, before.run() + (counts ? 1 : 0)),
                before.reasoned() || isReasoning(facts),
                role.byModel() ? isReasoning(facts) || facts.has(Trait.OPENS_HOSTED_CALL) : before.tied());
    }

    /** Ends the current turn with no item, and returns the calls that this leaves without a result. */
    List<Open> endTurn() {
        inResponse = false;
        return pass();
    }

    /** An id that is open twice answers the current turn's call before an async one. */
    private Optional<Open> close(String id) {
        int found = -1;
        for (int i = 0; i < open.size(); i++) {
            Call call = open.get(i).call();
            if (call.id().equals(id)) {
                found = i;
                if (!call.async()) {
                    break;
                }
            }
        }
        return found < 0 ? Optional.empty() : Optional.of(open.remove(found));
    }

    private List<Open> pass() {
        if (open.isEmpty()) {
            return List.of();
        }
        List<Open> passed = open.stream().filter(call -> !call.call().async()).toList();
        open.removeIf(call -> !call.call().async());
        return passed;
    }
}
