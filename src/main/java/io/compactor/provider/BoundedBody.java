package io.compactor.provider;

import java.io.ByteArrayOutputStream;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Collects a response body, and hangs up once it is longer than the limit or useless. The caller tells that from it. */
final class BoundedBody implements HttpResponse.BodySubscriber<byte[]> {
    private static final int FIRST_LOOK = 4096;

    private final int limit;
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private final CompletableFuture<byte[]> body = new CompletableFuture<>();
    private Flow.@Nullable Subscription subscription;

    private final Predicate<byte[]> useless;
    private int nextLook = FIRST_LOOK;

    BoundedBody(int limit) {
        this(limit, start -> false);
    }

    /** {@code useless} sees the body so far each time that it has grown by a quarter. */
    BoundedBody(int limit, Predicate<byte[]> useless) {
        this.limit = limit;
        this.useless = useless;
    }

    @Override
    public void onSubscribe(Flow.Subscription started) {
        subscription = started;
        started.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(List<ByteBuffer> buffers) {
        if (body.isDone()) {
            return;
        }
        for (ByteBuffer buffer : buffers) {
            byte[] piece = new byte[buffer.remaining()];
            buffer.get(piece);
            bytes.writeBytes(piece);
        }
        boolean looks = bytes.size() >= nextLook;
        nextLook = looks ? bytes.size() + bytes.size() / 4 : nextLook;
        if (bytes.size() > limit || (looks && useless.test(bytes.toByteArray()))) {
            onComplete();
            Objects.requireNonNull(subscription).cancel();
        }
    }

    @Override
    public void onError(Throwable error) {
        body.completeExceptionally(error);
    }

    @Override
    public void onComplete() {
        body.complete(bytes.toByteArray());
    }

    @Override
    public CompletionStage<byte[]> getBody() {
        return body;
    }
}
