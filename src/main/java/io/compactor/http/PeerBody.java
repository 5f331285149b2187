package io.compactor.http;

import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;

/** Another instance's answer, which stays in the connection until this instance has room for it. */
final class PeerBody implements HttpResponse.BodySubscriber<byte[]> {
    private final HttpResponse.BodySubscriber<byte[]> bytes = HttpResponse.BodySubscribers.ofByteArray();
    private final CompletableFuture<Void> room;

    /** The body is in memory twice at its end: in pieces, and whole. */
    PeerBody(ApiCall call, HttpResponse.ResponseInfo head) {
        long length = head.headers().firstValueAsLong("Content-Length").orElse(0);
        room = call.ticket().awaitRoom(call.sessionId(), 2 * length);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // Either outcome reaches the body.
    public void onSubscribe(Flow.Subscription subscription) {
        room.whenComplete((granted, failure) -> {
            if (failure == null) {
                bytes.onSubscribe(subscription);
            } else {
                bytes.onError(failure);
                subscription.cancel();
            }
        });
    }

    @Override
    public void onNext(List<ByteBuffer> pieces) {
        bytes.onNext(pieces);
    }

    @Override
    public void onError(Throwable failure) {
        bytes.onError(failure);
    }

    @Override
    public void onComplete() {
        bytes.onComplete();
    }

    @Override
    public CompletionStage<byte[]> getBody() {
        return bytes.getBody();
    }
}
