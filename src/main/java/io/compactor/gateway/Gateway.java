package io.compactor.gateway;

import static java.util.Objects.requireNonNullElse;

import io.compactor.Internal;
import io.compactor.client.ClusterSessions;
import io.compactor.concurrent.Daemons;
import io.compactor.gateway.wire.OpenAiError;
import io.compactor.gateway.wire.ResponsesRequest;
import io.compactor.provider.ApiKey;
import io.compactor.provider.Summarizers;
import io.compactor.records.CompactionResult;
import io.compactor.records.Limits;
import io.compactor.session.Caller;
import io.compactor.session.SessionClient;
import io.compactor.session.SessionSettings;
import io.compactor.session.Sessions;
import io.javalin.http.Context;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The handlers of the OpenAI-compatible routes. Thread-safe. */
public final class Gateway implements AutoCloseable {
    /** What a route returns when no step is left. */
    static final Runnable ANSWERED = () -> {};

    private final Sessions sessions;
    private final MeterRegistry registry;
    private final Limits limits;
    private final @Nullable CompactAhead ahead;
    private final CompactRoute compact;
    private final CreateRoute create;

    /** The server's bound on requests is the bound on these. */
    private final ExecutorService threads = Executors.newCachedThreadPool(new Daemons("gateway"));

    /**
     * Throws {@link IllegalArgumentException} if the upstream's key is missing.
     *
     * @param summarizers may throw {@link IllegalArgumentException} where this instance lacks their keys
     * @param hasTokens whether the server checks bearer tokens, which makes them ours
     */
    public Gateway(
            GatewaySettings settings,
            SessionSettings sessionSettings,
            Sessions sessions,
            Supplier<Summarizers> summarizers,
            boolean hasTokens,
            Map<String, String> environment,
            MeterRegistry registry) {
        this(settings, sessionSettings, sessions, summarizers, cost -> {}, hasTokens, environment, registry);
    }

    /** {@code costs} hears of each call to a summarizer, as a result without its text. It must not throw. */
    @Internal
    public Gateway(
            GatewaySettings settings,
            SessionSettings sessionSettings,
            Sessions sessions,
            Supplier<Summarizers> summarizers,
            Consumer<CompactionResult> costs,
            boolean hasTokens,
            Map<String, String> environment,
            MeterRegistry registry) {
        GatewayMetrics metrics = new GatewayMetrics(registry);
        URI baseUrl = settings.baseUrl();
        Upstream upstream = baseUrl == null
                ? null
                : new Upstream(baseUrl, settings, key(settings, environment), environment, hasTokens, metrics);
        this.sessions = sessions;
        this.registry = registry;
        limits = sessionSettings.limits();
        ahead = settings.compactAhead()
                ? new CompactAhead(sessionSettings, metrics, new Daemons("gateway-ahead"))
                : null;
        Compactor compactor = new Compactor(sessionSettings, summarizers, costs, ahead, metrics);
        SavedResponses saved = new SavedResponses(settings.retention(), limits);
        long threshold = requireNonNullElse(
                settings.compactThreshold(), sessionSettings.defaults().triggerTokens());
        compact = new CompactRoute(sessionSettings, threshold, settings.checkpointAsMessage(), compactor, saved);
        create = new CreateRoute(sessionSettings, threshold, settings.providerCompacts(), compactor, saved, upstream);
    }

    /** Serves {@code POST /v1/responses/compact}. */
    public CompletionStage<?> compact(Context http, Caller caller, byte[] body) {
        return serve(http, caller, body, () -> {}, compact::serve);
    }

    /** Serves {@code POST /v1/responses}. */
    public CompletionStage<?> create(Context http, Caller caller, byte[] body) {
        return create(http, caller, body, () -> {});
    }

    /** Likewise, and runs {@code release} once the request is forwarded and nothing of it is held. */
    @Internal
    public CompletionStage<?> create(Context http, Caller caller, byte[] body, Runnable release) {
        return serve(http, caller, body, release, create::serve);
    }

    /** OpenAI's error body, for what the server itself refuses. */
    public static byte[] errorBody(int status, String code, String message) {
        return new OpenAiError(status, code, null, message, false).body();
    }

    private CompletionStage<?> serve(
            Context http, Caller caller, byte[] body, Runnable release, Function<GatewayCall, Runnable> route) {
        Exchange client = new Exchange(http);
        SessionClient cluster =
                new ClusterSessions(sessions, registry, http.header("Authorization"), http.header("traceparent"));
        GatewaySessions access = new GatewaySessions(cluster, caller.prefix(), limits);
        // The task lives as long as the answer streams, so it must not capture the body itself.
        AtomicReference<byte[]> unread = new AtomicReference<>(body);
        Supplier<GatewayCall> call = () -> new GatewayCall(
                client, caller, access, new ResponsesRequest(unread.getAndSet(new byte[0]), limits), release);
        return CompletableFuture.runAsync(
                () -> answer(client, () -> route.apply(call.get()).run()), threads);
    }

    private static void answer(Exchange client, Runnable route) {
        try {
            try {
                route.run();
            } catch (OpenAiError error) {
                client.refuse(error);
            }
            client.finish();
        } catch (Exchange.ClientLeft left) {
            client.breakOff();
        } catch (RuntimeException bug) {
            if (client.hasBegun()) {
                client.breakOff();
            }
            throw bug;
        }
    }

    private static Supplier<String> key(GatewaySettings settings, Map<String, String> environment) {
        try {
            return ApiKey.source(settings.apiKeyEnv(), settings.apiKeyFile(), environment);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("gateway." + e.getMessage(), e);
        }
    }

    /** Ends the requests that are still under way. Call it after the server has stopped. */
    @Override
    public void close() {
        threads.shutdownNow();
        if (ahead != null) {
            ahead.close();
        }
    }
}
