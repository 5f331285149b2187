package io.compactor.session.plan;

import io.compactor.Internal;
import io.compactor.records.Policy;
import io.compactor.session.CheckpointMessage;
import io.compactor.session.state.Entry;
import io.compactor.session.state.History;
import io.compactor.session.state.Log;
import io.compactor.session.state.Pins;
import io.compactor.session.state.PreparedHistories;
import io.compactor.session.state.Seqs;
import io.compactor.session.store.proto.StoredGoal;
import io.compactor.summary.Digest;
import io.compactor.summary.Passage;
import io.compactor.summary.References;
import io.compactor.summary.text.Secrets;
import io.compactor.transcript.Tokens;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Moves the cursors of a loaded view, and writes the text that code contributes: the digest and the references. */
@Internal
public final class HistoryWriter {
    /** A digest has room for recent items only, so it reads no more than this much, however far behind it is. */
    private static final int DIGEST_ITEMS = 600;

    private static final int DIGEST_BYTES = 4 << 20;
    private static final int LEAST_DIGEST = 24;
    /** How much newly hidden text is searched for references in one command. */
    private static final int REFERENCE_BYTES = 32 << 20;

    private final LoadedView view;
    private final Log log;

    public HistoryWriter(LoadedView view) {
        this.view = view;
        this.log = view.log;
    }

    /** The summary that the next one builds on: the session's own, or the one that the session began with. */
    public static String summarySoFar(Log log, History history, Seqs branch) {
        return history.summary().isEmpty()
                ? seed(log, history, branch).map(CheckpointMessage::prose).orElse("")
                : history.summary();
    }

    private static Optional<CheckpointMessage> seed(Log log, History history, Seqs branch) {
        long seq = log.header().counts().getSeed();
        return seq > history.summarized() && branch.contains(seq)
                ? CheckpointMessage.in(log.passage(log.entry(seq)).parts())
                : Optional.empty();
    }

    /** Hides up to {@code cut} at once, with a digest for what the summary does not cover. */
    public History hide(long cut) {
        History history = hiding(cut);
        boolean seedHidden = log.header().counts().getSeed() <= history.hidden();
        String summary = seedHidden ? summarySoFar(log, history, view.branch) : history.summary();
        return digested(history.withSummary(history.summarized(), summary));
    }

    /** Takes a summary of everything up to {@code through}, and hides at least that much. */
    public History summarize(long through, String summary) {
        return summarize(through, summary, through);
    }

    /** The same, but hides up to {@code cut} if that is more, with a digest for the difference. */
    public History summarize(long through, String summary, long cut) {
        History history = hiding(view.cutAtOrAfter(Math.max(through, cut))).withSummary(through, summary);
        return digested(
                new StateWriter(view).withNominated(history, view.history().summarized()));
    }

    /** Does now what a cut at or beyond the session's goal will need. Returns whether there is such a goal. */
    public boolean prepareGoal(PreparedHistories prepared) {
        Optional<AtGoal> goal = goalWithin(Long.MAX_VALUE);
        goal.ifPresent(inputs -> prepared.add(inputs, () -> atGoal(inputs)));
        return goal.isPresent();
    }

    /** A cut beyond the goal goes there first, since that step does not depend on what came after the goal was set. */
    private History hiding(long cut) {
        History from = goalWithin(cut)
                .filter(goal -> !secretsMayCross(goal, cut))
                .map(inputs -> log.prepared().take(inputs, () -> atGoal(inputs)))
                .orElseGet(() -> withoutOldSecrets(view.history()));
        return advanced(from, cut, Long.MAX_VALUE);
    }

    /** One step masks a secret wherever its items repeat it. What another step has read, it would leave bare. */
    private boolean secretsMayCross(AtGoal goal, long cut) {
        Seqs apart = cut == goal.cut
                ? view.branch.between(goal.branch.last(), Long.MAX_VALUE)
                : view.branch
                        .between(view.history().hidden(), Long.MAX_VALUE)
                        .plus(Seqs.of(view.history().openCalls()));
        return Secrets.areShownBy(newestEntries(apart, Integer.MAX_VALUE, REFERENCE_BYTES).stream()
                .map(log::passage)
                .toList());
    }

    /** All that {@link #atGoal} depends on, beside items, which never change. */
    private record AtGoal(
            String sessionId,
            long incarnation,
            long generation,
            Set<Long> shortened,
            Seqs branch,
            long cut,
            Pins pins,
            Policy policy,
            int stateTokens) {}

    private Optional<AtGoal> goalWithin(long cut) {
        StoredGoal goal = view.header.work().getGoal();
        if (goal.getThrough() <= view.history().hidden()
                || goal.getThrough() > cut
                || !view.branch.contains(goal.getHeadSeq())
                || view.history().referencesMayHoldSecrets()) {
            return Optional.empty();
        }
        return Optional.of(new AtGoal(
                log.sessionId(),
                view.header.setup().getIncarnation(),
                view.base.generation(),
                view.base.variants().keySet(),
                view.branch.between(0, goal.getHeadSeq()),
                goal.getThrough(),
                view.pins(),
                view.header.policy(),
                view.budgets.storedState));
    }

    private History atGoal(AtGoal goal) {
        return advanced(view.history(), goal.cut, goal.branch.last());
    }

