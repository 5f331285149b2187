package io.compactor.proxy;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.concurrent.Futures;
import io.compactor.history.HistoryRequest;
import io.compactor.history.Prepared;
import io.compactor.history.Preparer;
import io.compactor.history.Terms;
import io.compactor.http.server.Admission;
import io.compactor.provider.ForwardedBody;
import io.compactor.provider.dialect.Overflow;
import io.compactor.records.Refusal;
import io.compactor.session.Caller;
import io.compactor.session.SessionClient;
import io.compactor.transcript.Format;
import io.javalin.http.Context;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Predicate;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One request through the proxy: prepared, sent, sent again if that may help, and answered. One step runs at a time. */
final class ProxyCall {
    private static final Logger LOG = LoggerFactory.getLogger(ProxyCall.class);

    /** How long the start of an answer is kept back while it may still turn out to be a refusal. */
    private static final Duration LONGEST_HOLD = Duration.ofSeconds(2);

    /** No model's window is smaller, so the answer to a shorter request is not kept back. */
    private static final long SMALLEST_WINDOW = 1_000;

    private static final Duration LONGEST_REPORT = Duration.ofSeconds(2);

    /**
     * What all calls share.
     *
     * @param threads for steps that compute or may wait for Kafka
     * @param relays for moving bytes, which goes on while those are busy
     */
    record Shared(
            Preparer preparer,
            Traffic traffic,
            HttpClient http,
            Predicate<String> isToken,
            Executor threads,
            Executor relays) {}

    /** All that is held of the request, and only until no other try can follow. */
    private record Held(byte[] sent, byte[] plain, HistoryRequest request, Terms terms, Prepared prepared) {
        boolean isRewritten() {
            return !terms.observe() && !Arrays.equals(plain, prepared.body());
        }

        Held with(Prepared other) {
            return new Held(sent, plain, request, terms, other);
        }
    }

    private final Shared shared;
    private final Upstream upstream;
    private final Target target;
    private final Context http;
    private final Admission.Ticket ticket;
    private final SessionClient sessions;
    private final ProxyMetrics metrics;
    private final ClientConnection client;
    private final Set<String> retriedFor = new HashSet<>();
    private ProxyMetrics.Outcome outcome = ProxyMetrics.Outcome.PASSED;
    private @Nullable Held held;
    private volatile @Nullable UpstreamAnswer current;

    ProxyCall(
            Shared shared,
            Upstream upstream,
            Target target,
            Context http,
            Admission.Ticket ticket,
            SessionClient sessions,
            ProxyMetrics metrics) {
        this.shared = shared;
        this.upstream = upstream;
        this.target = target;
        this.http = http;
        this.ticket = ticket;
        this.sessions = sessions;
        this.metrics = metrics;
        this.client = new ClientConnection(http);
    }

    /** Completes once the client is answered or gone. Fails, as for the {@link Gate}, only if nothing is written. */
    CompletableFuture<Void> serve(Caller caller) {
        String name = target.format().isPresent() ? SessionNames.inHeaders(http::header, caller) : null;
        return Bodies.read(http, upstream.settings().maxRequestBytes(), ticket)
                .thenComposeAsync(
                        body -> {
                            var unused = client.watch().thenRun(this::endUpstreamCall);
                            return prepare(body, caller, name);
                        },
                        shared.threads())
                .thenCompose(this::relay)
                .exceptionallyCompose(failure -> fail(Futures.causeOf(failure)))
                .whenComplete((done, failure) -> {
                    held = null;
                    client.stopWatching();
                    endUpstreamCall();
                });
    }

    private CompletableFuture<UpstreamAnswer> prepare(byte[] sent, Caller caller, @Nullable String name) {
        Optional<Format> format = target.format();
        if (format.isEmpty()) {
            return send(sent, false);
        }
        UpstreamSettings settings = upstream.settings();
        Optional<byte[]> plain =
                Bodies.decoded(sent, http.header("Content-Encoding"), settings.maxRequestBytes(), ticket);
        Optional<HistoryRequest> request = Optional.empty();
        try {
            request = plain.flatMap(bytes -> shared.preparer().read(caller.prefix(), format.get(), bytes));
            outcome = plain.isPresent() ? ProxyMetrics.Outcome.PASSED : ProxyMetrics.Outcome.UNREADABLE;
        } catch (Refusal unreadable) {
            outcome = ProxyMetrics.Outcome.UNREADABLE;
        }
        if (request.isEmpty()) {
            return send(sent, false);
        }
        HistoryRequest history = request.get();
        Terms terms = new Terms(
                caller.prefix(),
                name,
                settings.policyFor(history.model()),
                Map.of("upstream", upstream.name()),
                upstream.name(),
                settings.observe(),
                null);
        return shared.preparer()
                .prepare(sessions, history, terms)
                .thenComposeAsync(
                        prepared -> attempt(new Held(sent, plain.get(), history, terms, prepared)), shared.threads());
    }

    private CompletableFuture<UpstreamAnswer> attempt(Held request) {
        held = request;
        boolean rewritten = request.isRewritten();
        outcome = request.terms().observe()
                ? ProxyMetrics.Outcome.OBSERVED
                : rewritten ? ProxyMetrics.Outcome.COMPACTED : ProxyMetrics.Outcome.UNTOUCHED;
        SessionNames.header(request.prepared()).forEach(http::header);
        return send(rewritten ? request.prepared().body() : request.sent(), rewritten)
                .thenCompose(answer -> {
                    boolean mayRefuse =
                            answer.status() >= 400 || request.prepared().tokens() >= SMALLEST_WINDOW;
                    if (request.terms().observe() || !mayRefuse) {
                        return CompletableFuture.completedFuture(answer);
                    }
                    Opening opening = new Opening(answer.status(), isStream(answer));
                    return answer.peek(opening::add, LONGEST_HOLD)
                            .thenComposeAsync(seen -> judge(request, answer, opening), shared.threads());
                });
    }

