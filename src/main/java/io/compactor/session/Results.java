package io.compactor.session;

import io.compactor.records.CompactionRequest.Kind;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import io.compactor.session.Output.Verdict;
import io.compactor.session.RefusalSearch.Step;
import io.compactor.summary.Digest;
import io.compactor.summary.Passage;
import io.compactor.transcript.Clip;
import io.compactor.transcript.Item;
import io.compactor.transcript.Json;
import io.compactor.transcript.MalformedItemException;
import io.compactor.transcript.Part;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Role;
import io.compactor.transcript.Tokens;
import java.time.Duration;
import java.util.List;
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

    private static final String EARLIER_LEFT_OUT = "(Earlier history is left out: the summarizer refused its summary.)";

    private final Session session;
    private final Header header;
    private final Work work;
    private final RefusalSearch search;
    private final Work.Pending pending;
    private final Work.Round round;
    private boolean mayLeaveOut = true;

    Results(Session session, Work.Pending pending) {
        this.session = session;
        this.header = session.header;
        this.work = header.work;
        this.search = work.search;
        this.pending = pending;
        this.round = pending.round;
    }

    /** For a caller with no log behind it, which would lose a refused span for good. */
    Results leavingNothingOut() {
        mayLeaveOut = false;
        return this;
    }

    Verdict judge(CompactionResult result) {
        if (result.failure() != null) {
            return failed(result, result.failure());
        }
        Failure coveredUp = result.source() == Source.LOCAL ? result.fallbackFor() : null;
        // A fallback's digest would carry what the provider refuses into every later request.
        if (coveredUp != null
                && (search.step == Step.CONTROL || (mayBeInput(coveredUp) && search.step != Step.FALLBACK))) {
            return failed(result, coveredUp);
        }
        if (search.step == Step.CONTROL) {
            nextStep(Step.WITHOUT_TASK);
            return Verdict.STALE; // The answer to a control says only that the provider answers.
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
        work.failure = coveredUp == null ? null : described(coveredUp) + "; the fallback's digest stands in";
        if (search.step == Step.ALONE) {
            summary = EARLIER_LEFT_OUT + "\n\n" + summary;
        }
        if (!search.sendsAll() && search.failedControls == 0) {
            // The same span was refused with its task and the folded instructions.
            search.refusedTask = session.log.entry(search.suspect).request();
            work.withheld = work.withheld.minus(new Rounds(session).folded(round.kind()));
        }
        if (search.step != Step.NONE || search.givenUp > 0) {
            work.roundCeiling = 0;
            search.givenUp = 0;
        }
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
        // Asking code again would bring the same digest, and a round that was narrowed down has too little to shorten.
        boolean narrowed = !search.sendsAll() || round.budget() <= 2 * search.smallestRound();
        return tokens >= round.inputTokens() && source != Source.LOCAL && !narrowed
                ? Optional.of(Failure.of(Failure.Type.TOO_LONG, "the summary is no smaller than what it replaces"))
                : Optional.empty();
    }

    private void apply(Survey survey, Seqs span, String summary, Source source) {
        if (round.kind() == Kind.HISTORY) {
            Seqs sent = new Rounds(session).sent(pending);
            Seqs seed = Seqs.of(List.of(header.seed));
            work.withheld = work.withheld.plus(round.span()).minus(sent).minus(seed);
        }
        work.pending = null;
        search.end();
        Work.BranchGoal branch = work.branchGoal;
        if (round.kind() == Kind.BRANCH && branch != null) {
            Seqs left = branch.left().minus(span);
            History.LeftBranch soFar = new History.LeftBranch(
                    summary, branch.soFar().after(), branch.soFar().of().plus(span));
            work.branchGoal = left.isEmpty() ? null : new Work.BranchGoal(left, soFar);
            if (left.isEmpty()) {
                History history = new HistoryWriter(survey)
                        .withoutOldSecrets(survey.base.history())
                        .withLeftBranch(soFar);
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
        work.failure = described(failure);
        pending.cutOffs += failure.type() == Failure.Type.TRUNCATED ? 1 : 0;
        long first = session.settings.profileOf(header.policy).retryDelay().toMillis();
        if (search.step == Step.CONTROL && result.failure() == null) {
            work.roundCeiling = 0;
            return nextStep(Step.FALLBACK);
        }
        if (search.step == Step.CONTROL && failure.type().remedy() != Failure.Remedy.BACK_OFF) {
            return controlFailed(first * LONGEST_DELAY_FACTOR, failure);
        }
        if (mayBeInput(failure)) {
            return refused(failure);
        }
        return switch (failure.type().remedy()) {
            case BACK_OFF ->
                retry(first * Math.min(LONGEST_DELAY_FACTOR, 1L << Math.min(pending.errors++, 8)), failure);
            case WAIT_LONGEST -> retry(first * LONGEST_DELAY_FACTOR, failure);
            case SHRINK -> shrink(failure, Rounds.LEAST_BUDGET) ? Verdict.FAILED : askAgain(first, failure);
            case ASK_AGAIN -> askAgain(first, failure);
        };
    }

    private static String described(Failure failure) {
        String detail = failure.message() == null ? "" : ": " + Clip.chars(failure.message(), LONGEST_MESSAGE, "…");
        return failure.type().wireName() + detail;
    }

    private boolean mayBeInput(Failure failure) {
        return mayLeaveOut
                && Boolean.TRUE.equals(failure.mayBeInput())
                && (failure.type() == Failure.Type.REFUSED || failure.type() == Failure.Type.INVALID_REQUEST);
    }

    /** Takes the next step of the {@link RefusalSearch}. A content filter's refusal is no wrong setting. */
    private Verdict refused(Failure failure) {
        if (search.sendsAll()) {
            if (shrink(failure, search.smallestRound())) {
                return Verdict.FAILED;
            }
            search.suspect = round.span().after(0);
            work.roundCeiling = search.smallestRound();
            return nextStep(failure.type() == Failure.Type.REFUSED ? Step.WITHOUT_TASK : Step.CONTROL);
        }
        boolean hasPrevious = !new Rounds(session).previousSummary(round.kind()).isEmpty();
        if (search.step == Step.WITHOUT_TASK && hasPrevious) {
            return nextStep(Step.ALONE);
        }
        search.givenUp++;
        work.roundCeiling = search.smallestRound();
        return leaveOut();
    }

    /** Even a useless answer shows that the settings work. */
    private Verdict controlFailed(long delay, Failure failure) {
        if (failure.type().remedy() == Failure.Remedy.ASK_AGAIN && failure.type() != Failure.Type.REFUSED) {
            return nextStep(Step.WITHOUT_TASK);
        }
        search.failedControls++;
        pending.badAnswers++;
        return retry(delay, failure);
    }

    private Verdict nextStep(Step step) {
        search.step = step;
        work.pending = null;
        return Verdict.FAILED;
    }

    /** Gives up on a refused span. Its digest quotes none of it, since every later request would carry that. */
    private Verdict leaveOut() {
        Seqs span = round.span();
        session.log.entries(span).stream().filter(Entry::isRequest).forEach(entry -> search.refusedTask = entry.seq());
        String note =
                "(Items %d to %d are left out: the summarizer refused them.)".formatted(span.after(0), span.last());
        Passage inPlace = new Passage(span.after(0), Role.MODEL, List.of(new Part.Text(note)));
        String previous = new Rounds(session).previousSummary(round.kind());
        apply(session.survey(), span, Digest.of(previous, List.of(inPlace), round.maxTokens()), Source.LOCAL);
        return Verdict.GAVE_UP;
    }

    private Verdict retry(long delay, Failure failure) {
        long hint = Math.min(LONGEST_RETRY_AFTER, Objects.requireNonNullElse(failure.retryAfterMs(), 0L));
        pending.due = session.now + Math.max(1, Math.max(delay, hint));
        return Verdict.FAILED;
    }

    /** Ends the request, so that the next one starts at the same item and holds less. */
    private boolean shrink(Failure failure, long least) {
        long sent = new Rounds(session).sentTokens(round);
        if (sent <= least) {
            return false;
        }
        long excess = Objects.requireNonNullElse(failure.excessTokens(), 0L);
        long ceiling = excess > 0 && excess < sent ? (sent - excess) * 4 / 5 : sent / 2;
        work.roundCeiling = Math.max(least, ceiling);
        work.pending = null;
        return true;
    }

    private Verdict askAgain(long delay, Failure failure) {
        if (++pending.badAnswers < BAD_ANSWERS_ALLOWED) {
            return retry(delay, failure);
        }
        if (failure.type() == Failure.Type.REFUSED) {
            return leaveOut();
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
