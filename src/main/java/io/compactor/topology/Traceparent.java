package io.compactor.topology;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.compactor.Internal;
import java.util.regex.Pattern;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** W3C Trace Context's {@code traceparent}. As that standard says, an invalid one is dropped and refuses nothing. */
public final class Traceparent {
    @Internal
    public static final String HEADER = "traceparent";

    private static final int LENGTH = 55;
    private static final Pattern VALID =
            Pattern.compile("(?!ff)[0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}");

    private Traceparent() {}

    /** From a record's own header, or from that of CloudEvents' tracing extension. */
    public static @Nullable String of(Headers headers) {
        Header header = headers.lastHeader(HEADER);
        if (header == null) {
            header = headers.lastHeader("ce_" + HEADER);
        }
        return header == null || header.value() == null ? null : validated(new String(header.value(), US_ASCII));
    }

    /** A later version, which may be longer, is passed on as the version that we know. */
    public static @Nullable String validated(@Nullable String text) {
        if (text == null || text.length() < LENGTH || !VALID.matcher(text).lookingAt()) {
            return null;
        }
        boolean ends = text.length() == LENGTH || (!text.startsWith("00") && text.charAt(LENGTH) == '-');
        return ends ? "00" + text.substring(2, LENGTH) : null;
    }
}
