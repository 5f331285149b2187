package io.compactor.http.server;

import io.compactor.Internal;
import io.compactor.client.ClusterSessions;
import io.compactor.concurrent.Futures;
import io.compactor.records.Refusal;
import io.compactor.session.Caller;
import io.compactor.session.SessionClient;
import io.compactor.session.Sessions;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What every guarded request goes through: authentication, scope, rate, admission, and at last its answer and its metrics. */
@Internal
public final class Gate {
    private static final Logger LOG = LoggerFactory.getLogger(Gate.class);
    /** A reply of up to this size is written without waiting for its client. */
    private static final int SOCKET_BUFFER_BYTES = 16 * 1024;

    /** Serves an admitted request. An empty reply means that the response is written already. */
    @FunctionalInterface
    public interface Work {
        CompletionStage<Optional<Reply>> start(Context http, Caller caller, Admission.Ticket ticket);
    }

    private final Keyring keyring;
    private final BrowserGuard browsers;
    private final TenantRates rates;
    private final Admission admission;
    private final HttpMetrics metrics;
    private final Executor threads;

    public Gate(
            Keyring keyring,
            BrowserGuard browsers,
            TenantRates rates,
            Admission admission,
            HttpMetrics metrics,
            Executor threads) {
        this.keyring = keyring;
        this.browsers = browsers;
        this.rates = rates;
        this.admission = admission;
        this.metrics = metrics;
        this.threads = threads;
    }

    public Handler guard(HandlerType method, String route, Function<ApiError, Reply> errors, Work work) {
        boolean writes = !method.equals(HandlerType.GET);
        return http -> serve(http, route, writes, () -> http.header("Authorization"), errors, work);
    }

    /** {@code authorization} gives the token as {@code Bearer …}, or throws {@link ApiError}. Only a server with tokens asks. */
    public void serve(
            Context http,
            String route,
            boolean writes,
            Supplier<@Nullable String> authorization,
            Function<ApiError, Reply> errors,
            Work work) {
        new Exchange(http, route, authorization, errors).serve(writes, work);
    }

    public boolean isToken(String secret) {
        return !keyring.isEmpty() && keyring.bearerOf(secret) != null;
    }

    private Caller authenticate(Context http, Supplier<@Nullable String> authorization) {
        if (!keyring.isEmpty()) {
            return keyring.authenticate(authorization.get());
        }
        browsers.check(http.header("Host"), http.header("Origin"), http.header("Sec-Fetch-Site"));
        return Caller.ANYONE;
    }

    /** One request, on one thread at a time. */
    private final class Exchange {
        private final long started = System.nanoTime();
        private final Context http;
        private final String route;
        private final Supplier<@Nullable String> authorization;
        private final Function<ApiError, Reply> errors;
        private Admission.@Nullable Ticket ticket;

        Exchange(
                Context http,
                String route,
                Supplier<@Nullable String> authorization,
                Function<ApiError, Reply> errors) {
            this.authorization = authorization;
            this.http = http;
            this.route = route;
            this.errors = errors;
        }

        void serve(boolean writes, Work work) {
            http.future(() -> {
                CompletableFuture<Optional<Reply>> outcome = begin(writes, work)
                        .exceptionally(failure -> Optional.of(errors.apply(explain(Futures.causeOf(failure)))));
                // Writing may block, so it must leave whichever other thread completes the work.
                return outcome.thenComposeAsync(this::write, outcome.isDone() ? Runnable::run : threads)
                        .whenComplete((written, failure) -> finish())
                        .thenCompose(written -> RequestBody.of(http).discardRest());
            });
        }

        private CompletableFuture<Optional<Reply>> begin(boolean writes, Work work) {
            return CompletableFuture.completedFuture(http)
                    .thenApply(request -> authenticate(request, authorization))
                    .thenCompose(caller -> {
                        if (writes && !caller.mayWrite()) {
                            throw new ApiError(ApiError.Code.FORBIDDEN, "the token may only read");
                        }
                        rates.count(caller, http.header(ClusterSessions.FORWARDED));
                        Admission.Ticket admitted = admission.admit(caller);
                        ticket = admitted;
                        return work.start(http, caller, admitted);
                    });
        }

        private ApiError explain(Throwable failure) {
            if (failure instanceof ApiError error) {
                return error;
            }
            if (failure instanceof Refusal refusal) {
                return ApiError.of(refusal);
            }
            if (failure instanceof Sessions.Unavailable) {
                return new ApiError(ApiError.Code.UNAVAILABLE, String.valueOf(failure.getMessage()));
            }
            if (failure instanceof SessionClient.OutcomeUnknown) {
                return ApiError.outcomeUnknown(String.valueOf(failure.getMessage()));
            }
            LOG.error("A request to {} failed", route, failure);
            return new ApiError(ApiError.Code.INTERNAL_ERROR, "the request failed; the service's log has the cause");
        }

        private CompletableFuture<Void> write(Optional<Reply> outcome) {
            try {
                if (outcome.isPresent() && !http.res().isCommitted()) {
                    Reply reply = outcome.get();
                    if (ticket != null && (reply.body().length > SOCKET_BUFFER_BYTES || reply.rest() != null)) {
                        if (reply.rest() == null) {
                            ticket.count(reply.body().length);
                        }
                        return ReplyWriter.start(http, reply, ticket);
                    }
                    reply.writeTo(http.res());
                }
            } catch (IOException e) {
                LOG.debug("A client of {} left before its answer", route);
            }
            return CompletableFuture.completedFuture(null);
        }

        private void finish() {
            if (ticket != null) {
                ticket.release();
            }
            metrics.answered(http.method().name(), route, http.statusCode(), System.nanoTime() - started);
        }
    }
}
