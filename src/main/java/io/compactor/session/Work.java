package io.compactor.session;

import io.compactor.records.CompactionRequest;
import io.compactor.records.Reason;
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

        Pending(Round round, long since, @Nullable String traceparent) {
            this.round = round;
            this.since = since;
            this.traceparent = traceparent;
        }

        private void write(Encoder out) {
            round.span().write(out.text(round.id()).constant(round.kind()));
            out.number(round.budget()).number(round.inputTokens()).number(round.maxTokens());
            out.number(since)
                    .optionalText(traceparent)
                    .number(attempt)
                    .flag(this.out)
                    .number(due);
            out.number(errors).number(badAnswers).number(silences).number(contextThrough);
        }

        private static Pending read(Decoder in) {
            Round round = new Round(
                    in.text(),
                    in.constant(CompactionRequest.Kind.values()),
                    Seqs.read(in),
                    in.number(),
                    in.number(),
                    in.count());
            Pending pending = new Pending(round, in.number(), in.optionalText());
            pending.attempt = in.count();
            pending.out = in.flag();
            pending.due = in.number();
            pending.errors = in.count();
            pending.badAnswers = in.count();
            pending.silences = in.count();
            pending.contextThrough = in.number();
            return pending;
        }
    }

    /** Wants nothing any more. An answer to the request that was out will be stale. */
    void cancel() {
        goal = null;
        branchGoal = null;
        pending = null;
        failure = null;
    }

    void write(Encoder out) {
        out.optional(
                goal,
                (wanted, to) ->
                        to.number(wanted.through()).constant(wanted.reason()).optionalText(wanted.instructions()));
        out.optional(branchGoal, (wanted, to) -> {
            wanted.left().write(to);
            wanted.soFar().write(to);
        });
        out.optional(pending, Pending::write);
        out.number(requestsMade).number(roundCeiling).optionalText(failure).numbers(recentCalls);
    }

    void read(Decoder in) {
        goal = in.optional(from -> new Goal(from.number(), from.constant(Reason.values()), from.optionalText()));
        branchGoal = in.optional(from -> new BranchGoal(Seqs.read(from), History.LeftBranch.read(from)));
        pending = in.optional(Pending::read);
        requestsMade = in.number();
        roundCeiling = in.number();
        failure = in.optionalText();
        recentCalls.addAll(in.list(Decoder::number));
    }
}
