package io.compactor.session;

import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionResult;
import io.compactor.records.Event;
import io.compactor.records.EventReader;
import io.compactor.records.Failure;
import io.compactor.records.Limits;
import io.compactor.records.Policy;
import io.compactor.records.Reason;
import io.compactor.records.Refusal;
import io.compactor.transcript.Call;
import io.compactor.transcript.Format;
import io.compactor.transcript.Json;
import io.compactor.transcript.RawJson;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * One compaction of a list of items, for a caller that waits for it. It plans, divides into rounds and judges as a
 * session does, but where a session would wait or give a span up, it fails. The caller runs the summarizer. One
 * thread at a time.
 */
public final class DirectCompaction {
    /** Nothing here becomes a record, so bytes bound nothing. */
    private static final Limits UNBOUNDED = new Limits(1 << 30, 1 << 30, Integer.MAX_VALUE, 900);

    /** So large that there is never an emergency. */
    private static final int WINDOW = 100_000_000;

    /** A round is treated as at least this large, so that even one word gets a summary of useful length. */
    private static final int LEAST_INPUT = 400;

    private final Session session;
    private final Header header;
    private final List<Entry> entries;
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

    /** The summarizer gave no summary. The message holds no transcript text. */
    public static final class Failed extends RuntimeException {
        private static final long serialVersionUID = 1;

        private final boolean lasting;

        Failed(String message, boolean lasting) {
            super(message, null, false, false);
            this.lasting = lasting;
        }

        /** Whether trying again is useless until somebody fixes a key, a quota or a setting. */
        public boolean isLasting() {
            return lasting;
        }
    }

    /** Throws {@link Refusal} for a malformed item or an unknown summarizer. */
    public DirectCompaction(String id, SessionSettings settings, Terms terms, List<RawJson> items, long nowMillis) {
        Policy policy = settings.defaults()
                .with(Json.object()
                        .put("context_window", WINDOW)
                        .put("reserved_output_tokens", 0)
                        .put("emergency_percent", 100)
                        .put("compact_threshold", Math.max(100, Math.min(WINDOW / 2, terms.threshold())))
                        .put("overhead_tokens", Math.min(WINDOW / 2, terms.overheadTokens()))
                        .put("auto_compact", true)
                        .put("clear_tool_outputs", false)
                        .put("min_turns_between", 0)
                        .put("summarizer", terms.summarizer()));
        settings.checkSummarizer(policy);
        header = new Header(0, terms.format(), policy);
        header.model = terms.model();
        session = new Session(
                id,
                header,
                new Changes(new MemoryStore(), UNBOUNDED.maxValueBytes()),
                new SessionSettings(policy, UNBOUNDED, settings.summarizers()),
                new ArrayList<>(),
                nowMillis,
                null);
        Event event = new EventReader(UNBOUNDED).read(id, Json.bytes(Map.of("items", items)));
        entries = new Appender(session, event, true).append();
    }

    /** The estimate of the items and the overhead, until a summary is applied. */
    public long tokens() {
        return header.tokens();
    }

    /** The most tokens that a summary may have. */
    public int summaryTokens() {
        return session.survey().budgets.summary;
    }

    /**
     * How many items lie before the first cut at which the conversation has {@code tokens}, or 0 if it has no such cut
     * yet. Items that are added later do not change the answer.
     */
    public int firstCutAt(long tokens) {
        Size size = Size.ZERO;
        for (int i = 0; i < entries.size(); i++) {
            size = size.plus(Size.of(entries.get(i).item(), false));
            boolean mayCut =
                    i + 1 < entries.size() ? entries.get(i + 1).startsGroup() : !header.pairing.awaitsResults();
            if (mayCut && i + 1 >= header.seed && header.project(size) >= tokens) {
                return i + 1;
            }
        }
        return 0;
    }

    /** Plans to summarize every item. */
    public void planAll() {
        aimAt(header.headSeq, Reason.MANUAL);
    }

    /** Plans to summarize all but a tail, and returns false if that is not due or would win too little. */
    public boolean planWithTail() {
        new Planner(session).check();
        Work.Goal goal = header.work.goal;
        if (goal != null) {
            // The summary builds on an earlier checkpoint, so that must not stay in the tail.
            aimAt(session.survey().cutAtOrAfter(Math.max(goal.through(), header.seed)), Reason.THRESHOLD);
        }
        return goal != null;
    }

