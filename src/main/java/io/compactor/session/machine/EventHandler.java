package io.compactor.session.machine;

import io.compactor.records.Context;
import io.compactor.records.Event;
import io.compactor.records.Refusal;
import io.compactor.session.Receipt;
import io.compactor.session.state.Appender;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.History;
import io.compactor.session.state.PromptPart;
import io.compactor.session.state.Seqs;
import io.compactor.session.state.ViewRules;
import io.compactor.transcript.Item;
import io.compactor.transcript.Role;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Applies one event, which is new and whose conditions hold, to its session. Throws {@link Refusal}. */
record EventHandler(Session session, Event event) {
    Receipt apply(long version) {
        Header before = session.header();
        boolean untouched = before.counts().getLastSeq() == 0
                && !before.setup().hasSystem()
                && !before.setup().hasTools();
        session.receive(event, version);
        boolean systemChanged = session.replace(PromptPart.SYSTEM, event.system());
        boolean toolsChanged = session.replace(PromptPart.TOOLS, event.tools());
        if (event.type() == Event.Type.REWIND) {
            session.rewind(new Rewinder(session.log(), existing(event.to()), event.summarize()));
        } else if (untouched) {
            session.open();
        }
        boolean current = !session.hasNewGeneration()
                && Objects.requireNonNullElse(event.generation(), 0L)
                        == before.generation().getNumber();
        List<Item> items = Appender.read(before.format(), event.items(), event.trees(), "items", "the session's");
        long viewBefore = session.header().size().tokens();
        List<Entry> appended = session.append(new Appender(session.log(), event.eventId(), current)
                .append(items, event.trees(), event.usage().outputTokens()));
        session.book(session.accounting().responses(viewBefore, appended, event.generation() != null && !current));
        Context.Problem usageIgnored = report(UsageReport.of(event, session.header(), current), items);

        // The items and their usage answer the context as it was, so a changed prompt takes effect after them.
        boolean rulesChanged = !ViewRules.of(session.header()).equals(ViewRules.of(before));
        if ((systemChanged || toolsChanged || rulesChanged) && !untouched && event.type() != Event.Type.REWIND) {
            session.changePrompt(session.header().promptSize().minus(before.promptSize()));
        }
        if (Objects.equals(event.pin(), true)) {
            new Pinning(session).set(appended, true);
        } else if (Objects.equals(event.pin(), false)) {
            new Pinning(session).release(appended);
        }
        followProvider(appended);
        switch (event.type()) {
            case COMPACT -> session.apply(session.planner().onRequest(event.instructions()));
            case PIN, UNPIN -> {
                Seqs seqs = Seqs.of(event.seqs().stream().map(this::existing).toList());
                new Pinning(session).set(session.log().entries(seqs), event.type() == Event.Type.PIN);
            }
            case APPEND, REWIND, DELETE, HISTORY, USAGE, IMPORT -> {}
        }
        long firstSeq = appended.isEmpty() ? 0 : appended.get(0).seq();
        return new Receipt(
                Receipt.Outcome.APPLIED, event.eventId(), firstSeq, appended.size(), null, version, usageIgnored);
    }

    /** Returns why the usage is ignored, if it is. */
    private Context.@Nullable Problem report(UsageReport usage, List<Item> items) {
        Optional<Context.Problem> ignored = usage.whyIgnored(items);
        if (ignored.isEmpty() && !event.usage().isEmpty()) {
            session.measure(usage.meter());
        }
        return ignored.orElse(null);
    }

    private long existing(long seq) {
        long last = session.header().counts().getLastSeq();
        if (seq > last) {
            throw new Refusal(Refusal.Code.UNKNOWN_SEQ, "the session has no item " + seq + "; its last seq is " + last);
        }
        return seq;
    }

    /** A provider's compaction item hides all before its group, until the session moves to another model. */
    void followProvider(List<Entry> appended) {
        Entry item = null;
        for (Entry entry : appended) {
            item = entry.role() == Role.COMPACTION ? entry : item;
        }
        if (item != null) {
            session.cancelRequests();
            session.apply(session.planner().followingProvider(item));
        } else if (session.header().generation().getHasProviderItem() && event.model() != null) {
            History.ProviderItem providerItem =
                    session.log().checkpoint().history().providerItem();
            if (providerItem != null && !event.model().equals(providerItem.model())) {
                session.apply(session.planner().followingProvider(null));
            }
        }
    }
}
