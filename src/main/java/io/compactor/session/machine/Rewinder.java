package io.compactor.session.machine;

import io.compactor.records.Reason;
import io.compactor.session.plan.HistoryWriter;
import io.compactor.session.plan.Layout;
import io.compactor.session.plan.LoadedView;
import io.compactor.session.plan.Plan;
import io.compactor.session.rounds.Requests;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.History;
import io.compactor.session.state.Log;
import io.compactor.session.state.Seqs;
import io.compactor.session.store.StoredItems;
import io.compactor.session.store.proto.StoredBranchGoal;
import io.compactor.session.store.proto.StoredCounts;
import io.compactor.session.store.proto.StoredPairing;
import io.compactor.session.store.proto.StoredWork;
import io.compactor.transcript.Call;
import io.compactor.transcript.Facts;
import io.compactor.transcript.Pairing;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out how a session continues from an earlier item, on any branch. Nothing is erased. */
final class Rewinder {
    private final Log log;
    private final Header header;
    private final long to;
    private final boolean summarize;
    private final @Nullable Entry target;
    private final Seqs branch;
    private final History.@Nullable LeftBranch earlier;

    Rewinder(Log log, long to, boolean summarize) {
        this.log = log;
        this.header = log.header();
        this.to = to;
        this.summarize = summarize;
        this.target = to == 0 ? null : log.entry(to);
        this.branch =
                target == null ? Seqs.NONE : log.checkpoint(target.generation()).branchTo(to);
        this.earlier = log.checkpoint().history().leftBranch();
    }

    StoredCounts.Builder counts() {
        return header.counts().toBuilder()
                .setMeter(header.meter().withoutReports().stored())
                .setHeadSeq(to)
                .setGroup(target == null ? 0 : target.group())
                .setRequest(target == null ? 0 : target.request())
                .setTurns(Header.LONG_AGO);
    }

    /** No request stays out. An unfinished summary of another branch is still wanted if it is still true. */
    StoredWork.Builder work() {
        StoredWork.Builder work = Requests.cancelled(header.work());
        StoredBranchGoal unfinished = header.work().getBranchGoal();
        Seqs unsummarized = Seqs.of(unfinished.getLeft());
        History.LeftBranch soFar =
                header.work().hasBranchGoal() ? History.LeftBranch.from(unfinished.getSoFar()) : earlier;
        if (!summarize) {
            boolean holds = header.work().hasBranchGoal()
                    && soFar != null
                    && soFar.holdsOn(branch)
                    && !unsummarized.meets(branch);
            return holds ? work.setBranchGoal(unfinished) : work;
        }
        // A new branch summary builds on the earlier one, unless the session has returned to what that tells of.
        History.LeftBranch start = soFar != null && !soFar.of().meets(branch)
                ? new History.LeftBranch(soFar.summary(), to, soFar.of())
                : new History.LeftBranch("", to, Seqs.NONE);
        Seqs wanted = log.branch().plus(unsummarized).minus(branch);
        return wanted.isEmpty()
                ? work
                : work.setBranchGoal(
                        StoredBranchGoal.newBuilder().setLeft(wanted.stored()).setSoFar(start.stored()));
    }

    /** The view of the target's branch. The log's header must have the new {@link #counts} by now. */
    Plan.Hide plan() {
        Checkpoint ancestor = target == null ? Checkpoint.START : ancestor(target);
        History history = ancestor.history()
                .withLeftBranch(Stream.of(earlier, ancestor.history().leftBranch())
                        .filter(summary -> summary != null && summary.holdsOn(branch))
                        .findFirst()
                        .orElse(null));
        History.ProviderItem providerItem = history.providerItem();
        if (providerItem != null && header.model() != null && !Objects.equals(providerItem.model(), header.model())) {
            history = history.withProviderItem(null);
        }
        LoadedView view = new LoadedView(log, ancestor.withOriginals(), branch);
        view.requireWhole();
        return new Plan.Hide(
                new Layout(view, new HistoryWriter(view).withoutOldSecrets(history)),
                Checkpoint.Cause.of(Reason.REWIND, ancestor.textSource()));
    }

    /**
     * Of the checkpoints that know only of the target's ancestors, the one that has summarized most, and the newest of
     * those. None from before the target's own generation can be better than that one.
     */
    private Checkpoint ancestor(Entry target) {
        Checkpoint best = null;
        for (long generation = header.generation().getNumber(); generation > 0; generation--) {
            if (best != null && generation < target.generation()) {
                break;
            }
            Checkpoint candidate = log.checkpoint(generation);
            generation = candidate.viewOf();
            History history = candidate.history();
            boolean onBranch =
                    branch.leadsOnFrom(history.hidden()) && (history.seen() == 0 || branch.contains(history.seen()));
            if (onBranch && cutHolds(history.hidden()) && (best == null || isAhead(history, best.history()))) {
                best = candidate;
            }
        }
        return best == null ? Checkpoint.START : best;
    }

    /** On another branch, the item after a cut may be a result for the group before it. */
    private boolean cutHolds(long cut) {
        return cut == 0 || log.entry(branch.after(cut)).startsGroup();
    }

    private static boolean isAhead(History one, History other) {
        if (one.summarized() != other.summarized()) {
            return one.summarized() > other.summarized();
        }
        return one.providerItem() != null && (one.hidden() > other.hidden() || other.providerItem() == null);
    }

    /** The calls that are open at the end of the view. */
    static StoredPairing pairing(LoadedView view, Header header) {
        List<Pairing.Open> open = new ArrayList<>();
        for (long seq : view.history().openCalls()) {
            Facts facts = view.log().entry(seq).facts();
            facts.calls().forEach(call -> open.add(new Pairing.Open(call, seq)));
            facts.details().running().forEach(id -> open.add(new Pairing.Open(new Call(id, "", "", true), seq)));
        }
        Pairing pairing = new Pairing(header.format(), new Pairing.State(open, false));
        view.tail().forEach(entry -> pairing.next(entry.seq(), entry.facts()));
        return StoredItems.stored(pairing.state(), header.counts().getPairing());
    }
}
