package io.compactor.session.rounds;

import io.compactor.records.Reason;
import io.compactor.records.Source;
import io.compactor.session.plan.HistoryWriter;
import io.compactor.session.plan.Layout;
import io.compactor.session.plan.LoadedView;
import io.compactor.session.plan.Plan;
import io.compactor.session.plan.Planner;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.History;
import io.compactor.session.state.Log;
import io.compactor.session.state.Seqs;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredDraft;
import io.compactor.session.store.proto.StoredRequestOrBuilder;
import io.compactor.session.store.proto.StoredWork;
import io.compactor.summary.state.WorkingState;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The summary that rounds have written and no view shows yet. It becomes a checkpoint when it reaches the goal, so that
 * the prompt cache is lost once. {@code work} is the caller's own copy, which the methods change.
 */
record Draft(Log log, StoredWork.Builder work) {
    private static final int MOST_NOMINATED = 40;

    /** The seq that the next round starts after. */
    long through() {
        return work.hasDraft() ? work.getDraft().getThrough() : history().summarized();
    }

    /** What the next round builds on. */
    String summary() {
        return work.hasDraft()
                ? work.getDraft().getSummary()
                : HistoryWriter.summarySoFar(log, history(), log.branch());
    }

    /** What is left to summarize: up to the goal, and all that an emergency has hidden meanwhile. */
    Seqs wanted() {
        long last = Math.max(work.getGoal().getThrough(), history().hidden());
        return last <= through() ? Seqs.NONE : log.branch().between(through(), last);
    }

    /** Takes the answer to {@code round}, which carried the items {@code sent}. */
    void extend(StoredRequestOrBuilder round, Seqs sent, long through, String summary, Source source) {
        if (!work.hasDraft()) {
            work.getDraftBuilder().setWithheldBefore(work.getWithheld());
        }
        StoredDraft.Builder draft = work.getDraftBuilder();
        draft.setThrough(through).setSummary(summary).setSource(Stored.number(source));
        draft.setRequestId(round.getId()).setSeen(Math.max(draft.getSeen(), round.getContextThrough()));
        List<String> nominated = Stream.concat(
                        WorkingState.nominatedBy(summary).stream(), draft.getNominatedList().stream())
                .distinct()
                .limit(MOST_NOMINATED)
                .toList();
        draft.clearNominated().addAllNominated(nominated);
        work.setWithheld(Seqs.of(work.getWithheld())
                .plus(Seqs.of(round.getSpan()))
                .minus(sent)
                .minus(Seqs.of(List.of(log.header().counts().getSeed())))
                .stored());
    }

    /** Ends the goal. There is no plan if an emergency has already put the draft into the view. */
    Optional<Plan.Hide> finish() {
        Reason reason = Stored.constant(Reason.values(), work.getGoal().getReason());
        StoredDraft draft = work.getDraft();
        boolean unshown = work.hasDraft();
        work.clearGoal().clearDraft();
        if (!unshown) {
            return Optional.empty();
        }
        LoadedView view = new LoadedView(log);
        History history = new Planner(view).showing(draft, draft.getThrough());
        Source source = Stored.constant(Source.values(), draft.getSource());
        return Optional.of(
                new Plan.Hide(new Layout(view, history), new Checkpoint.Cause(reason, source, draft.getRequestId())));
    }

    /** The instructions that only the draft tells of are withheld again. */
    static StoredWork.Builder discard(StoredWork.Builder work) {
        return work.hasDraft()
                ? work.setWithheld(work.getDraft().getWithheldBefore()).clearDraft()
                : work;
    }

    private History history() {
        return log.checkpoint().history();
    }
}
