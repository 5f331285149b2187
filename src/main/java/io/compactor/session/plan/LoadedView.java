package io.compactor.session.plan;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import io.compactor.Internal;
import io.compactor.session.CheckpointMessage;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.History;
import io.compactor.session.state.Log;
import io.compactor.session.state.Pins;
import io.compactor.session.state.Seqs;
import io.compactor.session.state.Size;
import io.compactor.session.state.ViewRules;
import io.compactor.transcript.Call;
import io.compactor.transcript.Clip;
import io.compactor.transcript.Item;
import io.compactor.transcript.Role;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;

/**
 * One view of a branch, loaded for planning: its tail, the hidden items that it keeps, and the budgets that they leave.
 * Loading costs as much as the view is large, so it happens at a compaction and not at every event.
 */
@Internal
public final class LoadedView {
    /** A hidden item in the group of an open call takes at most one part in this many of the limit. */
    private static final int OPEN_GROUP_ITEM_SHARE = 20;

    final Log log;
    final Header header;
    /** The checkpoint that a new one builds on. */
    final Checkpoint base;

    final Seqs branch;
    private Pins pins;
    /** The rules of a generation that starts now. */
    final ViewRules rules;
    /** As the base shows it. */
    final List<Entry> tail;

    final KeptLoads loads;

    /** What no compaction can remove. */
    public final Size floor;

    public final Budgets budgets;

    /** The last seq that was read. It is short of the branch's end if the tail is too large for one command. */
    private final long horizon;

    /** The size of what lies beyond the horizon. */
    private Size unread = Size.ZERO;

    private long hiddenBytes;

    /** The originals of the hidden items that a view may keep. */
    private final SortedMap<Long, Entry> hidden = new TreeMap<>();

    private final Map<ByteString, String> rendered = new HashMap<>();
    private final Map<List<Object>, String> renderedStates = new HashMap<>();
    private final Map<CheckpointMessage, Item> messages = new HashMap<>();
    private final Map<List<Long>, Item> clips = new HashMap<>();
    private final Map<Long, Layout> sketches = new HashMap<>();

    /** The current view. */
    public LoadedView(Log log) {
        this(log, log.checkpoint(), log.branch());
    }

    public LoadedView(Log log, Checkpoint base, Seqs branch) {
        this.log = log;
        this.header = log.header();
        this.base = base;
        rules = ViewRules.of(header);
        this.branch = branch;
        History history = base.history();
        tail = log.tail(base, branch.between(history.hidden(), Long.MAX_VALUE));
        horizon = tail.isEmpty() ? branch.last() : tail.get(tail.size() - 1).seq();
        pins = log.pins();
        loads = new KeptLoads(this);
        base.kept().forEach(this::load);
        load(history.firstRequest());
        load(history.hidden() == 0 ? 0 : log.entry(history.hidden()).request());
        pins.groups().between(0, history.hidden()).stream()
                .filter(branch::contains)
                .forEach(this::loadGroup);

        Size floor = header.promptSize();
        List<Long> openCalls = hiding(horizon).openCalls();
        List<Entry> candidates = candidates(Long.MAX_VALUE);
        pins = pins.releasing(Instructions.surplus(candidates, required(candidates, openCalls), pins, log, branch));
        for (Entry entry : required(candidates, openCalls)) {
            floor = floor.plus(size(keptForm(entry)));
        }
        this.floor = floor;
        budgets = new Budgets(header, floor, log.limits());
        if (isPartial()) {
            unread = header.size().minus(Layout.sketch(this, history).size());
        }
    }

    /** With the instructions released that no longer fit. */
    public Pins pins() {
        return pins;
    }

    public Log log() {
        return log;
    }

    public Size floor() {
        return floor;
    }

    public Budgets budgets() {
        return budgets;
    }

    public History history() {
        return base.history();
    }

    public List<Entry> tail() {
        return tail;
    }

    public boolean isPartial() {
        return horizon < branch.last();
    }

    Size unread() {
        return unread;
    }

    /** Throws {@link Refusal} unless the whole tail was read. */
    public void requireWhole() {
        log.requireWithinLimit(isPartial() ? Long.MAX_VALUE : 0, "the items that are not yet compacted");
    }

    /** The list as a message shows it. The layouts that a plan weighs mostly share one, and it is costly to write. */
    String renderedReferences(History history) {
        return rendered.computeIfAbsent(
                history.stored().getReferences(), same -> history.references().render(budgets.references));
    }

    /** The working state as a message shows it. */
    String renderedState(History history) {
        return renderedStates.computeIfAbsent(
                List.of(history.stored().getWorkingState(), history.hidden()),
                same -> history.workingState()
                        .shownBefore(
                                () -> tailAfter(history.hidden()).stream()
                                        .map(log::passage)
                                        .toList(),
                                header.policy())
                        .render(budgets.stateText));
    }

    /** They mostly share their message too. */
    Item asItem(CheckpointMessage message) {
        return messages.computeIfAbsent(
                message, same -> header.format().read(header.format().message("user", message.text())));
    }

    /** And the requests that they keep. */
    public Item clipped(long seq, long budget, Supplier<Item> clip) {
        return clips.computeIfAbsent(List.of(seq, budget), same -> clip.get());
    }

    /** The view that hides up to {@code cut} with no text changed, for weighing only. */
    Layout sketch(long cut) {
        return sketches.computeIfAbsent(cut, same -> Layout.sketch(this, hiding(cut)));
    }

