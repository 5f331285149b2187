package io.compactor.session;

import io.compactor.records.CompactionRequest.Kind;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import io.compactor.session.Output.Verdict;
import io.compactor.transcript.Clip;
import io.compactor.transcript.Item;
import io.compactor.transcript.Json;
import io.compactor.transcript.MalformedItemException;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import io.compactor.transcript.Tokens;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;

/** Judges the results of a session's current request: applies a good one, and decides what follows a failure. */
final class Results {
    private static final int BAD_ANSWERS_ALLOWED = 3;
    private static final int LONGEST_DELAY_FACTOR = 60;
    private static final long LONGEST_RETRY_AFTER = Duration.ofHours(24).toMillis();
    private static final int LONGEST_MESSAGE = 300;
    /** Ciphertext is counted at a fixed amount, which a small cap must not rule out. */
    private static final int SEALED_ITEM_TOKENS = 1_100;

    private final Session session;
    private final Header header;
    private final Work work;
    private final Work.Pending pending;
    private final Work.Round round;

    Results(Session session, Work.Pending pending) {
        this.session = session;
        this.header = session.header;
        this.work = header.work;
        this.pending = pending;
        this.round = pending.round;
    }

    Verdict judge(CompactionResult result) {
        if (result.failure() != null) {
            return failed(result, result.failure());
        }
        if (result.compaction() != null) {
            return bind(result, result.compaction());
        }
        String summary = Objects.requireNonNullElse(result.summary(), "").strip();
        Source source = result.source() == Source.LOCAL ? Source.LOCAL : Source.MODEL;
        Optional<Failure> fault = faultOf(summary, source);
        if (fault.isPresent()) {
            return failed(result, fault.get());
        }
        work.failure = null;
        work.roundCeiling += work.roundCeiling / 8;
        work.roundCeiling = work.roundCeiling > Integer.MAX_VALUE ? 0 : work.roundCeiling;
        apply(session.survey(), round.span(), summary, source);
        return Verdict.APPLIED;
    }

    private Optional<Failure> faultOf(String summary, Source source) {
        if (summary.chars().allMatch(c -> Character.isWhitespace(c) || Character.isSpaceChar(c))) {
            return Optional.of(Failure.of(Failure.Type.BLANK, "the summary is blank"));
        }
        int tokens = Tokens.of(summary);
        if (tokens > round.maxTokens()
                || Json.bytes(summary).length > session.budgets().maxTextBytes()) {
            return Optional.of(Failure.of(
                    Failure.Type.TOO_LONG, "the summary is over its cap of " + round.maxTokens() + " tokens"));
        }
        // Asking code again would bring the same digest.
        return tokens >= round.inputTokens() && source != Source.LOCAL
                ? Optional.of(Failure.of(Failure.Type.TOO_LONG, "the summary is no smaller than what it replaces"))
                : Optional.empty();
    }

    private void apply(Survey survey, Seqs span, String summary, Source source) {
        work.pending = null;
        Work.BranchGoal branch = work.branchGoal;
        if (round.kind() == Kind.BRANCH && branch != null) {
            Seqs left = branch.left().minus(span);
            History.LeftBranch soFar = new History.LeftBranch(
                    summary, branch.soFar().after(), branch.soFar().of().plus(span));
            work.branchGoal = left.isEmpty() ? null : new Work.BranchGoal(left, soFar);
            if (left.isEmpty()) {
                History history = survey.base.history().withLeftBranch(soFar);
                session.begin(new Layout(survey, history), new Checkpoint.Cause(Reason.REWIND, source, round.id()));
            }
            return;
        }
        long through = span.last();
        History history = new HistoryWriter(survey).summarize(through, summary).having(pending.contextThrough);
        begin(new Layout(survey, history), source, through);
    }

    private void begin(Layout layout, Source source, long through) {
        Work.Goal goal = Objects.requireNonNull(work.goal);
        session.begin(layout, new Checkpoint.Cause(goal.reason(), source, round.id()));
        if (through >= goal.through()) {
            work.goal = null;
            if (goal.reason() == Reason.MANUAL) {
                new Planner(session).relieve();
            }
        }
    }

