package io.compactor.session.rounds;

import io.compactor.records.CompactionRequest;
import io.compactor.records.CompactionRequest.Kind;
import io.compactor.records.EventReader;
import io.compactor.records.Policy;
import io.compactor.records.Reason;
import io.compactor.session.plan.Budgets;
import io.compactor.session.state.Checkpoint;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.Log;
import io.compactor.session.state.Pins;
import io.compactor.session.state.PromptPart;
import io.compactor.session.state.Seqs;
import io.compactor.session.state.Size;
import io.compactor.session.state.ViewBuilder;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredRequest;
import io.compactor.session.store.proto.StoredRequestOrBuilder;
import io.compactor.session.store.proto.StoredWork;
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
import java.util.HashMap;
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

    private final StoredWork.Builder work;
    private final Log log;
    private final Header header;
    private final SummarizerProfile profile;
    private final RefusalSearch search;
    private final Pins pins;
    private final Draft draft;
    private final Map<Long, Entry> clipped = new HashMap<>();

    /** {@code work} is the caller's draft, which this class only reads. */
    Rounds(Log log, StoredWork.Builder work, SummarizerProfile profile) {
        this.log = log;
        this.header = log.header();
        this.work = work;
        this.profile = profile;
        this.search = new RefusalSearch(work.getSearchBuilder());
        this.pins = log.pins();
        this.draft = new Draft(log, work);
    }

    static Kind kindOf(StoredRequestOrBuilder request) {
        return Stored.constant(Kind.values(), request.getKind());
    }

    /** The oldest part of {@code wanted} that one request can hold, ending between groups where it can. */
    StoredRequest.Builder next(Kind kind, Seqs wanted) {
        int summaryBudget = Budgets.of(log).summary();
        int maxTokens = Math.min(
                kind == Kind.BRANCH ? Math.max(16, summaryBudget / 2) : summaryBudget, profile.contextWindow() / 4);
        StoredRequest.Builder request =
                StoredRequest.newBuilder().setKind(Stored.number(kind)).setMaxTokens(maxTokens);
        if (search.step() == RefusalSearch.Step.CONTROL) {
            return request.setSpan(Seqs.of(List.of(controlItem())).stored())
                    .setBudget(LEAST_BUDGET)
                    .setInputTokens(LEAST_BUDGET);
        }
        int shares = search.sendsAll() && !folded(kind).isEmpty() ? 2 : 1;
        int previous = Tokens.of(previousSummary(kind));
        long taken = (long) maxTokens + previous + taskTokens() + Tokens.of(instructions()) + PROMPT_TOKENS;
        long budget = (long) ((profile.contextWindow() - taken)
                        * 0.85
                        / Math.max(1, header.meter().ratio()))
                / shares;
        if (work.getRoundCeiling() > 0) {
            budget = Math.min(budget, work.getRoundCeiling());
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
                tokens += cost(asRead(entry).item());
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
        return request.setSpan(wanted.between(0, through).stored())
                .setBudget(budget)
                .setInputTokens(previous + spanTokens);
    }

    /** The newest item at first, and after each failure one from elsewhere in the session. */
    private long controlItem() {
        Seqs others = log.branch().minus(Seqs.of(List.of(search.stored().getSuspect())));
        long last = others.last();
        long seq = others.before(1 + last - (long) (last * (search.stored().getFailedControls() * SPREAD % 1)));
        while (seq != 0 && log.entry(seq).role().instructs()) {
            seq = others.after(seq);
        }
        return seq != 0
                ? seq
                : last != 0 && search.stored().getFailedControls() % 2 == 0
                        ? last
                        : search.stored().getSuspect();
    }

    /** An instruction that stays in the context needs no summary. */
    private boolean stays(Entry entry, Kind kind) {
        return kind == Kind.HISTORY && entry.role().instructs() && pins.require(entry);
    }

    /** The instructions that an earlier summary passed over, and that no longer stay in the context. */
    Seqs folded(Kind kind) {
        if (kind == Kind.BRANCH || Seqs.of(work.getWithheld()).isEmpty()) {
            return Seqs.NONE;
        }
        Seqs branch = log.branch();
        return Seqs.of(Seqs.of(work.getWithheld()).between(0, draft.through()).stream()
                .filter(seq -> branch.contains(seq) && !stays(log.entry(seq), kind))
                .boxed()
                .toList());
    }

    /** The items of a request: its span without the instructions that stay, after as many folded ones as fit. */
    Seqs sent(StoredRequestOrBuilder pending) {
        if (pending.hasSent()) {
            return Seqs.of(pending.getSent());
        }
        Kind kind = kindOf(pending);
        Seqs span = Seqs.of(pending.getSpan());
        List<Long> seqs = log.entries(span).stream()
                .filter(entry -> !stays(entry, kind))
                .filter(entry -> entry.seq() != header.counts().getSeed() || kind == Kind.BRANCH)
                .map(Entry::seq)
                .collect(Collectors.toCollection(ArrayList::new));
        if (seqs.isEmpty()) {
            seqs.add(span.last());
        }
        Seqs folded = search.sendsAll() ? folded(kind) : Seqs.NONE;
        long tokensLeft = pending.getBudget();
        long bytesLeft = byteBudget(kind) / 2;
        for (long seq = folded.after(0); seq != 0; seq = folded.after(seq)) {
            Item item = log.entry(seq).item();
            tokensLeft -= cost(item);
            bytesLeft -= Size.of(item, false).bytes();
            if (seq != folded.after(0) && (tokensLeft < 0 || bytesLeft < 0)) {
                break;
            }
            seqs.add(seq);
        }
        return Seqs.of(seqs);
    }

    /** The tokens of a round's items as the summarizer reads them. */
    long sentTokens(StoredRequestOrBuilder pending) {
        Kind kind = kindOf(pending);
        Seqs span = Seqs.of(pending.getSpan());
        long tokens = log.entries(span).stream()
                .filter(entry -> !stays(entry, kind))
                .mapToLong(entry -> cost(asRead(entry).item()))
                .sum();
        return Math.min(tokens, pending.getBudget());
    }

    /** About all that a model reads for a round. */
    long promptTokens(StoredRequestOrBuilder pending) {
        return sentTokens(pending) + Tokens.of(previousSummary(kindOf(pending))) + PROMPT_TOKENS;
    }

    boolean isPaidFor() {
        return header.paysFor(profile);
    }

    /** An entry with its tools' texts clipped. A digest costs nothing, and so reads them whole. */
    private Entry asRead(Entry entry) {
        Policy policy = header.policy();
        int most = policy.spending().clipTokens();
        boolean whole = most == 0
                || !isPaidFor()
                || entry.facts().tokens() <= most
                || entry.tools().stream()
                        .anyMatch(tool -> policy.keepToolOutputs().contains(tool)
                                || policy.questionTools().contains(tool));
        return whole
                ? entry
                : clipped.computeIfAbsent(
                        entry.seq(), seq -> entry.showing(Clip.forSummary(header.format(), entry.item(), seq, most)));
    }

    CompactionRequest request(StoredRequestOrBuilder pending, boolean withContext, long now) {
        Kind kind = kindOf(pending);
        Seqs span = Seqs.of(pending.getSpan());
        List<Entry> entries = log.entries(sent(pending));
        Entry first = log.entry(span.after(0));
        String previous = search.sendsPreviousSummary() ? previousSummary(kind) : "";
        boolean hasTask = search.sendsAll()
                && !first.isRequest()
                && first.request() != 0
                && first.request() != search.stored().getRefusedTask();
        long byteBudget = byteBudget(kind) / (entries.get(0).seq() < first.seq() ? 2 : 1);
        long next = kind == Kind.BRANCH ? 0 : log.branch().after(span.last());

        // The summary must be smaller than what it replaces, and each bad answer asks for less.
        long previousTokens = Tokens.of(previous);
        long natural = previousTokens * 9 / 10 + (pending.getInputTokens() - previousTokens) / 2;
        double target =
                Math.min(pending.getMaxTokens() * 0.8, (double) natural) * Math.pow(0.6, pending.getBadAnswers());
        return new CompactionRequest(
                EventReader.SCHEMA_VERSION,
                log.sessionId(),
                header.setup().getIncarnation(),
                pending.getId(),
                pending.getAttempt(),
                kind,
                new CompactionRequest.Range(first.seq(), span.last()),
                header.format(),
                header.model(),
                header.policy().summarizer(),
                entries.stream()
                        .map(entry -> fitted(asRead(entry), pending.getBudget(), byteBudget))
                        .toList(),
                entries.stream().map(Entry::seq).toList(),
                previous.isEmpty() ? null : previous,
                hasTask ? task(first.request()) : null,
                next != 0 && !log.entry(next).isRequest(),
                pending.getMaxTokens(),
                (int) Math.max(1, target),
                instructions().isEmpty() ? null : instructions(),
                withContext && search.sendsAll() && kind == Kind.HISTORY ? prefix(span) : null,
                metadata(),
                Instant.ofEpochMilli(now).toString(),
                pending.getCutOffs() == 0 ? null : pending.getCutOffs());
    }

    String previousSummary(Kind kind) {
        return kind == Kind.BRANCH && work.hasBranchGoal()
                ? work.getBranchGoal().getSoFar().getSummary()
                : draft.summary();
    }

    private Map<String, String> metadata() {
        return new TreeMap<>(header.setup().getMetadataMap());
    }

    private String instructions() {
        return Stream.of(
                        header.policy().summaryInstructions(),
                        work.getGoal().hasInstructions() ? work.getGoal().getInstructions() : null)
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
        long left = log.limits().maxValueBytes() - others - FIELD_BYTES - 24L * MOST_TASK_TOKENS;
        return Math.max(FIELD_BYTES, left);
    }

    /** A summarizer reads text, and only a mark for each image. */
    private static long cost(Item item) {
        return (long) item.facts().tokens() - item.facts().mediaTokens() + LABEL_TOKENS;
    }

    /** The item, clipped if it alone overruns the round; as text, if its type cannot be clipped. */
    private RawJson fitted(Entry entry, long tokens, long bytes) {
        Item item = Clip.item(
                header.format(),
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
        return RawJson.of(header.format().message("assistant", text));
    }

    private long readableReasoning(Item item) {
        if (item.facts().reasoningTokens() == 0) {
            return 0;
        }
        return header.format().parts(item.json().tree()).stream()
                .mapToLong(part -> part instanceof Part.Thought thought ? Tokens.of(thought.text()) : 0)
                .sum();
    }

    /** The context for a summarizer that sends native items, if it shows all that the summary must cover. A conversation's has no tools. */
    private CompactionRequest.@Nullable Prefix prefix(Seqs span) {
        long through = work.getGoal().getThrough();
        if (profile.input() == SummarizerProfile.Input.SPAN
                || header.setup().hasConversation()
                || !work.hasGoal()
                || header.generation().getSummaryPending()) {
            return null;
        }
        if (profile.input() == SummarizerProfile.Input.CONTEXT_TO_CUT) {
            return prefixThrough(through);
        }
        // After earlier rounds the context is too large, and after a pause it is in no cache.
        if (work.hasDraft() || work.getGoal().getReason() == Stored.number(Reason.IDLE)) {
            return null;
        }
        Checkpoint checkpoint = log.checkpoint();
        boolean showsOriginals = checkpoint.variants().keySet().stream().noneMatch(span::contains);
        if (span.last() < through || !showsOriginals || header.generation().getHasProviderItem()) {
            return null;
        }
        return prefixThrough(
                header.pairing().awaitsResults()
                        ? log.branch().before(header.counts().getGroup())
                        : header.counts().getHeadSeq());
    }

    private CompactionRequest.Prefix prefixThrough(long seq) {
        List<RawJson> items = new ViewBuilder(log).prefix(seq);
        return new CompactionRequest.Prefix(log.prompt(PromptPart.SYSTEM), log.prompt(PromptPart.TOOLS), items, seq);
    }
}
