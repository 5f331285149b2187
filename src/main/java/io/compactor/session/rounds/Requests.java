package io.compactor.session.rounds;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.Internal;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionRequest.Kind;
import io.compactor.records.Reason;
import io.compactor.session.Output;
import io.compactor.session.plan.Plan;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Header;
import io.compactor.session.state.Log;
import io.compactor.session.state.Seqs;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredGoal;
import io.compactor.session.store.proto.StoredRequest;
import io.compactor.session.store.proto.StoredWork;
import io.compactor.summary.SummarizerProfile;
import io.compactor.transcript.Json;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Sends one summary request at a time until the goal is reached, and its attempts when they are due. It writes nothing. */
@Internal
public final class Requests {
    private static final long HOUR = Duration.ofHours(1).toMillis();
    /** Workers report their own timeouts, so silence means a lost record or a backlog, and is given a long time. */
    private static final long LEAST_WATCHDOG = Duration.ofMinutes(15).toMillis();

    private static final int MOST_DOUBLINGS = 6;

    private final Log log;
    private final StoredWork.Builder work;
    private final RefusalSearch search;
    private final SummarizerProfile profile;
    private final long now;
    private final Rounds rounds;

    /** The session's work afterwards, and the attempt to publish, if one is due. */
    public record Next(StoredWork.Builder work, Output.@Nullable Request attempt) {}

    public Requests(Log log, StoredWork before, SummarizerProfile profile, long now) {
        this.log = log;
        this.work = before.toBuilder();
        this.search = new RefusalSearch(work.getSearchBuilder());
        this.profile = profile;
        this.now = now;
        this.rounds = new Rounds(log, work, profile);
    }

    /** Whether the session wants a summary and has no request out. */
    public static boolean areWanted(Header header) {
        StoredWork work = header.work();
        return !work.hasPending()
                && (work.hasGoal()
                        || work.hasBranchGoal()
                        || header.generation().getSummaryPending());
    }

    /** Wants nothing any more. An answer to the request that was out will be stale. */
    public static StoredWork.Builder cancelled(StoredWork before) {
        StoredWork.Builder work =
                before.toBuilder().clearGoal().clearBranchGoal().clearPending().clearFailure();
        new RefusalSearch(work.getSearchBuilder()).end();
        return Draft.discard(work);
    }

    /** Adds a plan's goal to the one that the session has. */
    public static StoredWork.Builder aiming(StoredWork before, Plan.Summarize plan) {
        StoredWork.Builder work = before.toBuilder();
        StoredGoal.Builder goal = work.getGoalBuilder().setReason(Stored.number(plan.reason()));
        goal.setThrough(Math.max(goal.getThrough(), plan.through()));
        Stored.ifPresent(plan.instructions(), goal::setInstructions);
        // Neither the request that is out nor the draft knows of new instructions, so some round must still follow.
        if (plan.instructions() != null && work.getDraft().getThrough() >= goal.getThrough()) {
            Draft.discard(work);
        }
        return plan.instructions() != null && !work.hasBranchGoal() ? work.clearPending() : work;
    }

    /** The goal that was set, or else the summary that a digest stands in for. */
    public Optional<StoredGoal> goal() {
        if (work.hasGoal() || !log.header().generation().getSummaryPending()) {
            return Optional.of(work.getGoal()).filter(set -> work.hasGoal());
        }
        Checkpoint checkpoint = log.checkpoint();
        Reason reason = checkpoint.cause().reason() == Reason.PROVIDER ? Reason.PROVIDER : Reason.EMERGENCY;
        return Optional.of(StoredGoal.newBuilder()
                .setThrough(checkpoint.history().hidden())
                .setReason(Stored.number(reason))
                .build());
    }

    /** Whether the goal needs no round, because a summary that was written in a pause has reached it. */
    public boolean goalIsReached() {
        return work.hasGoal()
                && !work.hasBranchGoal()
                && new Draft(log, work).wanted().isEmpty();
    }

    /** The session's work once a goal that is reached has ended, and the generation that this starts. */
    public record Finished(StoredWork.Builder work, Optional<Plan.Hide> plan) {}

    public Finished finish() {
        return new Finished(work, new Draft(log, work).finish());
    }

    /** Starts the next round. An abandoned branch goes first. */
    public Next nextRound(@Nullable String traceparent) {
        goal().ifPresent(work::setGoal);
        Seqs wanted = work.hasBranchGoal() ? Seqs.of(work.getBranchGoal().getLeft()) : new Draft(log, work).wanted();
        if (search.stored().getSuspect() != wanted.after(0)) {
            search.end();
        }
        StoredRequest.Builder request = rounds.next(work.hasBranchGoal() ? Kind.BRANCH : Kind.HISTORY, wanted);
        Stored.ifPresent(traceparent, request::setTraceparent);
        work.setPending(request.setId(newId()).setSince(now));
        return attempt(work.getPendingBuilder());
    }

    /** Sends the next attempt of the current request, whose retry or watchdog is due. */
    public Next retry() {
        StoredRequest.Builder pending = work.getPendingBuilder();
        if (search.step() == RefusalSearch.Step.CONTROL && !pending.getOut() && pending.getBadAnswers() > 0) {
            // The control's own text may be what was refused, so the next round has another item.
            return new Next(work.clearPending(), null);
        }
        return attempt(pending.setSilences(pending.getSilences() + (pending.getOut() ? 1 : 0)));
    }

    /** Names the session, its incarnation and the request, so that no answer can be taken for another's. */
    private String newId() {
        work.setRequestsMade(work.getRequestsMade() + 1);
        String name = log.header().setup().getIncarnation() + "/" + work.getRequestsMade() + "/" + log.sessionId();
        return "req_" + UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString().replace("-", "");
    }

    private Next attempt(StoredRequest.Builder pending) {
        if (atHourlyCap()) {
            pending.setDue(work.getRecentCalls(0) + HOUR);
            return new Next(work, null);
        }
        long watchdog = Math.max(LEAST_WATCHDOG, 3 * profile.timeout().toMillis());
        pending.setAttempt(pending.getAttempt() + 1)
                .setOut(true)
                .setSent(rounds.sent(pending).stored());
        if (rounds.isPaidFor()) {
            pending.setPromptTokens(rounds.promptTokens(pending));
        }
        pending.setDue(now + (watchdog << Math.min(pending.getSilences(), MOST_DOUBLINGS)));
        CompactionRequest request = rounds.request(pending, true, now);
        byte[] json = Json.bytes(request);
        if (json.length > log.limits().maxValueBytes()) {
            request = rounds.request(pending, false, now);
            json = Json.bytes(request);
        }
        if (request.context() != null) {
            pending.setContextThrough(
                    Math.max(pending.getContextThrough(), request.context().through()));
        }
        return new Next(
                work, new Output.Request(request, json, pending.hasTraceparent() ? pending.getTraceparent() : null));
    }

    /** Counts the attempt if it is not. The local summarizer costs nothing, and is not counted. */
    private boolean atHourlyCap() {
        Integer cap = log.header().policy().maxCallsPerHour();
        List<Long> calls = work.getRecentCallsList().stream()
                .filter(sent -> cap != null && sent + HOUR > now)
                .toList();
        work.clearRecentCalls().addAllRecentCalls(calls);
        if (cap == null || profile.equals(SummarizerProfile.LOCAL)) {
            return false;
        }
        if (calls.size() >= cap) {
            return true;
        }
        work.addRecentCalls(now);
        return false;
    }
}
