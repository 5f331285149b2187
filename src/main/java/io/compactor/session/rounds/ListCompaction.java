package io.compactor.session.rounds;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.Internal;
import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Failure;
import io.compactor.records.Policy;
import io.compactor.records.Reason;
import io.compactor.session.CheckpointMessage;
import io.compactor.session.SessionSettings;
import io.compactor.session.plan.HistoryWriter;
import io.compactor.session.plan.Layout;
import io.compactor.session.plan.ListLog;
import io.compactor.session.plan.LoadedView;
import io.compactor.session.plan.Plan;
import io.compactor.session.plan.Planner;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.Seqs;
import io.compactor.session.state.Size;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredRequest;
import io.compactor.session.store.proto.StoredWork;
import io.compactor.summary.SummarizerProfile;
import io.compactor.transcript.Call;
import io.compactor.transcript.Format;
import io.compactor.transcript.Item;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * One compaction of a list of items, for a caller that waits for it and runs the summarizer. It plans, divides into
 * rounds and judges as a session does, but fails where a session would wait. One thread at a time.
 */
@Internal
public final class ListCompaction {
    /** A round is treated as at least this large, so that even one word gets a summary of useful length. */
    private static final int LEAST_INPUT = 400;

    private final ListLog log;
    private final int length;
    private final SummarizerProfile profile;
    private final long now;
    private StoredWork.Builder work = StoredWork.newBuilder();
    private int overlongAnswers;

    /**
     * What it goes by, beside the configured policy.
     *
     * @param threshold the size that the conversation should stay under; the budgets follow from it
     * @param overheadTokens what each request holds beside its items
     */
    public record Terms(Format format, String model, String summarizer, long threshold, long overheadTokens) {}

    /**
     * The window afterwards: {@code kept}, then {@code message}, then the items from index {@code tailStart} on.
     *
     * @param tokens its size, overhead included
     */
    public record Result(List<RawJson> kept, CheckpointMessage message, int tailStart, long tokens) {}

    /** The summarizer gave no summary. It is {@code lasting} if only a new key, quota or setting can help. */
    public record Failed(String reason, boolean lasting) {}

    /** {@code trees} are the parsed {@code items}. Throws {@link Refusal} for an unknown summarizer. */
    public ListCompaction(
            String name, SessionSettings settings, Terms terms, List<Item> items, List<JsonNode> trees, long now) {
        Policy policy = policy(settings.defaults(), terms, items);
        settings.checkSummarizer(policy);
        this.log = new ListLog(name, terms.format(), policy, terms.model(), items, trees);
        this.length = items.size();
        this.profile = settings.profileOf(policy);
        this.now = now;
    }

    /** Only the threshold matters, since the caller's provider judges what fits. So the limit lies well above both. */
    private static Policy policy(Policy defaults, Terms terms, List<Item> items) {
        long most = Policy.MOST_TOKENS / 2;
        long threshold = Math.max(100, Math.min(most, terms.threshold()));
        long tokens = terms.overheadTokens()
                + items.stream().mapToLong(item -> item.facts().tokens()).sum();
        return defaults.with(Json.object()
                .put("context_window", Math.min(Policy.MOST_TOKENS, 100 * threshold + 2 * tokens))
                .put("reserved_output_tokens", 0)
                .put("emergency_percent", 100)
                .put("compact_threshold", threshold)
                .put("overhead_tokens", Math.min(most, terms.overheadTokens()))
                .put("clear_tool_outputs", false)
                .put("summary_clip_tokens", 0) // No log keeps the originals here.
                .put("summarizer", terms.summarizer()));
    }

    /** The estimate of the items and the overhead, until a summary is applied. */
    public long tokens() {
        return log.header().tokens();
    }

    /** The most tokens that a summary may have. */
    public int summaryTokens() {
        return new LoadedView(log).budgets().summary();
    }

    /**
     * How many items lie before the first cut at which the conversation has {@code tokens}, or 0 if it has no such cut
     * yet. Items that are added later do not change the answer.
     */
    public int firstCutAt(long tokens) {
        Header header = log.header();
        Size size = Size.ZERO;
        for (int seq = 1; seq <= length; seq++) {
            size = size.plus(Size.of(log.entry(seq).item(), false));
            boolean mayCut = seq < length
                    ? log.entry(seq + 1L).startsGroup()
                    : !header.pairing().awaitsResults();
            if (mayCut && seq >= header.counts().getSeed() && header.project(size) >= tokens) {
                return seq;
            }
        }
        return 0;
    }

    /** Plans to summarize every item. */
    public void planAll() {
        aimAt(new LoadedView(log), length, Reason.MANUAL);
    }

    /** Plans to summarize all but a tail, and returns false if that is not due or would win too little. */
    public boolean planWithTail() {
        LoadedView view = new LoadedView(log);
        if (view.budgets().atTrigger() && new Planner(view).atTrigger() instanceof Plan.Summarize plan) {
            // The summary builds on an earlier checkpoint, so that must not stay in the tail.
            aimAt(
                    view,
                    view.cutAtOrAfter(
                            Math.max(plan.through(), log.header().counts().getSeed())),
                    plan.reason());
        }
        return work.hasGoal();
    }

