package io.compactor.http;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.compactor.client.ClusterSessions;
import io.compactor.client.HttpSessions;
import io.compactor.http.mcp.McpRequest;
import io.compactor.http.mcp.Recall;
import io.compactor.http.server.Admission;
import io.compactor.http.server.ApiError;
import io.compactor.http.server.Reply;
import io.compactor.http.server.RequestBody;
import io.compactor.records.EventReader;
import io.compactor.records.Limits;
import io.compactor.records.Refusal;
import io.compactor.session.Caller;
import io.compactor.session.Sessions;
import io.compactor.session.query.FollowedViews;
import io.compactor.summary.RecallTools;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Holds a call to its caller's tenant, then serves it here or at the instance that owns its session. */
final class SessionApi {
    private final Sessions sessions;
    private final Admission admission;
    private final MeterRegistry registry;
    private final int maxEventBytes;
    private final Executor threads;
    private final SessionWrites writes;
    private final SessionReads reads;
    private final SessionCopies copies;
    private final SessionLists lists;

    SessionApi(Sessions sessions, Limits limits, Admission admission, MeterRegistry registry, Executor threads) {
        this.sessions = sessions;
        this.admission = admission;
        this.registry = registry;
        this.maxEventBytes = limits.maxEventBytes();
        this.threads = threads;
        FollowedViews views = new FollowedViews();
        this.writes = new SessionWrites(sessions, views, new EventReader(limits), admission, threads);
        this.copies = new SessionCopies(limits, admission, threads);
        this.reads = new SessionReads(sessions, views, admission, threads);
        this.lists = new SessionLists(sessions, admission, registry, threads);
    }

    static ApiError notOwned(Caller caller) {
        return new ApiError(
                ApiError.Code.FORBIDDEN,
                "the token reaches only sessions whose id starts with " + Refusal.quoted(caller.prefix()));
    }

    CompletableFuture<Reply> serve(Endpoint endpoint, Context http, Caller caller, Admission.Ticket ticket) {
        ClusterSessions cluster =
                new ClusterSessions(sessions, registry, http.header("Authorization"), http.header("traceparent"));
        ApiCall call = ApiCall.of(endpoint, caller, http, cluster, ticket);
        if (!endpoint.concernsOneSession()) {
            return here(call, new byte[0]);
        }
        if (!caller.owns(call.sessionId())) {
            throw notOwned(caller);
        }
        if (endpoint == Endpoint.MCP) {
            return mcp(call, http);
        }
        if (endpoint == Endpoint.FORK) {
            return copies.fork(call, RequestBody.of(http));
        }
        if (endpoint == Endpoint.IMPORT) {
            return copies.importLines(call, RequestBody.of(http));
        }
        if (endpoint == Endpoint.EXPORT && !call.query().values().containsKey("page")) {
            return copies.export(call);
        }
        if (!endpoint.method().equals(HandlerType.POST)) {
            return atOwner(call, new byte[0]);
        }
        return RequestBody.of(http)
                .read(maxEventBytes, "max_event_bytes", ticket)
                .thenComposeAsync(body -> atOwner(call, body), threads);
    }

    /** Only a tool's read goes to the owner, so a client can connect while that one is down. */
    private CompletableFuture<Reply> mcp(ApiCall call, Context http) {
        Recall recall = query -> call.ticket()
                .awaitRoom(call.sessionId(), SessionReads.PAGE_BYTES)
                .thenCompose(room -> admission.untilStop(call.sessions().read(call.sessionId(), query)));
        return RequestBody.of(http)
                .read(McpRequest.MOST_BYTES, "the limit of this route", call.ticket())
                .thenComposeAsync(body -> McpRequest.answer(body, http::header, recall), threads);
    }

    private CompletableFuture<Reply> atOwner(ApiCall call, byte[] body) {
        Optional<HttpSessions> owner = call.sessions().ownerOf(call.sessionId());
        if (owner.isEmpty()) {
            return here(call, body);
        }
        if (call.forwarded()) {
            throw new ApiError(ApiError.Code.UNAVAILABLE, "the session is moving between instances");
        }
        return forward(call, body, owner.get());
    }

    /** Passes the request and its answer on byte for byte. */
    private CompletableFuture<Reply> forward(ApiCall call, byte[] body, HttpSessions owner) {
        boolean writes = call.endpoint().writes();
        Duration wait = writes || !call.query().values().isEmpty()
                ? SessionWrites.longestWait(call)
                : ClusterSessions.READ_WAIT;
        CompletableFuture<Reply> reply = owner.send(
                        call.endpoint().method().name(), call.target(), body, wait, head -> new PeerBody(call, head))
                .thenApply(answer -> new Reply(answer.statusCode(), answer.body()));
        return writes ? admission.untilGraceEnds(reply) : admission.untilStop(reply);
    }

    private CompletableFuture<Reply> here(ApiCall call, byte[] body) {
        return switch (call.endpoint()) {
            case EVENTS -> writes.post(call, body);
            case DELETE -> writes.delete(call);
            case EXPORT -> copies.page(call);
            case MATCH -> reads.match(call, body);
            case MCP, FORK, IMPORT -> throw new IllegalStateException(call.endpoint() + " is served by any instance");
            case CONTEXT -> reads.context(call);
            case ITEMS -> reads.items(call);
            case SEARCH -> reads.search(call);
            case CHECKPOINTS -> call.answer(SessionReads.PAGE_BYTES, () -> reads.checkpoints(call));
            case SESSION -> completedFuture(reads.session(call));
            case PASSAGES -> call.answer(SessionReads.PAGE_BYTES, () -> reads.passages(call));
            case SIZES -> call.answer(SessionReads.PAGE_BYTES, () -> reads.sizes(call));
            case BREAKDOWN -> call.answer(SessionReads.PAGE_BYTES, () -> reads.breakdown(call));
            case FLOOR -> call.answer(SessionReads.PAGE_BYTES, () -> reads.floor(call));
            case LIST -> lists.list(call);
            case CALLER -> completedFuture(lists.reach(call.caller()));
            case TOOLS -> completedFuture(tools(call));
        };
    }

    private static Reply tools(ApiCall call) {
        String[] names = Format.all().stream().map(Format::name).toArray(String[]::new);
        Format format = call.query().choice("format", names).map(Format::of).orElse(Format.chat());
        return Reply.ok(Json.object().put("format", format.name()).set("tools", RecallTools.definitions(format)));
    }
}
