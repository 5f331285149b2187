package io.compactor.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.records.Event;
import io.compactor.records.Limits;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionQuery;
import io.compactor.session.Sessions;
import io.compactor.session.match.Hashes;
import io.compactor.session.match.HistoryMatch;
import io.compactor.session.match.HistoryQuery;
import io.compactor.session.match.HistoryStep;
import io.compactor.session.query.HistoryMatcher;
import io.compactor.transcript.Clip;
import io.compactor.transcript.Format;
import io.compactor.transcript.RawJson;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Brings one request and its conversation together: asks what is held, stores what is new, and asks again. */
final class Matching {
    /** More steps than this with no item stored mean that something else keeps changing the conversation. */
    private static final int MOST_IDLE_STEPS = 2 * HistoryMatcher.LONGEST_OPENING;
    /** Room for an event's other fields, and for each item's hashes. */
    private static final int EVENT_BYTES = 48 * 1024;

    private static final int ITEM_BYTES = 48;

    private final SessionClient sessions;
    private final HistoryRequest request;
    private final Terms terms;
    private final RequestPolicy policy;
    private final Demand demand;
    private final Limits limits;
    private final Executor threads;
    private final HistoryQuery query;
    private final Hashes chain;
    private int idleSteps;
    private int refreshes;
    private boolean settled;
    private boolean counted;
    private @Nullable HistoryMatch earlier;

    /** What the provider's refusal of this request calls for. */
    record Demand(long refusedTokens, boolean dropThinking) {
        static final Demand NONE = new Demand(0, false);
    }

    Matching(
            SessionClient sessions,
            HistoryRequest request,
            Terms terms,
            RequestPolicy policy,
            Demand demand,
            Limits limits,
            Executor threads) {
        this.sessions = sessions;
        this.request = request;
        this.terms = terms;
        this.policy = policy;
        this.demand = demand;
        this.limits = limits;
        this.threads = threads;
        this.query = request.query(terms.name() != null);
        this.chain = query.items().chainedTo(Hashes.start());
    }

    /** Where the search starts: the id that the client gave, or else one that the first item gives. */
    String firstId() {
        return terms.name() != null ? terms.name() : idFor(1);
    }

    /** Whether the request starts with the history that {@code match} found. */
    boolean continues(HistoryMatch match) {
        return match.seq() <= request.size() && Arrays.equals(chain.get(match.seq()), match.chain());
    }

    /** The match before this request stored anything, if it did. */
    @Nullable
    HistoryMatch earlier() {
        return earlier;
    }

    /** The size of the request as {@code match} shows it. */
    long tokens(HistoryMatch match) {
        long more = request.tokensAfter(match.seq()) + request.setting().tokens() - match.settingTokens();
        return Math.max(0, match.tokens() + (long) Math.ceil(match.ratio() * more));
    }

    /** About the size that the request has untouched. */
    long originalTokens(HistoryMatch match) {
        long estimate = match.originalTokens()
                + request.tokensAfter(match.seq())
                + request.setting().tokens();
        return Math.max(tokens(match), match.recipe().cut() ? Math.round(match.ratio() * estimate) : 0);
    }

    CompletableFuture<HistoryMatch> run() {
        idleSteps = 0;
        return at(firstId(), 1);
    }

    /** Asks the conversation {@code id}, which the request's first {@code opening} items lead to. */
    private CompletableFuture<HistoryMatch> at(String id, int opening) {
        if (++idleSteps > MOST_IDLE_STEPS) {
            throw new Sessions.Unavailable("the conversation is changing too fast to be matched");
        }
        return sessions.read(id, SessionQuery.match(query))
                .thenComposeAsync(
                        found -> found.isPresent() ? next(opening, found.get()) : absent(id, opening), threads);
    }

    /** The conversation that this one once parted from may have expired, so later openings are tried before a new one. */
    private CompletableFuture<HistoryMatch> absent(String id, int opening) {
        int last = terms.name() != null ? 0 : Math.min(request.size(), HistoryMatcher.LONGEST_OPENING);
        return firstThatExists(opening + 1, last)
                .thenComposeAsync(
                        later -> later != 0
                                ? at(idFor(later), later)
                                : store(
                                        id,
                                        opening,
                                        0,
                                        Hashes.start(),
                                        terms.name() != null ? request.confirmed() : request.size(),
                                        false),
                        threads);
    }

    private CompletableFuture<Integer> firstThatExists(int from, int through) {
        return from > through
                ? CompletableFuture.completedFuture(0)
                : sessions.read(idFor(from), SessionQuery.state())
                        .thenCompose(state -> state.isPresent()
                                ? CompletableFuture.completedFuture(from)
                                : firstThatExists(from + 1, through));
    }

