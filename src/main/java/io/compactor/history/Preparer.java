package io.compactor.history;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.compactor.Internal;
import io.compactor.client.OwnedSessions;
import io.compactor.concurrent.Futures;
import io.compactor.history.Matching.Demand;
import io.compactor.provider.dialect.Overflow;
import io.compactor.records.Context;
import io.compactor.records.Event;
import io.compactor.records.Policy;
import io.compactor.records.Refusal;
import io.compactor.records.SessionIds;
import io.compactor.session.MemorySessions;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionSettings;
import io.compactor.session.Sessions;
import io.compactor.session.match.HistoryMatch;
import io.compactor.session.match.Measured;
import io.compactor.transcript.Format;
import io.compactor.transcript.RawJson;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes requests fit, with their sessions if the store answers and without them if it does not. Thread-safe. */
@Internal
public final class Preparer {
    /** How long a request waits for the store, at each step. */
    static final Duration STORE_PATIENCE = Duration.ofSeconds(5);

    private static final Logger LOG = LoggerFactory.getLogger(Preparer.class);
    private static final Duration RETRY_PAUSE = Duration.ofMillis(100);
    private static final long SMALLEST_WINDOW = 1_000;
    private static final long REMEMBERED_BYTES = 16 << 20;

    private final SessionSettings settings;
    private final Executor threads;
    private final MeterRegistry registry;
    private final Windows windows = new Windows();
    private final KnownItems known = new KnownItems();
    /** Each conversation's last match, so that an outage need not change what the model is shown. */
    private final Cache<String, HistoryMatch> lastMatches = Caffeine.newBuilder()
            .maximumWeight(REMEMBERED_BYTES)
            .weigher((String id, HistoryMatch match) -> bytesOf(match.recipe()))
            .expireAfterWrite(Duration.ofHours(1))
            .build();
    /** The conversations whose store has just failed, and for which nobody waits again. */
    private final Cache<String, Boolean> failing = Caffeine.newBuilder()
            .maximumSize(10_000)
            .expireAfterWrite(Duration.ofMinutes(1))
            .build();

    public Preparer(SessionSettings settings, Executor threads, MeterRegistry registry) {
        this.settings = settings;
        this.threads = threads;
        this.registry = registry;
    }

    /** Empty for a request that does not hold its history. Throws {@link Refusal} for one that cannot be read. */
    public Optional<HistoryRequest> read(String tenant, Format format, byte[] body) {
        return HistoryRequest.read(known, tenant, format, body, settings.limits());
    }

    /** Fails only with a {@link Refusal} of the policy or the name. */
    public CompletableFuture<Prepared> prepare(SessionClient sessions, HistoryRequest request, Terms terms) {
        return prepare(sessions, request, terms, Demand.NONE);
    }

    /** Cuts a request that the provider has found too long, and remembers what that shows of the window, if anything. */
    public CompletableFuture<Prepared> afterOverflow(
            SessionClient sessions, HistoryRequest request, Terms terms, Prepared refused, Overflow.Figures said) {
        if (!said.ofWindow()) {
            // The cap on output gets no room in this window, since beside a few large images it would leave nothing to
            // cut.
            long smaller = Math.min(Policy.MOST_TOKENS, Math.max(SMALLEST_WINDOW, refused.tokens() * 9 / 10));
            return prepare(
                    sessions,
                    request,
                    terms,
                    new Demand(Math.max(1, refused.tokens()), false),
                    RequestPolicy.of(settings, terms, 0, smaller));
        }
        Long limit = said.limit();
        Long used = said.used();
        long tokens = Math.min(
                Policy.MOST_TOKENS,
                used != null ? used : Math.max(refused.tokens(), Objects.requireNonNullElse(limit, 0L)));
        long window = Math.min(
                Policy.MOST_TOKENS,
                Math.max(SMALLEST_WINDOW, limit != null ? limit : tokens * 9 / 10 + request.outputCap()));
        Demand demand = new Demand(Math.max(1, tokens), false);
        return windows.remember(sessions, terms, request.model(), window)
                .thenComposeAsync(done -> prepare(sessions, request, terms, demand, window), threads);
    }

