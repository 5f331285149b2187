package io.compactor.session.plan;

import io.compactor.Internal;
import io.compactor.session.CheckpointMessage;
import io.compactor.session.state.Adjustments;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.History;
import io.compactor.session.state.Meter;
import io.compactor.session.state.Size;
import io.compactor.session.store.Stored;
import io.compactor.session.store.StoredItems;
import io.compactor.session.store.proto.StoredCounts;
import io.compactor.session.store.proto.StoredGeneration;
import io.compactor.session.store.proto.StoredView;
import io.compactor.summary.state.Questions;
import io.compactor.transcript.Clip;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.Role;
import io.compactor.transcript.Tokens;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A view that could start the next generation. Making one stores nothing, so the planner can weigh several. */
@Internal
public final class Layout {
    private static final int LEAST_CLIP = 80;

    final LoadedView view;
    final History history;
    public final @Nullable Item message;
    final @Nullable Item note;
    /** The hidden items that stay, by seq. */
    private final SortedMap<Long, Entry> kept = new TreeMap<>();

    private final SortedMap<Long, Entry> tail = new TreeMap<>();
    /** The forms that this layout has made, which must be stored with it. */
    private final SortedMap<Long, Entry> newVariants = new TreeMap<>();

    private final Set<Long> oldVariants = new HashSet<>();
    private final Budgets budgets;
    private final Format format;

    /** What the message may take beside its prose. */
    private final long besideProse;

    public Layout(LoadedView view, History history) {
        this(view, history, true);
    }

    /** A layout whose references do not grow into the room that is left, which is quicker to make. */
    static Layout sketch(LoadedView view, History history) {
        return new Layout(view, history, false);
    }

    private Layout(LoadedView view, History history, boolean fills) {
        this.view = view;
        this.history = history;
        budgets = view.budgets;
        format = view.header.format();
        note = history.providerItem() == null || history.leftBranch() == null
                ? null
                : view.asItem(new CheckpointMessage("", "", history.leftBranchSummary(), ""));
        for (Entry entry : view.tailAfter(history.hidden())) {
            boolean required = view.pins().require(entry);
            tail.put(entry.seq(), required ? view.original(entry) : entry);
            if (!required && view.base.variants().containsKey(entry.seq())) {
                oldVariants.add(entry.seq());
            }
        }
        List<Entry> candidates = view.candidates(history.hidden());
        for (Entry required : view.required(candidates, history.openCalls())) {
            Entry whole = view.original(required);
            Entry shown = view.keptForm(whole);
            kept.put(shown.seq(), shown);
            if (!shown.item().json().equals(whole.item().json())) {
                newVariants.put(shown.seq(), shown);
            }
        }

        String state = view.renderedState(history);
        int stateTokens = Tokens.of(state);
        for (Entry load : view.loads.choose(history, tail.values(), kept.keySet(), budgets.state - stateTokens)) {
            if (kept.putIfAbsent(load.seq(), load) == null
                    && !load.item()
                            .json()
                            .equals(view.log.entry(load.seq()).item().json())) {
                newVariants.put(load.seq(), load);
            }
        }

        CheckpointMessage text = writeMessage(state);
        long room = budgets.goal - view.floor.tokens() - Math.min(budgets.recent, view.weight(tail.values()));
        long written = text == null ? 0 : budgets.weight(sizeOf(view.asItem(text))) - stateTokens;
        candidates.removeIf(entry -> !entry.isRequest() || kept.containsKey(entry.seq()));
        for (KeptRequests.Kept request : new KeptRequests(view, history).choose(candidates, room - written)) {
            kept.put(request.entry().seq(), request.entry());
            room -= view.weight(request.entry());
            if (request.changed()) {
                newVariants.put(request.entry().seq(), request.entry());
            }
        }

        long forReferences = room - CheckpointMessage.FRAME_TOKENS;
        besideProse =
                (long) CheckpointMessage.FRAME_TOKENS + stateTokens + referenceTokens(forReferences - budgets.summary);
        if (fills && text != null && !text.references().isEmpty()) {
            text = withReferences(text, referenceTokens(forReferences - Tokens.of(text.prose())));
        }
        message = text == null ? null : view.asItem(text);
    }

    private int referenceTokens(long room) {
        return (int) Math.max(budgets.references, Math.min(budgets.mostReferences, room));
    }

