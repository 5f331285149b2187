package io.compactor.http;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.concurrent.Futures;
import io.compactor.http.server.Admission;
import io.compactor.http.server.ApiError;
import io.compactor.http.server.Reply;
import io.compactor.records.Event;
import io.compactor.records.EventReader;
import io.compactor.records.Policy;
import io.compactor.records.Refusal;
import io.compactor.session.Caller;
import io.compactor.session.Receipt;
import io.compactor.session.Sessions;
import io.compactor.session.query.FollowedViews;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Sends events to this instance's sessions, and answers once their outcome is committed. */
final class SessionWrites {
    /** A short {@code timeout} is meant for the summary, and must not leave every write in doubt. */
    private static final Duration SHORTEST_WAIT = Duration.ofSeconds(5);

    private final Sessions sessions;
    private final FollowedViews views;
    private final EventReader reader;
    private final Admission admission;
    private final Executor threads;

    SessionWrites(Sessions sessions, FollowedViews views, EventReader reader, Admission admission, Executor threads) {
        this.sessions = sessions;
        this.views = views;
        this.reader = reader;
        this.admission = admission;
        this.threads = threads;
    }

    /** How long a call may wait in all. */
    static Duration longestWait(ApiCall call) {
        Duration timeout = call.query().timeout();
        return timeout.compareTo(SHORTEST_WAIT) < 0 ? SHORTEST_WAIT : timeout;
    }

    CompletableFuture<Reply> post(ApiCall call, byte[] body) {
        boolean withItems = call.query().choice("return", "context").isPresent();
        boolean settle = call.query().waitsUntilSettled();
        long deadline = System.nanoTime() + call.query().timeout().toNanos();
        String id = call.sessionId();
        Event event = reader.read(id, body);
        checkSummarizer(call.caller(), event.policy());
        CompletableFuture<Receipt> applied = submit(call, body);
        if (event.type() == Event.Type.IMPORT) {
            return applied.thenApply(ContextReplies::ofPart);
        }
        return applied.thenComposeAsync(
                receipt -> {
                    call.ticket().releaseBytes();

                    if (receipt.outcome() == Receipt.Outcome.DELETED) {
                        return CompletableFuture.completedFuture(ContextReplies.deleted(receipt, id));
                    }
                    return settle
                            ? settled(call, deadline)
                                    .thenComposeAsync(done -> answerInTurn(call, receipt, withItems), threads)
                            : answerInTurn(call, receipt, withItems);
                },
                threads);
    }

    CompletableFuture<Reply> delete(ApiCall call) {
        return submit(call, null)
                .thenApply(receipt -> Reply.NO_CONTENT)
                .exceptionallyCompose(failure -> Futures.causeOf(failure) instanceof Refusal refusal
                                && refusal.code() == Refusal.Code.SESSION_NOT_FOUND
                        ? CompletableFuture.completedFuture(Reply.NO_CONTENT)
                        : CompletableFuture.failedFuture(failure));
    }

    private CompletableFuture<Receipt> submit(ApiCall call, byte @Nullable [] event) {
        return admission.untilGraceEnds(call.sessions().here().submit(call.sessionId(), event, longestWait(call)));
    }

    /** Never fails: the event is applied by now, and must be answered however the wait ends. */
    private CompletableFuture<Boolean> settled(ApiCall call, long deadline) {
        Duration left = Duration.ofNanos(Math.max(0, deadline - System.nanoTime()));
        return admission
                .untilStop(call.sessions().here().settled(call.sessionId(), left))
                .exceptionally(cut -> false);
    }

    /** The event is stored by now, and no failure may suggest otherwise. */
    private CompletableFuture<Reply> answerInTurn(ApiCall call, Receipt receipt, boolean withItems) {
        return CompletableFuture.completedFuture(call.sessionId())
                .thenApply(id -> withItems ? ContextReplies.bytesToBuild(sessions, id) : 0L)
                .thenCompose(bytes -> call.answer(bytes, () -> answer(call, receipt, withItems)))
                .exceptionallyCompose(failure -> CompletableFuture.failedFuture(onceStored(Futures.causeOf(failure))));
    }

    private static Throwable onceStored(Throwable failure) {
        if (failure instanceof Sessions.Unavailable) {
            return ApiError.outcomeUnknown("the event is stored, but its session moved before it could be read");
        }
        return failure instanceof ApiError
                ? ApiError.outcomeUnknown("the event is stored, but " + failure.getMessage())
                : failure;
    }

    /** A context that is too large to be built comes without its items, since the event is applied all the same. */
    private Reply answer(ApiCall call, Receipt receipt, boolean withItems) {
        String id = call.sessionId();
        return sessions.read(
                        id,
                        state -> withItems && state.contextBytes(id) > 0
                                ? state.context(id, null, call.query().since(), views)
                                : state.state(id))
                .map(context -> ContextReplies.answer(receipt, context))
                .orElseGet(() -> ContextReplies.deleted(receipt, id));
    }

    /** Null puts the summarizer back to {@code default}, and so names that one. */
    static void checkSummarizer(Caller caller, @Nullable JsonNode policy) {
        JsonNode named = policy == null ? null : policy.get("summarizer");
        if (named == null || !(named.isNull() || named.isTextual())) {
            return;
        }
        String name = named.isNull() ? Policy.DEFAULT_SUMMARIZER : named.textValue();
        if (!caller.mayName(name)) {
            throw new ApiError(
                    ApiError.Code.FORBIDDEN, "the token may not name the summarizer " + Refusal.quoted(name));
        }
    }
}