    /** What to ask the summarizer next, or empty once the plan is carried out. */
    public Optional<CompactionRequest> nextRequest() {
        if (header.policy.summarizer().equals(Policy.DROP)) {
            new Requests(session).pursue();
        }
        Work.Goal goal = header.work.goal;
        if (goal == null) {
            return Optional.empty();
        }
        Rounds rounds = new Rounds(session);
        Seqs span =
                session.log.branch().between(session.log.checkpoint().history().summarized(), goal.through());
        Work.Round round = rounds.next("req_" + ++header.work.requestsMade, CompactionRequest.Kind.HISTORY, span);
        return Optional.of(rounds.request(send(round, Math.max(LEAST_INPUT, round.inputTokens())), false));
    }

    /**
     * Takes the result of the last request. An overflow leads to a shorter round, and the first summary that is over
     * its cap to a request for a shorter one. A fallback's digest counts as a summary. Anything else throws
     * {@link Failed}.
     */
    public void answer(CompactionResult result) {
        // The caller wants a summary even of what is shorter than its summary.
        Work.Pending pending = send(Objects.requireNonNull(header.work.pending).round, Long.MAX_VALUE);
        Results results = new Results(session, pending).leavingNothingOut();
        if (results.judge(result) == Output.Verdict.APPLIED || header.work.pending == null) {
            overlongAnswers = 0;
            return;
        }
        String reason = String.valueOf(header.work.failure);
        if (!reason.startsWith(Failure.Type.TOO_LONG.wireName()) || overlongAnswers++ > 0) {
            Failure failure = result.failure();
            throw new Failed(reason, failure != null && failure.type().remedy() == Failure.Remedy.WAIT_LONGEST);
        }
    }

    /** The window, once {@link #nextRequest} is empty. */
    public Result result() {
        Survey survey = session.survey();
        return describe(new Layout(survey, survey.base.history()));
    }

    /** The window with a summary of the first {@code count} items that was written elsewhere. It changes nothing. */
    public Result resultWith(int count, String summary) {
        Survey survey = session.survey();
        return describe(new Layout(survey, new HistoryWriter(survey).summarize(count, summary)));
    }

    private void aimAt(long seq, Reason reason) {
        header.work.goal = new Work.Goal(seq, reason, null);
        session.survey(); // The budgets need the floor, which a survey records.
    }

    private Work.Pending send(Work.Round round, long inputTokens) {
        Work.Pending pending = new Work.Pending(
                new Work.Round(round.id(), round.kind(), round.span(), round.budget(), inputTokens, round.maxTokens()),
                session.now,
                null);
        pending.attempt = 1;
        pending.out = true;
        pending.badAnswers = overlongAnswers;
        header.work.pending = pending;
        return pending;
    }

    /** A last group whose results are still to come stays in the tail, even if the summary covers it too. */
    private Result describe(Layout layout) {
        long cut =
                Math.min(layout.history.hidden(), header.pairing.awaitsResults() ? header.group - 1 : Long.MAX_VALUE);
        long hidden = beforeCallsOfLateResults(cut, layout.keptSeqs());
        Map<Long, Entry> variants = new HashMap<>(layout.newVariants());
        Size size = layout.size();
        Entry clipped = variants.get(header.request);
        if (clipped != null) {
            // No log keeps the original here, so the latest request stays whole for as long as the threshold allows.
            Size whole = size.minus(Size.of(clipped.item(), false))
                    .plus(Size.of(entry(header.request).item(), false));
            if (header.project(whole) < header.policy.triggerTokens() * 0.9) {
                variants.remove(header.request);
                size = whole;
            }
        }
        List<RawJson> kept = layout.keptSeqs().stream()
                .filter(seq -> seq <= hidden)
                .map(seq -> variants.getOrDefault(seq, entry(seq)))
                .map(entry -> entry.item().json())
                .toList();
        CheckpointMessage message = CheckpointMessage.in(header.format.parts(
                        Objects.requireNonNull(layout.message).json().tree()))
                .orElseThrow();
        return new Result(kept, message, (int) hidden, header.project(size));
    }

    /** The caller sends its tail as it is, with no view to repair it, so a result that came late needs its call. */
    private long beforeCallsOfLateResults(long hidden, List<Long> kept) {
        Set<String> unmatched = new HashSet<>();
        for (long seq = header.headSeq; seq > 0 && (seq > hidden || !unmatched.isEmpty()); seq--) {
            Entry entry = entry(seq);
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

    private Entry entry(long seq) {
        return entries.get((int) (seq - 1));
    }
}
