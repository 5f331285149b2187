package io.compactor.worker;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/**
 * The offsets of one partition that are finished. Calls finish out of order, so a commit carries those beyond the
 * finished prefix in its metadata, and whoever takes the partition over does not pay for them again.
 *
 * <p>The metadata is {@code v1:} and, in URL-safe base64, pairs of varints: unfinished offsets, then finished ones.
 */
final class FinishedOffsets {
    /** This stays within the brokers' default {@code offset.metadata.max.bytes} of 4096. */
    static final int METADATA_CHARS = 4_000;

    private static final String VERSION = "v1:";
    private static final int LONGEST_PAIR = 20;

    /** From the first offset of each range to the one after its last. No two ranges touch. */
    private final TreeMap<Long, Long> ranges = new TreeMap<>();

    /** Metadata that we cannot read is ignored, which at worst repeats calls. */
    static FinishedOffsets of(OffsetAndMetadata commit) {
        FinishedOffsets offsets = new FinishedOffsets();
        offsets.finish(0, commit.offset());
        if (!commit.metadata().startsWith(VERSION)) {
            return offsets;
        }
        try {
            ByteBuffer in = ByteBuffer.wrap(
                    Base64.getUrlDecoder().decode(commit.metadata().substring(VERSION.length())));
            long end = commit.offset();
            while (in.hasRemaining()) {
                long from = end + Varint.read(in);
                end = from + Varint.read(in);
                offsets.finish(from, end);
            }
            return offsets;
        } catch (IllegalArgumentException e) {
            return of(new OffsetAndMetadata(commit.offset()));
        }
    }

    /** Marks the offsets from {@code from} up to, and without, {@code to}. */
    void finish(long from, long to) {
        if (from >= to) {
            return;
        }
        Map.Entry<Long, Long> before = ranges.floorEntry(from);
        long start = before != null && before.getValue() >= from ? before.getKey() : from;
        long end = firstOpenFrom(to);
        ranges.subMap(start, true, end, true).clear();
        ranges.put(start, end);
    }

    long firstOpenFrom(long offset) {
        Map.Entry<Long, Long> range = ranges.floorEntry(offset);
        return range == null ? offset : Math.max(offset, range.getValue());
    }

    /** Ranges that do not fit {@code metadataChars} are left out, newest first. */
    OffsetAndMetadata commit(int metadataChars) {
        long prefix = firstOpenFrom(0);
        ByteBuffer out = ByteBuffer.allocate(Math.max(0, metadataChars - VERSION.length()) * 3 / 4);
        long end = prefix;
        for (Map.Entry<Long, Long> range : ranges.tailMap(prefix, false).entrySet()) {
            if (out.remaining() < LONGEST_PAIR) {
                break;
            }
            Varint.write(range.getKey() - end, out);
            end = range.getValue();
            Varint.write(end - range.getKey(), out);
        }
        byte[] written = Arrays.copyOf(out.array(), out.position());
        return new OffsetAndMetadata(
                prefix,
                written.length == 0
                        ? ""
                        : VERSION + Base64.getUrlEncoder().withoutPadding().encodeToString(written));
    }

    private static final class Varint {
        static void write(long value, ByteBuffer out) {
            long rest = value;
            for (; rest > 0x7F; rest >>>= 7) {
                out.put((byte) (rest | 0x80));
            }
            out.put((byte) rest);
        }

        static long read(ByteBuffer in) {
            long value = 0;
            for (int shift = 0; shift < 56 && in.hasRemaining(); shift += 7) {
                byte next = in.get();
                value |= (next & 0x7FL) << shift;
                if (next >= 0) {
                    return value;
                }
            }
            throw new IllegalArgumentException("not a varint");
        }
    }
}
