package io.compactor.session;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.records.Context;
import io.compactor.records.Page;
import io.compactor.session.query.Contexts;
import io.compactor.session.query.Pages;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Pins;
import io.compactor.session.state.Seqs;
import io.compactor.session.state.StoredLog;
import io.compactor.session.store.proto.StoredPromptPart;
import io.compactor.transcript.Item;
import io.compactor.transcript.Part;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Items as a person reads them, in the same terms for every format. */
public final class Passages {
    private static final int PAGE_CHARACTERS = 4 << 20;

    /**
     * @param position what a page's {@code after} refers to: the seq of an original, or the place in the context
     * @param seq null for {@code system}, {@code tools} and what the service wrote
     * @param shortened whether this is a clipped or cleared form of the original
     */
    public record Row(
            long position,
            @Nullable Long seq,
            String role,
            long tokens,
            boolean pinned,
            boolean shortened,
            List<Piece> parts) {}

    /** A {@link Part} in the API. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Piece(String type, @Nullable String name, String text) {
        static Piece of(Part part) {
            if (part instanceof Part.Text text) {
                return new Piece("text", null, text.text());
            }
            if (part instanceof Part.Thought thought) {
                return new Piece("thought", null, thought.text());
            }
            if (part instanceof Part.ToolCall call) {
                return new Piece("call", call.name(), call.arguments());
            }
            if (part instanceof Part.ToolResult result) {
                return new Piece(result.error() ? "error" : "result", null, result.text());
            }
            if (part instanceof Part.Media media) {
                return new Piece("media", media.kind(), "");
            }
            Part.Unknown unknown = (Part.Unknown) part;
            return new Piece("unknown", unknown.type(), unknown.text());
        }
    }

    /** Which rows a page holds. */
    public record Range(@Nullable Long after, int limit, boolean descending) {}

    private final StoredLog log;
    private final Pins pins;

    Passages(StoredLog log) {
        this.log = log;
        this.pins = log.pins();
    }

    /** The originals on the current branch, or on the branch as it was when {@code generation} began. */
    Page<Row> ofItems(@Nullable Long generation, Range range) {
        Seqs branch = generation == null
                ? log.branch()
                : generation > log.header().generation().getNumber()
                        ? Seqs.NONE
                        : log.checkpoint(generation).branch();
        return of(branch, range);
    }

    Page<Row> of(Seqs originals, Range range) {
        return page(originals, range, seq -> {
            Entry entry = log.entry(seq);
            return row(seq, entry, entry.item(), false);
        });
    }

    /** The context in the order in which the model reads it. */
    Page<Row> ofContext(Range range) {
        Context context = new Contexts(log).whole(null);
        List<RawJson> items = Objects.requireNonNull(context.items());
        List<@Nullable Long> seqs = Objects.requireNonNull(context.seqs());
        List<Row> prompt = new ArrayList<>();
        addPromptPart(prompt, "tools", log.header().setup().getTools(), context.tools());
        addPromptPart(prompt, "system", log.header().setup().getSystem(), context.system());
        return page(Seqs.NONE.plus(1, (long) prompt.size() + items.size()), range, position -> {
            int index = (int) position - 1 - prompt.size();
            if (index < 0) {
                return prompt.get((int) position - 1);
            }
            Long seq = seqs.get(index);
            Item shown = log.header().format().read(items.get(index));
            return seq == null
                    ? row(position, null, shown, false)
                    : row(
                            position,
                            log.entry(seq),
                            shown,
                            log.checkpoint().variants().containsKey(seq));
        });
    }

    private void addPromptPart(List<Row> rows, String role, StoredPromptPart stored, @Nullable RawJson json) {
        if (json != null) {
            JsonNode value = json.tree();
            List<Piece> parts = (value.isArray() ? value.valueStream().toList() : List.of(value))
                    .stream()
                            .map(block -> block.has("text") ? block.get("text") : block)
                            .map(block ->
                                    new Piece("text", null, block.isTextual() ? block.asText() : block.toString()))
                            .toList();
            rows.add(new Row(
                    rows.size() + 1L, null, role, scaled(stored.getSize().getTokens()), false, false, parts));
        }
    }

    private Row row(long position, @Nullable Entry entry, Item shown, boolean shortened) {
        List<Part> parts = log.header().format().parts(shown.json().tree());
        Role role = shown.facts().role();
        boolean checkpoint = role == Role.COMPACTION
                || (entry == null && CheckpointMessage.in(parts).isPresent());
        return new Row(
                position,
                entry == null ? null : entry.seq(),
                checkpoint ? "checkpoint" : role.name().toLowerCase(Locale.ROOT),
                scaled(shown.facts().tokens()),
                entry != null && pins.require(entry),
                shortened,
                parts.stream().map(Piece::of).toList());
    }

    private long scaled(long estimate) {
        return Math.round(estimate * log.header().meter().scale());
    }

    private static Page<Row> page(Seqs positions, Range range, LongFunction<Row> rowAt) {
        ToLongFunction<Row> characters = row ->
                row.parts().stream().mapToLong(part -> part.text().length()).sum();
        return new Pages(positions, range.after(), range.limit(), range.descending())
                .fill(rowAt, characters, PAGE_CHARACTERS);
    }
}
