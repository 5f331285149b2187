package io.compactor.session.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.session.state.Header;
import io.compactor.transcript.View;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Names a context's items by their incarnation and generation, within which they only grow at the end, and by their
 * number. A checksum covers what those leave open, such as the view for another model. Nothing is stored for it.
 */
final class ContextCursor {
    private static final Pattern FORM = Pattern.compile("[0-9a-z]+\\.[0-9a-z]+\\.([0-9]{1,9})\\.[0-9a-z]+");

    private final String lineage;
    private final CRC32C sum = new CRC32C();
    private final ByteBuffer number = ByteBuffer.allocate(Long.BYTES);
    private int count;

    /** Before the first item. */
    ContextCursor(String sessionId, Header header) {
        lineage = Long.toUnsignedString(header.setup().getIncarnation(), Character.MAX_RADIX) + "."
                + Long.toString(header.generation().getNumber(), Character.MAX_RADIX) + ".";
        sum.update(sessionId.getBytes(UTF_8));
    }

    /** Moves past the items of a view, and returns how many of them lie before {@code since}: 0 unless it is met. */
    int advance(View view, @Nullable String since) {
        Matcher given = FORM.matcher(Objects.requireNonNullElse(since, ""));
        int claimed = given.matches() ? Integer.parseInt(given.group(1)) : 0;
        int known = 0;
        for (int i = 0; i < view.items().size(); i++) {
            sum.update(number.putLong(0, Objects.requireNonNullElse(view.seqs().get(i), 0L))
                    .array());
            sum.update(view.items().get(i).bytes());
            if (++count == claimed && text().equals(since)) {
                known = i + 1;
            }
        }
        return known;
    }

    int count() {
        return count;
    }

    String text() {
        return lineage + count + "." + Long.toString(sum.getValue(), Character.MAX_RADIX);
    }
}
