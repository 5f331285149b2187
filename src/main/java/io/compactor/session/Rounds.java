package io.compactor.session;

import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionRequest.Kind;
import io.compactor.records.EventReader;
import io.compactor.summary.SummarizerProfile;
import io.compactor.transcript.Clip;
import io.compactor.transcript.Item;
import io.compactor.transcript.Json;
import io.compactor.transcript.Marks;
import io.compactor.transcript.Part;
import io.compactor.transcript.RawJson;
import io.compactor.transcript.Tokens;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Divides a span into rounds that fit both the summarizer and one record, and writes the request for a round. */
final class Rounds {
    /** No round is shrunk below this many tokens. */
    static final int LEAST_BUDGET = 200;

    private static final int PROMPT_TOKENS = 700;
    /** The labels that a prompt puts around each item. */
    private static final int LABEL_TOKENS = 12;

    private static final int MOST_TASK_TOKENS = 1_000;
    /** A request's other fields, the escapes in them included. */
    private static final int FIELD_BYTES = 16 * 1024;
    /** Multiples of the golden ratio spread evenly, however many of them are taken. */
    private static final double SPREAD = 0.618034;

    private final Session session;
    private final Log log;
    private final Header header;
    private final SummarizerProfile profile;
    private final RefusalSearch search;
    private final Pins pins;

    Rounds(Session session) {
        this.session = session;
        this.log = session.log;
        this.header = session.header;
        this.profile = session.settings.profileOf(header.policy);
        this.search = header.work.search;
        this.pins = log.pins();
    }

    /** The oldest part of {@code wanted} that one request can hold, ending between groups where it can. */
    Work.Round next(String id, Kind kind, Seqs wanted) {
        int summaryBudget = session.budgets().summary;
        int maxTokens = Math.min(
                kind == Kind.BRANCH ? Math.max(16, summaryBudget / 2) : summaryBudget, profile.contextWindow() / 4);
        if (search.suspect != wanted.after(0)) {
            search.end();
        }
        if (search.step == RefusalSearch.Step.CONTROL) {
            return new Work.Round(id, kind, Seqs.of(List.of(controlItem())), LEAST_BUDGET, LEAST_BUDGET, maxTokens);
        }
        int shares = search.sendsAll() && !folded(kind).isEmpty() ? 2 : 1;
        int previous = Tokens.of(previousSummary(kind));
        long taken = (long) maxTokens + previous + taskTokens() + Tokens.of(instructions()) + PROMPT_TOKENS;
        long budget = (long) ((profile.contextWindow() - taken) * 0.85 / Math.max(1, header.meter.ratio())) / shares;
        if (header.work.roundCeiling > 0) {
            budget = Math.min(budget, header.work.roundCeiling);
        }
        budget = Math.max(LEAST_BUDGET, budget);

        long tokens = 0;
        long bytesLeft = byteBudget(kind) / shares;
        long through = 0;
        long wholeGroups = 0;
        long tokensOfWholeGroups = 0;
        long spanTokens = 0;
        for (long seq = wanted.after(0); seq != 0; seq = wanted.after(seq)) {
            Entry entry = log.entry(seq);
            boolean holdsAny = tokens > 0;
            if (entry.startsGroup() && holdsAny) {
                wholeGroups = through;
                tokensOfWholeGroups = spanTokens;
            }
            if (!stays(entry, kind)) {
                tokens += cost(entry.item());
                bytesLeft -= Size.of(entry.item(), false).bytes();
            }
            if (holdsAny && (tokens > budget || bytesLeft < 0)) {
                boolean atGroup = wholeGroups != 0 && (entry.startsGroup() || tokensOfWholeGroups >= spanTokens / 2);
                through = atGroup ? wholeGroups : through;
                spanTokens = atGroup ? tokensOfWholeGroups : spanTokens;
                break;
            }
            through = seq;
            spanTokens += entry.facts().tokens();
        }
        return new Work.Round(id, kind, wanted.between(0, through), budget, previous + spanTokens, maxTokens);
    }

