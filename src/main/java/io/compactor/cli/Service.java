package io.compactor.cli;

import io.compactor.Internal;
import io.compactor.cli.config.Role;
import io.compactor.client.Peers;
import io.compactor.concurrent.Futures;
import io.compactor.http.Health;
import io.compactor.http.HttpApi;
import io.compactor.http.HttpSettings;
import io.compactor.http.Route;
import io.compactor.http.TokenSettings;
import io.compactor.http.server.Extension;
import io.compactor.http.server.Keyring;
import io.compactor.http.server.TenantRates;
import io.compactor.provider.HttpClients;
import io.compactor.provider.Summarizers;
import io.compactor.proxy.Proxy;
import io.compactor.proxy.Traffic;
import io.compactor.records.cost.Account;
import io.compactor.session.Output;
import io.compactor.session.Sessions;
import io.compactor.topology.Cluster;
import io.compactor.topology.Pipeline;
import io.compactor.topology.PipelineSettings;
import io.compactor.topology.Topic;
import io.compactor.topology.TopicSettings;
import io.compactor.topology.metrics.AccountMetrics;
import io.compactor.worker.Worker;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The parts of one instance, wired together: the topology, the worker and HTTP, as far as its role has them. */
public final class Service implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Service.class);

    private final Configuration configuration;
    private final Observer observer;
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Deque<Runnable> closers = new ArrayDeque<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private CompletableFuture<Void> restored = CompletableFuture.completedFuture(null);
    private volatile @Nullable Pipeline pipeline;
    private volatile @Nullable Worker worker;
    private @Nullable InetSocketAddress address;

    /** Hears what requests through the proxy hold, and what is added to the sessions' accounts. */
    @Internal
    public interface Observer extends Traffic {
        Observer NONE = new Observer() {};

        @Override
        default void forwarded(String label, @Nullable String sessionId, long held, long planned) {}

        default void accounted(String sessionId, Account added) {}

        /** Routes of its own. */
        default List<Extension> extensions(Sessions sessions) {
            return List.of();
        }
    }

    private Service(Configuration configuration, Observer observer) {
        this.observer = observer;
        this.configuration = configuration;
    }

    /** Returns once the topics are checked and every part has been started; {@link #awaitReady} waits for them. */
    public static Service start(Configuration configuration) {
        return start(configuration, Observer.NONE);
    }

    @Internal
    public static Service start(Configuration configuration, Observer observer) {
        return start(configuration, configuration.http(), observer);
    }

    /** For a caller that uses {@link #sessions}. No other instance may share its topics. */
    public static Service startWithoutHttp(Configuration configuration) {
        return start(configuration, null, Observer.NONE);
    }

    private static Service start(Configuration configuration, @Nullable HttpSettings http, Observer observer) {
        Service service = new Service(configuration, observer);
        try {
            service.wire(http);
            return service;
        } catch (RuntimeException e) {
            service.close();
            throw worded(e);
        }
    }

    /** The parts report a secret that is missing, a port that is taken and a bad Kafka property in these ways. */
    private static RuntimeException worded(RuntimeException failure) {
        if (failure instanceof IllegalArgumentException) {
            return CommandFailure.badSetting(String.valueOf(failure.getMessage()));
        }
        if (failure instanceof UncheckedIOException || failure instanceof KafkaException) {
            return new CommandFailure(String.valueOf(failure.getMessage()), failure);
        }
        return failure;
    }

    private void wire(@Nullable HttpSettings given) {
        Role role = configuration.role();
        PipelineSettings settings = configuration.pipeline();
        Summarizers summarizers = role == Role.PROCESSOR
                ? null
                : new Summarizers(
                        configuration.summarizers(), configuration.tenants(), configuration.environment(), registry);
        HttpSettings http =
                given == null ? null : claimPort(given, settings.processor().advertisedHost());
        HttpClient tls = http != null && http.servesTls() && role != Role.WORKER
                ? HttpClients.betweenInstances(configuration.environment())
                : null;
        if (role != Role.WORKER) {
            closers.push(DataDirectory.lock(settings.processor().stateDir())::close);
        }
        String pass = prepareTopics(settings, role);

        if (summarizers != null) {
            Worker calls = newWorker(settings, summarizers);
            closers.push(calls::close);
            worker = calls;
        }
        Pipeline topology =
                role == Role.WORKER ? null : new Pipeline(settings, address, registry, this::fail, accounts());
        if (topology != null) {
            closers.push(topology::close);
            pipeline = topology;
            restored = topology.start();
        }
        if (worker != null) {
            worker.start();
        }
        if (http != null) {
            measureJvm();
            Sessions sessions = topology != null ? new Peers(topology.sessions(), tls, pass) : null;
            closers.push(HttpApi.start(
                    http,
                    settings.sessions().limits(),
                    sessions,
                    new Health(this::isLive, this::isReady),
                    registry,
                    configuration.environment(),
                    sessions != null ? gatewayRoutes(sessions, summarizers) : List.of(),
                    sessions != null ? extensions(sessions) : List.of(),
                    new TenantRates(configuration.tenants(), pass, registry, System::nanoTime))::close);
        }
    }

    private Consumer<Output.Accounted> accounts() {
        List<String> tenants = Stream.concat(
                        configuration.http().tokens().stream().map(TokenSettings::prefix),
                        configuration.tenants().prefixes().stream())
                .toList();
        return new AccountMetrics(registry, tenants)
                .andThen(output -> observer.accounted(output.sessionId(), output.added()));
    }

    private List<Extension> extensions(Sessions sessions) {
        Proxy proxy = new Proxy(
                configuration.upstreams(),
                configuration.sessions(),
                sessions,
                configuration.environment(),
                registry,
                observer);
        closers.push(proxy::close);
        return Stream.concat(Stream.of(proxy), observer.extensions(sessions).stream())
                .toList();
    }

    private List<Route> gatewayRoutes(Sessions sessions, @Nullable Summarizers summarizers) {
        GatewayRoutes gateway = new GatewayRoutes(configuration, sessions, summarizers, registry);
        closers.push(gateway::close);
        return gateway.routes();
    }

    /** The other instances learn the address when the topology starts, so it is settled first. */
    private HttpSettings claimPort(HttpSettings http, @Nullable String advertisedHost) {
        int port = http.port() == 0 ? Ports.free() : http.port();
        Ports.requireFree(http.bindHost(), port, "--port");
        String host = advertisedHost != null ? advertisedHost : Ports.reachableAs(http.bindHost());
        address = InetSocketAddress.createUnresolved(host, port);
        return http.withPort(port).alsoKnownAs(host);
    }

    /**
     * Workers alone need only their two topics, and no right to change them.
     *
     * @return the pass that processors show each other
     */
    private static String prepareTopics(PipelineSettings settings, Role role) {
        try (Cluster cluster = Cluster.connect(settings.kafka(), settings.topics())) {
            if (role == Role.WORKER) {
                return "";
            }
            if (settings.topics().create()) {
                List<String> changes = cluster.create(settings.topicSpecs());
                if (!changes.isEmpty()) {
                    LOG.info("Topics: {}", String.join(", ", changes));
                }
            } else {
                cluster.verify(settings.topicSpecs());
            }
            return HexFormat.of().formatHex(Keyring.hash(cluster.identity()));
        }
    }

    private Worker newWorker(PipelineSettings settings, Summarizers summarizers) {
        TopicSettings topics = settings.topics();
        Worker.Connection connection = new Worker.Connection(
                settings.kafka().clientProperties(),
                topics.workerGroup(),
                settings.processor().instanceId(),
                topics.name(Topic.REQUESTS),
                topics.name(Topic.RESULTS));
        return new Worker(
                connection,
                configuration.worker(),
                settings.sessions().limits(),
                summarizers,
                registry,
                failure -> fail(new CommandFailure("the worker failed: " + failure, failure)));
    }

    private void measureJvm() {
        JvmGcMetrics collections = new JvmGcMetrics();
        closers.addLast(collections::close);
        List.of(
                        collections,
                        new JvmMemoryMetrics(),
                        new JvmThreadMetrics(),
                        new ProcessorMetrics(),
                        new FileDescriptorMetrics(),
                        new UptimeMetrics())
                .forEach(binder -> binder.bindTo(registry));
    }

    private void fail(RuntimeException failure) {
        ended.completeExceptionally(failure);
    }

    private boolean isLive() {
        Pipeline topology = pipeline;
        return !ended.isCompletedExceptionally() && (topology == null || topology.isLive());
    }

    boolean isReady() {
        Pipeline topology = pipeline;
        Worker calls = worker;
        return !ended.isDone() && (topology == null || topology.isReady()) && (calls == null || calls.isRunning());
    }

    /** Waits until its partitions are restored or it is closed, and throws what stopped it, if something did. */
    public void awaitReady() {
        Futures.join(CompletableFuture.anyOf(ended, restored));
    }

    /** Waits until it is closed, or throws what stopped it. The caller must then close it. */
    public void awaitEnd() {
        Futures.join(ended);
    }

    /** Throws what has stopped it, if something has. */
    public void check() {
        if (ended.isDone()) {
            Futures.join(ended);
        }
    }

    public Sessions sessions() {
        return Objects.requireNonNull(pipeline, "a worker has no sessions").sessions();
    }

    /** Where its HTTP server is reached. */
    public URI url() {
        InetSocketAddress at = Objects.requireNonNull(address, "it was started without HTTP");
        String host = at.getHostString();
        String scheme = configuration.http().servesTls() ? "https://" : "http://";
        return URI.create(scheme + (host.contains(":") ? "[" + host + "]" : host) + ":" + at.getPort());
    }

    /** Removes its topics and consumer groups, and so all its sessions. Call it after {@link #close}. */
    public void deleteTopics() {
        deleteTopics(configuration);
    }

    @Internal
    public static void deleteTopics(Configuration configuration) {
        try (Cluster cluster = Cluster.connect(configuration.kafka(), configuration.topics())) {
            cluster.delete(configuration.pipeline().topicSpecs());
        }
    }

    /** Answers the requests under way, hands the partitions over, and then waits for the calls in flight. */
    @Override
    public synchronized void close() {
        ended.complete(null);
        for (Runnable closer = closers.poll(); closer != null; closer = closers.poll()) {
            closer.run();
        }
    }
}
