package io.compactor.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.Internal;
import io.compactor.records.Context;
import io.compactor.records.Limits;
import io.compactor.records.Page;
import io.compactor.session.copy.ExportCursor;
import io.compactor.session.copy.Exporter;
import io.compactor.session.copy.Origin;
import io.compactor.session.match.Conversation;
import io.compactor.session.match.HistoryMatch;
import io.compactor.session.match.HistoryQuery;
import io.compactor.session.plan.HistoryWriter;
import io.compactor.session.plan.LoadedView;
import io.compactor.session.query.CheckpointRow;
import io.compactor.session.query.Contexts;
import io.compactor.session.query.Floor;
import io.compactor.session.query.FollowedViews;
import io.compactor.session.query.HistoryMatcher;
import io.compactor.session.query.Listing;
import io.compactor.session.query.Pages;
import io.compactor.session.query.Searcher;
import io.compactor.session.query.SessionFacts;
import io.compactor.session.state.Entry;
import io.compactor.session.state.Header;
import io.compactor.session.state.Log;
import io.compactor.session.state.PreparedHistories;
import io.compactor.session.state.Receipts;
import io.compactor.session.state.Seqs;
import io.compactor.session.state.StoredLog;
import io.compactor.session.store.Keys;
import io.compactor.session.store.Stored;
import io.compactor.session.store.proto.StoredBacklog;
import io.compactor.session.store.proto.StoredConversation;
import io.compactor.summary.Search;
import io.compactor.transcript.RawJson;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Answers queries about the sessions of one store, from any thread and with no snapshot: it reads a header first, and
 * starts again if something that the header names has gone. An empty answer means that there is no such session.
 */
public final class SessionReader {
    /** The order of lists, which is that of the store's keys. */
    public static final Comparator<String> ID_ORDER =
            Comparator.comparing(id -> id.getBytes(UTF_8), Arrays::compareUnsigned);

    private static final int TRIES = 5;
    private static final int PAGE_BYTES = 8 << 20;

    private final StoreReader store;
    private final Limits limits;

    /** An item as it arrived. */
    public record Original(long seq, @Nullable String eventId, RawJson item) {}

    /** A session's state with an empty summary, what tells it from an earlier one of its id, and its policy's levels. */
    public record Overview(Context state, long incarnation, long triggerTokens, long emergencyTokens) {}

    /** The sessions that need attention, and since when the oldest request is out. */
    public record Backlog(long degraded, long overLimit, long pending, OptionalLong oldestPendingMillis) {}

    public SessionReader(StoreReader store) {
        this(store, Limits.DEFAULT);
    }

    @Internal
    public SessionReader(StoreReader store, Limits limits) {
        this.store = store;
        this.limits = limits;
    }

    /** The whole context, for the session's own model or as {@code model} can read it. One too large throws {@link Refusal}. */
    public Optional<Context> context(String id, @Nullable String model) {
        return read(id, log -> new Contexts(log).whole(model));
    }

    /** The same without the items that came with the cursor {@code since}, if the context still starts with them. */
    @Internal
    public Optional<Context> context(String id, @Nullable String model, @Nullable String since, FollowedViews views) {
        return since == null ? context(id, model) : read(id, log -> new Contexts(log).since(since, model, views));
    }

    /** About how many bytes the whole context has, or 0 if there is none or it is too large to be built. It reads no item. */
    @Internal
    public long contextBytes(String id) {
        long bytes = read(id, log -> log.header().size().bytes() + 1).orElse(0L);
        return bytes > limits.maxViewBytes() + 1 ? 0 : bytes;
    }

    /** @deprecated Reads nothing. */
    @Deprecated
    @SuppressWarnings("InlineMeSuggester")
    public ReadAhead readAhead(String id) {
        return ReadAhead.NONE;
    }

    /** @deprecated Use {@link #context}. */
    @Deprecated
    @SuppressWarnings("InlineMeSuggester")
    public Optional<Context> contextAfter(String id, ReadAhead earlier) {
        return context(id, null);
    }

    /** The context with null for {@code system}, {@code tools}, {@code items} and {@code seqs}. */
    public Optional<Context> state(String id) {
        return read(id, log -> new Contexts(log).state(true));
    }

    public Optional<Overview> overview(String id) {
        return read(
                id,
                log -> new Overview(
                        new Contexts(log).state(false),
                        log.header().setup().getIncarnation(),
                        log.header().policy().triggerTokens(),
                        log.header().policy().emergencyTokens()));
    }

    @Internal
    public Optional<ObjectNode> account(String id) {
        return read(id, log -> SessionFacts.account(log.header()));
    }