    private void aimAt(LoadedView view, long through, Reason reason) {
        log.recordFloor(view);
        if (log.header().policy().summarizer().equals(Policy.DROP)) {
            log.apply(new Planner(view).dropping(through, reason));
        }
        work = Requests.aiming(work.build(), new Plan.Summarize(through, reason, null));
    }

    /** What to ask the summarizer next, or empty once the plan is carried out. */
    public Optional<CompactionRequest> nextRequest() {
        Seqs span = work.hasGoal() ? new Draft(log, work).wanted() : Seqs.NONE;
        if (span.isEmpty()) {
            return Optional.empty();
        }
        Rounds rounds = new Rounds(log, work, profile);
        work.setRequestsMade(work.getRequestsMade() + 1);
        StoredRequest.Builder request = rounds.next(CompactionRequest.Kind.HISTORY, span);
        request.setId("req_" + work.getRequestsMade())
                .setAttempt(1)
                .setOut(true)
                .setBadAnswers(overlongAnswers);
        CompactionRequest next =
                rounds.request(request.setInputTokens(Math.max(LEAST_INPUT, request.getInputTokens())), false, now);
        // The caller wants a summary even of what is shorter than its summary.
        work.setPending(request.setInputTokens(Long.MAX_VALUE));
        return Optional.of(next);
    }

    /**
     * Takes the result of the last request. An overflow leads to a shorter round, and the first summary that is over
     * its cap to a request for a shorter one. A fallback's digest counts as a summary. Anything else is a failure.
     */
    public Optional<Failed> answer(CompactionResult result) {
        Results.Judgement judgement =
                new Results(log, work.build(), profile, now).leavingNothingOut().judge(result);
        work = judgement.work();
        Stored.ifPresent(judgement.plan(), log::apply);
        if (!work.hasPending()) {
            overlongAnswers = 0;
            return Optional.empty();
        }
        Failure.Type type = judgement.failure();
        return type == Failure.Type.TOO_LONG && overlongAnswers++ == 0
                ? Optional.empty()
                : Optional.of(
                        new Failed(work.getFailure(), type != null && type.remedy() == Failure.Remedy.WAIT_LONGEST));
    }

    /** The window, once {@link #nextRequest} is empty. */
    public Result result() {
        LoadedView view = new LoadedView(log);
        return describe(new Layout(view, view.history()));
    }

    /** The window with a summary of the first {@code count} items that was written elsewhere. It changes nothing. */
    public Result resultWith(int count, String summary) {
        LoadedView view = new LoadedView(log);
        return describe(new Layout(view, new HistoryWriter(view).summarize(count, summary)));
    }

    /** A last group whose results are still to come stays in the tail, even if the summary covers it too. */
    private Result describe(Layout layout) {
        Header header = log.header();
        long cut = Math.min(
                layout.history().hidden(),
                header.pairing().awaitsResults() ? header.counts().getGroup() - 1 : Long.MAX_VALUE);
        long hidden = beforeCallsOfLateResults(cut, layout.keptSeqs());
        Map<Long, Entry> variants = new HashMap<>(layout.newVariants());
        Size size = layout.size();
        Entry clipped = variants.get(header.counts().getRequest());
        if (clipped != null) {
            // No log keeps the original here, so the latest request stays whole for as long as the threshold allows.
            Size whole = size.minus(Size.of(clipped.item(), false))
                    .plus(Size.of(log.entry(header.counts().getRequest()).item(), false));
            if (header.project(whole) < header.policy().triggerTokens() * 0.9) {
                variants.remove(header.counts().getRequest());
                size = whole;
            }
        }
        List<RawJson> kept = layout.keptSeqs().stream()
                .filter(seq -> seq <= hidden)
                .map(seq -> variants.getOrDefault(seq, log.entry(seq)))
                .map(entry -> entry.item().json())
                .toList();
        CheckpointMessage message = CheckpointMessage.in(header.format()
                        .parts(Objects.requireNonNull(layout.message()).json().tree()))
                .orElseThrow();
        return new Result(kept, message, (int) hidden, header.project(size));
    }

    /** The caller sends its tail as it is, with no view to repair it, so a result that came late needs its call. */
    private long beforeCallsOfLateResults(long hidden, List<Long> kept) {
        Set<String> unmatched = new HashSet<>();
        for (long seq = length; seq > 0 && (seq > hidden || !unmatched.isEmpty()); seq--) {
            Entry entry = log.entry(seq);
            for (Call call : entry.facts().calls()) {
                if (unmatched.remove(call.id()) && seq <= hidden && !kept.contains(seq)) {
                    return beforeCallsOfLateResults(entry.group() - 1, kept);
                }
            }
            if (seq > hidden) {
                unmatched.addAll(entry.facts().results());
            }
        }
        return hidden;
    }
}
