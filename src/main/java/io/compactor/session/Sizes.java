package io.compactor.session;

import io.compactor.records.Page;
import io.compactor.session.query.Pages;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.History;
import io.compactor.session.state.Log;
import io.compactor.session.state.Seqs;
import io.compactor.session.state.Size;
import io.compactor.transcript.Item;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where a session's tokens are, from the counts that are stored with its items. It parses no item. */
public final class Sizes {
    private static final int PAGE_BYTES = 32 << 20;

    /** @param generation the session's when the item arrived */
    public record Row(long seq, long generation, long tokens) {}

    /** @param parts by kind; they add up to {@code tokens} */
    public record Breakdown(long tokens, Map<String, Long> parts) {}

    private enum Kind {
        OVERHEAD,
        TOOLS,
        INSTRUCTIONS,
        CHECKPOINT,
        USER,
        MODEL,
        RESULTS,
        OTHER
    }

    private final Log log;
    private final Header header;

    Sizes(Log log) {
        this.log = log;
        this.header = log.header();
    }

    /** Every item after {@code after}, on any branch, in the order of arrival. */
    Page<Row> ofItems(@Nullable Long after, int limit) {
        double scale = header.meter().scale();
        return new Pages(log.seqs(true), after, limit, false)
                .fill(log::entry, Entry::bytes, PAGE_BYTES)
                .map(entry -> new Row(
                        entry.seq(),
                        entry.generation(),
                        Math.round(entry.facts().tokens() * scale)));
    }

    /** Shares out the context's size, which a provider may have reported, in proportion to the estimates. */
    Breakdown ofContext() {
        log.requireWithinLimit(header.size().bytes(), "the context");
        Map<Kind, Long> estimates = estimates();
        long tokens = header.tokens();
        long overhead = Math.min(tokens, header.meter().overhead(header.policy().overheadTokens()));
        double all = Math.max(
                1, estimates.values().stream().mapToLong(Long::longValue).sum());
        Map<String, Long> parts = new LinkedHashMap<>();
        long estimated = 0;
        long given = 0;
        for (Kind kind : Kind.values()) {
            estimated += estimates.getOrDefault(kind, 0L);
            long through = overhead + Math.round((tokens - overhead) * (kind == Kind.OTHER ? 1 : estimated / all));
            parts.put(kind.name().toLowerCase(Locale.ROOT), through - given);
            given = through;
        }
        return new Breakdown(tokens, parts);
    }

    private Map<Kind, Long> estimates() {
        Map<Kind, Long> estimates = new EnumMap<>(Kind.class);
        estimates.put(Kind.TOOLS, header.setup().getTools().getSize().getTokens());
        estimates.put(Kind.INSTRUCTIONS, header.setup().getSystem().getSize().getTokens());
        Checkpoint checkpoint = log.checkpoint();
        History.ProviderItem providerItem = checkpoint.history().providerItem();
        Item standIn = providerItem == null ? checkpoint.message() : providerItem.item();
        if (standIn != null) {
            estimates.put(Kind.CHECKPOINT, (long) standIn.facts().tokens());
        }
        Seqs tail = log.branch().between(checkpoint.history().hidden(), Long.MAX_VALUE);
        tail.plus(Seqs.of(checkpoint.kept())).stream().forEach(seq -> {
            Entry entry = log.shown(checkpoint, seq);
            boolean stale = !entry.current()
                    || entry.generation() != header.generation().getNumber();
            Size size = Size.of(entry.item(), stale && !header.view().keepsStaleThinking());
            estimates.merge(kindOf(entry), size.tokens(), Long::sum);
        });
        return estimates;
    }

    private static Kind kindOf(Entry entry) {
        return switch (entry.role()) {
            case INSTRUCTION, SETTING -> Kind.INSTRUCTIONS;
            case USER -> entry.facts().results().isEmpty() ? Kind.USER : Kind.RESULTS;
            case MODEL -> Kind.MODEL;
            case RESULT -> Kind.RESULTS;
            case COMPACTION -> Kind.CHECKPOINT;
            case OTHER -> Kind.OTHER;
        };
    }
}
