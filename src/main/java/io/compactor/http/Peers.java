package io.compactor.http;

import io.compactor.concurrent.Futures;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Puts a call to another instance, under the caller's own token, so that the other instance checks it afresh. */
final class Peers {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);
    /** Lets the other instance's own timeout, with its better message, come first. */
    private static final Duration MARGIN = Duration.ofSeconds(3);

    private final Admission admission;
    private final HttpMetrics metrics;
    private @Nullable HttpClient client;

    Peers(Admission admission, HttpMetrics metrics) {
        this.admission = admission;
        this.metrics = metrics;
    }

    /** Completes with whatever the instance answers, or fails with {@link ApiError}. */
    CompletableFuture<HttpResponse<byte[]>> ask(URI peer, Call call, byte[] body, Duration wait) {
        Duration timeout = wait.plus(MARGIN);
        HttpRequest.Builder request = HttpRequest.newBuilder(peer.resolve(call.target()))
                .method(call.endpoint().method().name(), HttpRequest.BodyPublishers.ofByteArray(body))
                .timeout(timeout)
                .header(Call.FORWARDED, "1");
        if (call.authorization() != null) {
            request.header("Authorization", call.authorization());
        }
        if (call.traceparent() != null) {
            request.header("traceparent", call.traceparent());
        }
        boolean writes = call.endpoint().writes();
        CompletableFuture<HttpResponse<byte[]>> answer = client().sendAsync(request.build(), head -> bodyOf(head, call))
                // The request's own timeout ends with the headers.
                .orTimeout(timeout.plus(MARGIN).toMillis(), TimeUnit.MILLISECONDS)
                .handle((response, failure) -> {
                    if (failure != null) {
                        throw explain(Futures.causeOf(failure), writes);
                    }
                    metrics.forwarded("answered");
                    return response;
                });
        return writes ? admission.untilGraceEnds(answer) : admission.untilStop(answer);
    }

    /** The parts of a list are small, and one request holds several. */
    private static HttpResponse.BodySubscriber<byte[]> bodyOf(HttpResponse.ResponseInfo head, Call call) {
        long length = head.headers().firstValueAsLong("Content-Length").orElse(0);
        return call.endpoint().concernsOneSession()
                ? new PeerBody(call, length)
                : HttpResponse.BodySubscribers.ofByteArray();
    }

    private ApiError explain(Throwable failure, boolean writes) {
        if (failure instanceof ApiError noRoom && !writes) {
            return noRoom;
        }
        boolean unsent = failure instanceof ConnectException || failure instanceof HttpConnectTimeoutException;
        metrics.forwarded(unsent ? "unreachable" : "lost");
        return writes && !unsent
                ? ApiError.outcomeUnknown("the instance that owns the session did not answer")
                : new ApiError(ApiError.Code.UNAVAILABLE, "an instance that this request needs cannot be reached");
    }

    /** Made at first use: it takes a while to load, and a lone instance never needs it. */
    private synchronized HttpClient client() {
        if (client == null) {
            client = HttpClient.newBuilder()
                    .version(HttpClient.Version.HTTP_1_1)
                    .proxy(HttpClient.Builder.NO_PROXY)
                    .connectTimeout(CONNECT_TIMEOUT)
                    .build();
        }
        return client;
    }
}
