package io.compactor.session.machine;

import io.compactor.records.Refusal;
import io.compactor.session.copy.Cut;
import io.compactor.session.plan.HistoryWriter;
import io.compactor.session.plan.Layout;
import io.compactor.session.plan.LoadedView;
import io.compactor.session.plan.Plan;
import io.compactor.session.plan.Planner;
import io.compactor.session.state.Appender;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.History;
import io.compactor.session.state.Log;
import io.compactor.session.state.Pins;
import io.compactor.session.state.Seqs;
import io.compactor.session.state.Size;
import io.compactor.session.store.Stored;
import io.compactor.session.store.StoredItems;
import io.compactor.session.store.proto.StoredSeqs;
import io.compactor.session.store.proto.StoredView;
import io.compactor.transcript.Item;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gives a session that is being imported one checkpoint of its original. The sender's figures are all checked. Throws {@link Refusal}. */
final class CutReplay {
    /** The originals of what a view shows shortened are read one at a time, up to this many times the size of a view. */
    private static final int MOST_READ = 4;

    private final Session session;
    private final Log log;
    private final Cut cut;

    enum Outcome {
        DONE,
        /** The view that was asked for could not be given, so later thinking answers another prefix. */
        INEXACT,
        /** The tail is too large for one command, and a slice of it is hidden. */
        UNFINISHED
    }

    CutReplay(Session session, Cut cut) {
        this.session = session;
        this.log = session.log();
        this.cut = cut;
    }

    Outcome apply() {
        Long to = cut.rewindTo();
        if (to != null && to != log.header().counts().getHeadSeq()) {
            require(to >= 0 && to <= log.header().counts().getLastSeq(), "rewind_to");
            session.rewind(new Rewinder(log, to, false));
        }
        requireOnBranch(cut.summarizedThrough(), "summarized_through");
        requireOnBranch(cut.hiddenThrough(), "hidden_through");
        require(
                cut.seenThrough() >= 0
                        && cut.seenThrough() <= log.header().counts().getLastSeq(),
                "seen_through");
        LoadedView view = session.loadView();
        if (view.isPartial() && cut.hiddenThrough() >= lastGroupOf(view)) {
            long generation = log.header().generation().getNumber();
            session.apply(new Planner(view).inEmergency());
            if (log.header().generation().getNumber() == generation) {
                view.requireWhole();
            }
            return Outcome.UNFINISHED;
        }
        Layout layout = new Layout(view, history(view));
        session.apply(new Plan.Hide(layout, Checkpoint.Cause.of(cut.reason(), cut.source())));
        session.withhold(Seqs.of(layout.keptSeqs().stream()
                .filter(seq -> seq > view.history().summarized() && seq <= cut.summarizedThrough())
                .filter(seq -> log.entry(seq).role().instructs())
                .toList()));
        return cut.view() == null || show(cut.view(), view) ? Outcome.DONE : Outcome.INEXACT;
    }

    private static long lastGroupOf(LoadedView view) {
        return view.tail().get(view.tail().size() - 1).group();
    }

    private History history(LoadedView view) {
        return new HistoryWriter(view)
                .summarize(cut.summarizedThrough(), cut.summary(), cut.hiddenThrough())
                .having(cut.seenThrough())
                .withLeftBranch(leftBranch())
                .withProviderItem(providerItem());
    }

    private History.@Nullable LeftBranch leftBranch() {
        Cut.LeftBranch left = cut.leftBranch();
        if (left == null) {
            return null;
        }
        requireOnBranch(left.after(), "left_branch.after");
        long end = 0;
        long lastSeq = log.header().counts().getLastSeq();
        require(left.of().size() % 2 == 0, "left_branch.of");
        for (int i = 0; i < left.of().size(); i += 2) {
            long first = left.of().get(i);
            long more = left.of().get(i + 1);
            require(first > end && first <= lastSeq && more >= 0 && more <= lastSeq - first, "left_branch.of");
            end = first + more;
        }
        Seqs of = Seqs.NONE.plus(
                Seqs.of(StoredSeqs.newBuilder().addAllRuns(left.of()).build()));
        return new History.LeftBranch(left.summary(), left.after(), of);
    }

