package io.compactor.session;

import io.compactor.records.Context;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import io.compactor.transcript.Item;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The start of a generation, with all that its view needs. Never changed once written.
 *
 * @param branch the seqs of the branch when it began; every seq above {@code lastSeq} continues it
 * @param kept the hidden items that the view shows, in the order in which it shows them
 * @param variants for each item that is shown clipped or cleared, the generation under which that form is stored
 * @param message what the view shows for the hidden items
 * @param note what it shows beside a provider's item, which takes the message's place and knows of no other branch
 */
record Checkpoint(
        long generation,
        Cause cause,
        long createdAt,
        long tokensBefore,
        long tokensAfter,
        Seqs branch,
        long lastSeq,
        History history,
        List<Long> kept,
        SortedMap<Long, Long> variants,
        @Nullable Item message,
        @Nullable Item note) {

    /** Generation 0, which is not stored. */
    static final Checkpoint START = new Checkpoint(
            0,
            Cause.of(Reason.INSTRUCTIONS, Source.NONE),
            0,
            0,
            0,
            Seqs.NONE,
            0,
            History.NONE,
            List.of(),
            new TreeMap<>(),
            null,
            null);

    record Cause(Reason reason, Source source, @Nullable String requestId) {
        static Cause of(Reason reason, Source source) {
            return new Cause(reason, source, null);
        }
    }

    /** The branch of this generation once {@code seq} was its end. */
    Seqs branchTo(long seq) {
        return branch.plus(lastSeq + 1, seq);
    }

    Context.Checkpoint describe(String summary, @Nullable String references) {
        return new Context.Checkpoint(
                generation,
                cause.reason(),
                cause.source(),
                history.summarized(),
                history.hidden(),
                branch.last(),
                tokensBefore,
                tokensAfter,
                summary,
                references,
                Instant.ofEpochMilli(createdAt).toString(),
                cause.requestId());
    }

    byte[] encode() {
        Encoder out = new Encoder(4096)
                .constant(cause.reason())
                .constant(cause.source())
                .optionalText(cause.requestId())
                .number(createdAt)
                .number(tokensBefore)
                .number(tokensAfter);
        branch.write(out);
        history.write(out.number(lastSeq));
        return out.numbers(kept)
                .list(
                        variants.entrySet(),
                        (variant, to) -> to.number(variant.getKey()).number(variant.getValue()))
                .optional(message, Entry::writeItem)
                .optional(note, Entry::writeItem)
                .done();
    }

    static Checkpoint decode(long generation, byte[] value) {
        Decoder in = new Decoder(value);
        return new Checkpoint(
                generation,
                new Cause(in.constant(Reason.values()), in.constant(Source.values()), in.optionalText()),
                in.number(),
                in.number(),
                in.number(),
                Seqs.read(in),
                in.number(),
                History.read(in),
                in.list(Decoder::number),
                readVariants(in),
                in.optional(Entry::readItem),
                in.optional(Entry::readItem));
    }

    private static SortedMap<Long, Long> readVariants(Decoder in) {
        SortedMap<Long, Long> variants = new TreeMap<>();
        in.list(from -> Map.entry(from.number(), from.number()))
                .forEach(variant -> variants.put(variant.getKey(), variant.getValue()));
        return variants;
    }
}
