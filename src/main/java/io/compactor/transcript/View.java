package io.compactor.transcript;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.transcript.Details.Trait;
import io.compactor.transcript.content.BackReferences;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Turns any list of items into one that their provider accepts. Items that need no repair stay the bytes that arrived.
 * Adding an item only ever adds to the end of the view, which is what keeps providers' prompt caches warm.
 */
public final class View {
    /** At most what the view adds for one placeholder, marked result or bridging message, beside a call's id. */
    public static final int MARK_TOKENS = 24;

    public static final int MARK_BYTES = 260;

    private final Format format;
    private final boolean firstEdition;
    private final boolean alternateRoles;
    private final Pairing pairing;
    private BackReferences references = new BackReferences();
    private final UnaryOperator<String> callIds;
    private final List<Pairing.Open> openCalls = new ArrayList<>();
    private final List<String> shownIds = new ArrayList<>();
    private final List<Shown> waiting = new ArrayList<>();
    private List<RawJson> items = new ArrayList<>();
    private List<@Nullable Long> seqs = new ArrayList<>();
    private @Nullable Role last;
    /** The role of the last item that is the user's, the model's or a result. */
    private @Nullable Role speaker;

    private boolean opened;
    private long added;
    private long callBytes;

    private record Shown(@Nullable Long seq, Role role, RawJson json, boolean answers) {}

    public View(Format format) {
        this(format, 1, false);
    }

    /** A view that makes the repairs of this {@code edition}. */
    @Internal
    public View(Format format, int edition, boolean alternateRoles) {
        this.format = format;
        this.firstEdition = edition == 1;
        this.alternateRoles = alternateRoles;
        this.pairing = new Pairing(format, Pairing.State.START);
        this.callIds = format.callIds();
    }

    public List<RawJson> items() {
        return items;
    }

    /** Runs parallel to {@link #items()}, with null for what the service wrote. */
    public List<@Nullable Long> seqs() {
        return seqs;
    }

    /** Starts {@link #items} and {@link #seqs} anew. No item that {@link #pointsBack} may be added afterwards. */
    @Internal
    public void forgetItems() {
        items = new ArrayList<>();
        seqs = new ArrayList<>();
        references = new BackReferences();
    }

    /** Whether an item is repaired according to the items before it. */
    @Internal
    public static boolean pointsBack(Facts facts) {
        return facts.has(Trait.ANSWERS_HOSTED_CALL) || facts.has(Trait.CITES);
    }

    /** About the memory that the view takes beside its items. */
    @Internal
    public int bytesHeld() {
        long held = 2_000
                + callBytes
                + waiting.stream().mapToLong(shown -> shown.json().length()).sum();
        return (int) Math.min(Integer.MAX_VALUE, held);
    }

    /** Adds the next item. {@code seq} is null for one that the service wrote. */
    public void add(@Nullable Long seq, Item item, boolean dropThinking) {
        add(seq, item, dropThinking, false);
    }

    /** Adds the next item. A {@code stale} one was written against another view. */
    @Internal
    public void add(@Nullable Long seq, Item item, boolean dropThinking, boolean stale) {
        Facts facts = item.facts();
        Pairing.Step step = pairing.next(++added, facts);
        boolean changed = facts.needsTidying() || (dropThinking && facts.hasThinking());
        boolean stray = false;
        boolean carriesResults = false;
        List<Optional<String>> resultIds = new ArrayList<>(facts.results().size());
        for (String id : facts.results()) {
            Optional<Pairing.Open> answered = step.answers().get(resultIds.size());
            Optional<String> shownId = answered.map(this::takeId);
            if (answered.isPresent() && facts.details().running().contains(id)) {
                openCalls.add(answered.get().running(added));
                shownIds.add(shownId.orElseThrow());
            }
            resultIds.add(shownId);
            stray |= shownId.isEmpty();
            carriesResults |= shownId.isPresent();
            changed |= !shownId.equals(Optional.of(id));
        }
        List<String> ids = giveIds(facts.calls());
        for (int i = 0; i < ids.size(); i++) {
            changed |= !ids.get(i).equals(facts.calls().get(i).id());
        }
        Role role = stray ? Role.USER : facts.role();
        Optional<RawJson> json = changed
                ? format.repaired(
                                (ObjectNode) item.json().tree(),
                                new Format.Repair(firstEdition, dropThinking, ids, resultIds))
                        .map(RawJson::of)
                : Optional.of(item.json());
        if (!firstEdition && pointsBack(facts)) {
            json = json.map(bytes -> withValidReferences(bytes, stale));
        }
        boolean answers = carriesResults || facts.has(Trait.ANSWERS_HOSTED_CALL);
        Optional<Shown> shown = json.map(bytes -> new Shown(seq, role, bytes, answers));

        if (step.waits()) {
            shown.ifPresent(waiting::add);
            return;
        }
        answerWithPlaceholders(step.passed());
        if (!carriesResults && !step.passed().isEmpty()) {
            showWaiting();
        }
        shown.ifPresent(this::show);
        if (!pairing.awaitsResults()) {
            showWaiting();
        }
    }