    /** What a row of the list has beside its context. Its account is never the main line's, so that rows add up. */
    @Internal
    public Optional<ObjectNode> facts(String id) {
        return readOwn(id, log -> SessionFacts.of(log.header()));
    }

    /** The overview as the HTTP API gives it. */
    @Internal
    public Optional<ObjectNode> session(String id) {
        return overview(id).map(overview -> {
            ObjectNode row = overview.state()
                    .asRow()
                    .put("incarnation", overview.incarnation())
                    .put("trigger_tokens", overview.triggerTokens())
                    .put("emergency_tokens", overview.emergencyTokens());
            facts(id).ifPresent(row::setAll);
            account(id).ifPresent(account -> row.set("account", account));
            readOwn(id, log -> Origin.stored(store, id, log.header()))
                    .flatMap(stored -> stored)
                    .ifPresent(stored -> row.set("origin", Origin.describe(stored)));
            return row;
        });
    }

    @Internal
    public Optional<Exporter.Page> export(String id, ExportCursor from) {
        return readOwn(id, log -> Exporter.page(log, conversation(log), from));
    }

    /** Does ahead of time what the session's next checkpoint needs. Returns whether there was anything. */
    @Internal
    public boolean prepareGoal(String id, PreparedHistories prepared) {
        return readOwn(
                        id,
                        log -> log.header().work().hasGoal()
                                && new HistoryWriter(new LoadedView(log)).prepareGoal(prepared))
                .orElse(false);
    }

    /** Whether no request is out. True of a session that does not exist. */
    public boolean settled(String id) {
        return read(id, log -> !log.header().work().hasPending()).orElse(true);
    }

    public boolean hasEvent(String id, String eventId) {
        return read(id, log -> store.get(Keys.event(log.owner(), eventId)) != null)
                .orElse(false);
    }

    /** How much of a history the conversation holds that the session {@code id} belongs to. */
    @Internal
    public Optional<HistoryMatch> match(String id, HistoryQuery query) {
        return readOwn(id, log -> {
                    StoredConversation place = log.header().setup().getConversation();
                    return place.getBranch() > 0
                            ? match(place.getId(), query)
                            : Optional.of(new HistoryMatcher(conversation(log), query).match());
                })
                .flatMap(found -> found);
    }

    public Optional<Receipt> receipt(String receiptId) {
        return Receipts.key(receiptId).map(store::get).map(Receipts::decode);
    }

    /** The originals on the current branch that follow {@code after} in the given order. A page is bounded in bytes. */
    public Optional<Page<Original>> items(String id, @Nullable Long after, int limit, boolean descending) {
        return items(id, after, limit, descending, false);
    }

    @Internal
    public Optional<Page<Original>> items(
            String id, @Nullable Long after, int limit, boolean descending, boolean allBranches) {
        return read(
                id,
                log -> new Pages(log.seqs(allBranches), after, limit, descending)
                        .fill(log::entry, Entry::bytes, PAGE_BYTES)
                        .map(entry -> new Original(
                                entry.seq(), entry.eventId(), entry.item().json())));
    }

    /** The context, readable. */
    public Optional<Page<Passages.Row>> contextPassages(String id, Passages.Range range) {
        return read(id, log -> new Passages(log).ofContext(range));
    }

    /** The originals, readable: of the current branch, or of the one on which {@code generation} began. */
    public Optional<Page<Passages.Row>> itemPassages(String id, @Nullable Long generation, Passages.Range range) {
        return read(id, log -> new Passages(log).ofItems(generation, range));
    }

    /** The originals of every branch, readable. */
    @Internal
    public Optional<Page<Passages.Row>> allPassages(String id, Passages.Range range) {
        return read(id, log -> new Passages(log).of(log.seqs(true), range));
    }

    public Optional<Page<Sizes.Row>> sizes(String id, @Nullable Long after, int limit) {
        return read(id, log -> new Sizes(log).ofItems(after, limit));
    }

    public Optional<Sizes.Breakdown> breakdown(String id) {
        return read(id, log -> new Sizes(log).ofContext());
    }

    @Internal
    public Optional<Floor> floor(String id, @Nullable Long pin) {
        return read(id, log -> Floor.of(log, pin));
    }

    /**
     * The best matches among the originals of the current branch before {@code before}, newest first among equals.
     * There is more if matches were left out, or if the scan budget ended before the oldest item.
     */
    public Optional<Page<Search.Hit>> search(String id, String query, int limit, @Nullable Long before) {
        return search(id, query, limit, before, false);
    }

    @Internal
    public Optional<Page<Search.Hit>> search(
            String id, String query, int limit, @Nullable Long before, boolean allBranches) {
        return read(id, log -> {
            Seqs seqs = log.seqs(allBranches).between(0, before == null ? Long.MAX_VALUE : before - 1);
            return new Searcher(log, seqs, query).best(limit);
        });
    }

