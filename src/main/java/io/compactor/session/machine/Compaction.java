package io.compactor.session.machine;

import io.compactor.records.Context;
import io.compactor.records.Policy;
import io.compactor.records.Reason;
import io.compactor.session.plan.Budgets;
import io.compactor.session.plan.CostTrigger;
import io.compactor.session.plan.Plan;
import io.compactor.session.plan.Planner;
import io.compactor.session.rounds.Requests;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Header;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredGoal;
import java.util.Comparator;
import java.util.Optional;

/** Holds a session against its watermarks at the end of a command, and keeps a request out while it wants a summary. */
record Compaction(Session session) {
    /** Below the trigger it reads nothing but the header. */
    void runIfDue() {
        Header header = session.header();
        boolean automatic = header.policy().autoCompact();
        boolean turnedOverLimit = header.status() != Context.Status.OVER_LIMIT
                && header.tokens() > header.policy().limit();
        if (automatic
                ? session.floorMoved() && budgets().floorExceedsLimit()
                : turnedOverLimit
                        || (session.floorMoved()
                                && header.tokens() > header.policy().limit())) {
            session.loadView(); // The floor may have fallen, and it tells the cause of `over_limit`.
        }
        if (automatic
                && header.setup().hasConversation()
                && !header.work().hasGoal()
                && budgets().atEmergency()) {
            adoptSummary();
        }
        // A cut that goes on takes one slice a command.
        if (header.generation().getCutContinues() ? !session.hasNewGeneration() : automatic) {
            cutInEmergency();
        }
        if (header.activity().getDormant()) {
            return;
        }
        boolean triggered = automatic && Planner.triggerIsDue(session.header(), budgets());
        if ((triggered || (automatic && costIsDue())) && !isServedByAnAncestor()) {
            session.apply(session.planner().atTrigger(triggered ? Reason.THRESHOLD : Reason.COST));
        }
        if (Requests.areWanted(session.header()) && session.requests().goalIsReached()) {
            boolean manual = session.header().work().getGoal().getReason() == Stored.number(Reason.MANUAL);
            session.finishGoal();
            if (manual || automatic) {
                cutInEmergency();
            }
        }
        if (Requests.areWanted(session.header())) {
            requestNextRound();
        }
    }

    /** Once in each pause. */
    void startIdle() {
        session.markIdle();
        if (session.header().policy().autoCompact() && Planner.pauseIsDue(session.header(), budgets())) {
            session.apply(session.planner().atTrigger(Reason.IDLE));
        }
    }

    private boolean costIsDue() {
        return session.header().policy().spending().compactByCost()
                && CostTrigger.of(session.log()).isDue(session.summarizer())
                && Planner.mayStart(session.header(), budgets());
    }

    /** A branch takes a summary of its items that an ancestor has, or waits for one that an ancestor has asked for. */
    private boolean isServedByAnAncestor() {
        return adoptSummary()
                || session.ancestors().stream().anyMatch(ancestor -> ancestor.isSummarizingBeyond(hidden()));
    }

    private boolean adoptSummary() {
        Optional<Checkpoint> ready = session.ancestors().stream()
                .flatMap(ancestor -> ancestor.laterCheckpoint().stream())
                .filter(later -> later.history().summarized() > hidden()
                        && later.history().providerItem() == null)
                .max(Comparator.comparingLong(later -> later.history().summarized()));
        ready.ifPresent(session::adopt);
        return ready.isPresent();
    }

    private long hidden() {
        return session.log().checkpoint().history().hidden();
    }

    void cutInEmergency() {
        Budgets budgets = budgets();
        if ((budgets.atEmergency() && !budgets.floorExceedsLimit())
                || session.header().generation().getCutContinues()) {
            session.apply(session.planner().inEmergency());
        }
    }

    private void requestNextRound() {
        Policy policy = session.header().policy();
        if (budgets().floorExceedsLimit()) {
            session.apply(new Plan.CannotFit());
        } else if (!policy.summarizer().equals(Policy.DROP)) {
            session.requestNextRound();
        } else {
            Optional<StoredGoal> goal = session.requests().goal();
            session.cancelRequests();
            goal.ifPresent(wanted -> {
                Reason reason = Stored.constant(Reason.values(), wanted.getReason());
                session.apply(session.planner().dropping(wanted.getThrough(), reason));
                if (reason == Reason.MANUAL || policy.autoCompact()) {
                    cutInEmergency();
                }
            });
        }
    }

    private Budgets budgets() {
        return Budgets.of(session.log());
    }
}