    /** The newest item at first, and after each failure one from elsewhere in the session. */
    private long controlItem() {
        Seqs others = log.branch().minus(Seqs.of(List.of(search.suspect)));
        long last = others.last();
        long seq = others.before(1 + last - (long) (last * (search.failedControls * SPREAD % 1)));
        while (seq != 0 && log.entry(seq).role().instructs()) {
            seq = others.after(seq);
        }
        return seq != 0 ? seq : last != 0 && search.failedControls % 2 == 0 ? last : search.suspect;
    }

    /** An instruction that stays in the context needs no summary. */
    private boolean stays(Entry entry, Kind kind) {
        return kind == Kind.HISTORY && entry.role().instructs() && pins.require(entry);
    }

    /** The instructions that an earlier summary passed over, and that no longer stay in the context. */
    Seqs folded(Kind kind) {
        if (kind == Kind.BRANCH || header.work.withheld.isEmpty()) {
            return Seqs.NONE;
        }
        Seqs branch = log.branch();
        return Seqs.of(
                header.work.withheld.between(0, log.checkpoint().history().summarized()).stream()
                        .filter(seq -> branch.contains(seq) && !stays(log.entry(seq), kind))
                        .boxed()
                        .toList());
    }

    /** The items of a request: its span without the instructions that stay, after as many folded ones as fit. */
    Seqs sent(Work.Pending pending) {
        Work.Round round = pending.round;
        if (!pending.sent.isEmpty()) {
            return pending.sent;
        }
        List<Long> seqs = log.entries(round.span()).stream()
                .filter(entry -> !stays(entry, round.kind()))
                .filter(entry -> entry.seq() != header.seed || round.kind() == Kind.BRANCH)
                .map(Entry::seq)
                .collect(Collectors.toCollection(ArrayList::new));
        if (seqs.isEmpty()) {
            seqs.add(round.span().last());
        }
        Seqs folded = search.sendsAll() ? folded(round.kind()) : Seqs.NONE;
        long tokensLeft = round.budget();
        long bytesLeft = byteBudget(round.kind()) / 2;
        for (long seq = folded.after(0); seq != 0; seq = folded.after(seq)) {
            Item item = log.entry(seq).item();
            tokensLeft -= cost(item);
            bytesLeft -= Size.of(item, false).bytes();
            if (seq != folded.after(0) && (tokensLeft < 0 || bytesLeft < 0)) {
                break;
            }
            seqs.add(seq);
        }
        pending.sent = Seqs.of(seqs);
        return pending.sent;
    }

    /** The tokens of a round's items as the summarizer reads them. */
    long sentTokens(Work.Round round) {
        long tokens = log.entries(round.span()).stream()
                .filter(entry -> !stays(entry, round.kind()))
                .mapToLong(entry -> cost(entry.item()))
                .sum();
        return Math.min(tokens, round.budget());
    }

    CompactionRequest request(Work.Pending pending, boolean withContext) {
        Work.Round round = pending.round;
        Seqs span = round.span();
        List<Entry> entries = log.entries(sent(pending));
        Entry first = log.entry(span.after(0));
        String previous = search.sendsPreviousSummary() ? previousSummary(round.kind()) : "";
        boolean hasTask = search.sendsAll()
                && !first.isRequest()
                && first.request() != 0
                && first.request() != search.refusedTask;
        long byteBudget = byteBudget(round.kind()) / (entries.get(0).seq() < first.seq() ? 2 : 1);
        long next = round.kind() == Kind.BRANCH ? 0 : log.branch().after(span.last());

        // The summary must be smaller than what it replaces, and each bad answer asks for less.
        long previousTokens = Tokens.of(previous);
        long natural = previousTokens * 9 / 10 + (round.inputTokens() - previousTokens) / 2;
        double target = Math.min(round.maxTokens() * 0.8, (double) natural) * Math.pow(0.6, pending.badAnswers);
        return new CompactionRequest(
                EventReader.SCHEMA_VERSION,
                log.sessionId,
                header.incarnation,
                round.id(),
                pending.attempt,
                round.kind(),
                new CompactionRequest.Range(first.seq(), span.last()),
                header.format,
                header.model,
                header.policy.summarizer(),
                entries.stream()
                        .map(entry -> fitted(entry, round.budget(), byteBudget))
                        .toList(),
                entries.stream().map(Entry::seq).toList(),
                previous.isEmpty() ? null : previous,
                hasTask ? task(first.request()) : null,
                next != 0 && !log.entry(next).isRequest(),
                round.maxTokens(),
                (int) Math.max(1, target),
                instructions().isEmpty() ? null : instructions(),
                withContext && search.sendsAll() && round.kind() == Kind.HISTORY ? prefix(span) : null,
                metadata(),
                Instant.ofEpochMilli(session.now).toString(),
                pending.cutOffs == 0 ? null : pending.cutOffs);
    }