    /** Takes a provider's own compaction of the context that the request carried. */
    private Verdict bind(CompactionResult result, RawJson json) {
        Optional<Item> item = compactionItem(json);
        long through = pending.contextThrough;
        if (item.isEmpty() || through == 0 || through >= header.headSeq) {
            return failed(result, Failure.of(Failure.Type.BLANK, "the answer is no compaction item for this request"));
        }
        if (item.get().facts().tokens() > Math.max(SEALED_ITEM_TOKENS, round.maxTokens())
                || json.length() > 4 * session.budgets().maxTextBytes()) {
            return failed(result, Failure.of(Failure.Type.TOO_LONG, "the compaction item is over its cap"));
        }
        Survey survey = session.survey();
        work.pending = null;
        if (through < survey.base.history().hidden() || survey.cutAtOrAfter(through) != through) {
            return Verdict.STALE; // An emergency has hidden more than the item stands for, so text must cover it all.
        }
        work.failure = null;
        String model = header.model != null ? header.model : result.model();
        History history = new HistoryWriter(survey).hide(through).boundTo(new History.Bound(model, 0, item.get()));
        begin(new Layout(survey, history), Source.PROVIDER, through);
        return Verdict.APPLIED;
    }

    private Optional<Item> compactionItem(RawJson json) {
        try {
            return Optional.of(header.format.read(json))
                    .filter(item -> item.facts().role() == Role.COMPACTION
                            && item.facts().calls().isEmpty());
        } catch (MalformedItemException e) {
            return Optional.empty();
        }
    }

    /** Only the attempt that is out can fail, and only once. */
    private Verdict failed(CompactionResult result, Failure failure) {
        if (!pending.out || result.attempt() != pending.attempt) {
            return Verdict.STALE;
        }
        pending.out = false;
        String detail = failure.message() == null ? "" : ": " + Clip.chars(failure.message(), LONGEST_MESSAGE, "…");
        work.failure = failure.type().wireName() + detail;
        long first = session.settings.profileOf(header.policy).retryDelay().toMillis();
        return switch (failure.type().remedy()) {
            case BACK_OFF ->
                retry(first * Math.min(LONGEST_DELAY_FACTOR, 1L << Math.min(pending.errors++, 8)), failure);
            case WAIT_LONGEST -> retry(first * LONGEST_DELAY_FACTOR, failure);
            case SHRINK -> shrink(failure) ? Verdict.FAILED : askAgain(first, failure);
            case ASK_AGAIN -> askAgain(first, failure);
        };
    }

    private Verdict retry(long delay, Failure failure) {
        long hint = Math.min(LONGEST_RETRY_AFTER, Objects.requireNonNullElse(failure.retryAfterMs(), 0L));
        pending.due = session.now + Math.max(1, Math.max(delay, hint));
        return Verdict.FAILED;
    }

    /** Ends the request, so that the next one starts at the same item and holds less. */
    private boolean shrink(Failure failure) {
        long sent = new Rounds(session).sentTokens(round);
        if (sent <= Rounds.LEAST_BUDGET) {
            return false;
        }
        long excess = Objects.requireNonNullElse(failure.excessTokens(), 0L);
        long ceiling = excess > 0 && excess < sent ? (sent - excess) * 4 / 5 : sent / 2;
        work.roundCeiling = Math.max(Rounds.LEAST_BUDGET, ceiling);
        work.pending = null;
        return true;
    }

    private Verdict askAgain(long delay, Failure failure) {
        if (++pending.badAnswers < BAD_ANSWERS_ALLOWED) {
            return retry(delay, failure);
        }
        Survey survey = session.survey();
        String previous = new Rounds(session).previousSummary(round.kind());
        Seqs span = round.span();
        if (failure.type() == Failure.Type.OVERFLOW) {
            // Even the smallest round overflows, so every further one would too.
            span = work.branchGoal != null
                    ? work.branchGoal.left()
                    : span.plus(survey.branch.between(
                            span.last(), Objects.requireNonNull(work.goal).through()));
            work.roundCeiling = 0;
        }
        apply(survey, span, new HistoryWriter(survey).digest(previous, span, round.maxTokens()), Source.LOCAL);
        return Verdict.GAVE_UP;
    }
}
