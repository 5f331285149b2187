package io.compactor.http;

import io.javalin.http.Context;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Throws away the rest of a body whose request is answered already, for a short while and on no thread. Many clients
 * read only once they have sent everything, and would otherwise see a broken connection instead of the refusal.
 */
final class UnreadBody implements ReadListener {
    private static final long LONGEST_SECONDS = 10;

    private final ServletInputStream in;
    private final byte[] scratch = new byte[8 * 1024];
    private final CompletableFuture<Boolean> over = new CompletableFuture<>();

    private UnreadBody(ServletInputStream in) {
        this.in = in;
    }

    static void discard(Context http) {
        boolean hasBody = http.req().getContentLengthLong() > 0 || http.header("Transfer-Encoding") != null;
        // A client that sends Expect listens before it sends.
        if (hasBody && http.header("Expect") == null) {
            http.future(() -> start(http));
        }
    }

    private static CompletableFuture<Boolean> start(Context http) {
        try {
            ServletInputStream in = http.req().getInputStream();
            if (in.isFinished()) {
                return CompletableFuture.completedFuture(true);
            }
            UnreadBody rest = new UnreadBody(in);
            in.setReadListener(rest);
            return rest.over.completeOnTimeout(false, LONGEST_SECONDS, TimeUnit.SECONDS);
        } catch (IOException broken) {
            return CompletableFuture.completedFuture(false);
        }
    }

    @Override
    public void onDataAvailable() throws IOException {
        int count = 0;
        while (count >= 0 && !over.isDone() && in.isReady()) {
            count = in.read(scratch);
        }
    }

    @Override
    public void onAllDataRead() {
        over.complete(true);
    }

    @Override
    public void onError(Throwable failure) {
        over.complete(false);
    }
}
