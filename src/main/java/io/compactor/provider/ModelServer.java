package io.compactor.provider;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.concurrent.Futures;
import io.compactor.provider.dialect.Dialect;
import io.compactor.provider.dialect.Dialect.Post;
import io.compactor.provider.net.Egress;
import io.compactor.records.Durations;
import io.compactor.records.Failure;
import io.compactor.transcript.Json;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;

/** One summarizer's server. A call in flight holds a connection, and no thread. */
record ModelServer(
        SummarizerSettings settings,
        Dialect dialect,
        Supplier<String> keys,
        Executor threads,
        Egress egress,
        HttpClient client) {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(20);
    private static final String ANTHROPIC_VERSION = "2023-06-01";
    private static final String BETA = "anthropic-beta";

    ModelServer(SummarizerSettings settings, Dialect dialect, Supplier<String> keys, Executor threads, Egress egress) {
        this(
                settings,
                dialect,
                keys,
                threads,
                egress,
                egress.configure(HttpClients.builder(CONNECT_TIMEOUT))
                        .executor(threads)
                        .build());
    }

    /** Never completes exceptionally. {@code deadline}, by {@link System#nanoTime}, covers reading the body too. */
    CompletableFuture<BilledAnswer> send(Post post, boolean compaction, int maxTokens, long deadline) {
        String key;
        try {
            key = keys.get();
        } catch (IllegalArgumentException e) {
            return CompletableFuture.completedFuture(
                    BilledAnswer.failed(Failure.Type.AUTH, "api_key_file holds no usable key"));
        }
        CompletableFuture<HttpResponse<byte[]>> exchange = client.sendAsync(
                request(post, key),
                info -> new BoundedBody(
                        BilledAnswer.MAX_BYTES,
                        start -> settings.stream() && BilledAnswer.loops(start, dialect, maxTokens)));
        CompletableFuture<BilledAnswer> reply = new CompletableFuture<>();
        CompletableFuture<HttpResponse<byte[]>> timed =
                exchange.copy().orTimeout(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        Futures.relay(
                timed.handleAsync(
                        (http, error) -> error == null
                                ? BilledAnswer.read(http, dialect, compaction, maxTokens, key)
                                : unanswered(error),
                        threads),
                reply);
        Futures.cancelWith(reply, exchange);
        return reply;
    }

    private HttpRequest request(Post post, String key) {
        HttpRequest.Builder request = egress.request(url(post.path()))
                .header("Content-Type", "application/json")
                .header("User-Agent", "context-compactor");
        if (settings.api().isAnthropic()) {
            request.header("anthropic-version", Objects.requireNonNullElse(settings.apiVersion(), ANTHROPIC_VERSION));
        }
        List<String> betas = new ArrayList<>(post.betas());
        settings.headers().forEach((name, value) -> {
            if (name.equalsIgnoreCase(BETA)) {
                betas.add(value);
            } else {
                request.setHeader(name, value);
            }
        });
        if (!betas.isEmpty()) {
            request.header(BETA, String.join(",", betas));
        }
        if (!key.isEmpty()) {
            boolean bearer = settings.authHeader().equalsIgnoreCase("Authorization");
            request.setHeader(settings.authHeader(), bearer ? "Bearer " + key : key);
        }
        return request.POST(HttpRequest.BodyPublishers.ofByteArray(Json.bytes(withExtras(post.body()))))
                .build();
    }

    private ObjectNode withExtras(ObjectNode body) {
        settings.extraBody().properties().forEach(field -> {
            if (field.getValue().isNull()) {
                body.remove(field.getKey());
            } else {
                body.set(field.getKey(), field.getValue());
            }
        });
        return body;
    }

    private URI url(String path) {
        URI base = settings.baseUrl();
        String root = base.getRawPath().replaceFirst("/+$", "");
        List<String> query = new ArrayList<>();
        if (base.getRawQuery() != null) {
            query.add(base.getRawQuery());
        }
        if (settings.apiVersion() != null && !settings.api().isAnthropic()) {
            query.add("api-version=" + settings.apiVersion());
        }
        return URI.create(base.getScheme() + "://" + base.getRawAuthority() + (root.isEmpty() ? "/v1" : root) + path
                + (query.isEmpty() ? "" : "?" + String.join("&", query)));
    }

    /** An exception's own message can quote what the server sent, so only its class is used. */
    private BilledAnswer unanswered(Throwable error) {
        Throwable cause = Futures.causeOf(error);
        if (cause instanceof TimeoutException) {
            String hint = settings.stream() ? "" : "; with `stream: true`, a model that loops is stopped early";
            return BilledAnswer.failed(
                    Failure.Type.TIMEOUT, "no complete answer within " + Durations.format(settings.timeout()) + hint);
        }
        String what = "the connection broke";
        String advice = "";
        if (cause instanceof ConnectException || cause instanceof HttpConnectTimeoutException) {
            what = "cannot connect to base_url";
        } else if (cause instanceof SSLException) {
            what = "TLS failed";
            advice = "; check base_url and ca_file";
        }
        return BilledAnswer.failed(
                Failure.Type.UNAVAILABLE,
                what + egress.via(settings.baseUrl()) + " (" + cause.getClass().getSimpleName() + ")" + advice);
    }
}
