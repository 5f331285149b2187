package io.compactor.http.server;

import io.compactor.Internal;
import io.compactor.records.Refusal;
import io.javalin.http.Context;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One request's body, whatever its content type. It is read on no thread, and counted as it arrives. */
@Internal
public final class RequestBody implements ReadListener {
    private static final Duration SLOWEST = Duration.ofSeconds(60);
    private static final Duration LONGEST_DISCARD = Duration.ofSeconds(10);
    private static final int READ_BYTES = 16 * 1024;

    private final HttpServletRequest request;
    private final CompletableFuture<Boolean> over = new CompletableFuture<>();
    private volatile boolean listening;
    /** Null while bytes are thrown away, and once the body is handed over. */
    private volatile @Nullable Buffer body;

    private volatile @Nullable BodyPieces pieces;

    private RequestBody(HttpServletRequest request) {
        this.request = request;
    }

    public static RequestBody of(Context http) {
        RequestBody reader = http.attribute(RequestBody.class.getName());
        if (reader == null) {
            reader = new RequestBody(http.req());
            http.attribute(RequestBody.class.getName(), reader);
        }
        return reader;
    }

    /**
     * Throws or fails with {@link ApiError} or {@link Refusal}.
     *
     * @param limitName what the error calls {@code maxBytes}
     */
    public CompletableFuture<byte[]> read(int maxBytes, String limitName, Admission.Ticket ticket) {
        requirePlain();
        return readEncoded(maxBytes, limitName, ticket);
    }

    /** For a body of any size. Each call of the supplier reads one more piece, and an empty one at the end. */
    public Supplier<CompletableFuture<byte[]>> inPieces(Admission.Ticket ticket) {
        requirePlain();
        BodyPieces reader = new BodyPieces(request, ticket, over);
        return () -> {
            if (!listening) {
                pieces = reader;
                listen(reader);
            }
            return reader.next();
        };
    }

    private void requirePlain() {
        String encoding = request.getHeader("Content-Encoding");
        if (encoding != null && !encoding.equalsIgnoreCase("identity")) {
            throw new ApiError(ApiError.Code.UNSUPPORTED_ENCODING, "send the body without `Content-Encoding`");
        }
    }

    /** Like {@link #read}, but gives the bytes as they came, whatever their {@code Content-Encoding}. */
    public CompletableFuture<byte[]> readEncoded(int maxBytes, String limitName, Admission.Ticket ticket) {
        long declared = request.getContentLengthLong();
        Buffer arriving = new Buffer(declared >= 0 ? declared : maxBytes, maxBytes, limitName, ticket);
        arriving.checkSize(declared);
        body = arriving;
        ticket.beginTransfer(() -> fail(
                new ApiError(ApiError.Code.REQUEST_TIMEOUT, "the body stalled while other requests needed its room")));
        listen(this);
        return arriving.whole.orTimeout(SLOWEST.toSeconds(), TimeUnit.SECONDS).handle((bytes, failure) -> {
            body = null;
            ticket.endTransfer();
            if (failure instanceof TimeoutException) {
                throw new ApiError(
                        ApiError.Code.REQUEST_TIMEOUT, "the body took over " + SLOWEST.toSeconds() + " s to arrive");
            } else if (failure instanceof RuntimeException refused) {
                throw refused;
            }
            return bytes;
        });
    }

    /**
     * Throws away, for a short while, the rest of a body whose request is answered already. Many clients read only once
     * they have sent everything, and would otherwise see a broken connection instead of the refusal.
     */
    CompletableFuture<Boolean> discardRest() {
        if (!listening) {
            boolean hasBody = request.getContentLengthLong() > 0 || request.getHeader("Transfer-Encoding") != null;
            // A client that sends Expect listens before it sends.
            if (!hasBody || request.getHeader("Expect") != null) {
                return CompletableFuture.completedFuture(true);
            }
            listen(this);
        }
        Optional.ofNullable(pieces).ifPresent(BodyPieces::discardRest);
        return over.completeOnTimeout(false, LONGEST_DISCARD.toSeconds(), TimeUnit.SECONDS);
    }

    private void listen(ReadListener listener) {
        listening = true;
        try {
            request.getInputStream().setReadListener(listener);
        } catch (IOException e) {
            listener.onError(e);
        }
    }

    @Override
    public void onDataAvailable() throws IOException {
        ServletInputStream in = request.getInputStream();
        byte[] piece = new byte[READ_BYTES];
        int count = 0;
        while (count >= 0 && !over.isDone() && in.isReady()) {
            count = in.read(piece);
            Buffer arriving = body;
            if (arriving != null && count > 0) {
                try {
                    arriving.append(piece, count);
                } catch (ApiError | Refusal refused) {
                    fail(refused);
                }
            }
        }
    }

    @Override
    public void onAllDataRead() {
        over.complete(true);
        Buffer arriving = body;
        if (arriving != null) {
            arriving.complete();
        }
    }

    @Override
    public void onError(Throwable failure) {
        over.complete(false);
        fail(new ApiError(ApiError.Code.BAD_REQUEST, "the body broke off"));
    }

    private void fail(RuntimeException failure) {
        Buffer arriving = body;
        body = null;
        if (arriving != null) {
            arriving.whole.completeExceptionally(failure);
        }
    }

    /** The bytes so far, in a buffer of at most twice their size. */
    private static final class Buffer {
        final CompletableFuture<byte[]> whole = new CompletableFuture<>();
        private final long expected;
        private final int maxBytes;
        private final String limitName;
        private final Admission.Ticket ticket;
        private byte[] buffer = new byte[0];
        private int length;

        Buffer(long expected, int maxBytes, String limitName, Admission.Ticket ticket) {
            this.expected = expected;
            this.maxBytes = maxBytes;
            this.limitName = limitName;
            this.ticket = ticket;
        }

        void checkSize(long size) {
            if (size > maxBytes) {
                throw new Refusal(Refusal.Code.TOO_LARGE, "the body is larger than " + limitName + ", " + maxBytes);
            }
        }

        void append(byte[] piece, int count) {
            long needed = (long) length + count;
            checkSize(needed);
            if (needed > buffer.length) {
                int capacity = (int) Math.min(expected, 2 * needed);
                ticket.hold(capacity);
                buffer = Arrays.copyOf(buffer, capacity);
            }
            if (needed / Admission.STEP_BYTES > length / Admission.STEP_BYTES) {
                ticket.step();
            }
            System.arraycopy(piece, 0, buffer, length, count);
            length += count;
        }

        void complete() {
            whole.complete(length == buffer.length ? buffer : Arrays.copyOf(buffer, length));
        }
    }
}
