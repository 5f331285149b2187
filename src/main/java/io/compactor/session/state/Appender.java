package io.compactor.session.state;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.Internal;
import io.compactor.records.Refusal;
import io.compactor.session.CheckpointMessage;
import io.compactor.session.store.StoredItems;
import io.compactor.session.store.proto.StoredCounts;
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

/** Works out where new items stand at the end of a branch, and what they add to its counts. It writes nothing. */
@Internal
public final class Appender {
    private final Log log;
    private final Header header;
    private final Format format;
    private final @Nullable String eventId;
    private final boolean current;
    private final StoredCounts.Builder counts;
    private final Pairing pairing;
    private Size size;

    public record Appended(List<Entry> entries, StoredCounts.Builder counts) {}

    /** {@code current} says whether the model's items answer the view as it is now. */
    public Appender(Log log, @Nullable String eventId, boolean current) {
        this.log = log;
        this.header = log.header();
        this.format = header.format();
        this.eventId = eventId;
        this.current = current;
        this.counts = header.counts().toBuilder();
        this.pairing = new Pairing(format, header.pairing());
        this.size = header.size();
    }

    /**
     * Checks items, and works out their facts. Throws {@link Refusal}.
     *
     * @param list what the refusal calls the list, such as {@code items}
     * @param whose whose format they must have, such as "the session's"
     */
    public static List<Item> read(Format format, List<RawJson> json, List<JsonNode> trees, String list, String whose) {
        List<Item> items = new ArrayList<>(json.size());
        for (int i = 0; i < json.size(); i++) {
            Optional<Format> other = Format.onlyAuthorOf(trees.get(i)).filter(author -> !author.equals(format));
            if (other.isPresent()) {
                throw new Refusal(
                        Refusal.Code.WRONG_FORMAT,
                        "%s[%d] looks like the %s format, and %s format is %s"
                                .formatted(list, i, other.get(), whose, format));
            }
            try {
                items.add(format.read(json.get(i), trees.get(i)));
            } catch (MalformedItemException e) {
                throw new Refusal(
                        Refusal.Code.MALFORMED_ITEM,
                        "%s[%d] is not a valid %s item: %s".formatted(list, i, format, e.getMessage()));
            }
        }
        return items;
    }

    /** {@code trees} are the parsed items, and {@code outputTokens} is what the last response among them cost, or 0. */
    public Appended append(List<Item> arrived, List<JsonNode> trees, long outputTokens) {
        List<Item> items = new ArrayList<>(arrived.size());
        for (int i = 0; i < arrived.size(); i++) {
            items.add(withLoadedTools(arrived.get(i), trees.get(i)));
        }
        if (current) {
            addHiddenReasoning(items, outputTokens);
        }
        List<Entry> entries = new ArrayList<>(items.size());
        for (int i = 0; i < items.size(); i++) {
            entries.add(add(items.get(i), trees.get(i)));
        }
        return new Appended(
                entries,
                counts.setSize(size.stored()).setPairing(StoredItems.stored(pairing.state(), counts.getPairing())));
    }

    private Item withLoadedTools(Item item, JsonNode tree) {
        RawJson tools = item.facts().has(Trait.LOADS_TOOLS) ? log.prompt(PromptPart.TOOLS) : null;
        return tools == null ? item : new Item(item.json(), item.facts().withLoadedTools(Tools.loadedBy(tree, tools)));
    }

    /** Reasoning costs what the model spent on it, not what can be read, and leaves the count with its item. */
    private void addHiddenReasoning(List<Item> items, long outputTokens) {
        int end = items.size() - 1;
        while (end >= 0 && !items.get(end).facts().role().byModel()) {
            end--;
        }
        int reasoning = -1;
        long shown = 0;
        for (int i = end; i >= 0 && items.get(i).facts().role().byModel(); i--) {
            shown += items.get(i).facts().tokens();
            reasoning = items.get(i).facts().reasoningTokens() > 0 ? i : reasoning;
            if (!format.splitsResponses()) {
                break;
            }
        }
        long hidden = Math.round(outputTokens / header.meter().ratio()) - shown;
        if (reasoning >= 0 && hidden > 0) {
            Item item = items.get(reasoning);
            int capped = (int) Math.min(hidden, header.policy().contextWindow());
            items.set(reasoning, new Item(item.json(), item.facts().withHiddenReasoning(capped)));
        }
    }

