package io.compactor.session.plan;

import io.compactor.Internal;
import io.compactor.records.Policy;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.History;
import io.compactor.session.state.Size;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredDraft;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Chooses the cut for one view under its policy. It changes nothing, and asks no model. */
@Internal
public final class Planner {
    private final LoadedView view;
    private final Header header;
    private final Budgets budgets;

    public Planner(LoadedView view) {
        this.view = view;
        this.header = view.header;
        this.budgets = view.budgets;
    }

    /** Whether {@link #atTrigger} is worth loading the view for. It reads only the header. */
    public static boolean triggerIsDue(Header header, Budgets budgets) {
        return budgets.atTrigger() && mayStart(header, budgets);
    }

    /** The same for a pause, in which a context above the target is compacted. */
    public static boolean pauseIsDue(Header header, Budgets budgets) {
        return !budgets.atTarget(header.size()) && mayStart(header, budgets);
    }

    /** What every trigger asks for. */
    public static boolean mayStart(Header header, Budgets budgets) {
        return !header.work().hasGoal()
                && !header.generation().getSummaryPending()
                && !budgets.floorExceedsLimit()
                && header.counts().getTurns() >= header.policy().minTurnsBetween()
                && budgets.weight(header.size()) >= header.counts().getReplanAt();
    }

    /** Clears if that is enough, and otherwise asks for a summary if it wins what the policy asks for. */
    public Plan atTrigger() {
        return atTrigger(Reason.THRESHOLD);
    }

    public Plan atTrigger(Reason reason) {
        if (budgets.floorExceedsLimit()) {
            return new Plan.CannotFit();
        }
        long cut = view.cut();
        return clearing(cut, reason).orElseGet(() -> {
            if (foldsAnything(cut) && budgets.reclaims(expectedSize(cut))) {
                return new Plan.Summarize(cut, reason, null);
            }
            // Only growth can change the answer, unless a large last group is about to become foldable.
            boolean awaitsGrowth = view.weight(view.tailAfter(cut)) <= Math.max(budgets.recent, step());
            return awaitsGrowth ? new Plan.Nothing(budgets.weight(header.size()) + step()) : nothing();
        });
    }

    /** Makes the view fit at once: by clearing, or by a digest, and by clipping last. */
    public Plan inEmergency() {
        if (budgets.floorExceedsLimit()) {
            return new Plan.CannotFit();
        }
        long cut = view.cut();
        return (header.work().hasGoal() ? Optional.<Plan>empty() : clearing(cut, Reason.THRESHOLD))
                .orElseGet(() -> hiding(cut));
    }

    /** For a {@code compact} event, which goes by no watermark. */
    public Plan onRequest(@Nullable String instructions) {
        if (budgets.floorExceedsLimit()) {
            return new Plan.CannotFit();
        }
        long cut = view.cut();
        if (!view.isPartial() && foldsAnything(cut)) {
            return new Plan.Summarize(cut, Reason.MANUAL, instructions);
        }
        return budgets.atEmergency() ? inEmergency() : nothing();
    }

    /** Reaches a goal with no summary at all, as the summarizer {@code drop} does. */
    public Plan.Hide dropping(long through, Reason reason) {
        History history = view.history();
        History dropped = new HistoryWriter(view).summarize(Math.max(through, history.hidden()), history.summary());
        return new Plan.Hide(new Layout(view, dropped), Checkpoint.Cause.of(reason, Source.NONE));
    }

    /** Keeps the history, for a change that concerns only what stays around it. */
    public Plan.Hide layingOutAgain(Reason reason) {
        History history = new HistoryWriter(view).withoutOldSecrets(view.history());
        return new Plan.Hide(new Layout(view, history), Checkpoint.Cause.of(reason, view.base.textSource()));
    }

    /** A provider's compaction {@code item} stands for all before its group. Without one, the digest does again. */
    public Plan.Hide followingProvider(@Nullable Entry item) {
        History history = item == null
                ? view.history().withProviderItem(null)
                : new HistoryWriter(view)
                        .hide(view.branch.before(item.group()))
                        .having(item.seq())
                        .withProviderItem(new History.ProviderItem(header.model(), item.seq(), null));
        return new Plan.Hide(
                new Layout(view, history),
                Checkpoint.Cause.of(Reason.PROVIDER, item == null ? Source.LOCAL : Source.PROVIDER));
    }

