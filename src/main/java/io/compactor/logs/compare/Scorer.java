package io.compactor.logs.compare;

import io.compactor.transcript.Usage;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Adds up the model calls of one session under one way of compacting. One thread. */
final class Scorer {
    private Score score = Score.ZERO;
    private @Nullable Window previous;
    private boolean justCut;

    /** One model call of the recording, as it is for every policy. */
    record ModelTurn(Set<String> needed, boolean pastTrigger, boolean cacheExpired) {}

    void compacted() {
        score = score.plus(Score.ofCompaction());
        justCut = true;
    }

    void summarized(Usage billed) {
        score = score.plus(Score.ofSummary(billed));
    }

    void sent(Window window, boolean fits, ModelTurn call) {
        long cached = previous == null || call.cacheExpired() ? 0 : window.sharedPrefix(previous);
        Score.Recall recall = new Score.Recall(
                call.needed().stream().filter(window::holds).count(),
                call.needed().size());
        score = score.plus(new Score(
                1,
                fits ? 0 : 1,
                0,
                Usage.NONE,
                window.tokens() - cached,
                cached,
                call.pastTrigger() ? recall : Score.Recall.NONE,
                justCut ? recall : Score.Recall.NONE));
        previous = window;
        justCut = false;
    }

    Score score() {
        return score;
    }
}
