package io.compactor.proxy;

import io.compactor.Internal;
import io.compactor.client.ClusterSessions;
import io.compactor.concurrent.Daemons;
import io.compactor.history.Preparer;
import io.compactor.http.server.Admission;
import io.compactor.http.server.ApiError;
import io.compactor.http.server.Extension;
import io.compactor.http.server.Gate;
import io.compactor.provider.Forwarding;
import io.compactor.provider.HttpClients;
import io.compactor.provider.net.Egress;
import io.compactor.proxy.delta.Turns;
import io.compactor.session.SessionSettings;
import io.compactor.session.Sessions;
import io.javalin.config.JavalinConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** Puts {@code /proxy/NAME/v1/…} and {@code /v1/prepare} on the server, and finds each request's token and upstream. */
@Internal
public final class Proxy implements Extension, AutoCloseable {
    private static final String TOKEN = "Compactor-Token";
    private static final String PATHS = "/proxy/*";
    private static final String ROUTE = "/proxy/{upstream}/v1/{path}";
    private static final List<HandlerType> METHODS = List.of(
            HandlerType.GET,
            HandlerType.HEAD,
            HandlerType.POST,
            HandlerType.PUT,
            HandlerType.PATCH,
            HandlerType.DELETE,
            HandlerType.OPTIONS,
            HandlerType.QUERY,
            HandlerType.TRACE);

    /** These threads move the bytes of all streams, and wait for nothing but a look-up in the DNS. */
    private static final int RELAY_THREADS = 8;

    /** An eighth of the heap holds the requests that cursors continue. */
    private static final int HEAP_PER_TURNS = 8;

    private final Map<String, Upstream> upstreams = new HashMap<>();
    private final SessionSettings sessionSettings;
    private final Sessions sessions;

    private final MeterRegistry registry;
    private final Traffic traffic;
    private final Egress egress;
    private final ExecutorService relays = Executors.newFixedThreadPool(RELAY_THREADS, new Daemons("proxy"));

    /** Throws {@link IllegalArgumentException} if an upstream's key is missing. */
    public Proxy(
            Map<String, UpstreamSettings> settings,
            SessionSettings sessionSettings,
            Sessions sessions,
            Map<String, String> environment,
            MeterRegistry registry,
            Traffic traffic) {
        this.traffic = traffic;
        this.egress = new Egress(environment);
        settings.forEach((name, upstream) -> upstreams.put(name, Upstream.of(name, upstream, environment)));
        this.sessionSettings = sessionSettings;
        this.sessions = sessions;

        this.registry = registry;
    }

    @Override
    public void mount(JavalinConfig server, Gate gate, Admission admission, Executor threads) {
        Preparer preparer = new Preparer(sessionSettings, threads, registry);
        PrepareRoute prepare = new PrepareRoute(
                preparer,
                new Turns(sessions, Runtime.getRuntime().maxMemory() / HEAP_PER_TURNS, System::nanoTime),
                admission,
                new ProxyMetrics(registry, ""),
                threads);
        server.routes.post(PrepareRoute.PATH, http -> {
            String token =
                    Optional.ofNullable(http.header(TOKEN)).map(Proxy::asBearer).orElse(http.header("Authorization"));
            gate.serve(
                    http,
                    PrepareRoute.PATH,
                    true,
                    () -> token,
                    ApiError::reply,
                    (same, caller, ticket) -> prepare.serve(http, caller, ticket, sessionsFor(http, token))
                            .thenApply(Optional::of));
        });
        // An HTTP client takes a while to load, which a service without upstreams is spared.
        ProxyCall.Shared shared = upstreams.isEmpty()
                ? null
                : new ProxyCall.Shared(
                        preparer,
                        traffic,
                        egress.configure(HttpClients.builder(Forwarding.CONNECT_TIMEOUT))
                                .executor(relays)
                                .build(),
                        gate::isToken,
                        threads,
                        relays);
        METHODS.forEach(method -> server.routes.addHttpHandler(method, PATHS, http -> serve(http, gate, shared)));
        server.jetty.modifyServletContextHandler(
                context -> context.addFilter(Proxy::refuseWebSocket, PATHS, EnumSet.of(DispatcherType.REQUEST))
                        .setAsyncSupported(true));
    }

    private void serve(Context http, Gate gate, ProxyCall.@Nullable Shared shared) {
        Target target = Target.of(http.req());
        Upstream upstream = upstreams.get(target.upstream());
        String token =
                tokenOf(http, gate, upstream == null || upstream.settings().hasKey());
        gate.serve(http, ROUTE, target.writes(), () -> required(token), target::reply, (same, caller, ticket) -> {
            if (upstream == null || shared == null) {
                throw new ApiError(
                        ApiError.Code.NOT_FOUND,
                        "the path must be /proxy/NAME/v1/…, where NAME is an entry of `upstreams`");
            }
            if (target.mayLeaveBaseUrl()) {
                throw new ApiError(ApiError.Code.BAD_REQUEST, "the path may not hold `..`, however it is encoded");
            }
            return new ProxyCall(
                            shared,
                            upstream,
                            target,
                            http,
                            ticket,
                            sessionsFor(http, token),
                            new ProxyMetrics(registry, upstream.name()))
                    .serve(caller)
                    .thenApply(written -> Optional.empty());
        });
    }

    /** Our token in the form that other instances take. A provider's key is never mistaken for one. */
    private static @Nullable String tokenOf(Context http, Gate gate, boolean mayBeApiKey) {
        return Optional.ofNullable(http.header(TOKEN))
                .or(() -> Forwarding.CREDENTIALS.stream()
                        .map(http::header)
                        .filter(key -> mayBeApiKey && key != null && gate.isToken(Forwarding.secretIn(key)))
                        .findFirst())
                .map(Proxy::asBearer)
                .orElse(null);
    }

    private static String asBearer(String token) {
        return "Bearer " + Forwarding.secretIn(token);
    }

    private static String required(@Nullable String token) {
        if (token == null) {
            throw new ApiError(
                    ApiError.Code.UNAUTHORIZED,
                    "send a token of this service in `" + TOKEN
                            + "`, or as the API key if the upstream has a key of its own");
        }
        return token;
    }

    private ClusterSessions sessionsFor(Context http, @Nullable String token) {
        return new ClusterSessions(sessions, registry, token, http.header("traceparent"));
    }

    /** Javalin would answer 404 before any handler runs, and Codex tries seven times after that, but once after 426. */
    private static void refuseWebSocket(ServletRequest request, ServletResponse response, FilterChain next)
            throws IOException, ServletException {
        HttpServletRequest http = (HttpServletRequest) request;
        if ("websocket".equalsIgnoreCase(http.getHeader("Upgrade"))) {
            Target.of(http)
                    .reply(ProxyError.UPGRADE_NOT_SUPPORTED.because(
                            "the proxy takes no WebSocket; send the request over HTTP"))
                    .writeTo((HttpServletResponse) response);
        } else {
            next.doFilter(request, response);
        }
    }

    /** Call it after the server has stopped. */
    @Override
    public void close() {
        relays.shutdown();
    }
}