    String previousSummary(Kind kind) {
        Work.BranchGoal branch = header.work.branchGoal;
        return kind == Kind.BRANCH && branch != null
                ? branch.soFar().summary()
                : HistoryWriter.summarySoFar(log, log.checkpoint().history(), log.branch());
    }

    private Map<String, String> metadata() {
        return new TreeMap<>(header.metadata);
    }

    private String instructions() {
        Work.Goal goal = header.work.goal;
        return Stream.of(header.policy.summaryInstructions(), goal == null ? null : goal.instructions())
                .filter(Objects::nonNull)
                .collect(Collectors.joining("\n"));
    }

    private int taskTokens() {
        return Math.min(MOST_TASK_TOKENS, profile.contextWindow() / 20);
    }

    private @Nullable String task(long seq) {
        String text = log.passage(log.entry(seq)).parts().stream()
                .flatMap(part -> part instanceof Part.Text said ? Stream.of(said.text()) : Stream.empty())
                .collect(Collectors.joining("\n"));
        String mark = Marks.clipped(seq);
        return text.isBlank() ? null : Clip.text(Clip.chars(text, 4 * MOST_TASK_TOKENS, mark), taskTokens(), mark);
    }

    private long byteBudget(Kind kind) {
        long others = Json.bytes(List.of(previousSummary(kind), instructions(), metadata())).length;
        long left = session.settings.limits().maxValueBytes() - others - FIELD_BYTES - 24L * MOST_TASK_TOKENS;
        return Math.max(FIELD_BYTES, left);
    }

    /** A summarizer reads text, and only a mark for each image. */
    private static long cost(Item item) {
        return (long) item.facts().tokens() - item.facts().mediaTokens() + LABEL_TOKENS;
    }

    /** The item, clipped if it alone overruns the round; as text, if its type cannot be clipped. */
    private RawJson fitted(Entry entry, long tokens, long bytes) {
        Item item = Clip.item(
                header.format,
                entry.item(),
                entry.seq(),
                tokens,
                candidate -> Math.max(cost(candidate), (candidate.json().length() * tokens + bytes - 1) / bytes));
        if (item.facts().textTokens() + readableReasoning(item) <= tokens
                && item.json().length() <= bytes) {
            return item.json();
        }
        String mark = Marks.clipped(entry.seq());
        String text = Clip.text(Clip.chars(item.json().toString(), (int) (bytes / 8), mark), (int) tokens - 50, mark);
        return RawJson.of(header.format.message("assistant", text));
    }

    private long readableReasoning(Item item) {
        if (item.facts().reasoningTokens() == 0) {
            return 0;
        }
        return header.format.parts(item.json().tree()).stream()
                .mapToLong(part -> part instanceof Part.Thought thought ? Tokens.of(thought.text()) : 0)
                .sum();
    }

    /** The context for a summarizer that sends native items, if it shows all that the summary must cover. */
    private CompactionRequest.@Nullable Prefix prefix(Seqs span) {
        Work.Goal goal = header.work.goal;
        if (profile.input() == SummarizerProfile.Input.SPAN || goal == null || header.owed) {
            return null;
        }
        if (profile.input() == SummarizerProfile.Input.CONTEXT_TO_CUT) {
            return prefixThrough(goal.through());
        }
        Checkpoint checkpoint = log.checkpoint();
        boolean showsOriginals = checkpoint.variants().keySet().stream().noneMatch(span::contains);
        if (span.last() < goal.through() || !showsOriginals || header.bound) {
            return null;
        }
        return prefixThrough(header.pairing.awaitsResults() ? log.branch().before(header.group) : header.headSeq);
    }

    private CompactionRequest.Prefix prefixThrough(long seq) {
        List<RawJson> items = new Contexts(log).prefix(seq);
        return new CompactionRequest.Prefix(log.standing(Log.SYSTEM), log.standing(Log.TOOLS), items, seq);
    }
}
