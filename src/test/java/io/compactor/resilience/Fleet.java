package io.compactor.resilience;

import static io.compactor.resilience.Patience.waitFor;
import static java.util.stream.Collectors.toMap;

import io.compactor.transcript.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;

/** The processes of one installation on loopback, and what the broker knows of them. */
final class Fleet implements AutoCloseable {
    static final int PARTITIONS = 6;
    private static final String PROCESSORS = "compactor";
    private static final String WORKERS = "compactor-workers";
    private static final String SETTINGS = """
            kafka: {bootstrap_servers: '127.0.0.1:%d', connect_timeout: 4m}
            topics: {partitions: %d}
            processor: {failover_timeout: 10s, rocksdb_memory_bytes: 33554432}
            summarizers:
              default: {base_url: 'http://127.0.0.1:%d/v1', model: stand-in, timeout: 10s, retry_delay: 200ms}
            """;

    private final Path data;
    private final Path logs;
    private final Child broker;
    private final Child model;
    private final Admin admin;
    private final Api api = new Api();
    private final List<Child> all = new CopyOnWriteArrayList<>();
    private final List<Child> processors = new CopyOnWriteArrayList<>();
    private final List<Child> workers = new ArrayList<>();

    Fleet(Path data, Path logs, long seed) {
        this.data = data;
        this.logs = logs;
        broker = BrokerProcess.child(data, logs);
        model = ModelProcess.child(seed, logs);
        all.addAll(List.of(broker, model));
        admin = Admin.create(client());
    }

    /** The first processor lists the classes that it loads, and all later JVMs map them from an archive. */
    void start() throws IOException {
        startBrokerAndModel();
        String classList = data.resolve("classes.list").toString();
        Child first = serve("processor", "-XX:DumpLoadedClassList=" + classList);
        waitFor("the topics", this::check).until(() -> api.status(first.port(), "/readyz") == 200);
        first.stop();
        List<String> dump = Child.leanJava(
                256, "-Xshare:dump", "-XX:SharedClassListFile=" + classList, archive(), "-cp", Child.JAR.toString());
        try (Child archiver = new Child("archiver", 0, logs, dump, Map.of())) {
            archiver.start().awaitExit();
        }
        IntStream.range(0, 3).forEach(n -> addProcessor());
        IntStream.range(0, 2).forEach(n -> addWorker());
        awaitWhole();
    }

    /** Starts two instances of a release, each of which is a processor and a worker. */
    void startInstances(Path jar) throws IOException {
        startBrokerAndModel();
        for (int n = 0; n < 2; n++) {
            Child instance = serve("instance-" + n, Child.freePort(), "all", "-Xshare:auto", jar);
            processors.add(instance);
            workers.add(instance);
        }
        awaitWhole();
    }

    /** Stops an instance, and starts another release with its name, its port and its state. */
    Child replace(Child instance, Path jar) {
        instance.stop();
        Child next = serve(instance.name(), instance.port(), "all", "-Xshare:auto", jar);
        processors.set(processors.indexOf(instance), next);
        workers.set(workers.indexOf(instance), next);
        return next;
    }

    private void startBrokerAndModel() throws IOException {
        Files.writeString(data.resolve("compactor.yaml"), SETTINGS.formatted(broker.port(), PARTITIONS, model.port()));
        broker.start();
        model.start();
    }

    private String archive() {
        return "-XX:SharedArchiveFile=" + data.resolve("classes.jsa");
    }

    private Child serve(String role, String option) {
        return serve(role + "-" + all.size(), Child.freePort(), role, option, Child.JAR);
    }

    private Child serve(String name, int port, String role, String option, Path jar) {
        List<String> command = Child.leanJava(
                256,
                option,
                "-jar",
                jar.toString(),
                "serve",
                "--config=" + data.resolve("compactor.yaml"),
                "--role=" + role,
                "--instance-id=" + name,
                "--port=" + port,
                "--state-dir=" + data.resolve(name));
        Child child = new Child(name, port, logs, command, Map.of());
        all.add(child);
        return child.start();
    }

    void addProcessor() {
        processors.add(serve("processor", archive()));
    }

    void addWorker() {
        workers.add(serve("worker", archive()));
    }

    void remove(Child child) {
        processors.remove(child);
        workers.remove(child);
        child.stop();
    }

