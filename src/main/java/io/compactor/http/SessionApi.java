package io.compactor.http;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.compactor.records.EventReader;
import io.compactor.records.Limits;
import io.compactor.records.Refusal;
import io.compactor.session.Caller;
import io.compactor.session.Sessions;
import io.compactor.summary.RecallTools;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.javalin.http.Context;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Holds a call to its caller's tenant, then serves it here or at the instance that owns its session. */
final class SessionApi {
    private static final Duration PLAIN_READ_WAIT = Duration.ofSeconds(5);
    /** The room for building a page, whose size nobody knows before. The reader bounds each page in bytes. */
    private static final long PAGE_BYTES = 16 << 20;

    private final Sessions sessions;
    private final Peers peers;
    private final int maxEventBytes;
    private final Executor threads;
    private final SessionWrites writes;
    private final SessionReads reads;
    private final SessionList list;

    SessionApi(Sessions sessions, Limits limits, Admission admission, Peers peers, Executor threads) {
        this.sessions = sessions;
        this.peers = peers;
        this.maxEventBytes = limits.maxEventBytes();
        this.threads = threads;
        this.writes = new SessionWrites(sessions, new EventReader(limits), admission, threads);
        this.reads = new SessionReads(sessions, admission, threads);
        this.list = new SessionList(sessions, peers, threads);
    }

    static ApiError notOwned(Caller caller) {
        return new ApiError(
                ApiError.Code.FORBIDDEN,
                "the token reaches only sessions whose id starts with " + Refusal.quoted(caller.prefix()));
    }

    CompletableFuture<Reply> serve(Endpoint endpoint, Context http, Caller caller, Admission.Ticket ticket) {
        Call call = Call.of(endpoint, caller, http, ticket);
        if (!endpoint.concernsOneSession()) {
            return here(call, new byte[0]);
        }
        if (!caller.owns(call.sessionId())) {
            throw notOwned(caller);
        }
        if (endpoint != Endpoint.EVENTS) {
            return atOwner(call, new byte[0]);
        }
        return Upload.of(http)
                .read(maxEventBytes, "max_event_bytes", ticket)
                .thenComposeAsync(body -> atOwner(call, body), threads);
    }

    private CompletableFuture<Reply> atOwner(Call call, byte[] body) {
        Optional<URI> owner = sessions.ownerOf(call.sessionId());
        if (owner.isEmpty()) {
            return here(call, body);
        }
        if (call.forwarded()) {
            throw new ApiError(ApiError.Code.UNAVAILABLE, "the session is moving between instances");
        }
        boolean mayWait = call.endpoint().writes() || call.target().contains("?");
        return peers.ask(owner.get(), call, body, mayWait ? SessionWrites.longestWait(call) : PLAIN_READ_WAIT)
                .thenApply(answer -> new Reply(answer.statusCode(), answer.body()));
    }

    private CompletableFuture<Reply> here(Call call, byte[] body) {
        return switch (call.endpoint()) {
            case EVENTS -> writes.post(call, body);
            case DELETE -> writes.delete(call);
            case CONTEXT -> reads.context(call);
            case ITEMS -> call.answer(PAGE_BYTES, () -> reads.items(call));
            case SEARCH -> call.answer(PAGE_BYTES, () -> reads.search(call));
            case CHECKPOINTS -> call.answer(PAGE_BYTES, () -> reads.checkpoints(call));
            case SESSION -> completedFuture(reads.session(call));
            case PASSAGES -> call.answer(PAGE_BYTES, () -> reads.passages(call));
            case SIZES -> call.answer(PAGE_BYTES, () -> reads.sizes(call));
            case BREAKDOWN -> call.answer(PAGE_BYTES, () -> reads.breakdown(call));
            case LIST -> list.list(call);
            case TOOLS -> completedFuture(tools(call));
        };
    }

    private static Reply tools(Call call) {
        String[] names = Format.all().stream().map(Format::name).toArray(String[]::new);
        Format format = call.query().choice("format", names).map(Format::of).orElse(Format.chat());
        return Reply.ok(Json.object().put("format", format.name()).set("tools", RecallTools.definitions(format)));
    }
}
