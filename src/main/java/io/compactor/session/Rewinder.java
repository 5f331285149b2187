package io.compactor.session;

import io.compactor.records.Reason;
import io.compactor.transcript.Call;
import io.compactor.transcript.Facts;
import io.compactor.transcript.Pairing;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Continues a session from an earlier item, on any branch. Nothing is erased. */
final class Rewinder {
    private final Session session;
    private final Header header;
    private final Log log;

    Rewinder(Session session) {
        this.session = session;
        this.header = session.header;
        this.log = session.log;
    }

    void rewind(long to, boolean summarize) {
        Entry target = to == 0 ? null : log.entry(to);
        Seqs branch =
                target == null ? Seqs.NONE : log.checkpoint(target.generation()).branchTo(to);
        Seqs left = log.branch().minus(branch);
        History.LeftBranch earlier = log.checkpoint().history().leftBranch();
        Work.BranchGoal unfinished = header.work.branchGoal;
        Checkpoint ancestor = target == null ? Checkpoint.START : ancestor(target, branch);

        header.work.cancel();
        header.meter.forgetReports();
        header.headSeq = to;
        header.group = target == null ? 0 : target.group();
        header.request = target == null ? 0 : target.request();
        header.turns = Header.LONG_AGO;

        History history = ancestor.history()
                .withLeftBranch(Stream.of(earlier, ancestor.history().leftBranch())
                        .filter(summary -> summary != null && summary.holdsOn(branch))
                        .findFirst()
                        .orElse(null));
        History.Bound bound = history.bound();
        if (bound != null && header.model != null && !Objects.equals(bound.model(), header.model)) {
            history = history.boundTo(null);
        }
        if (summarize) {
            header.work.branchGoal = unfinished == null
                    ? branchGoal(left, earlier, to, branch)
                    : branchGoal(left.plus(unfinished.left()).minus(branch), unfinished.soFar(), to, branch);
        } else if (unfinished != null
                && unfinished.soFar().holdsOn(branch)
                && !unfinished.left().meets(branch)) {
            header.work.branchGoal = unfinished;
        }

        Survey survey = new Survey(log, session.settings.limits(), withOriginals(ancestor), branch);
        survey.requireWhole();
        header.pairing = pairingAtEnd(survey);
        session.begin(
                new Layout(survey, new HistoryWriter(survey).withoutOldSecrets(history)),
                Checkpoint.Cause.of(Reason.REWIND, Session.sourceOf(ancestor)));
    }

    /** A new branch summary builds on the earlier one, unless the session has returned to what that tells of. */
    private static Work.@Nullable BranchGoal branchGoal(
            Seqs wanted, History.@Nullable LeftBranch earlier, long to, Seqs branch) {

        History.LeftBranch start = earlier != null && !earlier.of().meets(branch)
                ? new History.LeftBranch(earlier.summary(), to, earlier.of())
                : new History.LeftBranch("", to, Seqs.NONE);
        return wanted.isEmpty() ? null : new Work.BranchGoal(wanted, start);
    }

    /**
     * Of the checkpoints that know only of the target's ancestors, the one that has summarized most, and the newest of
     * those. None from before the target's own generation can be better than that one.
     */
    private Checkpoint ancestor(Entry target, Seqs branch) {
        Checkpoint best = null;
        for (long generation = header.generation; generation > 0; generation--) {
            if (best != null && generation < target.generation()) {
                break;
            }
            Checkpoint candidate = log.checkpoint(generation);
            generation = candidate.viewOf();
            History history = candidate.history();
            boolean onBranch =
                    branch.leadsOnFrom(history.hidden()) && (history.seen() == 0 || branch.contains(history.seen()));
            if (onBranch && cutHolds(history.hidden(), branch) && (best == null || isAhead(history, best.history()))) {
                best = candidate;
            }
        }
        return best == null ? Checkpoint.START : best;
    }

    /** On another branch, the item after a cut may be a result for the group before it. */
    private boolean cutHolds(long cut, Seqs branch) {
        return cut == 0 || log.entry(branch.after(cut)).startsGroup();
    }

    private static boolean isAhead(History one, History other) {
        if (one.summarized() != other.summarized()) {
            return one.summarized() > other.summarized();
        }
        return one.bound() != null && (one.hidden() > other.hidden() || other.bound() == null);
    }

    /** What was clipped or cleared to make room may well fit the shorter branch. */
    private static Checkpoint withOriginals(Checkpoint base) {
        return new Checkpoint(
                base.generation(),
                base.viewOf(),
                base.cause(),
                base.createdAt(),
                base.tokensBefore(),
                base.tokensAfter(),
                base.branch(),
                base.lastSeq(),
                base.history(),
                base.kept(),
                new TreeMap<>(),
                base.message(),
                base.note());
    }

    private Pairing.State pairingAtEnd(Survey survey) {
        List<Pairing.Open> open = new ArrayList<>();
        for (long seq : survey.base.history().openCalls()) {
            Facts facts = log.entry(seq).facts();
            facts.calls().forEach(call -> open.add(new Pairing.Open(call, seq)));
            facts.details().running().forEach(id -> open.add(new Pairing.Open(new Call(id, "", "", true), seq)));
        }
        Pairing pairing = new Pairing(header.format, new Pairing.State(open, false));
        survey.tail.forEach(entry -> pairing.next(entry.seq(), entry.facts()));
        return pairing.state();
    }
}
