package io.compactor.proxy;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.compactor.http.server.Admission;
import io.compactor.http.server.RequestBody;
import io.compactor.records.Refusal;
import io.javalin.http.Context;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.zip.GZIPInputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/** Reads request bodies that may be large and compressed, within the server's bound on bytes. */
final class Bodies {
    private static final String LIMIT = "the limit of this route";

    /** A zstd frame chooses how much native memory its reader takes. 2^25 bytes is enough for levels up to 20. */
    private static final int LARGEST_WINDOW_LOG = 25;

    private Bodies() {}

    /** The bytes as they were sent. An agent's turn fails on a refusal, so a body waits a while for room. */
    static CompletableFuture<byte[]> read(Context http, int maxBytes, Admission.Ticket ticket) {
        long declared = http.req().getContentLengthLong();
        return ticket.awaitRoom("", declared > maxBytes ? 0 : Math.max(0, declared))
                .thenCompose(room -> RequestBody.of(http).readEncoded(maxBytes, LIMIT, ticket));
    }

    /** Empty if the coding is unknown or the bytes are damaged. Throws {@link Refusal} or {@link ApiError} for too many. */
    static Optional<byte[]> decoded(byte[] sent, @Nullable String coding, int maxBytes, Admission.Ticket ticket) {
        if (coding == null || coding.equalsIgnoreCase("identity")) {
            return Optional.of(sent);
        }
        // The first pass only counts, so that nothing is allocated before it is known to fit.
        try (InputStream counted = open(sent, coding);
                InputStream in = open(sent, coding)) {
            byte[] plain = new byte[admitted(counted, sent.length, maxBytes, ticket)];
            in.readNBytes(plain, 0, plain.length);
            return Optional.of(plain);
        } catch (IOException unreadable) {
            return Optional.empty();
        }
    }

    private static int admitted(InputStream plain, int sentBytes, int maxBytes, Admission.Ticket ticket)
            throws IOException {
        byte[] piece = new byte[16 * 1024];
        int length = 0;
        for (int count = 0; count >= 0; count = plain.read(piece)) {
            length += count;
            if (length > maxBytes) {
                throw new Refusal(
                        Refusal.Code.TOO_LARGE, "the decompressed body is larger than " + LIMIT + ", " + maxBytes);
            }
        }
        ticket.hold((long) sentBytes + length);
        return length;
    }

    private static InputStream open(byte[] sent, String coding) throws IOException {
        InputStream in = new ByteArrayInputStream(sent);
        return switch (coding.toLowerCase(Locale.ROOT)) {
            case "gzip", "x-gzip" -> new GZIPInputStream(in);
            case "deflate" -> new InflaterInputStream(in);
            case "zstd" -> new ZstdInputStreamNoFinalizer(in).setLongMax(LARGEST_WINDOW_LOG);
            default -> throw new IOException("unknown content coding");
        };
    }
}
