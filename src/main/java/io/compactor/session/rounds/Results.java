package io.compactor.session.rounds;

import io.compactor.Internal;
import io.compactor.records.CompactionRequest.Kind;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.records.Reason;
import io.compactor.records.Source;
import io.compactor.session.Output.Verdict;
import io.compactor.session.plan.Budgets;
import io.compactor.session.plan.HistoryWriter;
import io.compactor.session.plan.Layout;
import io.compactor.session.plan.LoadedView;
import io.compactor.session.plan.Plan;
import io.compactor.session.rounds.RefusalSearch.Step;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.History;
import io.compactor.session.state.Log;
import io.compactor.session.state.Seqs;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredRequest;
import io.compactor.session.store.proto.StoredWork;
import io.compactor.summary.Digest;
import io.compactor.summary.Passage;
import io.compactor.summary.SummarizerProfile;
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
import org.jspecify.annotations.Nullable;

/** Judges the results of a session's current request: plans the checkpoint for a good one, and decides what follows a failure. It writes nothing. */
@Internal
public final class Results {
    private static final int BAD_ANSWERS_ALLOWED = 3;
    private static final int LONGEST_DELAY_FACTOR = 60;
    private static final long LONGEST_RETRY_AFTER = Duration.ofHours(24).toMillis();
    private static final int LONGEST_MESSAGE = 300;
    /** Ciphertext is counted at a fixed amount, which a small cap must not rule out. */
    private static final int SEALED_ITEM_TOKENS = 1_100;

    private static final String EARLIER_LEFT_OUT = "(Earlier history is left out: the summarizer refused its summary.)";

    private final Log log;
    private final Header header;
    private final StoredWork.Builder work;
    private final RefusalSearch search;
    private final StoredRequest.Builder pending;
    private final Kind kind;
    private final Seqs span;
    private final SummarizerProfile profile;
    private final Rounds rounds;
    private final long now;
    private boolean mayLeaveOut = true;
    private Plan.@Nullable Hide plan;
    private Failure.@Nullable Type failureType;

    /** @param plan the generation that the result starts, if it does */
    public record Judgement(
            Verdict verdict, StoredWork.Builder work, Plan.@Nullable Hide plan, Failure.@Nullable Type failure) {}

    /** {@code before} has the request that the result answers. */
    public Results(Log log, StoredWork before, SummarizerProfile profile, long now) {
        this.log = log;
        this.header = log.header();
        this.work = before.toBuilder();
        this.search = new RefusalSearch(work.getSearchBuilder());
        this.pending = before.getPending().toBuilder();
        this.kind = Rounds.kindOf(pending);
        this.span = Seqs.of(pending.getSpan());
        this.profile = profile;
        this.rounds = new Rounds(log, work, profile);
        this.now = now;
    }

    /** For a caller with no log behind it, which would lose a refused span for good. */
    Results leavingNothingOut() {
        mayLeaveOut = false;
        return this;
    }

    public Judgement judge(CompactionResult result) {
        Verdict verdict = verdictOn(result);
        return new Judgement(verdict, work.hasPending() ? work.setPending(pending) : work, plan, failureType);
    }

