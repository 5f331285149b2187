package io.compactor.session;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.records.Context;
import io.compactor.records.EventReader;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import io.compactor.transcript.View;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Renders a session's context from its header and its current checkpoint. It decides nothing. */
final class Contexts {
    private final Log log;
    private final Header header;
    private final Format format;

    Contexts(Log log) {
        this.log = log;
        this.header = log.header;
        this.format = header.format;
    }

    /** The whole context, for the session's own model or for {@code model}. */
    Context whole(@Nullable String model) {
        History.Bound bound = log.checkpoint().history().bound();
        boolean foreign = bound != null && model != null && !model.equals(bound.model());
        long tokens = header.tokens() + (foreign ? (long) (header.otherModelsExtra * header.meter.scale()) : 0);
        View view = view(foreign ? null : bound, foreign, Long.MAX_VALUE);
        return document(tokens, log.checkpoint().history().prose(), view);
    }

    /** The context without {@code system}, {@code tools} and its items. */
    Context state(boolean withSummary) {
        return document(
                header.tokens(), withSummary ? log.checkpoint().history().prose() : "", null);
    }

    /** The items of the context up to the end of a group, with the placeholders that followed it. */
    List<RawJson> prefix(long seq) {
        View view = view(log.checkpoint().history().bound(), false, seq);
        view.endTurn();
        return view.items();
    }

    private Context document(long tokens, String summary, @Nullable View view) {
        return new Context(
                EventReader.SCHEMA_VERSION,
                log.sessionId,
                format,
                header.version,
                header.generation,
                header.lastSeq,
                header.headSeq,
                header.lastEventId,
                tokens,
                header.policy.limit(),
                header.status,
                header.problem,
                header.work.pending != null,
                header.generation == 0 ? null : log.checkpoint().describe(summary, null),
                header.model,
                new TreeMap<>(header.metadata),
                header.policy.effective(),
                Instant.ofEpochMilli(header.updatedAt).toString(),
                view == null ? null : log.standing(Log.SYSTEM),
                view == null ? null : log.standing(Log.TOOLS),
                view == null ? null : view.items(),
                view == null ? null : view.seqs(),
                null);
    }

    /** Kept items, then the checkpoint's message or the provider's item, then the tail. */
    private View view(History.@Nullable Bound bound, boolean foreign, long through) {
        log.requireWithinLimit(header.size.bytes(), "the context");
        Checkpoint checkpoint = log.checkpoint();
        View view = new View(format, header.view.edition(), header.view.alternateRoles());
        Item standIn = bound == null ? checkpoint.message() : bound.item();
        Seqs tail = log.branch().between(checkpoint.history().hidden(), through);
        Long standInSeq = null;
        if (bound != null && bound.seq() != 0 && tail.after(0) == bound.seq() && leadsAlone(log.entry(bound.seq()))) {
            standInSeq = bound.seq();
            standIn = log.entry(bound.seq()).item();
            tail = tail.between(bound.seq(), through);
        }
        // A signed block must come first of all, and a standing setting counts only after a compaction item.
        boolean itemFirst = bound != null
                && standIn != null
                && format.compactionMustLead(standIn.json().tree());
        List<Entry> afterItem = new ArrayList<>();
        for (long seq : checkpoint.kept()) {
            Entry entry = log.shown(checkpoint, seq);
            if (itemFirst || (bound != null && standIn != null && entry.role() == Role.SETTING)) {
                afterItem.add(entry);
            } else {
                add(view, entry, bound, foreign);
            }
        }
        view.endTurn();
        if (standIn != null && bound == null && checkpoint.history().hidden() == 0) {
            tail = addOpeningInstructions(view, tail, checkpoint.lastSeq(), foreign);
        }
        if (standIn != null) {
            view.add(standInSeq, standIn, false);
        }
        afterItem.forEach(entry -> add(view, entry, bound, foreign));
        if (bound != null && checkpoint.note() != null) {
            view.add(null, checkpoint.note(), false);
        }
        view.endTurn();
        log.tail(checkpoint, tail).forEach(entry -> add(view, entry, bound, foreign));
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

    private void add(View view, Entry entry, History.@Nullable Bound bound, boolean foreign) {
        boolean boundItem = bound != null && bound.seq() == entry.seq();
        // Thinking that follows a provider's compaction in one message was written against that very compaction.
        boolean ownGeneration =
                boundItem ? entry.generation() + 1 == header.generation : entry.generation() == header.generation;
        boolean stale = foreign || !entry.current() || !ownGeneration;
        boolean dropThinking = stale && !header.view.keepsStaleThinking();
        if (entry.role() != Role.COMPACTION || boundItem) {
            view.add(entry.seq(), entry.item(), dropThinking, stale);
            return;
        }
        format.withoutCompaction((ObjectNode) entry.item().json().tree())
                .ifPresentOrElse(
                        rest -> view.add(entry.seq(), format.read(rest), dropThinking, stale),
                        () -> view.skip(entry.item()));
    }
}
