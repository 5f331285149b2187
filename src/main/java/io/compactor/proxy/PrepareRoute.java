package io.compactor.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.client.ClusterSessions;
import io.compactor.concurrent.Futures;
import io.compactor.history.HistoryRequest;
import io.compactor.history.Prepared;
import io.compactor.history.Preparer;
import io.compactor.history.Terms;
import io.compactor.http.Query;
import io.compactor.http.server.Admission;
import io.compactor.http.server.ApiError;
import io.compactor.http.server.Reply;
import io.compactor.provider.dialect.Overflow;
import io.compactor.proxy.delta.Delta;
import io.compactor.proxy.delta.Outline;
import io.compactor.proxy.delta.RequestParts;
import io.compactor.proxy.delta.Turns;
import io.compactor.records.Event;
import io.compactor.records.Policy;
import io.compactor.records.Refusal;
import io.compactor.records.Urls;
import io.compactor.session.Caller;
import io.compactor.session.SessionClient;
import io.compactor.transcript.Json;
import io.javalin.http.Context;
import java.math.BigDecimal;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Serves {@code POST /v1/prepare}: the request that a library should send to its provider in place of the one it has. */
record PrepareRoute(Preparer preparer, Turns turns, Admission admission, ProxyMetrics metrics, Executor threads) {
    static final String PATH = "/v1/prepare";

    private static final int MOST_BYTES = UpstreamSettings.DEFAULT_REQUEST_BYTES + PrepareRequest.MOST_FIELD_BYTES;
    private static final byte[] BEFORE_REQUEST = "{\"request\":".getBytes(UTF_8);

    /** How long the instance that holds a cursor may take, beyond a wait for a summary. */
    private static final Duration HOME_WAIT = Duration.ofSeconds(15);

    /** The request to send, whole, and the answer's other fields. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Answer(byte[] request, ObjectNode fields, Map<String, String> headers) {}

    CompletableFuture<Reply> serve(Context http, Caller caller, Admission.Ticket ticket, ClusterSessions sessions) {
        Query query = Query.parse(http.queryString(), List.of("wait", "timeout"));
        Duration timeout = query.timeout();
        Duration settle = query.waitsUntilSettled() ? timeout : null;
        return Bodies.read(http, MOST_BYTES, ticket)
                .thenApplyAsync(
                        sent -> PrepareRequest.read(
                                Bodies.decoded(sent, http.header("Content-Encoding"), MOST_BYTES, ticket)
                                        .orElseThrow(() -> new ApiError(
                                                ApiError.Code.UNSUPPORTED_ENCODING,
                                                "the body is not valid gzip, deflate or zstd"))),
                        threads)
                .thenComposeAsync(
                        asked -> {
                            Terms terms = termsOf(asked, http, caller, settle);
                            String since = asked.since();
                            if (since == null) {
                                return whole(asked, terms, sessions);
                            }
                            boolean forwarded = http.header(ClusterSessions.FORWARDED) != null;
                            return turns.find(terms.tenant(), since)
                                    .map(earlier -> continuing(earlier, asked, terms, sessions, ticket))
                                    .orElseGet(() -> forwarded
                                            ? CompletableFuture.failedFuture(unknownCursor())
                                            : atHome(since, asked, terms, sessions));
                        },
                        threads);
    }

    private CompletableFuture<Reply> whole(PrepareRequest asked, Terms terms, SessionClient sessions) {
        return prepare(asked, asked.request(), terms, sessions).thenApply(answer -> {
            String cursor = Optional.of(asked.request())
                    .filter(body -> turns.takes(body.length))
                    .flatMap(body -> RequestParts.of(asked.format(), body))
                    .map(request ->
                            turns.keep(terms.tenant(), null, request, Outline.of(partsOf(asked, answer.request()))))
                    .orElse(null);
            return reply(answer, answer.request(), cursor, Delta.WHOLE);
        });
    }

    private CompletableFuture<Reply> continuing(
            Turns.Turn earlier, PrepareRequest asked, Terms terms, SessionClient sessions, Admission.Ticket ticket) {
        RequestParts request = partsOf(asked, asked.request()).after(earlier.request(), asked.delta());
        long length = request.length();
        if (length > MOST_BYTES) {
            throw new Refusal(
                    Refusal.Code.TOO_LARGE, "the whole request is larger than the limit of this route, " + MOST_BYTES);
        }
        return ticket.awaitRoom("", length)
                .thenCompose(room -> prepare(asked, request.json(), terms, sessions))
                .thenApply(answer -> {
                    RequestParts prepared = partsOf(asked, answer.request());
                    Outline outline = Outline.of(prepared);
                    Delta delta = outline.since(earlier.prepared());
                    String cursor = turns.keep(terms.tenant(), earlier, request, outline);
                    return reply(answer, prepared.without(delta).json(), cursor, delta);
                });
    }

    /** Asks the instance that gave out the cursor. If that one is in trouble, the whole request can be served here. */
    private CompletableFuture<Reply> atHome(String since, PrepareRequest asked, Terms terms, ClusterSessions sessions) {
        Duration settle = terms.settle();
        String target = settle == null
                ? PATH
                : PATH + Urls.query("wait", "settled", "timeout", BigDecimal.valueOf(settle.toMillis(), 3));
        return admission.untilStop(Futures.start(() -> Turns.homeOf(since)
                        .flatMap(sessions::ownerOf)
                        .orElseThrow(PrepareRoute::unknownCursor)
                        .send(
                                "POST",
                                target,
                                asked.naming(terms.name()),
                                settle == null ? HOME_WAIT : HOME_WAIT.plus(settle),
                                HttpResponse.BodyHandlers.ofByteArray()))
                .handle((answer, failure) -> {
                    if (failure != null || answer.statusCode() == 429 || answer.statusCode() >= 500) {
                        throw unknownCursor();
                    }
                    return new Reply(
                            answer.statusCode(),
                            answer.body(),
                            answer.headers()
                                    .firstValue(SessionNames.HEADER)
                                    .map(id -> Map.of(SessionNames.HEADER, id))
                                    .orElse(Map.of()));
                }));
    }

