package io.compactor.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.Internal;
import io.compactor.concurrent.Futures;
import io.compactor.records.Context;
import io.compactor.records.Named;
import io.compactor.records.Page;
import io.compactor.records.Refusal;
import io.compactor.records.Urls;
import io.compactor.session.Receipt;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionQuery;
import io.compactor.session.Sessions;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;

/** Sessions behind the HTTP API of one instance. An answer that {@link SessionClient} has no failure for is {@link Failed}. */
@Internal
public final class HttpSessions implements SessionClient {
    /** Lets the instance's own timeout, with its better message, come first. */
    private static final Duration MARGIN = Duration.ofSeconds(3);

    private static final Duration WATCH_PERIOD = Duration.ofMillis(500);

    private final HttpClient client;
    private final URI base;
    private final Map<String, String> headers;
    private final Duration readWait;
    private final Consumer<String> outcomes;
    private BooleanSupplier replaced = () -> false;

    /** The instance turned the request away, as for its token, or the server is no instance at all. */
    public static final class Failed extends RuntimeException {
        private static final long serialVersionUID = 1;

        public final int status;

        Failed(int status, String message) {
            super(message, null, false, false);
            this.status = status;
        }
    }

    /** The answer to an event, as far as a receipt needs it. */
    private record Applied(
            @Nullable String eventId,
            boolean duplicate,
            boolean deleted,
            List<Long> appended,
            long version,
            Context.@Nullable Problem usageIgnored) {
        Receipt receipt() {
            Receipt.Outcome outcome =
                    duplicate ? Receipt.Outcome.DUPLICATE : deleted ? Receipt.Outcome.DELETED : Receipt.Outcome.APPLIED;
            return new Receipt(
                    outcome,
                    eventId,
                    appended.isEmpty() ? 0 : appended.get(0),
                    appended.size(),
                    null,
                    version,
                    usageIgnored);
        }
    }

    /** {@code outcomes} hears of each request whether it was {@code answered}, {@code unreachable} or {@code lost}. */
    public HttpSessions(
            HttpClient client, URI base, Map<String, String> headers, Duration readWait, Consumer<String> outcomes) {
        this.client = client;
        this.base = base;
        this.headers = headers;
        this.readWait = readWait;
        this.outcomes = outcomes;
    }

    /** Has a request give up once others have this instance's sessions, since one that hangs would never say so. */
    HttpSessions givingUpWhen(BooleanSupplier isReplaced) {
        replaced = isReplaced;
        return this;
    }

    @Override
    public CompletableFuture<Receipt> submit(String id, byte[] event, Duration timeout) {
        String target = Urls.ofSession(id) + "/events" + Urls.query("timeout", seconds(timeout));
        return send("POST", target, event, timeout, HttpResponse.BodyHandlers.ofByteArray())
                .thenApply(answer ->
                        bodyOf(answer, new TypeReference<Applied>() {}).receipt());
    }

    @Override
    public <T> CompletableFuture<Optional<T>> read(String id, SessionQuery<T> query) {
        String target = Urls.ofSession(id) + query.target();
        return ifFound(
                query.body() == null
                        ? get(target, readWait, query.type())
                        : send(
                                        "POST",
                                        target,
                                        Json.bytes(query.body()),
                                        readWait,
                                        HttpResponse.BodyHandlers.ofByteArray())
                                .thenApply(answer -> bodyOf(answer, query.type())));
    }

    @Override
    public CompletableFuture<Boolean> settled(String id, Duration timeout) {
        String target = Urls.ofSession(id) + "/context" + Urls.query("wait", "settled", "timeout", seconds(timeout));
        return ifFound(get(target, timeout, new TypeReference<Context>() {}))
                .thenApply(context -> context.filter(Context::compacting).isEmpty());
    }

    @Override
    public CompletableFuture<Page<Context>> list(String prefix, @Nullable String after, int limit) {
        return get(listTarget(prefix, after, limit, Set.of()), readWait, new TypeReference<>() {});
    }

    public static String listTarget(String prefix, @Nullable String after, int limit, Set<Context.Status> statuses) {
        String status = statuses.isEmpty()
                ? null
                : String.join(",", statuses.stream().map(Named::wireName).toList());
        return "/v1/sessions" + Urls.query("prefix", prefix, "after", after, "limit", limit, "status", status);
    }

