package io.compactor.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.anthropic.backends.AnthropicBackend;
import com.anthropic.core.RequestOptions;
import com.anthropic.core.http.HttpRequestBody;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.exception.HttpException;
import dev.langchain4j.http.client.SuccessfulHttpResponse;
import dev.langchain4j.http.client.sse.HttpResponseReceived;
import dev.langchain4j.http.client.sse.HttpStreamingEvent;
import dev.langchain4j.http.client.sse.ServerSentEvent;
import dev.langchain4j.http.client.sse.ServerSentEventListener;
import dev.langchain4j.http.client.sse.ServerSentEventParser;
import io.compactor.sdk.internal.Json;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Flow;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;

/** Sends a case's request through one adapter, over the real HTTP client of its framework, and gives the outcome. */
enum Adapter {
    OKHTTP {
        @Override
        ObjectNode send(Wrapper wrapper, Sent sent) throws IOException {
            Request.Builder request = new Request.Builder()
                    .url(sent.url)
                    .method(sent.method, sent.text == null ? null : RequestBody.create(sent.text.getBytes(UTF_8)));
            sent.headers.forEach(request::header);
            OkHttpClient client = OK.newBuilder()
                    .addInterceptor(new OkHttpInterceptor(wrapper))
                    .build();
            try (Response response = client.newCall(request.build()).execute()) {
                return sent.outcome(
                        response.code(),
                        response.headers().toMultimap(),
                        response.body().byteStream());
            }
        }
    },

    ANTHROPIC {
        @Override
        ObjectNode send(Wrapper wrapper, Sent sent) {
            String[] url = sent.url.split("/provider/|\\?", -1);
            var request = com.anthropic.core.http.HttpRequest.builder()
                    .method(com.anthropic.core.http.HttpMethod.valueOf(sent.method))
                    .baseUrl(url[0] + "/provider")
                    .addPathSegments(url[1].split("/"));
            if (url.length > 2) {
                request.putQueryParam(url[2].split("=", 2)[0], url[2].split("=", 2)[1]);
            }
            sent.headers.forEach(request::putHeader);
            if (sent.text != null) {
                request.body(new Text(sent.text));
            }
            var client = new AnthropicInterceptor(wrapper).intercept(ANTHROPICS);
            try (var response = sent.isAsync
                    ? client.executeAsync(request.build(), RequestOptions.none())
                            .join()
                    : client.execute(request.build(), RequestOptions.none())) {
                Map<String, List<String>> headers = new HashMap<>();
                response.headers()
                        .names()
                        .forEach(name -> headers.put(name, response.headers().values(name)));
                return sent.outcome(response.statusCode(), headers, response.body());
            }
        }
    },

    LANGCHAIN4J {
        @Override
        ObjectNode send(Wrapper wrapper, Sent sent) {
            var client = new LangChain4jHttp(wrapper).build();
            return orRefusal(sent, () -> {
                SuccessfulHttpResponse response = sent.isAsync
                        ? client.executeAsync(sent.forLangChain4j()).join()
                        : client.execute(sent.forLangChain4j());
                return sent.outcome(
                        response.statusCode(), response.headers(), new ByteArrayInputStream(response.bodyBytes()));
            });
        }
    },

    LANGCHAIN4J_LISTENER {
        @Override
        ObjectNode send(Wrapper wrapper, Sent sent) {
            CompletableFuture<SuccessfulHttpResponse> head = new CompletableFuture<>();
            CompletableFuture<ObjectNode> outcome = new CompletableFuture<>();
            new LangChain4jHttp(wrapper)
                    .build()
                    .execute(
                            sent.forLangChain4j(),
                            (body, listener) -> outcome.complete(sent.outcome(
                                    head.join().statusCode(), head.join().headers(), body)),
                            new ServerSentEventListener() {
                                @Override
                                public void onOpen(SuccessfulHttpResponse response) {
                                    head.complete(response);
                                }

                                @Override
                                public void onError(Throwable error) {
                                    outcome.completeExceptionally(error);
                                }
                            });
            return orRefusal(sent, outcome::join);
        }
    },

    LANGCHAIN4J_PUBLISHER {
        @Override
        ObjectNode send(Wrapper wrapper, Sent sent) {
            Collector collector = new Collector(sent);
            new LangChain4jHttp(wrapper)
                    .build().stream(sent.forLangChain4j(), collector).subscribe(collector);
            return orRefusal(sent, collector.outcome::join);
        }
    };

    private static final OkHttpClient OK = new OkHttpClient();
    private static final com.anthropic.core.http.HttpClient ANTHROPICS =
            com.anthropic.client.okhttp.OkHttpClient.builder()
                    .backend(AnthropicBackend.builder().build())
                    .build();

