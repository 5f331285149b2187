package io.compactor.session;

import io.compactor.records.Context;
import io.compactor.records.Policy;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides when a session is compacted and where the cut falls. It sets goals; {@link Requests} pursues them. */
final class Planner {
    private final Session session;
    private final Header header;

    Planner(Session session) {
        this.session = session;
        this.header = session.header;
    }

    /** Holds the view against the watermarks. Below the trigger it reads nothing but the header. */
    void check() {
        if (session.floorMoved && session.budgets().hopeless && header.policy.autoCompact()) {
            session.survey(); // A newer instruction may let an older one be folded.
        }
        if (header.cutContinues) {
            relieve();
        }
        if (!header.policy.autoCompact()) {
            boolean news = header.status != Context.Status.OVER_LIMIT || session.floorMoved;
            if (news && header.tokens() > header.policy.limit()) {
                session.survey(); // The floor tells the cause of `over_limit`.
            }
            return;
        }
        if (!header.cutContinues) {
            relieve();
        }
        Budgets budgets = session.budgets();
        boolean idle = header.work.goal == null && !header.owed;
        if (idle
                && budgets.atTrigger()
                && !budgets.hopeless
                && header.turns >= header.policy.minTurnsBetween()
                && budgets.weight(header.size) >= header.replanAt) {
            plan();
        }
    }

    /** Compacts whatever the watermarks say, if there is anything to fold. */
    void compactNow(@Nullable String instructions) {
        Survey survey = session.survey();
        if (survey.budgets.hopeless) {
            return;
        }
        Work work = header.work;
        long cut = survey.cut();
        if (survey.isPartial()) {
            header.cutContinues = true;
            return;
        }
        if (!foldsAnything(survey, cut)) {
            relieve();
            return;
        }
        Work.Goal earlier = work.goal;
        work.goal = new Work.Goal(
                earlier == null ? cut : Math.max(cut, earlier.through()),
                Reason.MANUAL,
                instructions == null && earlier != null ? earlier.instructions() : instructions);
        if (instructions != null && work.branchGoal == null) {
            work.pending = null; // The request that is out knows nothing of these instructions.
        }
    }

    /** At the emergency level, makes the view fit at once: by clearing, or by a digest, and by clipping last. */
    void relieve() {
        header.cutContinues = false;
        Budgets budgets = session.budgets();
        if (!budgets.atEmergency() || budgets.hopeless) {
            return;
        }
        Survey survey = session.survey();
        long cut = survey.cut();
        if (survey.budgets.hopeless || (header.work.goal == null && cleared(survey, cut))) {
            return;
        }
        boolean folds = foldsAnything(survey, cut);
        boolean drops = header.policy.summarizer().equals(Policy.DROP);
        History history = survey.base.history();
        if (folds) {
            HistoryWriter writer = new HistoryWriter(survey);
            history = drops ? writer.summarize(cut, history.summary()) : writer.hide(cut);
        }
        Layout layout = new Layout(survey, history);
        if (survey.budgets.atEmergency(layout.size().plus(new Size(layout.otherModelsExtra(), 0, 0)))) {
            layout.clipped();
        }
        if (survey.budgets.relieves(layout.size().plus(new Size(layout.otherModelsExtra(), 0, 0)))) {
            Source source = folds ? (drops ? Source.NONE : Source.LOCAL) : Session.sourceOf(survey.base);
            session.begin(layout, Checkpoint.Cause.of(Reason.EMERGENCY, source));
            header.cutContinues = survey.isPartial();
        }
    }

    private void plan() {
        Survey survey = session.survey();
        Budgets budgets = survey.budgets;
        long cut = survey.cut();
        if (budgets.hopeless || cleared(survey, cut)) {
            return;
        }
        if (foldsAnything(survey, cut) && budgets.reclaims(expectedSize(survey, cut))) {
            header.work.goal = new Work.Goal(cut, Reason.THRESHOLD, null);
        } else if (survey.weight(survey.tailAfter(cut)) <= Math.max(budgets.recent, step())) {
            // Only growth can change the answer, unless a large last group is about to become foldable.
            header.replanAt = budgets.weight(header.size) + step();
        }
    }

    private long step() {
        return header.policy.triggerTokens() / 100;
    }

    /** The view after a summary as long as it may be. */
    private Size expectedSize(Survey survey, long cut) {
        Layout layout = survey.sketch(cut);
        Budgets budgets = survey.budgets;
        long text = header.policy.summarizer().equals(Policy.DROP) ? 0 : budgets.summary;
        long longest = CheckpointMessage.FRAME_TOKENS + text + budgets.references;
        long growth = Math.min(longest - layout.messageSize().tokens(), survey.weight(survey.tailThrough(cut)) / 2);
        return layout.size().plus(new Size(growth, growth, 4 * growth));
    }

    /** Whether a cut takes more out of the view than the message that marks it would add. */
    private boolean foldsAnything(Survey survey, long cut) {
        List<Entry> hidden = survey.tailThrough(cut);
        if (hidden.isEmpty()) {
            return false;
        }
        Layout layout = survey.sketch(cut);
        Layout uncut = new Layout(survey, survey.base.history());
        Size after = layout.size().minus(survey.base.history().bound() == null ? Size.ZERO : layout.messageSize());
        return after.tokens() < uncut.size().tokens()
                || survey.budgets.weight(after) < survey.budgets.weight(uncut.size());
    }

    /** Clears old tool outputs, if the policy allows it and that alone reaches the target. */
    private boolean cleared(Survey survey, long cut) {
        if (!header.policy.clearToolOutputs()) {
            return false;
        }
        Layout bare = new Layout(survey, survey.base.history()).clearedThrough(cut);
        if (!survey.budgets.atTarget(bare.size()) || !survey.budgets.reclaims(bare.size())) {
            return false;
        }
        Layout layout = new Layout(survey, new HistoryWriter(survey).noteResults(cut)).clearedThrough(cut);
        if (!survey.budgets.atTarget(layout.size())) {
            return false;
        }
        session.begin(layout, Checkpoint.Cause.of(Reason.THRESHOLD, Source.NONE));
        return true;
    }
}
