package io.compactor.provider;

import io.compactor.Internal;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.function.Consumer;

/** The body of the upstream's answer, taken chunk by chunk at the client's pace. Closing it ends the call. */
@Internal
public final class UpstreamBody implements Flow.Subscriber<List<ByteBuffer>>, AutoCloseable {
    private final CompletableFuture<Flow.Subscription> subscription = new CompletableFuture<>();
    private final CompletableFuture<Optional<byte[]>> end = new CompletableFuture<>();
    private CompletableFuture<Optional<byte[]>> wanted = new CompletableFuture<>();

    /** The next chunk, or empty at the end. Call it again only when that has come. */
    public CompletableFuture<Optional<byte[]>> next() {
        CompletableFuture<Optional<byte[]>> chunk = new CompletableFuture<>();
        synchronized (this) {
            if (end.isDone()) {
                return end;
            }
            wanted = chunk;
        }
        whenSubscribed(source -> source.request(1));
        return chunk;
    }

    public boolean hasEnded() {
        return end.isDone();
    }

    @Override
    public void onSubscribe(Flow.Subscription source) {
        subscription.complete(source);
    }

    @Override
    public synchronized void onNext(List<ByteBuffer> buffers) {
        ByteBuffer chunk = ByteBuffer.allocate(
                buffers.stream().mapToInt(ByteBuffer::remaining).sum());
        buffers.forEach(chunk::put);
        wanted.complete(Optional.of(chunk.array()));
    }

    @Override
    public synchronized void onError(Throwable failure) {
        end.completeExceptionally(failure);
        wanted.completeExceptionally(failure);
    }

    @Override
    public synchronized void onComplete() {
        end.complete(Optional.empty());
        wanted.complete(Optional.empty());
    }

    @Override
    public void close() {
        if (!end.isDone()) {
            whenSubscribed(Flow.Subscription::cancel);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A subscription reports its failures to onError.
    private void whenSubscribed(Consumer<Flow.Subscription> action) {
        subscription.thenAccept(action);
    }
}