    /** The list leaves out the names that the rest of the message and the kept items show. */
    private CheckpointMessage withReferences(CheckpointMessage text, int maxTokens) {
        List<String> shown = new ArrayList<>(List.of(text.prose(), text.workingState()));
        for (Entry entry : kept.values()) {
            format.parts(entry.item().json().tree()).forEach(part -> shown.add(part.text()));
        }
        String references = history.references().render(maxTokens, shown);
        return new CheckpointMessage(text.summary(), text.digest(), text.leftBranch(), references, text.workingState());
    }

    /** The most tokens that the message would have with a summary of this length, if its working state stayed the same. */
    long longestMessage(long summaryTokens) {
        return besideProse + summaryTokens;
    }

    /** The prose is cut down only when it has become far too large for the policy, as after a change of window. */
    private @Nullable CheckpointMessage writeMessage(String state) {
        String references = view.renderedReferences(history);
        if (history.hidden() == 0 && history.leftBranch() == null && references.isEmpty()) {
            return null;
        }
        CheckpointMessage whole = new CheckpointMessage(
                history.summary(), history.digest(), history.leftBranchSummary(), references, state);
        long most =
                Math.max(budgets.headroom / 2 - CheckpointMessage.FRAME_TOKENS - budgets.references, budgets.summary);
        long tokens = Tokens.of(whole.prose());
        if (tokens > most) {
            double share = (double) most / tokens;
            whole = new CheckpointMessage(
                    shortened(whole.summary(), share),
                    shortened(whole.digest(), share),
                    shortened(whole.leftBranch(), share),
                    references,
                    state);
        }
        return whole;
    }

    private static String shortened(String text, double share) {
        return Clip.text(text, (int) (Tokens.of(text) * share), "\n[…]\n");
    }

    /** Replaces the tool outputs up to {@code cut} by placeholders, but for pins, loads and the user's answers. */
    Layout clearedThrough(long cut) {
        List<Entry> old = List.copyOf(tail.headMap(cut + 1).values());
        Set<String> answers = Questions.answersIn(
                old.stream().map(view.log::passage).toList(),
                view.header.policy().questionTools());
        for (Entry entry : old) {
            if (!view.pins().require(entry)) {
                show(entry, Outputs.cleared(view, entry, answers).item());
            }
        }
        return this;
    }

    /** Clips as few items of the tail as will bring the view to its goal: the largest, and the latest request last. */
    public Layout clipped() {
        List<Entry> clippable = new ArrayList<>(tail.values());
        clippable.removeIf(entry -> view.pins().require(entry) || entry.role() == Role.COMPACTION);
        long others = size().tokens()
                - clippable.stream()
                        .mapToLong(entry -> view.size(entry).tokens())
                        .sum();
        long room = Math.max(budgets.goal - others, Math.min(budgets.recent, budgets.headroom / 4));
        long least = Math.max(LEAST_CLIP, budgets.recent / 8);
        Entry request = tail.get(view.header.counts().getRequest());
        long leastOfAll = clippable.stream()
                .mapToLong(entry -> Math.min(least, view.weight(entry)))
                .sum();
        if (request != null && view.weight(request) + leastOfAll <= room + least && clippable.remove(request)) {
            room -= view.weight(request);
        }

        // From the smallest up, an item stays whole if the larger ones can still have their least.
        clippable.sort(Comparator.comparingLong(view::weight));
        int remaining = clippable.size();
        for (Entry entry : clippable) {
            long share = Math.max(0, room) / remaining--;
            if (view.weight(entry) > Math.max(share, room - remaining * least)) {
                Item original = view.original(entry).item();
                show(entry, Clip.item(format, original, entry.seq(), share, item -> view.weight(entry.showing(item))));
            }
            room -= view.weight(tail.getOrDefault(entry.seq(), entry));
        }
        return this;
    }

    private void show(Entry entry, Item smaller) {
        Entry variant = entry.showing(smaller);
        if (view.weight(variant) < view.weight(entry)) {
            tail.put(entry.seq(), variant);
            newVariants.put(entry.seq(), variant);
        }
    }

    /** The size of the view for the session's own model. */
    public Size size() {
        Size size = view.header.promptSize().plus(view.unread());
        long unanswered = 0;
        for (Entry entry : kept.values()) {
            size = size.plus(view.size(entry)).minus(Size.ofMarks(entry.startsGroup() ? entry.marks() : 0));
            unanswered += entry.facts().calls().size() - entry.facts().results().size();
        }
        for (Entry entry : tail.values()) {
            // The placeholders before the first item belong to calls that are now hidden.
            boolean first =
                    entry.seq() == tail.firstKey() && entry.facts().results().isEmpty();
            size = size.plus(view.size(entry)).minus(Size.ofMarks(first ? entry.marks() : 0));
        }
        return size.plus(Size.ofMarks(Math.max(0, unanswered)))
                .plus(adjusted(adjustments()))
                .plus(history.providerItem() == null ? messageSize() : providerItemSize());
    }