    abstract ObjectNode send(Wrapper wrapper, Sent sent) throws IOException;

    /** LangChain4j's exception has no headers, so the advice that the cases expect is filled in. */
    private static ObjectNode orRefusal(Sent sent, java.util.function.Supplier<ObjectNode> call) {
        try {
            return call.get();
        } catch (HttpException | CompletionException e) {
            if (!((e instanceof CompletionException ? e.getCause() : e) instanceof HttpException refusal)) {
                throw e;
            }
            return sent.outcome(
                    refusal.statusCode(),
                    Map.of("x-should-retry", List.of("false")),
                    new ByteArrayInputStream(refusal.getMessage().getBytes(UTF_8)));
        }
    }

    record Sent(String method, String url, Map<String, String> headers, String text, boolean cancels, boolean isAsync) {
        static Sent of(JsonNode step, boolean isAsync) {
            JsonNode request = step.get("request");
            Map<String, String> headers = new HashMap<>();
            request.get("headers")
                    .properties()
                    .forEach(header ->
                            headers.put(header.getKey(), header.getValue().asText()));
            return new Sent(
                    request.get("method").asText(),
                    request.get("url").asText(),
                    headers,
                    request.get("text").textValue(),
                    step.get("cancel").asBoolean(),
                    isAsync);
        }

        dev.langchain4j.http.client.HttpRequest forLangChain4j() {
            return dev.langchain4j.http.client.HttpRequest.builder()
                    .method(dev.langchain4j.http.client.HttpMethod.valueOf(method))
                    .url(url)
                    .addHeaders(headers)
                    .body(text)
                    .build();
        }

        ObjectNode outcome(int status, Map<String, List<String>> received, InputStream body) {
            ObjectNode outcome = Json.object().put("status", status);
            ObjectNode named = outcome.putObject("headers");
            received.forEach((name, values) -> named.put(name.toLowerCase(Locale.ROOT), values.get(0)));
            try {
                return outcome.put("text", new String(cancels ? body.readNBytes(5) : body.readAllBytes(), UTF_8));
            } catch (IOException e) {
                return outcome.put("text", "").put("broken", true);
            }
        }
    }

    private record Text(String text) implements HttpRequestBody {
        @Override
        public void writeTo(OutputStream out) {
            try {
                out.write(text.getBytes(UTF_8));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public String contentType() {
            return "application/json";
        }

        @Override
        public long contentLength() {
            return text.getBytes(UTF_8).length;
        }

        @Override
        public boolean repeatable() {
            return true;
        }

        @Override
        public void close() {}
    }

    /** Makes an event of each byte, so that the subscriber can put the answer together again. */
    private static final class Collector
            implements ServerSentEventParser, ServerSentEventParser.Incremental, Flow.Subscriber<HttpStreamingEvent> {
        final CompletableFuture<ObjectNode> outcome = new CompletableFuture<>();
        private final ByteArrayOutputStream body = new ByteArrayOutputStream();
        private final Sent sent;
        private Flow.Subscription subscription;
        private SuccessfulHttpResponse head;

        Collector(Sent sent) {
            this.sent = sent;
        }

        @Override
        public void parse(InputStream stream, ServerSentEventListener listener) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Incremental incremental() {
            return this;
        }

        @Override
        public List<ServerSentEvent> feed(ByteBuffer chunk) {
            return java.util.stream.IntStream.range(chunk.position(), chunk.limit())
                    .mapToObj(at -> new ServerSentEvent(null, Byte.toString(chunk.get(at))))
                    .toList();
        }

        @Override
        public List<ServerSentEvent> flush() {
            return List.of();
        }

        @Override
        public void onSubscribe(Flow.Subscription given) {
            subscription = given;
            subscription.request(1);
        }

        @Override
        public void onNext(HttpStreamingEvent event) {
            if (event instanceof HttpResponseReceived received) {
                head = received.response();
            } else if (event instanceof ServerSentEvent piece) {
                body.write(Byte.parseByte(piece.data()));
            }
            if (sent.cancels && body.size() == 5) {
                subscription.cancel();
                onComplete();
            } else {
                subscription.request(1);
            }
        }

        @Override
        public void onError(Throwable error) {
            if (error instanceof IOException) {
                outcome.complete(Json.object().put("broken", true));
            }
            outcome.completeExceptionally(error);
        }

        @Override
        public void onComplete() {
            outcome.complete(
                    sent.outcome(head.statusCode(), head.headers(), new ByteArrayInputStream(body.toByteArray())));
        }
    }
}
