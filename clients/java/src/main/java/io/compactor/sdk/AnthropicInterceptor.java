package io.compactor.sdk;

import com.anthropic.core.RequestOptions;
import com.anthropic.core.http.Headers;
import com.anthropic.core.http.HttpClient;
import com.anthropic.core.http.HttpRequest;
import com.anthropic.core.http.HttpRequestBody;
import com.anthropic.core.http.HttpResponse;
import com.anthropic.core.http.Interceptor;
import com.anthropic.errors.AnthropicIoException;
import io.compactor.sdk.internal.ModelCall;
import io.compactor.sdk.internal.Reply;
import java.io.ByteArrayOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** For Anthropic's SDK, which has interceptors of its own. An asynchronous call holds a thread until its answer begins. */
public final class AnthropicInterceptor implements Interceptor {
    private final Wrapper wrapper;

    public AnthropicInterceptor(Wrapper wrapper) {
        this.wrapper = wrapper;
    }

    @Override
    public HttpClient intercept(HttpClient next) {
        return new HttpClient() {
            @Override
            public HttpResponse execute(HttpRequest request, RequestOptions options) {
                return callOf(request)
                        .map(call -> send(call, next, request, options, () -> false))
                        .orElseGet(() -> next.execute(forwarded(request).build(), options));
            }

            @Override
            public CompletableFuture<HttpResponse> executeAsync(HttpRequest request, RequestOptions options) {
                Optional<ModelCall> call = callOf(request);
                if (call.isEmpty()) {
                    return next.executeAsync(forwarded(request).build(), options);
                }
                CompletableFuture<HttpResponse> answer = new CompletableFuture<>();
                ModelCall.THREADS.execute(() -> {
                    try {
                        HttpResponse response = send(call.get(), next, request, options, answer::isDone);
                        if (!answer.complete(response)) {
                            response.close();
                        }
                    } catch (Throwable e) {
                        answer.completeExceptionally(e);
                    }
                });
                return answer;
            }

            @Override
            public void close() {
                next.close();
            }
        };
    }

    private Optional<ModelCall> callOf(HttpRequest request) {
        return wrapper.callOf(
                request.method().name(),
                "/" + String.join("/", request.pathSegments()),
                first(request.headers(), ModelCall.SESSION_HEADER));
    }

    private static HttpRequest.Builder forwarded(HttpRequest request) {
        HttpRequest.Builder forwarded = request.toBuilder();
        request.headers().names().stream().filter(ModelCall::isOurs).forEach(forwarded::removeHeaders);
        return forwarded;
    }

    private static HttpResponse send(
            ModelCall call, HttpClient next, HttpRequest request, RequestOptions options, BooleanSupplier cancelled) {
        HttpRequest.Builder forwarded = forwarded(request);
        HttpRequestBody body = request.body().orElse(null);
        if (body == null) {
            return next.execute(forwarded.build(), options);
        }
        request.headers().names().stream().filter(ModelCall::isSettledAnew).forEach(forwarded::removeHeaders);
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        try (body) {
            body.writeTo(content);
            return new Passed(call.send(
                    content.toByteArray(),
                    bytes -> replyOf(next.execute(
                            forwarded.body(new Bytes(bytes, body.contentType())).build(), options)),
                    cancelled));
        } catch (IOException e) {
            throw new AnthropicIoException("Request failed", e);
        }
    }

    private static Reply<Headers> replyOf(HttpResponse response) {
        InputStream body = new FilterInputStream(response.body()) {
            @Override
            public void close() {
                response.close();
            }
        };
        return new Reply<>(response.headers(), response.statusCode(), first(response.headers(), "Content-Type"), body);
    }

    private static @Nullable String first(Headers headers, String name) {
        return headers.values(name).stream().findFirst().orElse(null);
    }

    private record Bytes(byte[] bytes, @Nullable String contentType) implements HttpRequestBody {
        @Override
        public void writeTo(OutputStream out) {
            try {
                out.write(bytes);
            } catch (IOException e) {
                throw new AnthropicIoException("Request failed", e);
            }
        }

        @Override
        public long contentLength() {
            return bytes.length;
        }

        @Override
        public boolean repeatable() {
            return true;
        }

        @Override
        public void close() {}
    }

    private record Passed(Reply<Headers> reply) implements HttpResponse {
        @Override
        public int statusCode() {
            return reply.status();
        }

        @Override
        public Headers headers() {
            Headers original = reply.original();
            Headers.Builder headers = original == null ? Headers.builder() : original.toBuilder();
            reply.headers().forEach(headers::replace);
            return headers.build();
        }

        @Override
        public InputStream body() {
            return reply.body();
        }

        @Override
        public void close() {
            try {
                reply.body().close();
            } catch (IOException e) {
                throw new AnthropicIoException("Closing the response failed", e);
            }
        }
    }
}
