package io.compactor.session.state;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.session.store.StoredItems;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import io.compactor.transcript.View;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Puts together the items that a session's current checkpoint shows. It decides nothing. */
@Internal
public final class ViewBuilder {
    private final Log log;
    private final Header header;
    private final Format format;

    public ViewBuilder(Log log) {
        this.log = log;
        this.header = log.header();
        this.format = header.format();
    }

    /** The items up to the end of a group, with the placeholders that followed it. */
    public List<RawJson> prefix(long seq) {
        View view = view(false, seq);
        view.endTurn();
        return view.items();
    }

    /**
     * Adds the items after {@code lastSeq} to a view of this generation that has forgotten its own. False if one of them
     * points back at those, or if the view is newer than the header.
     */
    public boolean extend(View view, long lastSeq, boolean foreign) {
        log.requireWithinLimit(header.size().bytes(), "the context");
        List<Entry> entries = log.tail(log.checkpoint(), log.branch().between(lastSeq, Long.MAX_VALUE));
        if (lastSeq > header.counts().getLastSeq()
                || entries.stream().anyMatch(entry -> View.pointsBack(entry.facts()))) {
            return false;
        }
        History.ProviderItem providerItem = providerItem(foreign);
        entries.forEach(entry -> add(view, entry, providerItem, foreign));
        return true;
    }

    private History.@Nullable ProviderItem providerItem(boolean foreign) {
        return foreign ? null : log.checkpoint().history().providerItem();
    }

    /**
     * Kept items, then the checkpoint's message or the provider's item, then the tail. A {@code foreign} view is for a
     * model that cannot read that item.
     */
    public View view(boolean foreign, long through) {
        History.ProviderItem providerItem = providerItem(foreign);
        log.requireWithinLimit(header.size().bytes(), "the context");
        Checkpoint checkpoint = log.checkpoint();
        View view = new View(format, header.view().edition(), header.view().alternateRoles());
        Item standIn = providerItem == null ? checkpoint.message() : providerItem.item();
        Seqs tail = log.branch().between(checkpoint.history().hidden(), through);
        Long standInSeq = null;
        if (providerItem != null
                && providerItem.seq() != 0
                && tail.after(0) == providerItem.seq()
                && leadsAlone(log.entry(providerItem.seq()))) {
            standInSeq = providerItem.seq();
            standIn = log.entry(providerItem.seq()).item();
            tail = tail.between(providerItem.seq(), through);
        }
        // A signed block must come first of all, and a standing setting counts only after a compaction item.
        boolean itemFirst = providerItem != null
                && standIn != null
                && format.compactionMustLead(standIn.json().tree());
        List<Entry> afterItem = new ArrayList<>();
        for (long seq : checkpoint.kept()) {
            Entry entry = log.shown(checkpoint, seq);
            if (itemFirst || (providerItem != null && standIn != null && entry.role() == Role.SETTING)) {
                afterItem.add(entry);
            } else {
                add(view, entry, providerItem, foreign);
            }
        }
        view.endTurn();
        if (standIn != null && providerItem == null && checkpoint.history().hidden() == 0) {
            tail = addOpeningInstructions(view, tail, checkpoint.stored().getLastSeq(), foreign);
        }
        if (standIn != null) {
            view.add(standInSeq, standIn, false);
        }
        afterItem.forEach(entry -> add(view, entry, providerItem, foreign));
        if (providerItem != null && checkpoint.view().hasNote()) {
            view.add(null, StoredItems.item(checkpoint.view().getNote()), false);
        }
        view.endTurn();
        log.tail(checkpoint, tail).forEach(entry -> add(view, entry, providerItem, foreign));
        return view;
    }

    /** With nothing hidden, the instructions are still in the tail, and belong before the message. Returns the rest. */
    private Seqs addOpeningInstructions(View view, Seqs tail, long lastSeq, boolean foreign) {
        long added = 0;
        for (long seq = tail.after(0); seq != 0 && seq <= lastSeq; seq = tail.after(seq)) {
            Entry entry = log.shown(log.checkpoint(), seq);
            if (entry.role() != Role.INSTRUCTION) {
                break;
            }
            add(view, entry, null, foreign);
            added = seq;
        }
        return tail.between(added, Long.MAX_VALUE);
    }

    private static boolean leadsAlone(Entry item) {
        return item.facts().calls().isEmpty() && !item.facts().hasThinking();
    }

    private void add(View view, Entry entry, History.@Nullable ProviderItem providerItem, boolean foreign) {
        boolean isProviderItem = providerItem != null && providerItem.seq() == entry.seq();
        // Thinking that follows a provider's compaction in one message was written against that very compaction.
        boolean ownGeneration = isProviderItem
                ? entry.generation() + 1 == header.generation().getNumber()
                : entry.generation() == header.generation().getNumber();
        boolean stale = foreign || !entry.current() || !ownGeneration;
        boolean dropThinking = stale && !header.view().keepsStaleThinking();
        if (entry.role() != Role.COMPACTION || isProviderItem) {
            view.add(entry.seq(), entry.item(), dropThinking, stale);
            return;
        }
        format.withoutCompaction((ObjectNode) entry.item().json().tree())
                .ifPresentOrElse(
                        rest -> view.add(entry.seq(), format.read(rest), dropThinking, stale),
                        () -> view.skip(entry.item()));
    }
}
