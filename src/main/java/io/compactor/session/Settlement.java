package io.compactor.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.records.Context;
import io.compactor.records.Context.Problem;
import io.compactor.records.Context.Status;
import io.compactor.records.Refusal;
import io.compactor.session.store.proto.StoredBacklog;
import io.compactor.transcript.Json;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What ends every command: check the watermarks, keep a request out, set the status, publish, and save. */
final class Settlement {
    private final Session session;
    private final Header header;
    private final byte @Nullable [] backlogBefore;

    /** Made before the command changes anything. */
    Settlement(Session session) {
        this.session = session;
        this.header = session.header;
        this.backlogBefore = backlogValue();
    }

    /** {@code earliestExpiry} lets expiry wait while the input lags. */
    void settle(long earliestExpiry) {
        new Planner(session).check();
        new Requests(session).pursue();
        save(earliestExpiry, null);
    }

    /** Ends a command whose planning has failed, so that its event is kept. The next command plans again. */
    void settleWithoutPlanning(Refusal cause) {
        session.publishes = false;
        header.cutContinues = false;
        save(0, new Problem("planning_failed", cause.reason()));
    }

    private void save(long earliestExpiry, @Nullable Problem planning) {
        Status before = header.status;
        header.problem = planning != null ? planning : problem();
        header.status = header.tokens() > header.policy.limit() || tooManyBytes()
                ? Status.OVER_LIMIT
                : header.problem == null ? Status.OK : Status.DEGRADED;
        if (planning == null && (session.publishes || header.status != before)) {
            publish();
        }
        schedule(earliestExpiry);
        String id = session.log.sessionId;
        byte[] backlog = backlogValue();
        if (backlog != null && !Arrays.equals(backlog, backlogBefore)) {
            session.changes.put(Keys.named(Keys.BACKLOG, id), backlog);
        } else if (backlog == null && backlogBefore != null) {
            session.changes.delete(Keys.named(Keys.BACKLOG, id));
        }
        session.changes.put(Keys.named(Keys.HEADER, id), header.encode());
    }

    /** Removes the session at once. What it stored is purged later, in slices. */
    void delete() {
        String id = session.log.sessionId;
        session.changes.delete(Keys.named(Keys.HEADER, id));
        if (backlogBefore != null) {
            session.changes.delete(Keys.named(Keys.BACKLOG, id));
        }
        setTimer(0);
        session.changes.put(Keys.timed(Keys.PURGE, session.now, session.log.owner), Purge.START);
        session.outputs.add(new Output.Window(id, null, session.traceparent));
    }

    private @Nullable Problem problem() {
        int limit = header.policy.limit();
        if (header.tokens() > limit) {
            boolean crowded = header.policy.autoCompact() && header.project(header.floor) > limit / 4L * 3;
            if (crowded || session.budgets().hopeless) {
                return new Problem(
                        "context_required_too_large",
                        "instructions, tools, pins and overhead take %d tokens of a limit of %d"
                                .formatted(header.project(header.floor), limit));
            }
            return new Problem(
                    "context_limit_exceeded",
                    header.policy.autoCompact()
                            ? "the last group is over the limit, and holds what cannot be clipped"
                            : "the context is over the limit and auto_compact is off; send a compact event");
        }
        if (tooManyBytes()) {
            return new Problem(
                    "context_limit_exceeded",
                    "the context has more than four times max_record_bytes; send a compact event, or unpin items");
        }
        if (header.work.failure != null) {
            return new Problem("summarizer_failed", header.work.failure);
        }
        return header.owed ? new Problem("summary_pending", "a digest stands in until the summary arrives") : null;
    }

    private boolean tooManyBytes() {
        return header.size.bytes() > session.settings.limits().maxViewBytes();
    }

    private void publish() {
        int most = session.settings.limits().maxValueBytes();
        Contexts contexts = new Contexts(session.log);
        Context context = header.size.bytes() > 2L * most ? contexts.state(true).asLink() : contexts.whole(null);
        byte[] json = Json.bytes(context);
        header.unpublished = false;
        session.outputs.add(new Output.Window(
                session.log.sessionId, json.length > most ? Json.bytes(context.asLink()) : json, session.traceparent));
    }

    /** A timer that fires early costs nothing, so events that only push the due time back leave it alone. */
    private void schedule(long earliestExpiry) {
        Work.Pending pending = header.work.pending;
        long due = Math.min(
                header.cutContinues ? session.now + 1 : pending == null ? Long.MAX_VALUE : pending.due,
                Math.min(publishDue(header), Math.max(earliestExpiry, expiryDue(header))));
        if (due == Long.MAX_VALUE) {
            setTimer(0);
        } else if (header.timer == 0 || due < header.timer) {
            setTimer(due);
        }
    }

    static long publishDue(Header header) {
        return header.unpublished ? afterIdle(header, header.policy.publishWhenIdle()) : Long.MAX_VALUE;
    }

    static long expiryDue(Header header) {
        return afterIdle(header, header.policy.expireWhenIdle());
    }

    private static long afterIdle(Header header, @Nullable Duration idle) {
        return idle == null ? Long.MAX_VALUE : header.lastEventAt + idle.toMillis();
    }

    void setTimer(long due) {
        if (header.timer == due) {
            return;
        }
        byte[] id = session.log.sessionId.getBytes(UTF_8);
        if (header.timer != 0) {
            session.changes.delete(Keys.timed(Keys.TIMER, header.timer, id));
        }
        if (due != 0) {
            session.changes.put(Keys.timed(Keys.TIMER, due, id), Stored.NOTHING);
        }
        header.timer = due;
    }

    private byte @Nullable [] backlogValue() {
        Work.Pending pending = header.work.pending;
        if (header.status == Status.OK && pending == null) {
            return null;
        }
        StoredBacklog.Builder stored = StoredBacklog.newBuilder().setStatus(Stored.number(header.status));
        Stored.ifPresent(pending, request -> stored.setPendingSince(request.since));
        return Stored.BACKLOG.write(stored.build());
    }
}
