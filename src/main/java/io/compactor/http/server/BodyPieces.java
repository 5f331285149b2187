package io.compactor.http.server;

import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A body of any size, read on no thread and only as fast as its pieces are asked for. */
final class BodyPieces implements ReadListener {
    private static final int SLOWEST_SECONDS = 60;

    private final HttpServletRequest request;
    private final Admission.Ticket ticket;
    private final CompletableFuture<Boolean> over;
    private final byte[] buffer = new byte[Admission.STEP_BYTES];
    private int length;
    private volatile @Nullable CompletableFuture<byte[]> wanted;
    private boolean discarding;

    /** {@code over} completes at the body's end, with whether it was whole. */
    BodyPieces(HttpServletRequest request, Admission.Ticket ticket, CompletableFuture<Boolean> over) {
        this.request = request;
        this.ticket = ticket;
        this.over = over;
    }

    /** Ask for one at a time. The piece after the last is empty. */
    CompletableFuture<byte[]> next() {
        CompletableFuture<byte[]> piece = new CompletableFuture<>();
        ticket.beginTransfer(() -> piece.completeExceptionally(new TimeoutException()));
        wanted = piece;
        onDataAvailable();
        return piece.orTimeout(SLOWEST_SECONDS, TimeUnit.SECONDS).handle((bytes, failure) -> {
            ticket.endTransfer();
            if (failure != null) {
                throw failure instanceof TimeoutException
                        ? new ApiError(ApiError.Code.REQUEST_TIMEOUT, "the body stalled")
                        : new ApiError(ApiError.Code.BAD_REQUEST, "the body broke off");
            }
            return bytes;
        });
    }

    void discardRest() {
        synchronized (this) {
            discarding = true;
        }
        onDataAvailable();
    }

    @Override
    public void onDataAvailable() {
        read().run();
    }

    /** Returns what hands a piece over, which must not run under the lock. */
    private synchronized Runnable read() {
        CompletableFuture<byte[]> piece = wanted;
        try {
            ServletInputStream in = request.getInputStream();
            while ((discarding || (piece != null && length < buffer.length)) && !over.isDone() && in.isReady()) {
                length = discarding ? 0 : length;
                int count = in.read(buffer, length, buffer.length - length);
                if (count < 0) {
                    return this::onAllDataRead;
                }
                length += count;
            }
        } catch (IOException e) {
            return () -> onError(e);
        }
        if (piece == null || (length < buffer.length && !over.isDone())) {
            return () -> {};
        }
        byte[] bytes = Arrays.copyOf(buffer, length);
        length = 0;
        wanted = null;
        return over.getNow(true) ? () -> piece.complete(bytes) : () -> piece.completeExceptionally(new IOException());
    }

    @Override
    public void onAllDataRead() {
        over.complete(true);
        onDataAvailable();
    }

    @Override
    public void onError(Throwable failure) {
        if (over.complete(false)) {
            onDataAvailable();
        }
    }
}
