package io.compactor.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.history.HistoryRequest;
import io.compactor.history.Prepared;
import io.compactor.history.Preparer;
import io.compactor.history.Terms;
import io.compactor.http.Query;
import io.compactor.http.server.Admission;
import io.compactor.http.server.ApiError;
import io.compactor.http.server.Reply;
import io.compactor.provider.dialect.Overflow;
import io.compactor.records.Event;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.records.Refusal;
import io.compactor.session.Caller;
import io.compactor.session.SessionClient;
import io.compactor.transcript.Json;
import io.javalin.http.Context;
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
record PrepareRoute(Preparer preparer, Limits limits, Admission admission, ProxyMetrics metrics, Executor threads) {
    static final String PATH = "/v1/prepare";

    private static final int MOST_BYTES = UpstreamSettings.DEFAULT_REQUEST_BYTES + PrepareRequest.MOST_FIELD_BYTES;
    private static final byte[] BEFORE_REQUEST = "{\"request\":".getBytes(UTF_8);

    CompletableFuture<Reply> serve(Context http, Caller caller, Admission.Ticket ticket, SessionClient sessions) {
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
                .thenComposeAsync(asked -> prepare(asked, termsOf(asked, http, caller, settle), sessions), threads);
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

    private CompletableFuture<Reply> prepare(PrepareRequest asked, Terms terms, SessionClient sessions) {
        Optional<HistoryRequest> read;
        try {
            read = HistoryRequest.read(asked.format(), asked.request(), limits);
        } catch (Refusal unreadable) {
            return CompletableFuture.completedFuture(
                    unchanged(asked, ProxyMetrics.Outcome.UNREADABLE, unreadable.reason()));
        }
        if (read.isEmpty()) {
            return CompletableFuture.completedFuture(
                    unchanged(asked, ProxyMetrics.Outcome.PASSED, "the request does not hold its history"));
        }
        Overflow.Figures overflow = asked.overflow();
        return admission
                .untilStop(preparer.prepare(sessions, read.get(), terms)
                        .thenComposeAsync(
                                prepared -> overflow == null
                                        ? CompletableFuture.completedFuture(prepared)
                                        : preparer.afterOverflow(
                                                sessions,
                                                read.get(),
                                                terms,
                                                prepared,
                                                overflow.limit(),
                                                overflow.used()),
                                threads))
                .thenApply(prepared -> answer(asked, prepared));
    }

    private Reply answer(PrepareRequest asked, Prepared prepared) {
        ProxyMetrics.Outcome outcome = Arrays.equals(asked.request(), prepared.body())
                ? ProxyMetrics.Outcome.UNTOUCHED
                : ProxyMetrics.Outcome.COMPACTED;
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
        return reply(prepared.body(), fields, SessionNames.header(prepared));
    }

    /** The provider is the judge of a request that cannot be compacted, so it comes back as it is. */
    private Reply unchanged(PrepareRequest asked, ProxyMetrics.Outcome outcome, String reason) {
        metrics.request(Optional.of(asked.format()), outcome, "2xx");
        ObjectNode fields = Json.object()
                .putNull("session_id")
                .put("generation", 0)
                .putNull("tokens")
                .putNull("limit")
                .put("status", outcome.wireName())
                .putNull("usage_event")
                .put("reason", reason);
        return reply(asked.request(), fields, Map.of());
    }

    /** Joins the bytes by hand, since a generator would hold two more copies of a large request. */
    private static Reply reply(byte[] request, ObjectNode fields, Map<String, String> headers) {
        byte[] rest = Json.bytes(fields);
        rest[0] = ',';
        return new Reply(
                200,
                ByteBuffer.allocate(BEFORE_REQUEST.length + request.length + rest.length)
                        .put(BEFORE_REQUEST)
                        .put(request)
                        .put(rest)
                        .array(),
                headers);
    }
}