    /** The history with a draft as its summary, and with the rules that any of its rounds has nominated. */
    public History showing(StoredDraft draft, long cut) {
        String quoting = draft.getNominatedList().stream()
                .map(rule -> "\n> " + rule)
                .collect(Collectors.joining("", draft.getSummary(), ""));
        return new HistoryWriter(view)
                .summarize(draft.getThrough(), quoting, cut)
                .withSummary(draft.getThrough(), draft.getSummary())
                .having(draft.getSeen());
    }

    private Plan hiding(long cut) {
        History history = view.history();
        Source source = view.base.textSource();
        boolean drops = header.policy().summarizer().equals(Policy.DROP);
        if (foldsAnything(cut) && !drops && header.work().hasDraft()) {
            // The prompt cache is lost anyway, so what the rounds have written so far shows now.
            StoredDraft draft = header.work().getDraft();
            history = showing(draft, cut);
            source = history.summaryPending() ? Source.LOCAL : Stored.constant(Source.values(), draft.getSource());
        } else if (foldsAnything(cut)) {
            HistoryWriter writer = new HistoryWriter(view);
            history = drops ? writer.summarize(cut, history.summary()) : writer.hide(cut);
            source = drops ? Source.NONE : Source.LOCAL;
        }
        Layout layout = new Layout(view, history);
        if (budgets.atEmergency(layout.sizeForAnyModel())) {
            layout = new Layout(view, new HistoryWriter(view).noteClipped(layout.clipped())).clipped();
        }
        return budgets.isWorthAGeneration(layout.sizeForAnyModel())
                ? new Plan.Hide(layout, Checkpoint.Cause.of(Reason.EMERGENCY, source))
                : nothing();
    }

    private Plan nothing() {
        return new Plan.Nothing(header.counts().getReplanAt());
    }

    private long step() {
        return header.policy().triggerTokens() / 100;
    }

    /** The view after a summary as long as it may be. */
    private Size expectedSize(long cut) {
        Layout layout = view.sketch(cut);

        long text = header.policy().summarizer().equals(Policy.DROP) ? 0 : budgets.summary;
        long longest = layout.longestMessage(text);
        long growth = Math.min(longest - layout.messageSize().tokens(), view.weight(view.tailThrough(cut)) / 2);
        return layout.size().plus(new Size(growth, growth, 4 * growth));
    }

    /** Whether a cut takes more out of the view than the message that marks it would add. */
    private boolean foldsAnything(long cut) {
        List<Entry> hidden = view.tailThrough(cut);
        if (hidden.isEmpty()) {
            return false;
        }
        Layout layout = view.sketch(cut);
        Size after = layout.size().minus(view.base.history().providerItem() == null ? Size.ZERO : layout.messageSize());
        if (2 * budgets.weight(after) < view.weight(view.tail)) {
            return true; // The usual case, which needs no second layout.
        }
        Layout uncut = view.sketch(view.history().hidden());
        return after.tokens() < uncut.size().tokens() || budgets.weight(after) < budgets.weight(uncut.size());
    }

    /** Clears old tool outputs, if the policy allows it and that alone reaches the target. */
    private Optional<Plan> clearing(long cut, Reason reason) {
        if (!header.policy().clearToolOutputs()) {
            return Optional.empty();
        }
        Size bare = Layout.sketch(view, view.history()).clearedThrough(cut).size();
        if (!budgets.atTarget(bare) || !budgets.reclaims(bare)) {
            return Optional.empty();
        }
        History noted = new HistoryWriter(view).noteResults(cut);
        Layout layout = new Layout(view, noted).clearedThrough(cut);
        if (!budgets.atTarget(layout.size())) {
            layout = Layout.sketch(view, noted).clearedThrough(cut);
        }
        return budgets.atTarget(layout.size()) ? Optional.of(new Plan.Clear(layout, reason)) : Optional.empty();
    }
}
