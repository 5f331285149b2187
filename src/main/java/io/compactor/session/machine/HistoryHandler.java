package io.compactor.session.machine;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import io.compactor.records.Event;
import io.compactor.records.Refusal;
import io.compactor.session.Receipt;
import io.compactor.session.match.Conversation;
import io.compactor.session.match.Hashes;
import io.compactor.session.match.HistoryStep;
import io.compactor.session.state.Appender;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.Size;
import io.compactor.session.state.ViewRules;
import io.compactor.session.store.Keys;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredConversation;
import io.compactor.session.store.proto.StoredPosition;
import io.compactor.session.store.proto.StoredPositionOrBuilder;
import io.compactor.transcript.Details.Trait;
import io.compactor.transcript.Item;
import io.compactor.transcript.Usage;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Adds a request's new items to its conversation: to the session that ends where they start, or to a new branch. It
 * records how each history goes out, so that every instance forwards it alike. Throws {@link Refusal}.
 */
final class HistoryHandler {
    private final Step step;
    private final Session first;
    private final Conversation conversation;
    private final Event event;
    private final HistoryStep history;
    private final Hashes chain;
    /** How many of the event's items are stored already, as after a retry, and the history that ends with them. */
    private int known;

    private StoredPosition before;

    HistoryHandler(Step step, Session first, Event event) {
        this.step = step;
        this.first = first;
        this.conversation = new Conversation(
                step.sessionId(),
                first.header(),
                step.changes(),
                step.settings().limits());
        this.event = event;
        this.history = HistoryStep.of(event);
        this.chain = history.items().chainedTo(history.after().get(0));
        this.before = conversation
                .find(chain.get(0))
                .orElseThrow(() -> conflict("the conversation does not hold `history.after`"));
        for (; known < event.items().size(); known++) {
            Optional<StoredPosition> next = conversation.find(chain.get(known + 1));
            if (next.isEmpty()) {
                break;
            }
            before = next.get();
        }
    }

    Receipt apply(long offset) {
        long version = Math.max(first.header().activity().getVersion(), offset) + 1;
        boolean isNew = first.header().activity().getVersion() == 0;
        if (known == event.items().size() && !history.refresh() && !isNew) {
            return new Receipt(Receipt.Outcome.DUPLICATE, event.eventId(), 0, 0, null);
        }
        first.joinConversation(conversation.stored().toBuilder());
        Session holder = before.getSuffix().isEmpty() ? first : first.other(conversation.session(before.getSuffix()));
        Session session = Conversation.endsAt(holder.header(), before.getSeq()) ? holder : branch(holder, offset);
        boolean leads = history.leads() && !isErrand();
        List<Entry> appended = append(session, version);
        session.observe(history.observed(), history.pricesDigests());
        new Compaction(session).runIfDue();
        if (history.call()) {
            session.book(session.accounting().request());
        }
        String suffix = session.log().sessionId().substring(conversation.id().length());
        index(session, suffix, appended);

        StoredConversation.Builder place = first.header().setup().getConversation().toBuilder();
        first.joinConversation(leads ? place.setMain(suffix) : place);
        session.save(0, null);
        if (!suffix.isEmpty()) {
            first.keepAlive();
        }
        return new Receipt(
                Receipt.Outcome.APPLIED, event.eventId(), before.getSeq() + 1, appended.size(), null, version, null);
    }

    /** A first request that shares nothing with the main line and is shorter, as for a title, does not replace it. */
    private boolean isErrand() {
        Header main = conversation.session(conversation.stored().getMain()).header();
        return before.getSeq() == 0 && event.items().size() < main.counts().getLastSeq();
    }

    private Session branch(Session parent, long offset) {
        if (!conversation.hasRoomForABranch()) {
            throw conflict("the conversation has as many branches as it may");
        }
        int number = conversation.stored().getBranches() + 1;
        // A session's partition follows from its id, so ids are tried until one falls into the conversation's.
        String suffix = IntStream.iterate(0, tried -> tried + 1)
                .mapToObj(tried -> "~" + number + "." + tried)
                .filter(candidate -> step.isHere().test(conversation.id() + candidate))
                .filter(candidate -> step.changes().get(Keys.named(Keys.HEADER, conversation.id() + candidate)) == null)
                .findFirst()
                .orElseThrow();
        step.changes()
                .put(
                        Keys.owned(Keys.BRANCH, conversation.owner(), number),
                        Stored.NAME.write(Stored.bytes(suffix.getBytes(UTF_8))));
        first.joinConversation(conversation.stored().toBuilder().setBranches(number));
        boolean takesATurn = event.trees().subList(known, event.items().size()).stream()
                .anyMatch(item -> parent.header().format().role(item).byModel());
        return parent.branch(
                conversation.id() + suffix, new Brancher(parent.log(), before, number, offset, takesATurn));
    }