    /** Leaves out the thinking that the provider has refused, in this request and those that continue it. */
    public CompletableFuture<Prepared> withoutThinking(SessionClient sessions, HistoryRequest request, Terms terms) {
        return prepare(sessions, request, terms, new Demand(0, true));
    }

    /** Turns on the session's {@code alternate_roles}. That changes the prefix, so earlier thinking is left out too. */
    public CompletableFuture<Prepared> withAlternatingRoles(
            SessionClient sessions, HistoryRequest request, Terms terms) {
        Terms strict = terms.withPolicy(terms.policy().deepCopy().put("alternate_roles", true));
        return withoutThinking(sessions, request, strict);
    }

    /** Tells a session what the provider counted. It never fails, since the estimate serves without. */
    public CompletableFuture<?> report(SessionClient sessions, Prepared.Target measured, JsonNode usage) {
        return Futures.start(() -> sessions.submit(
                        measured.sessionId(),
                        Event.builder(Event.Type.USAGE)
                                .field("history", measured.history())
                                .field("usage", usage)
                                .build(),
                        STORE_PATIENCE))
                .exceptionally(failure -> null);
    }

    private CompletableFuture<Prepared> prepare(
            SessionClient sessions, HistoryRequest request, Terms terms, Demand demand) {
        return windows.of(sessions, terms, request.model())
                .thenComposeAsync(window -> prepare(sessions, request, terms, demand, window), threads);
    }

    private CompletableFuture<Prepared> prepare(
            SessionClient sessions, HistoryRequest request, Terms terms, Demand demand, long window) {
        return prepare(
                sessions, request, terms, demand, RequestPolicy.of(settings, terms, request.outputCap(), window));
    }

    private CompletableFuture<Prepared> prepare(
            SessionClient sessions, HistoryRequest request, Terms terms, Demand demand, RequestPolicy policy) {
        Matching matching = new Matching(sessions, request, terms, policy, demand, settings.limits(), threads);
        String id = SessionIds.checked(matching.firstId());
        Duration patience = failing.getIfPresent(id) == null ? STORE_PATIENCE : Duration.ZERO;
        return Futures.retrying(matching::run, Preparer::mayPass, RETRY_PAUSE, patience)
                .thenApply(match -> {
                    failing.invalidate(id);
                    lastMatches.put(id, match);
                    return matched(request, terms, policy, matching, match);
                })
                .exceptionallyComposeAsync(
                        failure -> {
                            note(id, Futures.causeOf(failure));
                            return withoutStore(request, terms, policy, demand, matching);
                        },
                        threads);
    }

    private static boolean mayPass(Throwable failure) {
        return failure instanceof Sessions.Unavailable
                || (failure instanceof Refusal refusal && refusal.code() == Refusal.Code.VERSION_CONFLICT);
    }

    private Prepared matched(
            HistoryRequest request, Terms terms, RequestPolicy policy, Matching matching, HistoryMatch match) {
        long tokens = matching.tokens(match);
        long unstored = request.tokensAfter(match.seq());
        boolean cut = match.recipe().cut();
        boolean sameSetting = match.settingHash() == request.setting().hash();
        long original = matching.originalTokens(match);
        HistoryMatch earlier = matching.earlier();
        if (cut && earlier != null && earlier.generation() != match.generation()) {
            LOG.info(
                    "Session {} goes out compacted from generation {} on: {} tokens in place of {}{}",
                    match.sessionId(),
                    match.generation(),
                    tokens,
                    original,
                    terms.observe() ? " (observed only)" : "");
            count(
                    "compactor.history.compactions",
                    "Checkpoints that took effect in a forwarded request",
                    terms.observe() ? "observed" : "applied");
        }
        count(
                "compactor.history.requests",
                "Requests that were matched to a session, or could not be",
                cut ? "compacted" : "untouched");
        boolean measures = match.atHead() && sameSetting && !(cut && terms.observe());
        long limit = policy.inForce().limit();
        return new Prepared(
                terms.observe() ? request.body() : Rendering.of(request, match.recipe(), cut && !sameSetting),
                match.sessionId(),
                match.generation(),
                tokens,
                original,
                limit,
                tokens > limit
                        ? Context.Status.OVER_LIMIT
                        : match.status() == Context.Status.OK ? Context.Status.OK : Context.Status.DEGRADED,
                measures
                        ? new Prepared.Target(
                                match.sessionId(), new Measured(match.seq(), match.generation(), unstored))
                        : null);
    }