    private Verdict verdictOn(CompactionResult result) {
        if (result.failure() != null) {
            return failed(result, result.failure());
        }
        Failure coveredUp = result.source() == Source.LOCAL ? result.fallbackFor() : null;
        // A fallback's digest would carry what the provider refuses into every later request.
        if (coveredUp != null
                && (search.step() == Step.CONTROL || (mayBeInput(coveredUp) && search.step() != Step.FALLBACK))) {
            return failed(result, coveredUp);
        }
        if (search.step() == Step.CONTROL) {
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
        work.clearFailure();
        Stored.ifPresent(coveredUp, cause -> work.setFailure(described(cause) + "; the fallback's digest stands in"));
        if (search.step() == Step.ALONE) {
            summary = EARLIER_LEFT_OUT + "\n\n" + summary;
        }
        if (!search.sendsAll() && search.stored().getFailedControls() == 0) {
            // The same span was refused with its task and the folded instructions.
            search.stored()
                    .setRefusedTask(log.entry(search.stored().getSuspect()).request());
            work.setWithheld(
                    Seqs.of(work.getWithheld()).minus(rounds.folded(kind)).stored());
        }
        if (search.step() != Step.NONE || search.stored().getGivenUp() > 0) {
            work.setRoundCeiling(0);
            search.stored().setGivenUp(0);
        }
        long ceiling = work.getRoundCeiling() + work.getRoundCeiling() / 8;
        work.setRoundCeiling(ceiling > Integer.MAX_VALUE ? 0 : ceiling);
        apply(span, summary, source);
        return Verdict.APPLIED;
    }

    private Optional<Failure> faultOf(String summary, Source source) {
        if (summary.chars().allMatch(c -> Character.isWhitespace(c) || Character.isSpaceChar(c))) {
            return Optional.of(Failure.of(Failure.Type.BLANK, "the summary is blank"));
        }
        int tokens = Tokens.of(summary);
        if (tokens > pending.getMaxTokens()
                || Json.bytes(summary).length > Budgets.of(log).maxTextBytes()) {
            return Optional.of(Failure.of(
                    Failure.Type.TOO_LONG, "the summary is over its cap of " + pending.getMaxTokens() + " tokens"));
        }
        // Asking code again would bring the same digest, and a round that was narrowed down has too little to shorten.
        boolean narrowed = !search.sendsAll() || pending.getBudget() <= 2 * search.smallestRound();
        return tokens >= pending.getInputTokens() && source != Source.LOCAL && !narrowed
                ? Optional.of(Failure.of(Failure.Type.TOO_LONG, "the summary is no smaller than what it replaces"))
                : Optional.empty();
    }

    private void apply(Seqs covered, String summary, Source source) {
        if (kind == Kind.HISTORY) {
            Draft draft = new Draft(log, work);
            draft.extend(pending, rounds.sent(pending), covered.last(), summary, source);
            if (pauseIsOver()) {
                work.clearGoal();
            } else if (draft.wanted().isEmpty()) {
                plan = draft.finish().orElseThrow();
            }
        } else {
            extendBranchSummary(covered, summary, source);
        }
        work.clearPending();
        search.end();
    }

    /** The agent has paid for a new prompt cache since, so the draft waits for the next compaction. */
    private boolean pauseIsOver() {
        return work.getGoal().getReason() == Stored.number(Reason.IDLE)
                && !header.activity().getIdle()
                && !header.generation().getSummaryPending();
    }

    private void extendBranchSummary(Seqs covered, String summary, Source source) {
        History.LeftBranch earlier =
                History.LeftBranch.from(work.getBranchGoal().getSoFar());
        History.LeftBranch soFar =
                new History.LeftBranch(summary, earlier.after(), earlier.of().plus(covered));
        Seqs left = Seqs.of(work.getBranchGoal().getLeft()).minus(covered);
        work.getBranchGoalBuilder().setLeft(left.stored()).setSoFar(soFar.stored());
        if (left.isEmpty()) {
            work.clearBranchGoal();
            LoadedView view = new LoadedView(log);
            History history =
                    new HistoryWriter(view).withoutOldSecrets(view.history()).withLeftBranch(soFar);
            plan = new Plan.Hide(
                    new Layout(view, history), new Checkpoint.Cause(Reason.REWIND, source, pending.getId()));
        }
    }

    private void begin(Layout layout, Source source, long through) {
        Reason reason = Stored.constant(Reason.values(), work.getGoal().getReason());
        plan = new Plan.Hide(layout, new Checkpoint.Cause(reason, source, pending.getId()));
        if (through >= work.getGoal().getThrough()) {
            work.clearGoal();
        }
    }

    /** Takes a provider's own compaction of the context that the request carried. */
    private Verdict bind(CompactionResult result, RawJson json) {
        Optional<Item> item = compactionItem(json);
        long through = pending.getContextThrough();
        if (item.isEmpty() || through == 0 || through >= header.counts().getHeadSeq()) {
            return failed(result, Failure.of(Failure.Type.BLANK, "the answer is no compaction item for this request"));
        }
        if (item.get().facts().tokens() > Math.max(SEALED_ITEM_TOKENS, pending.getMaxTokens())
                || json.length() > 4 * Budgets.of(log).maxTextBytes()) {
            return failed(result, Failure.of(Failure.Type.TOO_LONG, "the compaction item is over its cap"));
        }
        LoadedView view = new LoadedView(log);
        work.clearPending();
        if (through < view.history().hidden() || view.cutAtOrAfter(through) != through) {
            return Verdict.STALE; // An emergency has hidden more than the item stands for, so text must cover it all.
        }
        Draft.discard(work).clearFailure();
        String model = header.model() != null ? header.model() : result.model();
        History history =
                new HistoryWriter(view).hide(through).withProviderItem(new History.ProviderItem(model, 0, item.get()));
        begin(new Layout(view, history), Source.PROVIDER, through);
        return Verdict.APPLIED;
    }

    private Optional<Item> compactionItem(RawJson json) {
        try {
            return Optional.of(header.format().read(json))
                    .filter(item -> item.facts().role() == Role.COMPACTION
                            && item.facts().calls().isEmpty());
        } catch (MalformedItemException e) {
            return Optional.empty();
        }
    }

    /** Only the attempt that is out can fail, and only once. */
    private Verdict failed(CompactionResult result, Failure failure) {
        if (!pending.getOut() || result.attempt() != pending.getAttempt()) {
            return Verdict.STALE;
        }
        pending.setOut(false);
        work.setFailure(described(failure));
        failureType = failure.type();
        pending.setCutOffs(pending.getCutOffs() + (failure.type() == Failure.Type.TRUNCATED ? 1 : 0));
        long first = profile.retryDelay().toMillis();
        if (search.step() == Step.CONTROL && result.failure() == null) {
            work.setRoundCeiling(0);
            return nextStep(Step.FALLBACK);
        }
        if (search.step() == Step.CONTROL && failure.type().remedy() != Failure.Remedy.BACK_OFF) {
            return controlFailed(first * LONGEST_DELAY_FACTOR, failure);
        }
        if (mayBeInput(failure)) {
            return refused(failure);
        }
        return switch (failure.type().remedy()) {
            case BACK_OFF -> {
                long factor = Math.min(LONGEST_DELAY_FACTOR, 1L << Math.min(pending.getErrors(), 8));
                pending.setErrors(pending.getErrors() + 1);
                yield retry(first * factor, failure);
            }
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
            search.stored().setSuspect(span.after(0));
            work.setRoundCeiling(search.smallestRound());
            return nextStep(failure.type() == Failure.Type.REFUSED ? Step.WITHOUT_TASK : Step.CONTROL);
        }
        boolean hasPrevious = !rounds.previousSummary(kind).isEmpty();
        if (search.step() == Step.WITHOUT_TASK && hasPrevious) {
            return nextStep(Step.ALONE);
        }
        search.stored().setGivenUp(search.stored().getGivenUp() + 1);
        work.setRoundCeiling(search.smallestRound());
        return leaveOut();
    }

    /** Even a useless answer shows that the settings work. */
    private Verdict controlFailed(long delay, Failure failure) {
        if (failure.type().remedy() == Failure.Remedy.ASK_AGAIN && failure.type() != Failure.Type.REFUSED) {
            return nextStep(Step.WITHOUT_TASK);
        }
        search.stored().setFailedControls(search.stored().getFailedControls() + 1);
        pending.setBadAnswers(pending.getBadAnswers() + 1);
        return retry(delay, failure);
    }

    private Verdict nextStep(Step step) {
        search.goOnWith(step);
        work.clearPending();
        return Verdict.FAILED;
    }

    /** Gives up on a refused span. Its digest quotes none of it, since every later request would carry that. */
    private Verdict leaveOut() {
        log.entries(span).stream()
                .filter(Entry::isRequest)
                .forEach(entry -> search.stored().setRefusedTask(entry.seq()));
        String note =
                "(Items %d to %d are left out: the summarizer refused them.)".formatted(span.after(0), span.last());
        Passage inPlace = new Passage(span.after(0), Role.MODEL, List.of(new Part.Text(note)));
        String previous = rounds.previousSummary(kind);
        apply(span, Digest.of(previous, List.of(inPlace), pending.getMaxTokens()), Source.LOCAL);
        return Verdict.GAVE_UP;
    }

    private Verdict retry(long delay, Failure failure) {
        long hint = Math.min(LONGEST_RETRY_AFTER, Objects.requireNonNullElse(failure.retryAfterMs(), 0L));
        pending.setDue(now + Math.max(1, Math.max(delay, hint)));
        return Verdict.FAILED;
    }

    /** Ends the request, so that the next one starts at the same item and holds less. */
    private boolean shrink(Failure failure, long least) {
        long sent = rounds.sentTokens(pending);
        if (sent <= least) {
            return false;
        }
        long excess = Objects.requireNonNullElse(failure.excessTokens(), 0L);
        long ceiling = excess > 0 && excess < sent ? (sent - excess) * 4 / 5 : sent / 2;
        work.setRoundCeiling(Math.max(least, ceiling));
        work.clearPending();
        return true;
    }

    private Verdict askAgain(long delay, Failure failure) {
        pending.setBadAnswers(pending.getBadAnswers() + 1);
        if (pending.getBadAnswers() < BAD_ANSWERS_ALLOWED) {
            return retry(delay, failure);
        }
        if (failure.type() == Failure.Type.REFUSED) {
            return leaveOut();
        }
        LoadedView view = new LoadedView(log);
        String previous = rounds.previousSummary(kind);
        Seqs covered = span;
        if (failure.type() == Failure.Type.OVERFLOW) {
            // Even the smallest round overflows, so every further one would too.
            covered = work.hasBranchGoal()
                    ? Seqs.of(work.getBranchGoal().getLeft())
                    : span.plus(log.branch().between(span.last(), work.getGoal().getThrough()));
            work.setRoundCeiling(0);
        }
        apply(covered, new HistoryWriter(view).digest(previous, covered, pending.getMaxTokens()), Source.LOCAL);
        return Verdict.GAVE_UP;
    }
}