    private List<Entry> append(Session session, long version) {
        Header old = session.header();
        session.receive(event, version);
        session.countSetting(
                new Size(history.setting().tokens(), history.setting().tokens() / 2, 0));
        if (before.getSeq() == 0) {
            session.open();
        }
        List<JsonNode> trees = event.trees().subList(known, event.items().size());
        List<Item> items = Appender.read(
                old.format(), event.items().subList(known, event.items().size()), trees, "items", "the session's");
        boolean current = before.getGeneration() == old.generation().getNumber();
        List<Entry> appended = session.append(new Appender(session.log(), null, current).append(items, trees, 0));
        if (!ViewRules.of(session.header()).equals(ViewRules.of(old)) && before.getSeq() > 0) {
            session.changePrompt(Size.ZERO);
        }
        if (history.refusedTokens() > 0) {
            Size size = session.header().size();
            session.measure(
                    session.header().meter().withReport(new Usage(history.refusedTokens(), 0, 0, 0), size, size));
        }
        new EventHandler(session, event).followProvider(appended);
        return appended;
    }

    /** The event's last history goes out under the newest checkpoint. Those before it keep the view that they came into. */
    private void index(Session session, String suffix, List<Entry> appended) {
        Header header = session.header();
        Hashes calls = history.calls()
                .slice(known, event.items().size())
                .chainedTo(
                        before.getCallChain().isEmpty()
                                ? Hashes.start()
                                : before.getCallChain().toByteArray());
        StoredPosition.Builder position = before.toBuilder()
                .setSuffix(suffix)
                .setSettingTokens(history.setting().tokens())
                .setSettingHash(history.setting().hash());
        position.setTokens(Math.max(0, before.getTokens() + history.setting().tokens() - before.getSettingTokens()));
        int responses = 0;
        boolean inDoubt = false;
        for (int i = 0; i < appended.size(); i++) {
            Entry entry = appended.get(i);
            responses += entry.startsGroup() && entry.role().byModel() ? 1 : 0;
            inDoubt |= responses > 1
                    && (entry.facts().hasThinking() || entry.facts().has(Trait.CITES));
            position.setSeq(entry.seq())
                    .setStaleThrough(keepsThinking(position, inDoubt) ? before.getStaleThrough() : entry.seq())
                    .setTokens(position.getTokens()
                            + (long) Math.ceil(
                                    header.meter().ratio() * entry.facts().tokens()))
                    .setOriginalTokens(
                            position.getOriginalTokens() + entry.facts().tokens());
            if (history.calls().count() > 0) {
                position.setCallChain(ByteString.copyFrom(calls.get(i + 1)));
                step.changes()
                        .put(
                                session.log().keyOfSeq(Keys.CHAIN, entry.seq()),
                                Stored.NAME.write(Stored.bytes(chain.get(known + i + 1))));
            }
            put(known + i + 1, position);
        }
        position.setGeneration(header.generation().getNumber()).setTokens(header.tokens());
        position.setThinkingRefused(before.getThinkingRefused() || history.dropThinking());
        position.setStaleThrough(keepsThinking(position, inDoubt) ? before.getStaleThrough() : position.getSeq());
        if (position.getSeq() > 0) {
            put(event.items().size(), position);
        }
    }

    /** Only the first response answers a history that is known to have gone out, and only as it went out then. */
    private boolean keepsThinking(StoredPositionOrBuilder after, boolean inDoubt) {
        return !inDoubt
                && !history.dropThinking()
                && after.getGeneration() == before.getGeneration()
                && after.getSettingHash() == before.getSettingHash();
    }

    private void put(int items, StoredPosition.Builder position) {
        step.changes()
                .put(Keys.position(conversation.owner(), chain.get(items)), Stored.POSITION.write(position.build()));
    }

    private static Refusal conflict(String reason) {
        return new Refusal(Refusal.Code.VERSION_CONFLICT, reason);
    }
}