    private void note(String id, Throwable failure) {
        count(
                "compactor.history.requests",
                "Requests that were matched to a session, or could not be",
                "without_store");
        if (failing.asMap().put(id, true) != null) {
            return;
        }
        if (failure instanceof Sessions.Unavailable
                || failure instanceof SessionClient.OutcomeUnknown
                || failure instanceof Refusal) {
            LOG.warn("Session {} cannot be used, so its requests are cut on the spot: {}", id, failure.getMessage());
        } else {
            LOG.error("Session {} cannot be used, so its requests are cut on the spot", id, failure);
        }
    }

    /** Goes on from the last checkpoint that this instance saw while that fits, and otherwise from a digest. */
    private CompletableFuture<Prepared> withoutStore(
            HistoryRequest request, Terms terms, RequestPolicy policy, Demand demand, Matching matching) {
        Policy inForce = policy.inForce();
        HistoryMatch last = lastMatches.getIfPresent(matching.firstId());
        if (last != null
                && matching.continues(last)
                && demand.refusedTokens() == 0
                && matching.tokens(last) < inForce.emergencyTokens()) {
            return CompletableFuture.completedFuture(degraded(request, terms, inForce, demand, matching, last));
        }
        Terms local = new Terms("", null, terms.policy(), Map.of(), null, true, null);
        SessionClient memory = new OwnedSessions(new MemorySessions(settings, System::currentTimeMillis), null);
        RequestPolicy digests = new RequestPolicy(
                policy.changes().deepCopy().put("summarizer", Policy.LOCAL).put("auto_compact", true), inForce, false);
        Matching again = new Matching(memory, request, local, digests, demand, settings.limits(), threads);
        return Futures.start(again::run)
                .thenApply(match -> {
                    lastMatches.put(matching.firstId(), match);
                    return degraded(request, terms, inForce, demand, again, match);
                })
                // What no session can hold is for the provider to judge.
                .exceptionally(failure -> new Prepared(
                        request.body(), terms.name(), 0, 0, 0, inForce.limit(), Context.Status.DEGRADED, null));
    }

    /** Nothing tells under which prefix the thinking was made, unless the history is too short to have been cut. */
    private static Prepared degraded(
            HistoryRequest request, Terms terms, Policy policy, Demand demand, Matching matching, HistoryMatch match) {
        long tokens = matching.tokens(match);
        long original = matching.originalTokens(match);
        boolean inDoubt = match.recipe().cut() || demand.dropThinking() || tokens >= policy.triggerTokens() / 2;
        return new Prepared(
                terms.observe() ? request.body() : Rendering.of(request, match.recipe(), inDoubt),
                terms.name(),
                match.generation(),
                tokens,
                original,
                policy.limit(),
                tokens > policy.limit() ? Context.Status.OVER_LIMIT : Context.Status.DEGRADED,
                null);
    }

    private static int bytesOf(HistoryMatch.Recipe recipe) {
        return 1_000
                + Stream.concat(Stream.ofNullable(recipe.message()), recipe.shortened().values().stream())
                        .mapToInt(RawJson::length)
                        .sum();
    }

    private void count(String name, String description, String outcome) {
        Counter.builder(name)
                .description(description)
                .tag("outcome", outcome)
                .register(registry)
                .increment();
    }
}