    /** Only the model that wrote it can read it. */
    private History.@Nullable ProviderItem providerItem() {
        Cut.ProviderItem given = cut.providerItem();
        String model = log.header().model();
        if (given == null || (model != null && !model.equals(given.model()))) {
            return null;
        }
        requireOnBranch(given.seq(), "provider_item.seq");
        Item item = read(given.item());
        Role role = item != null
                ? item.facts().role()
                : given.seq() == 0 ? null : log.entry(given.seq()).role();
        require(role == Role.COMPACTION, "provider_item");
        return new History.ProviderItem(given.model(), given.seq(), item);
    }

    /** Puts the original's view in place of the one that was just laid out, unless that would break a pin. */
    private boolean show(Cut.View given, LoadedView view) {
        Checkpoint laidOut = log.checkpoint();
        History history = laidOut.history();
        List<Long> kept = given.kept();
        if (kept == null
                || history.hidden() != cut.hiddenThrough()
                || (history.providerItem() == null) != (cut.providerItem() == null)) {
            return false;
        }
        Seqs branch = log.branch();
        Set<Long> keeps = new HashSet<>(kept);
        require(
                keeps.size() == kept.size()
                        && kept.stream().allMatch(seq -> seq <= history.hidden() && branch.contains(seq)),
                "view.kept");
        Pins pins = log.pins();
        if (laidOut.kept().stream().anyMatch(seq -> !keeps.contains(seq) && pins.require(log.entry(seq)))) {
            return false;
        }
        Map<Long, Item> variants = new HashMap<>();
        for (Cut.Variant variant : Objects.requireNonNullElse(given.variants(), List.<Cut.Variant>of())) {
            require(branch.contains(variant.seq()), "view.variants");
            if (variant.seq() > history.hidden() || keeps.contains(variant.seq())) {
                variants.put(variant.seq(), Objects.requireNonNull(read(variant.item())));
            }
        }

        // The size is corrected item by item, since the tail may be too large to be read.
        Size size = log.header().size();
        Set<Long> touched = new HashSet<>(keeps);
        List.of(laidOut.kept(), laidOut.variants().keySet(), variants.keySet()).forEach(touched::addAll);
        Map<Long, Entry> shown = new HashMap<>();
        long bytes = 0;
        for (long seq : touched) {
            Entry entry = log.entry(seq);
            Item variant = variants.get(seq);
            bytes += entry.bytes();
            if ((variant != null && pins.require(entry))
                    || bytes > MOST_READ * log.limits().maxViewBytes()) {
                return false;
            }
            if (seq > history.hidden() || laidOut.kept().contains(seq)) {
                size = size.minus(view.size(log.shown(laidOut, seq)));
            }
            if (variant != null) {
                entry = entry.showing(variant);
                shown.put(seq, entry);
            }
            size = seq > history.hidden() || keeps.contains(seq) ? size.plus(view.size(entry)) : size;
        }
        Item message = read(given.message());
        Item note = read(given.note());
        if (history.providerItem() == null) {
            size = size.minus(sizeOf(laidOut.message())).plus(sizeOf(message));
        }

        StoredView.Builder stored = laidOut.view().toBuilder()
                .clearKept()
                .clearVariants()
                .clearMessage()
                .clearNote();
        shown.keySet().forEach(seq -> stored.putVariants(seq, laidOut.generation()));
        Stored.ifPresent(message, item -> stored.setMessage(StoredItems.stored(item)));
        Stored.ifPresent(note, item -> stored.setNote(StoredItems.stored(item)));
        session.showInstead(stored.addAllKept(kept), shown.values(), size);
        return true;
    }

    private static Size sizeOf(@Nullable Item item) {
        return item == null ? Size.ZERO : Size.of(item, false);
    }

    private @Nullable Item read(@Nullable RawJson json) {
        return json == null
                ? null
                : Appender.read(
                                log.header().format(),
                                List.of(json),
                                List.of(json.tree()),
                                "checkpoint",
                                "the session's")
                        .get(0);
    }

    private void requireOnBranch(long seq, String field) {
        require(seq == 0 || log.branch().contains(seq), field);
    }

    private static void require(boolean holds, String field) {
        if (!holds) {
            throw new Refusal(Refusal.Code.UNKNOWN_SEQ, "`checkpoint." + field + "` does not fit the items before it");
        }
    }
}
