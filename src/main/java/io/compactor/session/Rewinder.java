package io.compactor.session;

import io.compactor.records.Reason;
import io.compactor.transcript.Pairing;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;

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

        // The summary of a branch left earlier sits just after the item that that rewind went to.
        History history = ancestor.history();
        History.LeftBranch inherited =
                earlier != null && leadsOn(earlier.after(), branch) ? earlier : history.leftBranch();
        history = history.withLeftBranch(inherited != null && leadsOn(inherited.after(), branch) ? inherited : null);
        History.Bound bound = history.bound();
        if (bound != null && header.model != null && !Objects.equals(bound.model(), header.model)) {
            history = history.boundTo(null);
        }
        if (unfinished != null && (leadsOn(unfinished.after(), branch) || summarize)) {
            left = summarize
                    ? left.plus(unfinished.left()).minus(branch)
                    : unfinished.left().minus(branch);
            want(left, unfinished.summarySoFar(), summarize ? to : unfinished.after());
        } else if (summarize) {
            want(left, earlier == null ? "" : earlier.summary(), to);
        }

        Survey survey = new Survey(log, session.settings.limits(), withOriginals(ancestor), branch);
        header.pairing = pairingAtEnd(survey);
        session.begin(new Layout(survey, history), Checkpoint.Cause.of(Reason.REWIND, Session.sourceOf(ancestor)));
    }

    private void want(Seqs left, String summarySoFar, long after) {
        header.work.branchGoal = left.isEmpty() ? null : new Work.BranchGoal(left, summarySoFar, after);
    }

    private static boolean leadsOn(long seq, Seqs branch) {
        return (seq == 0 || branch.contains(seq)) && seq < branch.last();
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
            History history = candidate.history();
            boolean onBranch =
                    leadsOn(history.hidden(), branch) && (history.seen() == 0 || branch.contains(history.seen()));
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
        return one.summarized() > other.summarized()
                || (one.summarized() == other.summarized() && one.bound() != null && one.hidden() > other.hidden());
    }

    /** What was clipped or cleared to make room may well fit the shorter branch. */
    private static Checkpoint withOriginals(Checkpoint base) {
        return new Checkpoint(
                base.generation(),
                base.cause(),
                base.createdAt(),
                base.tokensBefore(),
                base.tokensAfter(),
                base.branch(),
                base.lastSeq(),
                base.history(),
                base.kept(),
                new TreeMap<>(),
                base.message());
    }

    private Pairing.State pairingAtEnd(Survey survey) {
        List<Pairing.Open> open = new ArrayList<>();
        for (long seq : survey.base.history().openCalls()) {
            log.entry(seq).facts().calls().forEach(call -> open.add(new Pairing.Open(call, seq)));
        }
        Pairing pairing = new Pairing(header.format, new Pairing.State(open, false));
        survey.tail.forEach(entry -> pairing.next(entry.seq(), entry.facts()));
        return pairing.state();
    }
}