    /** The size of an item in a new generation, in which all thinking is stale. */
    public Size size(Entry entry) {
        return Size.of(entry.item(), !rules.keepsStaleThinking()).plus(Size.ofMarks(entry.marks()));
    }

    long weight(Entry entry) {
        return budgets.weight(size(entry));
    }

    long weight(Collection<Entry> entries) {
        return entries.stream().mapToLong(this::weight).sum();
    }

    /** The last seq to hide. The tail gives way to a long latest request that the cut would hide, before that is clipped. */
    long cut() {
        long cut = cutWithin(budgets.recent);
        if (header.counts().getRequest() == 0 || header.counts().getRequest() > cut) {
            return cut;
        }
        Entry request = log.entry(header.counts().getRequest());
        long excess = request.facts().results().isEmpty() ? weight(request) - budgets.user : 0;
        return excess <= 0 ? cut : cutWithin(Math.max(budgets.recent / 5, budgets.recent - excess));
    }

    /** The last seq to hide so that the tail is within {@code budget}, or is the last group. */
    private long cutWithin(long budget) {
        int start = tail.size();
        long weight = 0;
        for (int i = tail.size() - 1; i >= 0; i--) {
            weight += weight(tail.get(i));
            if (weight > budget && start < tail.size()) {
                break;
            }
            if (tail.get(i).startsGroup() || i == 0) {
                start = i;
            }
        }
        return start == 0 ? base.history().hidden() : tail.get(start - 1).seq();
    }

    /** The first place at or after {@code seq} where a cut may fall. */
    public long cutAtOrAfter(long seq) {
        long cut = base.history().hidden();
        for (Entry entry : tail) {
            if (cut >= seq && entry.startsGroup()) {
                break;
            }
            cut = entry.seq();
        }
        return Math.max(cut, seq);
    }

    List<Entry> tailThrough(long cut) {
        return tail.stream().filter(entry -> entry.seq() <= cut).toList();
    }

    List<Entry> tailAfter(long cut) {
        return tail.stream().filter(entry -> entry.seq() > cut).toList();
    }

    Entry original(Entry entry) {
        return base.variants().containsKey(entry.seq()) ? log.entry(entry.seq()) : entry;
    }

    /** How a required item is shown once it is hidden. One that stays only for its group's open call is clipped. */
    Entry keptForm(Entry entry) {
        if (pins.require(entry) || entry.isRequest() || entry.role() == Role.COMPACTION) {
            return entry;
        }
        long most = header.policy().limit() / OPEN_GROUP_ITEM_SHARE;
        Entry whole = original(entry);
        return whole.showing(clipped(
                entry.seq(),
                most,
                () -> Clip.item(
                        header.format(),
                        whole.item(),
                        entry.seq(),
                        most,
                        item -> item.facts().tokens())));
    }

    /** The items that a view which hides up to {@code cut} could keep, in order. */
    List<Entry> candidates(long cut) {
        List<Entry> candidates = new ArrayList<>(hidden.values());
        for (Entry entry : tailThrough(cut)) {
            boolean mayStayWhole = entry.isRequest() || pins.require(entry);
            candidates.add(mayStayWhole ? original(entry) : entry);
        }
        return candidates;
    }

    /** Those that must stay: pins, the groups of open calls, and the newest of each set of identical instructions. */
    List<Entry> required(List<Entry> candidates, List<Long> openCalls) {
        Set<Long> openGroups = new HashSet<>();
        Map<JsonNode, Long> newest = new HashMap<>();
        for (Entry entry : candidates) {
            if (openCalls.contains(entry.seq())) {
                openGroups.add(entry.group());
            }
            if (entry.role().instructs() && pins.require(entry)) {
                newest.put(entry.item().json().tree(), entry.seq());
            }
        }
        Set<Long> instructions = new HashSet<>(newest.values());
        return candidates.stream()
                .filter(entry ->
                        instructions.contains(entry.seq()) || pins.holds(entry) || openGroups.contains(entry.group()))
                .toList();
    }

    /** The base's history with its second cursor at {@code cut}, and no text changed. */
    History hiding(long cut) {
        History history = base.history();
        if (cut <= history.hidden()) {
            return history;
        }
        if (cut > horizon) {
            requireWhole();
        }
        long first = history.firstRequest();
        Set<Long> open = new TreeSet<>(history.openCalls());
        List<Long> loaded = new ArrayList<>(history.loads());
        for (Entry entry : tailThrough(cut)) {
            if (loads.isLoad(entry)) {
                loaded.add(entry.seq());
            }
            first = first == 0 ? entry.request() : first;
            entry.asyncCalls().forEach(open::remove);
            if (entry.leavesRunning() || entry.facts().calls().stream().anyMatch(Call::async)) {
                open.add(entry.seq());
            }
        }
        return history.hiding(cut, first, List.copyOf(open))
                .withLoads(loaded.subList(Math.max(0, loaded.size() - KeptLoads.MOST), loaded.size()));
    }

    private void load(long seq) {
        if (seq != 0 && !hidden.containsKey(seq)) {
            keep(log.hold(seq));
        }
    }

    private void keep(Entry entry) {
        hiddenBytes += hidden.put(entry.seq(), entry) == null ? entry.bytes() : 0;
        log.requireWithinLimit(hiddenBytes / 2, "instructions and pins");
    }

    private void loadGroup(long first) {
        for (long seq = first; seq != 0 && seq <= base.history().hidden(); seq = branch.after(seq)) {
            Entry entry = hidden.containsKey(seq) ? hidden.get(seq) : log.entry(seq);
            if (entry.group() != first) {
                return;
            }
            keep(entry);
        }
    }
}