    private Entry add(Item arrived, JsonNode tree) {
        long seq = counts.getLastSeq() + 1;
        Role last = pairing.last();
        Item item = arrived.facts().role() == Role.USER ? noteUserMessage(seq, arrived, tree, last) : arrived;
        Pairing.Step step = pairing.next(seq, item.facts());
        counts.setLastSeq(seq).setHeadSeq(seq);
        if (step.startsGroup() || counts.getGroup() == 0) {
            counts.setGroup(seq);
        }
        Entry entry = entry(seq, item, step);
        if (!entry.asyncCalls().isEmpty()) {
            counts.clearFloor(); // The call no longer has to stay, so the floor must be measured again.
        }
        count(entry, step, last);
        return entry;
    }

    private Entry entry(long seq, Item item, Pairing.Step step) {
        List<Long> asyncCalls = new ArrayList<>(0);
        boolean leavesRunning = false;
        int marks = step.passed().size();
        List<String> tools = new ArrayList<>(step.answers().size());
        for (Optional<Pairing.Open> answer : step.answers()) {
            Pairing.Open open = answer.orElse(null);
            tools.add(open == null ? "" : open.call().name());
            if (open == null) {
                marks++;
            } else if (!open.call().async()) {
                leavesRunning |=
                        item.facts().details().running().contains(open.call().id());
            } else if (!pairing.hasOpenCallOf(open.seq())) {
                asyncCalls.add(open.seq());
            }
        }
        return new Entry(
                seq,
                eventId,
                header.generation().getNumber(),
                current,
                counts.getGroup(),
                counts.getRequest(),
                asyncCalls,
                leavesRunning,
                marks,
                tools,
                item);
    }

    private void count(Entry entry, Pairing.Step step, @Nullable Role last) {
        Adjustments adjustments = new Adjustments(format, header.view(), last, counts.getReminderTokens());
        size = size.plus(Size.ofMarks(entry.marks())).plus(adjustments.before(entry.facts(), entry.marks()));
        counts.setReminderTokens(adjustments.reminderTokens());
        if (step.startsResponse() || (step.startsGroup() && entry.role().byModel())) {
            counts.setTurns(Math.min(Header.LONG_AGO, counts.getTurns() + 1));
        }
        if (step.startsResponse()) {
            counts.setBeforeResponse(size.stored());
        }
        Size whenStale = Size.of(entry.item(), !header.view().keepsStaleThinking());
        Size own = current ? Size.of(entry.item(), false) : whenStale;
        size = size.plus(own);
        counts.setFreshThinking(counts.getFreshThinking() + own.tokens() - whenStale.tokens());
        if (entry.role().byModel()) {
            counts.setAfterResponse(size.stored());
        }
    }

    /** Returns the item, marked if it is a request that the platform may have sent. */
    private Item noteUserMessage(long seq, Item item, JsonNode tree, @Nullable Role last) {
        List<Part> parts = format.parts(tree);
        if (header.generation().getNumber() == 0
                && header.work().getRequestsMade() == 0
                && counts.getSeed() == 0
                && CheckpointMessage.in(parts).isPresent()) {
            counts.setSeed(seq);
            return item;
        }
        Facts facts = item.facts();
        boolean afterResult = last == Role.RESULT
                || !facts.results().isEmpty()
                || (last == Role.USER && counts.getRequest() != 0 && counts.getRequest() != counts.getHeadSeq());
        UserMessage message = UserMessage.of(parts, afterResult);
        if (message != UserMessage.NO_REQUEST) {
            counts.setRequest(seq);
        }
        return message == UserMessage.UNCERTAIN ? new Item(item.json(), facts.with(Trait.BESIDE_OUTPUT)) : item;
    }
}
