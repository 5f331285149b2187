package io.compactor.session.rounds;

import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredRefusalSearch;

/**
 * How far a session has got in finding what a provider refuses. Rounds are halved until the smallest one is refused.
 * Then each {@link Step} changes one thing, so that a span is given up on only when nothing else can be the cause.
 */
record RefusalSearch(StoredRefusalSearch.Builder stored) {
    private static final int MOST_DOUBLINGS = 10;

    /** What the next round is. The order is stored: add new steps at the end. */
    enum Step {
        /** An ordinary round. */
        NONE,
        /** Some other item, whose answer is thrown away. A wrong setting fails this round too. */
        CONTROL,
        /** The smallest round, without the task and without folded instructions. */
        WITHOUT_TASK,
        /** The same, without the previous summary either. */
        ALONE,
        /** An ordinary round after a control failed, for which a fallback's digest is accepted. */
        FALLBACK
    }

    Step step() {
        return Stored.constant(Step.values(), stored.getStep());
    }

    void goOnWith(Step next) {
        stored.setStep(Stored.number(next));
    }

    /** Doubles with each span in a row that is given up on, so that refusing everything costs few calls. */
    long smallestRound() {
        return (long) Rounds.LEAST_BUDGET << Math.min(stored.getGivenUp(), MOST_DOUBLINGS);
    }

    boolean sendsAll() {
        return step() == Step.NONE || step() == Step.FALLBACK;
    }

    boolean sendsPreviousSummary() {
        return step() != Step.CONTROL && step() != Step.ALONE;
    }

    void end() {
        stored.clearStep().clearSuspect().clearFailedControls();
    }
}