    private CompletableFuture<HistoryMatch> next(int opening, HistoryMatch match) {
        String id = match.conversationId();
        int held = match.seq();
        // Under a client's id, last words that part from the history are a side question. Without one, they may be
        // another conversation that starts alike, and must get an id of their own.
        int wanted = terms.name() == null && !match.atHead() ? request.size() : request.confirmed();
        if (held < wanted && !mayBeAsideUnderOtherSetting(match)) {
            return place(id, opening, match, wanted, false);
        }
        if (isAnothersOpening(match) && !id.equals(idOfOpeningAlone())) {
            return at(idOfOpeningAlone(), held);
        }
        boolean demanded = refreshes == 0 && !demand.equals(Demand.NONE);
        if (demanded || (refreshes < 2 && tokens(match) >= policy.inForce().emergencyTokens())) {
            // A newer checkpoint may make room without the last words being stored.
            boolean newerMayDo = !demanded && refreshes == 0 && match.atHead() && match.outdated();
            refreshes += newerMayDo ? 1 : 2;
            return place(id, opening, match, newerMayDo ? held : request.size(), true);
        }
        Duration settle = terms.settle();
        if (settle != null && !settled) {
            settled = true;
            return sessions.settled(match.sessionId(), settle).thenCompose(done -> at(id, opening));
        }
        if (settled && refreshes == 0 && match.atHead() && match.outdated()) {
            refreshes++;
            return place(id, opening, match, held, true);
        }
        return CompletableFuture.completedFuture(match);
    }

    /**
     * Items that are stored under another setting make all thinking stale, which would cost the conversation its cache.
     * So that waits for a second request.
     */
    private boolean mayBeAsideUnderOtherSetting(HistoryMatch match) {
        return match.atHead()
                && match.recipe().cut()
                && match.settingHash() != request.setting().hash()
                && request.confirmed() < request.size()
                && request.format().equals(Format.anthropic())
                && request.modelItemsAfter(match.seq()) <= 1;
    }

    /** Whether the whole request is only how another conversation began, whose id would show what followed there. */
    private boolean isAnothersOpening(HistoryMatch match) {
        return terms.name() == null
                && !match.atHead()
                && !match.branches()
                && match.seq() == request.size()
                && request.size() <= HistoryMatcher.LONGEST_OPENING;
    }

    /** No longer history leads to this id, so its session never grows. */
    private String idOfOpeningAlone() {
        return idFor(request.size()) + "-opening";
    }

    /** Stores the items up to {@code through}: in this conversation, or in another if they part from it early. */
    private CompletableFuture<HistoryMatch> place(
            String id, int opening, HistoryMatch match, int through, boolean refresh) {
        int parting = match.seq() + 1;
        boolean parts = !match.atHead() && parting <= request.size();
        if (parts && !match.branches()) {
            return at(idFor(parting), parting);
        }
        boolean mayHaveParted = parts
                && terms.name() == null
                && parting <= HistoryMatcher.LONGEST_OPENING
                && !idFor(parting).equals(id);
        earlier = earlier == null ? match : earlier;
        return firstThatExists(parting, mayHaveParted ? parting : 0)
                .thenComposeAsync(
                        other -> other != 0
                                ? at(idFor(parting), parting)
                                : store(id, opening, match.seq(), match.chain(), through, refresh),
                        threads);
    }

    /** Sends as many of the items after {@code held} as fit one event. */
    private CompletableFuture<HistoryMatch> store(
            String id, int opening, int held, byte[] after, int through, boolean refresh) {
        long room = Math.max(limits.maxEventBytes() / 2, limits.maxEventBytes() - EVENT_BYTES);
        List<RawJson> items = new ArrayList<>();
        long left = room;
        for (int seq = held + 1; seq <= through && items.size() < limits.maxEventItems(); seq++) {
            RawJson item = request.json(seq);
            left -= item.length() + ITEM_BYTES;
            if (left < 0 && !items.isEmpty()) {
                break;
            }
            items.add(left < 0 ? clipped(seq, room - ITEM_BYTES) : item);
        }
        int end = held + items.size();
        Demand last = end == request.size() && refresh ? demand : Demand.NONE;
        refreshes = end < through ? 0 : refreshes;
        idleSteps = items.isEmpty() ? idleSteps : 0;
        // A request counts once, and not again when it is cut for another try.
        boolean call = !counted && end == through && demand.equals(Demand.NONE);
        HistoryStep step = new HistoryStep(
                new Hashes(after),
                query.items().slice(held, end),
                query.calls().slice(held, end),
                request.setting(),
                terms.leadsToMainLine(),
                refresh,
                last.dropThinking(),
                last.refusedTokens(),
                call,
                terms.observe(),
                policy.pricesDigests());
        Event event = Event.builder(Event.Type.HISTORY)
                .format(request.format())
                .policy(policy.changes())
                .field("model", request.model())
                .field("metadata", terms.metadata())
                .field("history", step)
                .items(items)
                .build();
        return sessions.submit(id, event, Preparer.STORE_PATIENCE)
                .thenComposeAsync(
                        receipt -> {
                            counted |= call;
                            return at(id, opening);
                        },
                        threads);
    }

    /** An item that no event can hold is stored shortened, under the hash of the whole. */
    private RawJson clipped(int seq, long bytes) {
        // The clipper sizes texts by tokens, of which one has some four bytes.
        return Clip.item(
                        request.format(),
                        request.item(seq),
                        seq,
                        bytes / 4,
                        item -> item.json().length() / 4 + 1)
                .json();
    }

    private String idFor(int opening) {
        MessageDigest digest = Hashes.digest();
        digest.update(Objects.requireNonNullElse(terms.name(), "").getBytes(UTF_8));
        return terms.tenant() + "history/"
                + HexFormat.of().formatHex(digest.digest(chain.get(opening)), 0, Hashes.LENGTH);
    }
}
