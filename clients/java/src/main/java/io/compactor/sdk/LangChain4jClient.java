package io.compactor.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.langchain4j.exception.HttpException;
import dev.langchain4j.http.client.HttpClient;
import dev.langchain4j.http.client.HttpRequest;
import dev.langchain4j.http.client.SuccessfulHttpResponse;
import dev.langchain4j.http.client.sse.HttpResponseReceived;
import dev.langchain4j.http.client.sse.HttpStreamingEvent;
import dev.langchain4j.http.client.sse.ServerSentEventListener;
import dev.langchain4j.http.client.sse.ServerSentEventListenerUtils;
import dev.langchain4j.http.client.sse.ServerSentEventParser;
import io.compactor.sdk.internal.ModelCall;
import io.compactor.sdk.internal.Reply;
import java.io.ByteArrayInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Flow;
import java.util.concurrent.SubmissionPublisher;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** LangChain4j's four ways to call, around another of its clients. That one gives a status of 300 or more as an exception. */
final class LangChain4jClient implements HttpClient {
    private final Wrapper wrapper;
    private final HttpClient next;

    LangChain4jClient(Wrapper wrapper, HttpClient next) {
        this.wrapper = wrapper;
        this.next = next;
    }

    @Override
    public SuccessfulHttpResponse execute(HttpRequest request) {
        return callOf(request)
                .map(call -> whole(call, request, () -> false))
                .orElseGet(() -> next.execute(forwarded(request, null)));
    }

    @Override
    public CompletableFuture<SuccessfulHttpResponse> executeAsync(HttpRequest request) {
        Optional<ModelCall> call = callOf(request);
        if (call.isEmpty()) {
            return next.executeAsync(forwarded(request, null));
        }
        CompletableFuture<SuccessfulHttpResponse> answer = new CompletableFuture<>();
        return answer.completeAsync(() -> whole(call.get(), request, answer::isDone), ModelCall.THREADS);
    }

    @Override
    public void execute(HttpRequest request, ServerSentEventParser parser, ServerSentEventListener listener) {
        Optional<ModelCall> call = callOf(request);
        if (call.isEmpty()) {
            next.execute(forwarded(request, null), parser, listener);
            return;
        }
        ModelCall.THREADS.execute(() -> {
            try {
                Reply<SuccessfulHttpResponse> reply = send(call.get(), request, this::open, () -> false);
                try (InputStream body = reply.body()) {
                    ServerSentEventListenerUtils.ignoringExceptions(
                            () -> listener.onOpen(headOf(reply).build()));
                    parser.parse(body, listener);
                }
                ServerSentEventListenerUtils.ignoringExceptions(listener::onClose);
            } catch (Throwable e) {
                listener.onError(e);
            }
        });
    }

    @Override
    public Flow.Publisher<HttpStreamingEvent> stream(HttpRequest request, ServerSentEventParser parser) {
        Optional<ModelCall> call = callOf(request);
        if (call.isEmpty()) {
            return next.stream(forwarded(request, null), parser);
        }
        return subscriber -> {
            SubmissionPublisher<HttpStreamingEvent> events =
                    new SubmissionPublisher<>(ModelCall.THREADS, Flow.defaultBufferSize());
            CompletableFuture<Boolean> cancelled = new CompletableFuture<>();
            events.subscribe(new Watched(subscriber, cancelled));
            ModelCall.THREADS.execute(() -> {
                try {
                    Reply<SuccessfulHttpResponse> reply = send(call.get(), request, this::open, cancelled::isDone);
                    var unused = cancelled.thenRun(
                            () -> ServerSentEventListenerUtils.ignoringExceptions(() -> close(reply)));
                    publish(reply, parser.incremental(), events);
                    events.close();
                } catch (Throwable e) {
                    events.closeExceptionally(e);
                }
            });
        };
    }

    /** Tells of a cancellation at once, so that it ends a read that is waiting for the provider. */
    private record Watched(Flow.Subscriber<? super HttpStreamingEvent> subscriber, CompletableFuture<Boolean> cancelled)
            implements Flow.Subscriber<HttpStreamingEvent> {
        @Override
        public void onSubscribe(Flow.Subscription subscription) {
            subscriber.onSubscribe(new Flow.Subscription() {
                @Override
                public void request(long count) {
                    subscription.request(count);
                }

                @Override
                public void cancel() {
                    subscription.cancel();
                    cancelled.complete(true);
                }
            });
        }

        @Override
        public void onNext(HttpStreamingEvent event) {
            subscriber.onNext(event);
        }

        @Override
        public void onError(Throwable error) {
            subscriber.onError(error);
        }

        @Override
        public void onComplete() {
            subscriber.onComplete();
        }
    }