    /** The checkpoints whose generation follows {@code after} in the given order. */
    public Optional<Page<Context.Checkpoint>> checkpoints(
            String id, @Nullable Long after, int limit, boolean descending) {
        return checkpointRows(id, after, limit, descending).map(page -> page.map(CheckpointRow::checkpoint));
    }

    @Internal
    public Optional<Page<CheckpointRow>> checkpointRows(
            String id, @Nullable Long after, int limit, boolean descending) {
        return read(
                id,
                log -> new Pages(Seqs.NONE.plus(1, log.header().generation().getNumber()), after, limit, descending)
                        .fill(log::checkpoint, checkpoint -> checkpoint.view().getSerializedSize(), PAGE_BYTES)
                        .map(checkpoint -> CheckpointRow.of(log, checkpoint)));
    }

    /** Sessions in {@link #ID_ORDER}, each as its {@link #state} with an empty summary. */
    public Page<Context> list(String prefix, @Nullable String after, int limit) {
        return list(Keys.HEADER, value -> true, prefix, after, limit);
    }

    /** Those that have one of the {@code statuses}, or all if none is given. It reads no session that is ok unless it must. */
    @Internal
    public Page<Context> list(String prefix, @Nullable String after, int limit, Set<Context.Status> statuses) {
        if (statuses.isEmpty()) {
            return list(prefix, after, limit);
        }
        byte kind = statuses.contains(Context.Status.OK) ? Keys.HEADER : Keys.BACKLOG;
        Predicate<byte[]> wanted = value -> statuses.contains(
                kind == Keys.HEADER
                        ? Header.decode(value).status()
                        : Stored.constant(
                                Context.Status.values(),
                                Stored.BACKLOG.read(value).getStatus()));
        // A row may have another status than its key: it is read later, and a conversation's shows its main line.
        return Page.filtered(
                last -> list(kind, wanted, prefix, last == null ? after : last.sessionId(), limit),
                row -> statuses.contains(row.status()),
                limit);
    }

    private Page<Context> list(byte kind, Predicate<byte[]> wanted, String prefix, @Nullable String after, int limit) {
        Page<String> ids = new Listing(store, kind, wanted).ids(prefix, after, limit);
        List<Context> page = ids.data().stream()
                .flatMap(id -> read(id, log -> new Contexts(log).state(false)).stream())
                .toList();
        return new Page<>(page, ids.hasMore());
    }

    /** Scans only the sessions that it counts. */
    public Backlog backlog() {
        List<Context.Status> statuses = new ArrayList<>();
        List<Long> pendingSince = new ArrayList<>();
        byte[] first = {Keys.BACKLOG};
        store.scan(first, Keys.afterAll(first), (key, value) -> {
            StoredBacklog stored = Stored.BACKLOG.read(value);
            Context.Status status = Stored.constant(Context.Status.values(), stored.getStatus());
            // Nothing is wrong with a copy that has not asked for its summary yet.
            if (!stored.getDormant() || status != Context.Status.DEGRADED) {
                statuses.add(status);
            }
            if (stored.hasPendingSince()) {
                pendingSince.add(stored.getPendingSince());
            }
            return true;
        });
        return new Backlog(
                statuses.stream().filter(Context.Status.DEGRADED::equals).count(),
                statuses.stream().filter(Context.Status.OVER_LIMIT::equals).count(),
                pendingSince.size(),
                pendingSince.stream().mapToLong(Long::longValue).min());
    }

    /** A conversation's id reads its main line. */
    <T> Optional<T> read(String id, Function<StoredLog, T> query) {
        return readOwn(id, log -> {
            String main = log.header().setup().getConversation().getMain();
            if (main.isEmpty()) {
                return query.apply(log);
            }
            return query.apply(new StoredLog(id, conversation(log).session(main)::header, store, limits));
        });
    }

    private Conversation conversation(Log first) {
        return new Conversation(first.sessionId(), first.header(), store, limits);
    }

    private <T> Optional<T> readOwn(String id, Function<StoredLog, T> query) {
        for (int tries = 1; ; tries++) {
            byte[] header = store.get(Keys.named(Keys.HEADER, id));
            if (header == null) {
                return Optional.empty();
            }
            Header decoded = Header.decode(header);
            try {
                return Optional.of(query.apply(new StoredLog(id, () -> decoded, store, limits)));
            } catch (StoredLog.MissingEntry moved) {
                if (tries == TRIES) {
                    throw new Sessions.Unavailable("the session is changing too fast to be read");
                }
            }
        }
    }
}