    /** Moves the second cursor on to {@code cut}, and notes what that hides. The tail counts up to {@code lastSeq}. */
    private History advanced(History from, long cut, long lastSeq) {
        History history = view.hiding(cut).withNotesOf(from);
        if (history.hidden() > from.hidden() && log.header().policy().referenceTokens() > 0) {
            Seqs hidden = view.branch.between(from.hidden(), cut);
            history = withReferences(
                    history,
                    referencesBefore(from, cut),
                    newest(hidden, Integer.MAX_VALUE, REFERENCE_BYTES),
                    shownWhole(cut).between(0, lastSeq));
        }
        return new StateWriter(view).caughtUp(history, from.openCalls());
    }

    /** The history's own, or those of the message that the session began with, once a cut hides that. */
    private References referencesBefore(History history, long cut) {
        References own = history.references();
        long seed = log.header().counts().getSeed();
        return seed > history.hidden() && seed <= cut && own.ranked().isEmpty()
                ? seed(log, history, view.branch)
                        .map(message -> References.parse(message.references()))
                        .orElse(own)
                : own;
    }

    /** Makes a list that 0.1.0 wrote again from its items, since only they show which of its names are secrets. */
    public History withoutOldSecrets(History history) {
        if (!history.referencesMayHoldSecrets()) {
            return history;
        }
        Seqs noted = view.branch.between(0, Math.max(history.hidden(), history.seen()));
        References inherited = seed(log, History.NONE, noted)
                .map(message -> References.parse(message.references()))
                .orElse(References.NONE);
        return withReferences(
                history, inherited, newest(noted, Integer.MAX_VALUE, REFERENCE_BYTES), shownWhole(history.hidden()));
    }

    /** Adds the references of the results up to {@code cut}, which are about to be cleared. */
    History noteResults(long cut) {
        History base = withoutOldSecrets(view.base.history());
        List<Passage> results = view.tailThrough(cut).stream()
                .filter(entry -> !view.base.variants().containsKey(entry.seq()))
                .filter(entry -> !entry.facts().results().isEmpty())
                .map(log::passage)
                .toList();
        return withReferences(base, base.references(), results, shownWhole(cut)).having(cut);
    }

    /** Adds the references of the items of the tail that {@code clipped} is the first to clip. */
    History noteClipped(Layout clipped) {
        History history = withoutOldSecrets(clipped.history());
        List<Long> fresh = clipped.newVariants().tailMap(history.hidden() + 1).keySet().stream()
                .filter(seq -> !view.base.variants().containsKey(seq))
                .toList();
        if (fresh.isEmpty() || log.header().policy().referenceTokens() == 0) {
            return clipped.history();
        }
        List<Passage> leaving = newest(Seqs.of(fresh), Integer.MAX_VALUE, REFERENCE_BYTES);
        return withReferences(
                        history,
                        history.references(),
                        leaving,
                        shownWhole(history.hidden()).minus(Seqs.of(fresh)))
                .having(fresh.get(fresh.size() - 1));
    }

    /** The tail after {@code cut} without its shortened items, which do not count as showing their names. */
    private Seqs shownWhole(long cut) {
        return view.branch
                .between(cut, Long.MAX_VALUE)
                .minus(Seqs.of(List.copyOf(view.base.variants().keySet())));
    }

    private History withReferences(History history, References earlier, List<Passage> leaving, Seqs staying) {
        List<Passage> tail = newest(staying, DIGEST_ITEMS, DIGEST_BYTES);
        return history.withReferences(
                earlier.with(leaving, tail, log.header().policy().mostReferenceTokens()));
    }

    private History digested(History history) {
        Seqs span = view.branch.between(history.summarized(), history.hidden());
        if (span.isEmpty()) {
            return history.withDigest("");
        }
        return history.withDigest(digest("", span, view.budgets.summary));
    }

    /** A digest of the newest items of {@code span}, smaller than they are. */
    public String digest(String previous, Seqs span, int maxTokens) {
        List<Entry> entries = newestEntries(span, DIGEST_ITEMS, DIGEST_BYTES);
        long tokens = Tokens.of(previous)
                + entries.stream().mapToLong(entry -> entry.facts().tokens()).sum() / 2;
        List<Passage> passages = entries.stream().map(log::passage).toList();
        return Digest.of(previous, passages, (int) Math.min(maxTokens, Math.max(LEAST_DIGEST, tokens)));
    }

    /** Leaves out the instructions that stay in the context, whose names need no place in the list. */
    private List<Passage> newest(Seqs seqs, int items, long bytes) {
        return newestEntries(seqs, items, bytes).stream()
                .filter(entry -> !(entry.role().instructs() && view.pins().require(entry)))
                .map(log::passage)
                .toList();
    }

    /** In order, and without the message that the session began with, which is its summary. */
    private List<Entry> newestEntries(Seqs seqs, int items, long bytes) {
        List<Entry> entries = new ArrayList<>();
        long left = bytes;
        for (long seq = seqs.last(); seq != 0 && entries.size() < items && left > 0; seq = seqs.before(seq)) {
            if (seq != log.header().counts().getSeed()) {
                Entry entry = log.entry(seq);
                entries.add(entry);
                left -= Math.min(entry.bytes(), bytes / 8);
            }
        }
        Collections.reverse(entries);
        return entries;
    }
}