    private static ApiError unknownCursor() {
        return new ApiError(
                ApiError.Code.UNKNOWN_CURSOR, "`since` cannot be continued; send the whole request without it");
    }

    private static RequestParts partsOf(PrepareRequest asked, byte[] request) {
        return RequestParts.of(asked.format(), request)
                .orElseThrow(() ->
                        new Refusal(Refusal.Code.INVALID_JSON, "the request has a key twice, or is not valid JSON"));
    }

    private static Terms termsOf(PrepareRequest asked, Context http, Caller caller, @Nullable Duration settle) {
        JsonNode named = asked.policy().path("summarizer");
        // Null puts the summarizer back to the default one, and so names that.
        String summarizer = named.isNull() ? Policy.DEFAULT_SUMMARIZER : named.textValue();
        if (summarizer != null && !caller.mayName(summarizer)) {
            throw new ApiError(
                    ApiError.Code.FORBIDDEN, "the token may not name the summarizer " + Refusal.quoted(summarizer));
        }
        String name = asked.sessionId() == null
                ? SessionNames.inHeaders(http::header, caller)
                : SessionNames.owned(asked.sessionId(), caller);
        return new Terms(caller.prefix(), name, asked.policy(), asked.metadata(), null, false, settle);
    }

    /**
     * Nothing names the server here, and one model's window differs among servers. So a window is remembered only for a
     * named model, and only for callers of the same API who assumed the same window.
     */
    private static Terms remembering(Terms terms, HistoryRequest request) {
        String upstream = PATH + "/" + request.format() + "/"
                + terms.policy().path("context_window").asLong();
        return request.model() == null ? terms : terms.withUpstream(upstream);
    }

    private CompletableFuture<Answer> prepare(PrepareRequest asked, byte[] body, Terms given, SessionClient sessions) {
        Optional<HistoryRequest> read;
        try {
            read = preparer.read(given.tenant(), asked.format(), body);
        } catch (Refusal unreadable) {
            return CompletableFuture.completedFuture(
                    unchanged(asked, body, ProxyMetrics.Outcome.UNREADABLE, unreadable.reason()));
        }
        if (read.isEmpty()) {
            return CompletableFuture.completedFuture(
                    unchanged(asked, body, ProxyMetrics.Outcome.PASSED, "the request does not hold its history"));
        }
        Terms terms = remembering(given, read.get());
        Overflow.Figures overflow = asked.overflow();
        return admission
                .untilStop(preparer.prepare(sessions, read.get(), terms)
                        .thenComposeAsync(
                                prepared -> overflow == null
                                        ? CompletableFuture.completedFuture(prepared)
                                        : preparer.afterOverflow(sessions, read.get(), terms, prepared, overflow),
                                threads))
                .thenApply(prepared -> answer(asked, body, prepared));
    }

    private Answer answer(PrepareRequest asked, byte[] body, Prepared prepared) {
        ProxyMetrics.Outcome outcome =
                Arrays.equals(body, prepared.body()) ? ProxyMetrics.Outcome.UNTOUCHED : ProxyMetrics.Outcome.COMPACTED;
        metrics.request(Optional.of(asked.format()), outcome, "2xx");
        metrics.tokens(prepared, outcome);
        ObjectNode fields = Json.object()
                .put("session_id", prepared.sessionId())
                .put("generation", prepared.generation())
                .put("tokens", prepared.tokens())
                .put("limit", prepared.limit())
                .putPOJO("status", prepared.status());
        Prepared.Target measured = prepared.measured();
        fields.set(
                "usage_event",
                measured == null
                        ? null
                        : Json.object()
                                .put("type", Event.Type.USAGE.wireName())
                                .put("session_id", measured.sessionId())
                                .putPOJO("history", measured.history()));
        return new Answer(prepared.body(), fields, SessionNames.header(prepared));
    }

    /** The provider is the judge of a request that cannot be compacted, so it comes back as it is. */
    private Answer unchanged(PrepareRequest asked, byte[] body, ProxyMetrics.Outcome outcome, String reason) {
        metrics.request(Optional.of(asked.format()), outcome, "2xx");
        ObjectNode fields = Json.object()
                .putNull("session_id")
                .put("generation", 0)
                .putNull("tokens")
                .putNull("limit")
                .put("status", outcome.wireName())
                .putNull("usage_event")
                .put("reason", reason);
        return new Answer(body, fields, Map.of());
    }

    /** Joins the bytes by hand, since a generator would hold two more copies of a large request. */
    private static Reply reply(Answer answer, byte[] request, @Nullable String cursor, Delta delta) {
        byte[] rest = Json.bytes(answer.fields()
                .put("cursor", cursor)
                .put("items_from", delta.itemsFrom())
                .putPOJO("same", delta.same()));
        rest[0] = ',';
        return new Reply(
                200,
                ByteBuffer.allocate(BEFORE_REQUEST.length + request.length + rest.length)
                        .put(BEFORE_REQUEST)
                        .put(request)
                        .put(rest)
                        .array(),
                answer.headers());
    }
}
