package io.compactor.session.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.Internal;
import io.compactor.records.Context;
import io.compactor.transcript.RawJson;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Names a context's items by their incarnation and generation, within which they only grow at the end, and by their
 * number. A checksum covers what those leave open, such as the view for another model. Nothing is stored for it.
 */
@Internal
public final class ContextCursor {
    private static final Pattern FORM = Pattern.compile("([0-9a-z]+\\.[0-9a-z]+\\.)([0-9]{1,9})\\.[0-9a-z]+");

    private ContextCursor() {}

    static String of(
            String sessionId, long incarnation, long generation, List<RawJson> items, List<@Nullable Long> seqs) {
        String lineage = Long.toUnsignedString(incarnation, Character.MAX_RADIX) + "."
                + Long.toString(generation, Character.MAX_RADIX) + ".";
        return through(items.size(), lineage, sessionId, items, seqs);
    }

    /** A whole context without the items that came with the cursor {@code since}, if it still starts with them. */
    public static Context since(@Nullable String since, Context whole) {
        Matcher given = FORM.matcher(Objects.requireNonNullElse(since, ""));
        String current = whole.cursor();
        List<RawJson> items = whole.items();
        List<@Nullable Long> seqs = whole.seqs();
        if (current == null
                || items == null
                || seqs == null
                || !given.matches()
                || !current.startsWith(given.group(1))) {
            return whole;
        }
        int count = Integer.parseInt(given.group(2));
        return count <= items.size()
                        && given.group().equals(through(count, given.group(1), whole.sessionId(), items, seqs))
                ? whole.from(count)
                : whole;
    }

    private static String through(
            int count, String lineage, String sessionId, List<RawJson> items, List<@Nullable Long> seqs) {
        CRC32C sum = new CRC32C();
        sum.update(sessionId.getBytes(UTF_8));
        ByteBuffer seq = ByteBuffer.allocate(Long.BYTES);
        for (int i = 0; i < count; i++) {
            sum.update(
                    seq.putLong(0, Objects.requireNonNullElse(seqs.get(i), 0L)).array());
            sum.update(items.get(i).bytes());
        }
        return lineage + count + "." + Long.toString(sum.getValue(), Character.MAX_RADIX);
    }
}
