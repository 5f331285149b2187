package io.compactor.transcript;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Follows a transcript from left to right, pairs results with calls by occurrence, and says where groups start. It
 * never looks ahead, so what it says of an item does not change when more arrive.
 */
public final class Pairing {
    private final Format format;
    private final List<Open> open;
    private boolean inResponse;

    /** A call that waits for its result, and the seq of the item that made it. */
    public record Open(Call call, long seq) {}

    /** All that a pairing remembers. {@code inResponse}: the next model item would continue a response. */
    public record State(List<Open> open, boolean inResponse) {
        public static final State START = new State(List.of(), false);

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
    }

    public State state() {
        return new State(List.copyOf(open), inResponse);
    }

    /** Whether a call of the current turn still waits for its result. */
    public boolean awaitsResults() {
        return anyAwaited(open);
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
        boolean waits = !passes && awaited && (stray || (role.instructs() && !format.allowsInstructionAmongResults()));
        facts.calls().forEach(call -> open.add(new Open(call, seq)));
        if (role != Role.OTHER) {
            inResponse = role.byModel() && format.splitsResponses();
        }
        return new Step(startsGroup, startsResponse, passed, answers, waits);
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