    /** The tokens of the reminders that the next user message clears. */
    private long reminderTokens() {
        Adjustments adjustments = adjustments();
        adjusted(adjustments);
        return adjustments.reminderTokens();
    }

    private Adjustments adjustments() {
        return new Adjustments(format, view.rules, null, 0);
    }

    private Size adjusted(Adjustments adjustments) {
        Size size = Size.ZERO;
        for (Entry entry : keptInOrder()) {
            size = size.plus(adjustments.before(entry.facts(), entry.marks()));
        }
        if (message != null) {
            size = size.plus(adjustments.before(message.facts(), 0));
        }
        for (Entry entry : tail.values()) {
            size = size.plus(adjustments.before(entry.facts(), entry.marks()));
        }
        return size;
    }

    /** The size for a model that cannot read the provider's item. */
    Size sizeForAnyModel() {
        return size().plus(new Size(otherModelsExtra(), 0, 0));
    }

    /** How many more tokens the view has for a model that cannot read the provider's item. */
    private long otherModelsExtra() {
        return history.providerItem() == null
                ? 0
                : Math.max(0, messageSize().tokens() - providerItemSize().tokens());
    }

    Size messageSize() {
        return sizeOf(message);
    }

    private static Size sizeOf(@Nullable Item item) {
        return item == null ? Size.ZERO : Size.of(item, false);
    }

    private Size providerItemSize() {
        History.ProviderItem providerItem = history.providerItem();
        return sizeOf(providerItem == null ? null : providerItem.item()).plus(sizeOf(note));
    }

    public List<Long> keptSeqs() {
        return keptInOrder().stream().map(Entry::seq).toList();
    }

    /** Instructions first, then requests and pins in their original order. */
    private List<Entry> keptInOrder() {
        List<Entry> ordered = new ArrayList<>(kept.values());
        ordered.sort(Comparator.comparing(entry -> entry.role() != Role.INSTRUCTION));
        return ordered;
    }

    public SortedMap<Long, Entry> newVariants() {
        return newVariants;
    }

    public LoadedView view() {
        return view;
    }

    public History history() {
        return history;
    }

    public @Nullable Item message() {
        return message;
    }

    /** The counts of the generation that this layout starts. */
    public StoredCounts.Builder counts(StoredCounts before) {
        Size size = size();
        return before.toBuilder()
                .setSize(size.stored())
                .setFloor(view.floor.stored())
                .setReminderTokens(reminderTokens())
                .clearReplanAt()
                .setMeter(new Meter(before.getMeter())
                        .inNewGeneration(size.tokens())
                        .stored());
    }

    public StoredGeneration.Builder generation(StoredGeneration before) {
        return before.toBuilder()
                .setNumber(before.getNumber() + 1)
                .setView(view.rules.stored())
                .setHasProviderItem(history.providerItem() != null)
                .setOtherModelsExtra(otherModelsExtra())
                .setSummaryPending(history.summaryPending())
                .setCutContinues(before.getCutContinues() && view.isPartial());
    }

    /** {@code after} is the header with this layout's {@link #counts} and {@link #generation}. */
    public Checkpoint checkpoint(Checkpoint.Cause cause, long now, long tokensBefore, Header after) {
        long generation = after.generation().getNumber();
        long lastSeq = after.counts().getLastSeq();
        StoredView.Builder shown =
                StoredView.newBuilder().setBranch(view.branch.stored()).setLastSeq(lastSeq);
        shown.setHistory(history.stored()).addAllKept(keptSeqs());
        oldVariants.forEach(seq -> shown.putVariants(seq, view.base.variants().getOrDefault(seq, generation)));
        newVariants.keySet().forEach(seq -> shown.putVariants(seq, generation));
        Stored.ifPresent(message, item -> shown.setMessage(StoredItems.stored(item)));
        Stored.ifPresent(note, item -> shown.setNote(StoredItems.stored(item)));
        return Checkpoint.of(
                generation,
                cause.stored(now, tokensBefore, after.tokens(), lastSeq)
                        .setView(shown)
                        .build());
    }
}
