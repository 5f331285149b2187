package io.compactor.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.compactor.http.server.Admission;
import io.compactor.http.server.ApiError;
import io.compactor.http.server.Gate;
import io.compactor.http.server.Reply;
import io.compactor.http.server.RequestBody;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Handler;
import io.javalin.http.HandlerType;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/** Puts routes on the server. All but the probes, the metrics and the static files go through the {@link Gate}. */
record Routes(RoutesConfig router, Gate gate, Executor threads) {
    private static final Map<String, String> PROMETHEUS_TEXT =
            Map.of("Content-Type", "text/plain; version=0.0.4; charset=utf-8");

    void addProbes(Health health, Admission admission, PrometheusMeterRegistry registry) {
        addProbe("/healthz", health.live(), "the instance has failed");
        addProbe(
                "/readyz", () -> !admission.isStopping() && health.ready().getAsBoolean(), "the instance is not ready");
        add(
                HandlerType.GET,
                "/metrics",
                http -> new Reply(200, registry.scrape().getBytes(UTF_8), PROMETHEUS_TEXT).writeTo(http.res()));
    }

    void addSessions(SessionApi api) {
        for (Endpoint endpoint : Endpoint.values()) {
            Gate.Work work = (http, caller, ticket) ->
                    api.serve(endpoint, http, caller, ticket).thenApply(Optional::of);
            add(
                    endpoint.method(),
                    endpoint.path(),
                    http -> gate.serve(
                            http,
                            endpoint.path(),
                            endpoint.writes(),
                            () -> http.header("Authorization"),
                            ApiError::reply,
                            work));
        }
    }

    void addInspector() {
        add(HandlerType.GET, "/", http -> Inspector.file(Inspector.PAGE).writeTo(http.res()));
        add(
                HandlerType.GET,
                "/inspector/<file>",
                http -> Inspector.file(http.pathParam("file")).writeTo(http.res()));
    }

    void add(Route route) {
        Gate.Work work = (http, caller, ticket) -> {
            http.attribute(Route.BODY_RELEASE, (Runnable) ticket::releaseBytes);
            return RequestBody.of(http)
                    .read(route.maxBodyBytes(), "the limit of this route", ticket)
                    .thenComposeAsync(body -> route.handler().handle(http, caller, body), threads)
                    .thenApply(written -> Optional.empty());
        };
        add(
                route.method(),
                route.path(),
                gate.guard(route.method(), route.path(), error -> error.reply(route.errorBody()), work));
    }

    private void addProbe(String path, BooleanSupplier passes, String otherwise) {
        Reply passed = Reply.ok(Map.of("status", "ok"));
        Reply failed = new ApiError(ApiError.Code.UNAVAILABLE, otherwise).reply();
        add(HandlerType.GET, path, http -> (passes.getAsBoolean() ? passed : failed).writeTo(http.res()));
    }

    /** Left to itself, Javalin answers HEAD with 200 and runs no handler. */
    private void add(HandlerType method, String path, Handler handler) {
        router.addHttpHandler(method, path, handler);
        if (method.equals(HandlerType.GET)) {
            router.addHttpHandler(HandlerType.HEAD, path, handler);
        }
    }
}
