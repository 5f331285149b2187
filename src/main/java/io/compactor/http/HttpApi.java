package io.compactor.http;

import io.compactor.Internal;
import io.compactor.http.server.Admission;
import io.compactor.http.server.BrowserGuard;
import io.compactor.http.server.Extension;
import io.compactor.http.server.Gate;
import io.compactor.http.server.HttpMetrics;
import io.compactor.http.server.Keyring;
import io.compactor.http.server.RequestThreads;
import io.compactor.http.server.ServerCertificate;
import io.compactor.http.server.ServerErrors;
import io.compactor.http.server.TenantRates;
import io.compactor.records.Limits;
import io.compactor.records.tenant.Tenants;
import io.compactor.session.Sessions;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.JavalinConfig;
import io.javalin.http.HttpResponseException;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running HTTP server. */
public final class HttpApi implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HttpApi.class);

    /** Threads only read, compute and write. A request that waits holds none. */
    private static final int MOST_THREADS = 128;
    /** Room for a session id and two names of 256 four-byte characters each, percent-encoded. */
    private static final int HEADER_BYTES = 32 * 1024;
    /** Longer than that of common load balancers, so that they close a connection first. */
    private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(75);

    private static final int ACCEPT_QUEUE = 1024;

    /** What is ambiguous in a file's path is plain text in a session id. */
    private static final UriCompliance ANY_SESSION_ID = UriCompliance.from(EnumSet.of(
            UriCompliance.Violation.AMBIGUOUS_PATH_SEGMENT,
            UriCompliance.Violation.AMBIGUOUS_PATH_SEPARATOR,
            UriCompliance.Violation.AMBIGUOUS_PATH_PARAMETER,
            UriCompliance.Violation.AMBIGUOUS_PATH_ENCODING,
            UriCompliance.Violation.SUSPICIOUS_PATH_CHARACTERS,
            UriCompliance.Violation.ILLEGAL_PATH_CHARACTERS));

    private final Javalin server;
    private final Admission admission;
    private final Duration grace;

    private HttpApi(Javalin server, Admission admission, Duration grace) {
        this.server = server;
        this.admission = admission;
        this.grace = grace;
    }

    /**
     * Starts listening. Throws {@link IllegalArgumentException} for a token or a certificate that cannot be used, and {@link
     * UncheckedIOException} for an address that cannot, each with a message for the operator.
     *
     * @param sessions null in a process that only runs workers, which serves the probes and the metrics
     * @param environment where {@code token_env} is looked up
     */
    public static HttpApi start(
            HttpSettings settings,
            Limits limits,
            @Nullable Sessions sessions,
            Health health,
            PrometheusMeterRegistry registry,
            Map<String, String> environment,
            List<Route> moreRoutes) {
        TenantRates unlimited = new TenantRates(Tenants.NONE, "", registry, System::nanoTime);
        return start(settings, limits, sessions, health, registry, environment, moreRoutes, List.of(), unlimited);
    }

    @Internal
    public static HttpApi start(
            HttpSettings settings,
            Limits limits,
            @Nullable Sessions sessions,
            Health health,
            PrometheusMeterRegistry registry,
            Map<String, String> environment,
            List<Route> moreRoutes,
            List<Extension> extensions,
            TenantRates rates) {
        ServerCertificate certificate = ServerCertificate.of(settings);
        boolean guarded = sessions != null || !moreRoutes.isEmpty() || !extensions.isEmpty();
        Keyring keyring = new Keyring(guarded ? settings.tokens() : List.of(), environment);
        QueuedThreadPool pool = new QueuedThreadPool(MOST_THREADS, 4);
        pool.setName("http");
        Admission admission = new Admission(settings, pool);
        HttpMetrics metrics = new HttpMetrics(registry, admission);
        RequestThreads threads = new RequestThreads(pool);
        Gate gate = new Gate(keyring, new BrowserGuard(settings.allowedHosts()), rates, admission, metrics, threads);
        Javalin server = Javalin.create(config -> {
            config.jetty.threadPool = pool;
            config.jetty.addConnector(
                    (jetty, http) -> listen(jetty, http, settings, certificate, guarded && keyring.isEmpty()));
            configure(config, new ServerErrors(metrics));
            Routes routes = new Routes(config.routes, gate, threads);
            routes.addProbes(health, admission, registry);
            if (sessions != null) {
                routes.addInspector();
                routes.addSessions(new SessionApi(sessions, limits, admission, registry, threads));
            }
            moreRoutes.forEach(routes::add);
            extensions.forEach(extension -> extension.mount(config, gate, admission, pool));
        });
        return new HttpApi(server.start(), admission, settings.shutdownGrace());
    }

    public int port() {
        return server.port();
    }

    /**
     * Turns new requests away, ends the waits, and gives events that are under way {@code shutdown_grace} to be
     * answered. Call it while the sessions can still be read.
     */
    @Override
    public void close() {
        try {
            admission.drain(grace);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            server.stop();
        }
    }

    private static void configure(JavalinConfig config, ServerErrors errors) {
        config.startup.showJavalinBanner = false;
        config.startup.showOldJavalinVersionWarning = false;
        config.startup.startupWatcherEnabled = false;
        config.http.compressionStrategy = CompressionStrategy.NONE;
        config.http.prefer405over404 = true;
        config.http.asyncTimeout = 0;
        config.routes.exception(HttpResponseException.class, errors::handle);
        config.routes.exception(Exception.class, errors::handle);
        config.jetty.modifyServer(jetty -> jetty.setErrorHandler(errors));
        config.jetty.modifyServletContextHandler(context -> {
            context.setErrorHandler(errors);
            context.getServletHandler().setDecodeAmbiguousURIs(true);
        });
    }

    /** Binds here, before Jetty starts, so that a busy port is one exception and no log of a failed start. */
    private static ServerConnector listen(
            Server jetty,
            HttpConfiguration http,
            HttpSettings settings,
            @Nullable ServerCertificate certificate,
            boolean open) {
        http.setUriCompliance(ANY_SESSION_ID);
        http.setRequestHeaderSize(HEADER_BYTES);
        // Jetty's cache of a connection's headers would otherwise take a token for one that differs only in case.
        http.setHeaderCacheCaseSensitive(true);
        if (certificate != null) {
            // Probes and Prometheus call a pod by its address, which no certificate names.
            http.addCustomizer(new SecureRequestCustomizer(false));
        }
        ServerConnector connector = new ServerConnector(jetty, certificate, new HttpConnectionFactory(http));
        connector.setHost(settings.bindHost());
        connector.setPort(settings.port());
        connector.setIdleTimeout(IDLE_TIMEOUT.toMillis());
        connector.setAcceptQueueSize(ACCEPT_QUEUE);
        try {
            boolean loopback = InetAddress.getByName(settings.bindHost()).isLoopbackAddress();
            connector.open();
            if (open && !loopback) {
                LOG.warn("http.tokens is empty: whoever reaches {} can use every session", settings.bindHost());
            }
            return connector;
        } catch (IOException e) {
            Throwable cause = e.getCause() == null ? e : e.getCause();
            throw new UncheckedIOException(
                    "cannot listen on " + settings.bindHost() + ":" + settings.port() + ": " + cause.getMessage(), e);
        }
    }
}
