package io.compactor.resilience.fleet;

import static io.compactor.resilience.fleet.Patience.waitFor;

import io.compactor.resilience.verify.Conversation;
import io.compactor.testing.StandInModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.common.utils.Utils;

/** The processes of one installation on loopback, and the relays between them. */
public final class Fleet implements AutoCloseable {
    public static final int PARTITIONS = 6;
    private static final int PROCESSORS = 3;
    private static final int WORKERS = 2;
    /** An instance advertises the port that it listens on, so its peers' relay has that port on another address. */
    private static final String PEERS_HOST = "127.0.0.2";

    private static final String SETTINGS = """
            kafka: {bootstrap_servers: '127.0.0.1:%d', connect_timeout: 4m, config: {session.timeout.ms: %d}}
            topics: {partitions: %d}
            processor: {failover_timeout: %2$dms, rocksdb_memory_bytes: 33554432, advertised_host: %s}
            summarizers:
              default: {base_url: 'http://127.0.0.1:%d/v1', model: stand-in, timeout: 10s, retry_delay: 200ms,
                headers: {%s: %s}}
            """;
    private static final String PROXY = """
            policy: {context_window: %d, reserved_output_tokens: 500}
            upstreams: {model: {base_url: '%s'}}
            """;

    private final Path data;
    private final Path logs;
    private final String javaOption;
    private final Child broker;
    private final SlowModel model;
    private final StandInModel provider = new StandInModel();
    private final Relay toModel;
    private final ClusterView cluster;
    private final Api api = new Api();
    private final Queue<Relay> spareRelays = new ArrayDeque<>();
    private final Map<String, Relay> toBroker = new HashMap<>();
    private final Map<String, Relay> fromPeers = new HashMap<>();
    private final List<Child> all = new CopyOnWriteArrayList<>();
    private final List<Child> processors = new CopyOnWriteArrayList<>();
    private final List<Child> workers = new CopyOnWriteArrayList<>();

    /** Every JVM gets {@code javaOption}. */
    public Fleet(Path data, Path logs, long seed, String javaOption) {
        this.data = data;
        this.logs = logs;
        this.javaOption = javaOption;
        Map<Integer, Relay> listeners = new HashMap<>();
        while (listeners.size() < PROCESSORS + WORKERS) {
            int listener = Child.freePort();
            listeners.put(listener, new Relay(() -> listener));
        }
        spareRelays.addAll(listeners.values());
        int port = Child.freePort();
        broker = BrokerProcess.child(data, logs, port, javaOption, BrokerProcess.listeners(port, listeners));
        all.add(broker);
        model = new SlowModel(seed);
        toModel = new Relay(model::port);
        cluster = new ClusterView(client());
    }

    /** Starts three processors, which are proxies too, and two workers. */
    public void start(int failoverMillis) throws IOException {
        broker.start();
        String proxy = PROXY.formatted(Conversation.LIMIT + 500, provider.url());
        for (int n = 0; n < PROCESSORS; n++) {
            processors.add(add("processor-" + n, "processor", Child.JAR, failoverMillis, proxy));
        }
        // The processors create the topics.
        awaitReady(processors.get(0));
        for (int n = 0; n < WORKERS; n++) {
            workers.add(add("worker-" + n, "worker", Child.JAR, failoverMillis, ""));
        }
        awaitWhole();
    }

    /** Starts instances of a release, each of which is a processor and a worker. */
    public void startInstances(Path jar, int count) throws IOException {
        broker.start();
        for (int n = 0; n < count; n++) {
            Child instance = add("instance-" + n, "all", jar, 10_000, "");
            processors.add(instance);
            workers.add(instance);
        }
        awaitWhole();
    }

    /** Stops an instance, and starts another release with its name, its port and its state. */
    public Child replace(Child instance, Path jar) {
        instance.stop();
        Child next = serve(instance.name(), instance.port(), "all", jar);
        processors.set(processors.indexOf(instance), next);
        workers.set(workers.indexOf(instance), next);
        return next;
    }

    private Child add(String name, String role, Path jar, int failoverMillis, String more) throws IOException {
        int port = Child.freePort();
        toBroker.put(name, spareRelays.remove());
        fromPeers.put(name, new Relay(PEERS_HOST, port, () -> port));
        String settings = SETTINGS.formatted(
                toBroker.get(name).port(),
                failoverMillis,
                PARTITIONS,
                PEERS_HOST,
                toModel.port(),
                SlowModel.CALLER,
                name);
        Files.writeString(data.resolve(name + ".yaml"), settings + more);
        return serve(name, port, role, jar);
    }

    private Child serve(String name, int port, String role, Path jar) {
        List<String> command = Child.leanJava(
                256,
                javaOption,
                "-jar",
                jar.toString(),
                "serve",
                "--config=" + data.resolve(name + ".yaml"),
                "--role=" + role,
                "--instance-id=" + name,
                "--port=" + port,
                "--state-dir=" + data.resolve(name));
        Child child = new Child(name, port, logs, command, Map.of());
        all.add(child);
        return child.start();
    }

    public void remove(Child child) {
        processors.remove(child);
        workers.remove(child);
        child.stop();
    }

    public void wipe(Child processor) throws IOException {
        Utils.delete(data.resolve(processor.name()).toFile());
    }

    public Child broker() {
        return broker;
    }

    public SlowModel model() {
        return model;
    }

    /** The model that the agents call, through the proxy or a library. */
    public StandInModel provider() {
        return provider;
    }

    public ClusterView cluster() {
        return cluster;
    }

    public Relay toModel() {
        return toModel;
    }

    public Relay toBroker(Child process) {
        return toBroker.get(process.name());
    }

    public Relay fromPeers(Child processor) {
        return fromPeers.get(processor.name());
    }

    public List<Child> processors() {
        return List.copyOf(processors);
    }

    public List<Child> workers() {
        return List.copyOf(workers);
    }

    /** Of a processor that may well be down or frozen: callers have no load balancer to spare them. */
    public int anyPort(Random random) {
        List<Child> choice = processors();
        return choice.get(random.nextInt(choice.size())).port();
    }

    public Map<String, Object> client() {
        return BrokerProcess.client(broker);
    }

    /** Throws if a process has ended by itself. */
    public void check() {
        all.forEach(Child::check);
    }

    /** Waits until every process is ready and in its group. */
    public void awaitWhole() {
        awaitGroup(ClusterView.PROCESSORS, processors);
        awaitGroup(ClusterView.WORKERS, workers);
    }

    private void awaitGroup(String group, List<Child> members) {
        members.forEach(this::awaitReady);
        waitFor(group + " to be stable", this::check).until(() -> cluster.isStable(group, members.size()));
    }

    public void awaitReady(Child process) {
        waitFor(process.name() + " to be ready", this::check).until(() -> api.status(process.port(), "/readyz") == 200);
    }

    public boolean hasUncommittedOutput(Child processor) throws IOException, ExecutionException, InterruptedException {
        Path metadata = data.resolve(processor.name())
                .resolve(ClusterView.PROCESSORS)
                .resolve("kafka-streams-process-metadata");
        return cluster.hasOpenTransaction(
                Api.JSON.readTree(metadata.toFile()).get("processId").asText());
    }

    @Override
    public void close() throws IOException {
        all.forEach(Child::kill);
        cluster.close();
        model.close();
        provider.close();
        for (var relays : List.of(List.of(toModel), spareRelays, toBroker.values(), fromPeers.values())) {
            for (Relay relay : relays) {
                relay.close();
            }
        }
    }
}