    private static void close(Reply<?> reply) {
        try {
            reply.body().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void publish(
            Reply<SuccessfulHttpResponse> reply,
            ServerSentEventParser.Incremental parser,
            SubmissionPublisher<HttpStreamingEvent> events)
            throws IOException {
        try (InputStream body = reply.body()) {
            events.submit(new HttpResponseReceived(headOf(reply).build()));
            byte[] chunk = new byte[8192];
            for (int count = 0; count >= 0; count = body.read(chunk)) {
                parser.feed(ByteBuffer.wrap(chunk, 0, count)).forEach(events::submit);
            }
            parser.flush().forEach(events::submit);
        }
    }

    private Optional<ModelCall> callOf(HttpRequest request) {
        return request.body() == null
                ? Optional.empty()
                : wrapper.callOf(
                        request.method().name(),
                        URI.create(request.url()).getRawPath(),
                        first(request.headers(), ModelCall.SESSION_HEADER));
    }

    private SuccessfulHttpResponse whole(ModelCall call, HttpRequest request, BooleanSupplier cancelled) {
        try {
            Reply<SuccessfulHttpResponse> reply = send(call, request, this::fetch, cancelled);
            try (InputStream body = reply.body()) {
                return headOf(reply).body(body.readAllBytes()).build();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @FunctionalInterface
    private interface Transport {
        Reply<SuccessfulHttpResponse> send(HttpRequest request);
    }

    /** Throws {@link HttpException} unless the call succeeds. */
    private static Reply<SuccessfulHttpResponse> send(
            ModelCall call, HttpRequest request, Transport transport, BooleanSupplier cancelled) throws IOException {
        Reply<SuccessfulHttpResponse> reply = call.send(
                request.body().getBytes(UTF_8),
                bytes -> {
                    try {
                        return transport.send(forwarded(request, bytes));
                    } catch (HttpException refused) {
                        byte[] said = Objects.requireNonNullElse(refused.getMessage(), "")
                                .getBytes(UTF_8);
                        return new Reply<>(null, refused.statusCode(), "", new ByteArrayInputStream(said), Map.of());
                    }
                },
                cancelled);
        if (reply.original() == null) {
            throw new HttpException(reply.status(), new String(reply.body().readAllBytes(), UTF_8));
        }
        return reply;
    }

    private Reply<SuccessfulHttpResponse> fetch(HttpRequest request) {
        SuccessfulHttpResponse response = next.execute(request);
        return replyOf(
                response, new ByteArrayInputStream(Objects.requireNonNullElse(response.bodyBytes(), new byte[0])));
    }

    /** The client closes a stream when its parser returns, so this parser hands the stream over and waits. */
    private Reply<SuccessfulHttpResponse> open(HttpRequest request) {
        CompletableFuture<SuccessfulHttpResponse> head = new CompletableFuture<>();
        CompletableFuture<InputStream> body = new CompletableFuture<>();
        CompletableFuture<Boolean> closed = new CompletableFuture<>();
        ServerSentEventParser handOver = (stream, listener) -> {
            body.complete(new FilterInputStream(stream) {
                @Override
                public void close() throws IOException {
                    try {
                        super.close();
                    } finally {
                        closed.complete(true);
                    }
                }
            });
            closed.join();
        };
        ServerSentEventListener opening = new ServerSentEventListener() {
            @Override
            public void onOpen(SuccessfulHttpResponse response) {
                head.complete(response);
            }

            @Override
            public void onError(Throwable error) {
                head.completeExceptionally(error);
                body.completeExceptionally(error);
            }

            @Override
            public void onClose() {
                body.complete(InputStream.nullInputStream());
            }
        };
        // A client runs the parser on the calling thread if the answer is there already.
        ModelCall.THREADS.execute(() -> {
            try {
                next.execute(request, handOver, opening);
            } catch (Throwable e) {
                opening.onError(e);
            }
        });
        try {
            return replyOf(head.join(), body.join());
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    private static Reply<SuccessfulHttpResponse> replyOf(SuccessfulHttpResponse response, InputStream body) {
        return new Reply<>(response, response.statusCode(), first(response.headers(), "Content-Type"), body);
    }

    private static SuccessfulHttpResponse.Builder headOf(Reply<SuccessfulHttpResponse> reply) {
        Map<String, List<String>> headers =
                copy(Objects.requireNonNull(reply.original()).headers());
        reply.headers().forEach((name, value) -> headers.put(name, List.of(value)));
        return SuccessfulHttpResponse.builder().statusCode(reply.status()).headers(headers);
    }

    /** Without our headers, and with another body unless that is null. */
    private static HttpRequest forwarded(HttpRequest request, byte @Nullable [] body) {
        Map<String, List<String>> headers = copy(request.headers());
        headers.keySet().removeIf(name -> ModelCall.isOurs(name) || (body != null && ModelCall.isSettledAnew(name)));
        return HttpRequest.builder()
                .method(request.method())
                .url(request.url())
                .headers(headers)
                .formDataFields(request.formDataFields())
                .formDataFiles(request.formDataFiles())
                .body(body == null ? request.body() : new String(body, UTF_8))
                .build();
    }

    private static @Nullable String first(Map<String, List<String>> headers, String name) {
        return copy(headers).getOrDefault(name, List.of()).stream().findFirst().orElse(null);
    }

    private static Map<String, List<String>> copy(Map<String, List<String>> headers) {
        Map<String, List<String>> copy = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        copy.putAll(headers);
        return copy;
    }
}