    /** An answer as the instance wrote it, for a caller that must keep the fields of a newer release. */
    public CompletableFuture<RawJson> json(String target) {
        return get(target, readWait, new TypeReference<>() {});
    }

    /** Completes with whatever the instance answers. It may take {@code wait} to do so. */
    public CompletableFuture<HttpResponse<byte[]>> send(
            String method, String target, byte[] body, Duration wait, HttpResponse.BodyHandler<byte[]> reader) {
        Duration timeout = wait.plus(MARGIN);
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(base + target))
                .method(method, HttpRequest.BodyPublishers.ofByteArray(body))
                .timeout(timeout);
        boolean writes = !method.equals("GET");
        return Futures.start(() -> {
                    headers.forEach(request::header);
                    return Futures.timeoutWhen(client.sendAsync(request.build(), reader), replaced, WATCH_PERIOD);
                })
                // The request's own timeout ends with the headers.
                .orTimeout(timeout.plus(MARGIN).toMillis(), TimeUnit.MILLISECONDS)
                .handle((response, failure) -> {
                    if (failure != null) {
                        throw unanswered(Futures.causeOf(failure), writes);
                    }
                    outcomes.accept("answered");
                    return response;
                });
    }

    private RuntimeException unanswered(Throwable failure, boolean writes) {
        if (failure instanceof RuntimeException ofTheReader && !writes) {
            return ofTheReader;
        }
        if (failure instanceof SSLHandshakeException) {
            outcomes.accept("unreachable");
            return new Sessions.Unavailable(
                    "TLS to another instance failed; its certificate must name its `processor.advertised_host`, and"
                            + " `ca_file` must hold its authority",
                    failure);
        }
        boolean unsent = failure instanceof ConnectException || failure instanceof HttpConnectTimeoutException;
        outcomes.accept(unsent ? "unreachable" : "lost");
        return writes && !unsent
                ? new OutcomeUnknown("the instance that owns the session did not answer")
                : new Sessions.Unavailable("an instance that this request needs cannot be reached", failure);
    }

    <T> CompletableFuture<T> get(String target, Duration wait, TypeReference<T> type) {
        return send("GET", target, new byte[0], wait, HttpResponse.BodyHandlers.ofByteArray())
                .thenApply(answer -> bodyOf(answer, type));
    }

    private <T> T bodyOf(HttpResponse<byte[]> answer, TypeReference<T> type) {
        byte[] body = answer.body();
        if (answer.statusCode() == 200 && body.length > 0 && body[0] == '{') {
            try {
                return Json.MAPPER
                        .readerFor(type)
                        .withAttribute(RawJson.class, body)
                        .readValue(body);
            } catch (IOException e) {
                // Jackson's message may quote an item, so the answer is reported like any other that is not ours.
            }
        }
        throw errorIn(answer.statusCode(), body);
    }

    private RuntimeException errorIn(int status, byte[] body) {
        JsonNode error =
                Json.objectIn(new String(body, UTF_8)).orElseGet(Json::object).path("error");
        String message =
                error.path("message").asText(base + " answered " + status + ", but not as Context Compactor does");
        return switch (status) {
            case 429, 503 -> new Sessions.Unavailable(message);
            case 504 -> new OutcomeUnknown(message);
            default ->
                Named.find(Refusal.Code.class, error.path("code").asText())
                        .<RuntimeException>map(code -> new Refusal(code, message))
                        .orElseGet(() -> new Failed(status, message));
        };
    }

    private static <T> CompletableFuture<Optional<T>> ifFound(CompletableFuture<T> answer) {
        return answer.thenApply(Optional::of)
                .exceptionallyCompose(failure -> Futures.causeOf(failure) instanceof Refusal refusal
                                && refusal.code() == Refusal.Code.SESSION_NOT_FOUND
                        ? CompletableFuture.completedFuture(Optional.empty())
                        : CompletableFuture.failedFuture(failure));
    }

    private static String seconds(Duration time) {
        return BigDecimal.valueOf(time.toMillis(), 3).toPlainString();
    }
}