    /** Answers the calls that are open with placeholders, for a place where the log went on and the view does not. */
    public void endTurn() {
        answerWithPlaceholders(pairing.endTurn());
        showWaiting();
    }

    /** Leaves out an item that has no calls or results. It still ends the turn before it. */
    public void skip(Item item) {
        answerWithPlaceholders(pairing.next(++added, item.facts()).passed());
        if (!pairing.awaitsResults()) {
            showWaiting();
        }
    }

    /** Whether a view may put a message of its own between an item of the role {@code last} and the {@code next}. */
    @Internal
    public static boolean mayBridge(Format format, boolean alternateRoles, @Nullable Role last, Facts next) {
        Role role = next.role();
        boolean afterInstruction = last != null && last.instructs() && !role.instructs();
        return format.bridge(last, role).isPresent()
                || (!next.results().isEmpty() && last == Role.USER && format.resultsOpenTheTurn())
                || (alternateRoles && (afterInstruction || repeats(format, last, role)));
    }

    /** Whether a template that wants the user and the model in turn would refuse this order. */
    private static boolean repeats(Format format, @Nullable Role speaker, Role next) {
        return next == Role.USER
                ? speaker == Role.USER || speaker == Role.RESULT
                : next.byModel() && speaker != null && speaker.byModel() && !format.splitsResponses();
    }

    private RawJson withValidReferences(RawJson message, boolean stale) {
        ObjectNode tree = (ObjectNode) message.tree();
        return references.repair(tree, items, stale) ? RawJson.of(tree) : message;
    }

    private List<String> giveIds(List<Call> calls) {
        List<String> ids = new ArrayList<>(calls.size());
        for (Call call : calls) {
            String id = callIds.apply(call.id());
            ids.add(id);
            callBytes += 100 + 2L * (id.length() + call.name().length());
            openCalls.add(new Pairing.Open(call, added));
            shownIds.add(id);
        }
        return ids;
    }

    private String takeId(Pairing.Open call) {
        int index = openCalls.indexOf(call);
        openCalls.remove(index);
        return shownIds.remove(index);
    }

    private void answerWithPlaceholders(List<Pairing.Open> passed) {
        if (passed.isEmpty()) {
            return;
        }
        List<Call> calls = passed.stream()
                .map(open ->
                        new Call(takeId(open), open.call().name(), open.call().type(), false))
                .toList();
        format.placeholders(calls, Marks.NO_RESULT)
                .forEach(result -> show(new Shown(null, Role.RESULT, RawJson.of(result), true)));
    }

    private void showWaiting() {
        waiting.forEach(this::show);
        waiting.clear();
    }

    private void show(Shown next) {
        Role role = next.role();
        if (role != Role.SETTING || !format.allowsSettingAnywhere()) {
            bridgeTo(next);
            opened |= role != Role.INSTRUCTION;
            last = role;
            speaker = role.instructs() || role == Role.OTHER ? speaker : role;
        }
        items.add(next.json());
        seqs.add(next.seq());
    }

    private void bridgeTo(Shown next) {
        Role role = next.role();
        format.bridge(last, role).ifPresent(this::bridge);
        if (next.answers() && !role.byModel() && last == Role.USER && format.resultsOpenTheTurn()) {
            bridge("assistant");
        } else if (alternateRoles && !next.answers() && repeats(format, speaker, role)) {
            bridge(role == Role.USER ? "assistant" : "user");
        }
        if (!opened
                && role != Role.INSTRUCTION
                && role != Role.USER
                && !(role == Role.COMPACTION
                        && format.compactionMayLead(next.json().tree()))) {
            bridge("user");
        }
    }

    private void bridge(String role) {
        opened = true;
        speaker = role.equals("user") ? Role.USER : Role.MODEL;
        items.add(RawJson.of(format.message(role, Marks.BRIDGE)));
        seqs.add(null);
    }
}
