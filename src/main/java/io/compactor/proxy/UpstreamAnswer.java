package io.compactor.proxy;

import io.compactor.provider.UpstreamBody;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** One call to a provider, whose answer is taken chunk by chunk, by one reader. Any thread may close it, which ends the call. */
final class UpstreamAnswer implements AutoCloseable {
    /** The first events of a Responses stream repeat the request's instructions and tools. */
    private static final int MOST_HELD_BYTES = 4 << 20;

    private final UpstreamBody body = new UpstreamBody();
    private final CompletableFuture<HttpResponse.ResponseInfo> head = new CompletableFuture<>();
    private final CompletableFuture<?> call;
    private final Duration timeout;
    private final Executor threads;
    private final Deque<CompletableFuture<Optional<byte[]>>> readAhead = new ArrayDeque<>();

    /** {@code timeout} is the longest silence. */
    UpstreamAnswer(HttpClient http, HttpRequest request, Duration timeout, Executor threads) {
        this.timeout = timeout;
        this.threads = threads;
        call = http.sendAsync(request, info -> {
            head.complete(info);
            return HttpResponse.BodySubscribers.fromSubscriber(body);
        });
        var unused = call.exceptionally(failure -> {
            head.completeExceptionally(failure);
            body.onError(failure);
            return null;
        });
    }

    /** Completes once the status and the headers are known. */
    CompletableFuture<?> begun() {
        return head.orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
    }

    int status() {
        return head.join().statusCode();
    }

    HttpHeaders headers() {
        return head.join().headers();
    }

    /** The next chunk, or empty at the end. Call it again only when that has come. */
    CompletableFuture<Optional<byte[]>> next() {
        return readAhead.isEmpty() ? fetch() : readAhead.remove();
    }

    /**
     * Shows the first chunks to {@code enough}, until it says so, the answer ends or {@code longest} has passed. {@link
     * #next} gives the same chunks, and any failure, again.
     */
    CompletableFuture<Void> peek(Predicate<byte[]> enough, Duration longest) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        peek(enough, System.nanoTime() + longest.toNanos(), MOST_HELD_BYTES, done);
        return done;
    }

    private void peek(Predicate<byte[]> enough, long deadline, int room, CompletableFuture<Void> done) {
        CompletableFuture<Optional<byte[]>> chunk = fetch();
        readAhead.add(chunk);
        var unused = chunk.exceptionally(failure -> Optional.empty())
                .completeOnTimeout(Optional.empty(), deadline - System.nanoTime(), TimeUnit.NANOSECONDS)
                .thenAcceptAsync(
                        bytes -> {
                            if (bytes.isEmpty() || enough.test(bytes.get()) || bytes.get().length > room) {
                                done.complete(null);
                            } else {
                                peek(enough, deadline, room - bytes.get().length, done);
                            }
                        },
                        threads)
                .exceptionally(bug -> {
                    done.completeExceptionally(bug);
                    return null;
                });
    }

    private CompletableFuture<Optional<byte[]>> fetch() {
        return body.next().orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        body.close();
        // Cancelling a call that has all of its answer would close a connection that the next call can use.
        if (!body.hasEnded()) {
            call.cancel(true);
        }
    }
}