    void wipe(Child processor) throws IOException {
        Utils.delete(data.resolve(processor.name()).toFile());
    }

    Child broker() {
        return broker;
    }

    Child model() {
        return model;
    }

    List<Child> processors() {
        return List.copyOf(processors);
    }

    List<Child> workers() {
        return List.copyOf(workers);
    }

    /** Of a processor that may well be down or frozen: callers have no load balancer to spare them. */
    int anyPort(Random random) {
        List<Child> choice = processors();
        return choice.get(random.nextInt(choice.size())).port();
    }

    Map<String, Object> client() {
        return BrokerProcess.client(broker);
    }

    /** Throws if a process has ended by itself. */
    void check() {
        all.forEach(Child::check);
    }

    /** Waits until every process is ready and in its group. */
    void awaitWhole() {
        waitFor("the model", this::check).until(() -> {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), model.port())) {
                return socket.isConnected();
            }
        });
        awaitGroup(PROCESSORS, processors);
        awaitGroup(WORKERS, workers);
    }

    private void awaitGroup(String group, List<Child> members) {
        for (Child member : members) {
            waitFor(member.name() + " to be ready", this::check)
                    .until(() -> api.status(member.port(), "/readyz") == 200);
        }
        waitFor(group + " to be stable", this::check).until(() -> {
            ConsumerGroupDescription found = describe(group);
            return found.groupState() == GroupState.STABLE && found.members().size() == members.size();
        });
    }

    /** Whether the brokers have dropped this processor from its group, and ended its transaction. */
    boolean isFenced(Child processor) throws IOException, ExecutionException, InterruptedException {
        return describe(PROCESSORS).members().stream()
                        .noneMatch(
                                member -> member.groupInstanceId().orElseThrow().startsWith(processor.name() + "-"))
                && !hasUncommittedOutput(processor);
    }

    boolean hasUncommittedOutput(Child processor) throws IOException, ExecutionException, InterruptedException {
        Path metadata = data.resolve(processor.name()).resolve(PROCESSORS).resolve("kafka-streams-process-metadata");
        String processId =
                Json.tree(Files.readAllBytes(metadata)).get("processId").asText();
        var open = new ListTransactionsOptions().filterStates(List.of(TransactionState.ONGOING));
        return admin.listTransactions(open).all().get().stream()
                .anyMatch(transaction -> transaction.transactionalId().contains(processId));
    }

    /** Becomes true once the workers have answered every request that is committed now. */
    Callable<Boolean> requestsAnswered() throws ExecutionException, InterruptedException {
        Map<TopicPartition, Long> ends = ends("compaction-requests", IsolationLevel.READ_COMMITTED);
        return () -> {
            var commits = admin.listConsumerGroupOffsets(WORKERS)
                    .partitionsToOffsetAndMetadata()
                    .get();
            return ends.entrySet().stream()
                    .allMatch(end -> end.getValue()
                            <= (commits.get(end.getKey()) == null
                                    ? 0
                                    : commits.get(end.getKey()).offset()));
        };
    }

    /** An open transaction hides from readers what others have committed behind it. */
    boolean hasNoOpenOutput() throws ExecutionException, InterruptedException {
        for (String topic : List.of("compactor-commands", "compaction-requests", "compacted-windows")) {
            if (!ends(topic, IsolationLevel.READ_COMMITTED).equals(ends(topic, IsolationLevel.READ_UNCOMMITTED))) {
                return false;
            }
        }
        return true;
    }

    private Map<TopicPartition, Long> ends(String topic, IsolationLevel level)
            throws ExecutionException, InterruptedException {
        Map<TopicPartition, OffsetSpec> latest = IntStream.range(0, PARTITIONS)
                .boxed()
                .collect(toMap(n -> new TopicPartition(topic, n), n -> OffsetSpec.latest()));
        return admin.listOffsets(latest, new ListOffsetsOptions(level)).all().get().entrySet().stream()
                .collect(toMap(Map.Entry::getKey, end -> end.getValue().offset()));
    }

    private ConsumerGroupDescription describe(String group) throws ExecutionException, InterruptedException {
        return admin.describeConsumerGroups(List.of(group)).all().get().get(group);
    }

    @Override
    public void close() {
        all.forEach(Child::kill);
        admin.close(Duration.ZERO);
    }
}
