package io.compactor.session;

import io.compactor.records.CompactionRequest;
import io.compactor.records.Reason;
import io.compactor.session.store.proto.StoredBranchGoal;
import io.compactor.session.store.proto.StoredGoal;
import io.compactor.session.store.proto.StoredRefusalSearch;
import io.compactor.session.store.proto.StoredRequest;
import io.compactor.session.store.proto.StoredWork;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The summaries that a session wants, the one request that is out for them, and how earlier ones went. */
final class Work {
    @Nullable
    Goal goal;

    @Nullable
    BranchGoal branchGoal;

    @Nullable
    Pending pending;

    long requestsMade;
    /** A ceiling on a round's tokens that overflow errors have taught; 0 for none. */
    long roundCeiling;
    /** Why the last try failed, until a good summary comes. */
    @Nullable
    String failure;
    /** When the attempts of the last hour were sent; kept only under {@code max_calls_per_hour}. */
    final List<Long> recentCalls = new ArrayList<>();

    final RefusalSearch search = new RefusalSearch();
    /** The instructions that summaries have passed over, because they stayed in the context. */
    Seqs withheld = Seqs.NONE;

    /** Summarize, in as many rounds as it takes, until the summary reaches {@code through}. */
    record Goal(long through, Reason reason, @Nullable String instructions) {}

    /** Summarize the {@code left} items of an abandoned branch into what has been summarized {@code soFar}. */
    record BranchGoal(Seqs left, History.LeftBranch soFar) {}

    /**
     * One round: what every attempt of a request asks for.
     *
     * @param span the seqs to summarize
     * @param budget the tokens that the span may have in the request
     * @param inputTokens the span as sent and the previous summary, which an answer must be smaller than
     */
    record Round(String id, CompactionRequest.Kind kind, Seqs span, long budget, long inputTokens, int maxTokens) {}

    /** The current request. */
    static final class Pending {
        final Round round;
        final long since;
        final @Nullable String traceparent;
        int attempt;
        /** Whether the last attempt is still unanswered. */
        boolean out;
        /** When to send the next attempt. */
        long due;

        int errors;
        int badAnswers;
        int silences;
        /** The last seq of the context that any attempt carried; 0 if none did. */
        long contextThrough;
        /** The items that every attempt carries; empty until the first is written. */
        Seqs sent = Seqs.NONE;
        /** The answers that the output cap has cut off. */
        int cutOffs;

        Pending(Round round, long since, @Nullable String traceparent) {
            this.round = round;
            this.since = since;
            this.traceparent = traceparent;
        }

        private StoredRequest stored(StoredRequest before) {
            StoredRequest.Builder stored =
                    before.getId().equals(round.id()) ? before.toBuilder() : StoredRequest.newBuilder();
            Stored.ifPresent(traceparent, stored::setTraceparent);
            if (!sent.isEmpty()) {
                stored.setSent(sent.stored());
            }
            return stored.setId(round.id())
                    .setKind(Stored.number(round.kind()))
                    .setSpan(round.span().stored())
                    .setBudget(round.budget())
                    .setInputTokens(round.inputTokens())
                    .setMaxTokens(round.maxTokens())
                    .setSince(since)
                    .setAttempt(attempt)
                    .setOut(out)
                    .setDue(due)
                    .setErrors(errors)
                    .setBadAnswers(badAnswers)
                    .setSilences(silences)
                    .setContextThrough(contextThrough)
                    .setCutOffs(cutOffs)
                    .build();
        }

        private static Pending of(StoredRequest stored) {
            Round round = new Round(
                    stored.getId(),
                    Stored.constant(CompactionRequest.Kind.values(), stored.getKind()),
                    Seqs.of(stored.getSpan()),
                    stored.getBudget(),
                    stored.getInputTokens(),
                    stored.getMaxTokens());
            Pending pending =
                    new Pending(round, stored.getSince(), stored.hasTraceparent() ? stored.getTraceparent() : null);
            pending.attempt = stored.getAttempt();
            pending.out = stored.getOut();
            pending.due = stored.getDue();
            pending.errors = stored.getErrors();
            pending.badAnswers = stored.getBadAnswers();
            pending.silences = stored.getSilences();
            pending.contextThrough = stored.getContextThrough();
            pending.sent = Seqs.of(stored.getSent());
            pending.cutOffs = stored.getCutOffs();
            return pending;
        }
    }

    /** Wants nothing any more. An answer to the request that was out will be stale. */
    void cancel() {
        goal = null;
        branchGoal = null;
        pending = null;
        failure = null;
        search.end();
    }

    StoredWork stored(StoredWork before) {
        StoredWork.Builder stored = StoredWork.newBuilder()
                .setUnknownFields(before.getUnknownFields())
                .setRequestsMade(requestsMade)
                .setRoundCeiling(roundCeiling)
                .addAllRecentCalls(recentCalls);
        if (goal != null) {
            stored.getGoalBuilder().setThrough(goal.through()).setReason(Stored.number(goal.reason()));
            Stored.ifPresent(goal.instructions(), stored.getGoalBuilder()::setInstructions);
        }
        if (branchGoal != null) {
            stored.getBranchGoalBuilder()
                    .setLeft(branchGoal.left().stored())
                    .setSoFar(branchGoal.soFar().stored());
        }
        Stored.ifPresent(pending, request -> stored.setPending(request.stored(before.getPending())));
        Stored.ifPresent(failure, stored::setFailure);
        StoredRefusalSearch searched = search.stored(before.getSearch());
        if (searched.getSerializedSize() > 0) {
            stored.setSearch(searched);
        }
        if (!withheld.isEmpty()) {
            stored.setWithheld(withheld.stored());
        }
        return stored.build();
    }

    void read(StoredWork stored) {
        if (stored.hasGoal()) {
            StoredGoal wanted = stored.getGoal();
            goal = new Goal(
                    wanted.getThrough(),
                    Stored.constant(Reason.values(), wanted.getReason()),
                    wanted.hasInstructions() ? wanted.getInstructions() : null);
        }
        if (stored.hasBranchGoal()) {
            StoredBranchGoal wanted = stored.getBranchGoal();
            branchGoal = new BranchGoal(Seqs.of(wanted.getLeft()), History.LeftBranch.from(wanted.getSoFar()));
        }
        pending = stored.hasPending() ? Pending.of(stored.getPending()) : null;
        requestsMade = stored.getRequestsMade();
        roundCeiling = stored.getRoundCeiling();
        failure = stored.hasFailure() ? stored.getFailure() : null;
        search.read(stored.getSearch());
        withheld = Seqs.of(stored.getWithheld());
        recentCalls.addAll(stored.getRecentCallsList());
    }
}
