package io.compactor.http;

import io.compactor.http.server.Admission;
import io.compactor.http.server.ApiError;
import io.compactor.http.server.Reply;
import io.compactor.records.Refusal;
import io.compactor.session.Passages;
import io.compactor.session.SessionQuery;
import io.compactor.session.SessionReader;
import io.compactor.session.Sessions;
import io.compactor.session.match.HistoryQuery;
import io.compactor.session.query.FollowedViews;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads this instance's sessions. */
final class SessionReads {
    /** The room for building a page, whose size nobody knows before. The reader bounds each page in bytes. */
    static final long PAGE_BYTES = 16 << 20;

    private static final int LONGEST_NAME = 256;
    private static final int LONGEST_SEARCH = 1000;

    private final Sessions sessions;
    private final FollowedViews views;
    private final Admission admission;
    private final Executor threads;

    SessionReads(Sessions sessions, FollowedViews views, Admission admission, Executor threads) {
        this.sessions = sessions;
        this.views = views;
        this.admission = admission;
        this.threads = threads;
    }

    CompletableFuture<Reply> context(ApiCall call) {
        String id = call.sessionId();
        String after = call.query().text("after", 1, LONGEST_NAME).orElse(null);
        String model = call.query().text("model", 1, LONGEST_NAME).orElse(null);
        boolean settle = call.query().waitsUntilSettled();
        Duration timeout = call.query().timeout();
        if (after == null && !settle) {
            return context(call, model);
        }
        Predicate<SessionReader> arrived = state -> after == null || state.hasEvent(id, after);
        Predicate<SessionReader> wanted = settle ? arrived.and(state -> state.settled(id)) : arrived;
        return admission
                .untilStop(sessions.await(id, wanted, timeout))
                .thenComposeAsync(
                        inTime -> {
                            if (!inTime && !sessions.read(id, arrived::test)) {
                                throw new ApiError(
                                        ApiError.Code.OUTCOME_UNKNOWN,
                                        "the event that `after` names was not applied within `timeout`");
                            }
                            return context(call, model);
                        },
                        threads);
    }

    private CompletableFuture<Reply> context(ApiCall call, @Nullable String model) {
        String id = call.sessionId();
        return call.answer(
                ContextReplies.bytesToBuild(sessions, id),
                () -> Reply.ok(
                        read(id, state -> state.context(id, model, call.query().since(), views))));
    }

    CompletableFuture<Reply> items(ApiCall call) {
        Query query = call.query();
        return answer(
                call,
                PAGE_BYTES,
                SessionQuery.items(query.position("after"), query.limit(100), query.descending(), query.allBranches()));
    }

    CompletableFuture<Reply> search(ApiCall call) {
        Query query = call.query();
        String words = query.text("q", 1, LONGEST_SEARCH)
                .filter(text -> !text.isBlank())
                .orElseThrow(() -> Query.wrong("q", "given: the text to search for"));
        return answer(
                call,
                PAGE_BYTES,
                SessionQuery.search(words, query.limit(10), query.position("before"), query.allBranches()));
    }

    Reply checkpoints(ApiCall call) {
        String id = call.sessionId();
        Query query = call.query();
        return Reply.ok(read(
                id, state -> state.checkpointRows(id, query.position("after"), query.limit(20), query.descending())));
    }

    CompletableFuture<Reply> match(ApiCall call, byte[] body) {
        // Its answer is mostly one checkpoint's message, which is small beside a page.
        return answer(call, body.length, SessionQuery.match(HistoryQuery.read(body)));
    }

    Reply session(ApiCall call) {
        String id = call.sessionId();
        return Reply.ok(read(id, state -> state.session(id)));
    }

    Reply passages(ApiCall call) {
        String id = call.sessionId();
        Query query = call.query();
        Passages.Range range = new Passages.Range(query.position("after"), query.limit(100), query.descending());
        Long generation = query.position("generation");
        boolean all = query.allBranches();
        boolean originals = query.choice("of", "context", "items")
                .orElse(all ? "items" : "context")
                .equals("items");
        if (all && (!originals || generation != null)) {
            throw Query.wrong("branch", "current with of=context or `generation`");
        }
        if (all) {
            return Reply.ok(read(id, state -> state.allPassages(id, range)));
        }
        if (originals) {
            return Reply.ok(read(id, state -> state.itemPassages(id, generation, range)));
        }
        if (generation != null) {
            throw Query.wrong("generation", "given only with of=items");
        }
        return Reply.ok(read(id, state -> state.contextPassages(id, range)));
    }

    Reply sizes(ApiCall call) {
        String id = call.sessionId();
        Long after = call.query().position("after");
        int limit = call.query().limit(1000);
        return Reply.ok(read(id, state -> state.sizes(id, after, limit)));
    }

    Reply breakdown(ApiCall call) {
        String id = call.sessionId();
        return Reply.ok(read(id, state -> state.breakdown(id)));
    }

    Reply floor(ApiCall call) {
        String id = call.sessionId();
        Long pin = call.query().position("pin");
        return Reply.ok(read(id, state -> state.floor(id, pin)));
    }

    /** Answers a query once there is room for the {@code bytes} that building its answer takes. */
    static CompletableFuture<Reply> answer(ApiCall call, long bytes, SessionQuery<?> query) {
        return call.ticket()
                .awaitRoom(call.sessionId(), bytes)
                .thenCompose(room -> call.sessions().here().read(call.sessionId(), query))
                .thenApply(found -> Reply.ok(found.orElseThrow(SessionReads::notFound)));
    }

    private <T> T read(String id, Function<SessionReader, Optional<T>> query) {
        return sessions.read(id, query).orElseThrow(SessionReads::notFound);
    }

    static Refusal notFound() {
        return new Refusal(Refusal.Code.SESSION_NOT_FOUND, "the session does not exist");
    }
}
