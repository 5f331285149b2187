package io.compactor.session;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Event;
import io.compactor.records.Refusal;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.MalformedItemException;
import io.compactor.transcript.Pairing;
import io.compactor.transcript.Part;
import io.compactor.transcript.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Puts an event's items at the end of the branch, and keeps the running count. It reads nothing but the header. */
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
            items.add(read(i));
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

    private Entry add(Item item, JsonNode tree, Pairing pairing) {
        long seq = ++header.lastSeq;
        Pairing.Step step = pairing.next(seq, item.facts());
        if (step.startsGroup() || header.group == 0) {
            header.group = seq;
        }
        if (item.facts().role() == Role.USER) {
            noteUserMessage(seq, header.format.parts(tree));
        }
        long asyncCall = 0;
        int marks = step.passed().size();
        List<String> tools = new ArrayList<>(step.answers().size());
        for (Optional<Pairing.Open> answer : step.answers()) {
            tools.add(answer.map(open -> open.call().name()).orElse(""));
            marks += answer.isEmpty() ? 1 : 0;
            asyncCall = answer.filter(open -> open.call().async())
                    .map(Pairing.Open::seq)
                    .orElse(asyncCall);
        }
        Entry entry = new Entry(
                seq,
                event.eventId(),
                header.generation,
                current,
                header.group,
                header.request,
                asyncCall,
                marks,
                tools,
                item);
        session.changes.put(Keys.owned(Keys.ITEM, session.log.owner, seq), entry.encode());

        header.headSeq = seq;
        if (asyncCall != 0) {
            header.floor = Size.ZERO; // The call no longer has to stay, so the floor must be surveyed again.
        }
        session.floorMoved |= item.facts().role().instructs();
        header.size = header.size.plus(Size.ofMarks(marks));
        if (step.startsResponse()) {
            header.turns = Math.min(Header.LONG_AGO, header.turns + 1);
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

    private void noteUserMessage(long seq, List<Part> parts) {
        if (header.generation == 0
                && header.work.requestsMade == 0
                && header.seed == 0
                && CheckpointMessage.in(parts).isPresent()) {
            header.seed = seq;
        } else if (parts.stream()
                .anyMatch(part ->
                        !(part instanceof Part.Text said) || !said.text().isBlank())) {
            header.request = seq;
        }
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
