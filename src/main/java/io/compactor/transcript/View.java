package io.compactor.transcript;

import com.fasterxml.jackson.databind.node.ObjectNode;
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
    private final Pairing pairing;
    private final UnaryOperator<String> callIds;
    private final List<Pairing.Open> openCalls = new ArrayList<>();
    private final List<String> shownIds = new ArrayList<>();
    private final List<Shown> waiting = new ArrayList<>();
    private final List<RawJson> items = new ArrayList<>();
    private final List<@Nullable Long> seqs = new ArrayList<>();
    private @Nullable Role last;
    private boolean opened;
    private long added;

    private record Shown(@Nullable Long seq, Role role, RawJson json) {}

    public View(Format format) {
        this.format = format;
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

    /** Adds the next item. {@code seq} is null for one that the service wrote. */
    public void add(@Nullable Long seq, Item item, boolean dropThinking) {
        Facts facts = item.facts();
        Pairing.Step step = pairing.next(++added, facts);
        boolean changed = facts.needsTidying() || (dropThinking && facts.hasThinking());
        boolean stray = false;
        boolean carriesResults = false;
        List<Optional<String>> resultIds = new ArrayList<>(facts.results().size());
        for (String id : facts.results()) {
            Optional<String> shownId = step.answers().get(resultIds.size()).map(this::takeId);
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
                ? format.repaired((ObjectNode) item.json().tree(), new Format.Repair(dropThinking, ids, resultIds))
                        .map(RawJson::of)
                : Optional.of(item.json());
        Optional<Shown> shown = json.map(bytes -> new Shown(seq, role, bytes));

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

    private List<String> giveIds(List<Call> calls) {
        List<String> ids = new ArrayList<>(calls.size());
        for (Call call : calls) {
            String id = callIds.apply(call.id());
            ids.add(id);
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
                .forEach(result -> show(new Shown(null, Role.RESULT, RawJson.of(result))));
    }

    private void showWaiting() {
        waiting.forEach(this::show);
        waiting.clear();
    }

    private void show(Shown next) {
        Role role = next.role();
        format.bridge(last, role).ifPresent(this::bridge);
        if (!opened
                && role != Role.INSTRUCTION
                && role != Role.USER
                && !(role == Role.COMPACTION
                        && format.compactionMayLead(next.json().tree()))) {
            bridge("user");
        }
        opened |= role != Role.INSTRUCTION;
        last = role;
        items.add(next.json());
        seqs.add(next.seq());
    }

    private void bridge(String role) {
        opened = true;
        items.add(RawJson.of(format.message(role, Marks.BRIDGE)));
        seqs.add(null);
    }
}