    /** Each kind of refusal gets one more try. The client gets the refusal if the request cannot be changed. */
    private CompletableFuture<UpstreamAnswer> judge(Held request, UpstreamAnswer answer, Opening opening) {
        Optional<Overflow.Figures> overflow = opening.overflow();
        boolean roles = request.isRewritten() && opening.refusesRepeatedRoles();
        String cause = overflow.isPresent() ? "overflow" : roles ? "roles" : "thinking";
        if (!(overflow.isPresent() || roles || opening.refusesThinking()) || !retriedFor.add(cause)) {
            return CompletableFuture.completedFuture(answer);
        }
        Preparer preparer = shared.preparer();
        Terms terms = request.terms();
        return overflow.map(
                        said -> preparer.afterOverflow(sessions, request.request(), terms, request.prepared(), said))
                .orElseGet(() -> roles
                        ? preparer.withAlternatingRoles(sessions, request.request(), terms)
                        : preparer.withoutThinking(sessions, request.request(), terms))
                .thenComposeAsync(
                        other -> {
                            if (Arrays.equals(other.body(), request.prepared().body())) {
                                return CompletableFuture.completedFuture(answer);
                            }
                            metrics.retry(cause);
                            answer.close();
                            return attempt(request.with(other));
                        },
                        shared.threads());
    }

    private CompletableFuture<UpstreamAnswer> send(byte[] body, boolean rewritten) {
        if (client.hasLeft()) {
            throw new CancellationException();
        }
        HttpRequest.BodyPublisher publisher = body.length == 0
                ? HttpRequest.BodyPublishers.noBody()
                : ForwardedBody.of(body, held == null ? ticket::releaseBytes : () -> {});
        UpstreamAnswer answer = new UpstreamAnswer(
                shared.http(),
                upstream.request(http, target, shared.isToken(), publisher, rewritten),
                upstream.settings().timeout(),
                shared.relays());
        current = answer;
        if (client.hasLeft()) {
            answer.close();
        }
        return answer.begun()
                .handleAsync(
                        (head, failure) -> {
                            if (failure == null) {
                                return answer;
                            }
                            Throwable cause = Futures.causeOf(failure);
                            throw cause instanceof TimeoutException
                                    ? ProxyError.UPSTREAM_TIMEOUT.because(
                                            "the upstream was silent for upstreams." + upstream.name() + ".timeout")
                                    : ProxyError.UPSTREAM_ERROR.because(unreachable(cause));
                        },
                        shared.relays());
    }

    private String unreachable(Throwable cause) {
        return "the upstream %s did not answer%s (%s)%s"
                .formatted(
                        Refusal.quoted(upstream.name()),
                        upstream.egress().via(upstream.settings().baseUrl()),
                        cause.getClass().getSimpleName(),
                        cause instanceof SSLException ? "; check base_url and ca_file" : "");
    }

    private CompletableFuture<Void> relay(UpstreamAnswer answer) {
        Prepared prepared = held != null && answer.status() / 100 == 2 ? held.prepared() : null;
        held = null;
        ticket.releaseBytes();
        metrics.request(target.format(), outcome, answer.status() / 100 + "xx");
        if (prepared != null) {
            metrics.tokens(prepared, outcome);
            if (target.label() != null) {
                shared.traffic()
                        .forwarded(
                                target.label(),
                                prepared.sessionId(),
                                prepared.originalTokens(),
                                ProxyMetrics.planned(prepared, outcome));
            }
        }
        Prepared.Target measured = prepared == null ? null : prepared.measured();
        UsageReader usage = measured == null ? null : UsageReader.of(isStream(answer));
        String label = target.label();
        String sessionId = prepared == null ? null : prepared.sessionId();
        Consumer<byte[]> watch = label == null || sessionId == null
                ? chunk -> {}
                : new RecallWatch(isStream(answer), () -> shared.traffic().recalls(label, sessionId));
        return new Relay(
                        answer,
                        client,
                        usage,
                        used -> report(Objects.requireNonNull(measured), used),
                        watch,
                        shared.relays())
                .run();
    }

    /** Never fails: without the report, the session only goes on with its own estimate. */
    private CompletableFuture<?> report(Prepared.Target measured, JsonNode usage) {
        return CompletableFuture.completedFuture(usage)
                .thenComposeAsync(used -> shared.preparer().report(sessions, measured, used), shared.threads())
                .orTimeout(LONGEST_REPORT.toMillis(), TimeUnit.MILLISECONDS)
                .exceptionally(failure -> {
                    LOG.debug("The usage of a call to {} was not recorded in time", upstream.name());
                    return null;
                });
    }

    private CompletableFuture<Void> fail(Throwable failure) {
        metrics.request(target.format(), outcome, client.hasLeft() ? "abandoned" : "failed");
        if (client.hasLeft()) {
            client.breakOff();
            return CompletableFuture.completedFuture(null);
        }
        return CompletableFuture.failedFuture(failure);
    }

    private void endUpstreamCall() {
        UpstreamAnswer answer = current;
        if (answer != null) {
            answer.close();
        }
    }

    private static boolean isStream(UpstreamAnswer answer) {
        return answer.headers()
                .firstValue("Content-Type")
                .map(type -> type.toLowerCase(Locale.ROOT).startsWith("text/event-stream"))
                .orElse(answer.status() < 300);
    }
}
