package io.compactor.session;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Event;
import io.compactor.records.Refusal;
import io.compactor.transcript.Details.Trait;
import io.compactor.transcript.Facts;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.MalformedItemException;
import io.compactor.transcript.Pairing;
import io.compactor.transcript.Part;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import io.compactor.transcript.content.UserMessage;
import io.compactor.transcript.tokens.Tools;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Puts an event's items at the end of the branch, and keeps the running count. An ordinary event reads only the header. */
final class Appender {
    private final Session session;
    private final Header header;
    private final Event event;
    /** Whether the event's response answers the view as it is now. */
    private final boolean current;

    Appender(Session session, Event event, boolean current) {
        this.session = session;
        this.header = session.header;
        this.event = event;
        this.current = current;
    }

    List<Entry> append() {
        List<Item> items = new ArrayList<>(event.items().size());
        for (int i = 0; i < event.items().size(); i++) {
            items.add(withLoadedTools(read(i), event.trees().get(i)));
        }
        if (current) {
            addHiddenReasoning(items);
        }
        Pairing pairing = new Pairing(header.format, header.pairing);
        List<Entry> entries = new ArrayList<>(items.size());
        for (int i = 0; i < items.size(); i++) {
            entries.add(add(items.get(i), event.trees().get(i), pairing));
        }
        header.pairing = pairing.state();
        report(items);
        return entries;
    }

    private Item read(int index) {
        JsonNode tree = event.trees().get(index);
        Optional<Format> other = Format.onlyAuthorOf(tree).filter(author -> !author.equals(header.format));
        if (other.isPresent()) {
            throw new Refusal(
                    Refusal.Code.WRONG_FORMAT,
                    "items[%d] looks like the %s format, and the session's format is %s"
                            .formatted(index, other.get(), header.format));
        }
        try {
            return header.format.read(event.items().get(index), tree);
        } catch (MalformedItemException e) {
            throw new Refusal(
                    Refusal.Code.MALFORMED_ITEM,
                    "items[%d] is not a valid %s item: %s".formatted(index, header.format, e.getMessage()));
        }
    }

    private Item withLoadedTools(Item item, JsonNode tree) {
        RawJson tools = item.facts().has(Trait.LOADS_TOOLS) ? session.log.standing(Log.TOOLS) : null;
        return tools == null ? item : new Item(item.json(), item.facts().withLoadedTools(Tools.loadedBy(tree, tools)));
    }

    /** Reasoning costs what the model spent on it, not what can be read, and leaves the count with its item. */
    private void addHiddenReasoning(List<Item> items) {
        int end = items.size() - 1;
        while (end >= 0 && !items.get(end).facts().role().byModel()) {
            end--;
        }
        int reasoning = -1;
        long shown = 0;
        for (int i = end; i >= 0 && items.get(i).facts().role().byModel(); i--) {
            shown += items.get(i).facts().tokens();
            reasoning = items.get(i).facts().reasoningTokens() > 0 ? i : reasoning;
            if (!header.format.splitsResponses()) {
                break;
            }
        }
        long hidden = Math.round(event.usage().outputTokens() / header.meter.ratio()) - shown;
        if (reasoning >= 0 && hidden > 0) {
            Item item = items.get(reasoning);
            int capped = (int) Math.min(hidden, header.policy.contextWindow());
            items.set(reasoning, new Item(item.json(), item.facts().withHiddenReasoning(capped)));
        }
    }

    private Entry add(Item arrived, JsonNode tree, Pairing pairing) {
        long seq = ++header.lastSeq;
        Role last = pairing.last();
        Item item = arrived.facts().role() == Role.USER ? noteUserMessage(seq, arrived, tree, last) : arrived;
        Pairing.Step step = pairing.next(seq, item.facts());
        if (step.startsGroup() || header.group == 0) {
            header.group = seq;
        }
        List<Long> asyncCalls = new ArrayList<>(0);
        boolean leavesRunning = false;
        int marks = step.passed().size();
        List<String> tools = new ArrayList<>(step.answers().size());
        for (Optional<Pairing.Open> answer : step.answers()) {
            tools.add(answer.map(open -> open.call().name()).orElse(""));
            marks += answer.isEmpty() ? 1 : 0;
            if (answer.isPresent()) {
                Pairing.Open open = answer.get();
                if (!open.call().async()) {
                    leavesRunning |= item.facts()
                            .details()
                            .running()
                            .contains(open.call().id());
                } else if (!pairing.hasOpenCallOf(open.seq())) {
                    asyncCalls.add(open.seq());
                }
            }
        }
        Entry entry = new Entry(
                seq,
                event.eventId(),
                header.generation,
                current,
                header.group,
                header.request,
                asyncCalls,
                leavesRunning,
                marks,
                tools,
                item);
        session.changes.put(Keys.owned(Keys.ITEM, session.log.owner, seq), entry.encode());

        header.headSeq = seq;
        if (!asyncCalls.isEmpty()) {
            header.floor = Size.ZERO; // The call no longer has to stay, so the floor must be surveyed again.
        }
        session.floorMoved |= item.facts().role().instructs();
        Adjustments adjustments = new Adjustments(header.format, header.view, last, header.reminderTokens);
        header.size = header.size.plus(Size.ofMarks(marks)).plus(adjustments.before(item.facts(), marks));
        header.reminderTokens = adjustments.reminderTokens;
        if (step.startsResponse() || (step.startsGroup() && item.facts().role().byModel())) {
            header.turns = Math.min(Header.LONG_AGO, header.turns + 1);
        }
        if (step.startsResponse()) {
            header.beforeResponse = header.size;
        }
        header.size = header.size.plus(Size.of(item, !current && !header.view.keepsStaleThinking()));
        if (current && !header.view.keepsStaleThinking()) {
            header.freshThinking += item.facts().tokens() - Size.of(item, true).tokens();
        }
        if (item.facts().role().byModel()) {
            header.afterResponse = header.size;
        }
        return entry;
    }

    /** Returns the item, marked if it is a request that the platform may have sent. */
    private Item noteUserMessage(long seq, Item item, JsonNode tree, @Nullable Role last) {
        List<Part> parts = header.format.parts(tree);
        if (header.generation == 0
                && header.work.requestsMade == 0
                && header.seed == 0
                && CheckpointMessage.in(parts).isPresent()) {
            header.seed = seq;
            return item;
        }
        Facts facts = item.facts();
        boolean afterResult = last == Role.RESULT
                || !facts.results().isEmpty()
                || (last == Role.USER && header.request != 0 && header.request != header.headSeq);
        UserMessage message = UserMessage.of(parts, afterResult);
        if (message != UserMessage.NO_REQUEST) {
            header.request = seq;
        }
        return message == UserMessage.UNCERTAIN ? new Item(item.json(), facts.with(Trait.BESIDE_OUTPUT)) : item;
    }

    /** Usage measures the last response. With none in this generation, it can only have measured the whole view. */
    private void report(List<Item> items) {
        Size prompt = header.beforeResponse == null ? header.size : header.beforeResponse;
        session.usageIgnored =
                UsageReport.whyIgnored(event, items, header, current, prompt).orElse(null);
        if (session.usageIgnored == null && !event.usage().isEmpty()) {
            header.meter.report(
                    event.usage(), prompt, header.beforeResponse == null ? header.size : header.afterResponse);
        }
    }
}
