package io.compactor.topology;

import io.compactor.Internal;
import io.compactor.records.Durations;
import io.compactor.topology.hosted.BrokerDiagnosis;
import io.compactor.topology.hosted.Credentials;
import io.compactor.topology.hosted.TopicRefusal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.DeleteConsumerGroupsOptions;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.utils.Utils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates, checks and deletes an installation's topics. Every failure is a {@link PipelineException}. */
public final class Cluster implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Cluster.class);
    /** How long brokers may take to learn of a topic that another instance has just created. */
    private static final Duration PROPAGATION = Duration.ofSeconds(10);

    /** Kafka's default, which is assumed where the brokers fix the setting and hide it. */
    private static final String USUAL_TOMBSTONE_MILLIS =
            String.valueOf(Duration.ofDays(1).toMillis());

    private final Admin admin;
    private final KafkaSettings kafka;
    private final TopicSettings topics;

    private record Found(TopicSpec spec, int partitions, Config config, Map<String, String> managed) {
        String valueOf(String key) {
            ConfigEntry entry = config.get(key);
            // Some hosted services hide the settings that they fix.
            if (entry != null && entry.value() != null) {
                return entry.value();
            }
            return managed.getOrDefault(key, key.equals(TopicSpec.TOMBSTONES) ? USUAL_TOMBSTONE_MILLIS : "");
        }
    }

    private Cluster(Admin admin, KafkaSettings kafka, TopicSettings topics) {
        this.admin = admin;
        this.kafka = kafka;
        this.topics = topics;
    }

    /** Returns once a broker has answered. */
    public static Cluster connect(KafkaSettings kafka, TopicSettings topics) {
        Credentials.allowOAuthSources(kafka.config());
        Map<String, Object> properties = kafka.clientProperties();
        properties.putIfAbsent("client.id", topics.applicationId() + "-admin");
        Admin admin;
        try {
            admin = Admin.create(properties);
        } catch (KafkaException | IllegalArgumentException e) {
            throw new PipelineException("cannot use the Kafka settings: " + describeBadSettings(e, kafka), e);
        }
        Cluster cluster = new Cluster(admin, kafka, topics);
        try {
            cluster.requireAnswer();
            return cluster;
        } catch (PipelineException e) {
            cluster.close();
            throw e;
        }
    }

    /** Returns once a broker has answered, and fails with the cause after {@code kafka.connect_timeout}. */
    @Internal
    public void requireAnswer() {
        var unused = clusterId();
    }

    private int patienceMillis() {
        return (int) Math.min(Integer.MAX_VALUE, kafka.connectTimeout().toMillis());
    }

    private String clusterId() {
        try {
            return get(admin.describeCluster(new DescribeClusterOptions().timeoutMs(patienceMillis()))
                    .clusterId());
        } catch (KafkaException e) {
            throw new PipelineException(describeNoAnswer(e, kafka), e);
        }
    }

    /** Random ids that all instances of an installation see alike, and that only those who may use its topics can learn. */
    @Internal
    public String identity() {
        String name = topics.name(Topic.COMMANDS);
        try {
            return clusterId()
                    + get(Objects.requireNonNull(admin.describeTopics(List.of(name))
                                    .topicNameValues()
                                    .get(name)))
                            .topicId();
        } catch (KafkaException e) {
            throw new PipelineException("cannot describe the topic " + name + ": " + e.getMessage(), e);
        }
    }

    private static String describeBadSettings(RuntimeException failure, KafkaSettings kafka) {
        Throwable root = PipelineException.rootOf(failure);
        // The JAAS parser quotes the word at which it stopped, which may be the password.
        if (Arrays.stream(root.getStackTrace())
                .anyMatch(frame -> frame.getClassName().endsWith("JaasConfig"))) {
            return "`sasl.jaas.config` is malformed";
        }
        String message = String.valueOf(root.getMessage());
        if (root instanceof ClassNotFoundException
                || root instanceof NoClassDefFoundError
                || message.matches("(?s).*(No LoginModule found|Class \\S+ could not be found).*")) {
            return "a class is missing (" + message
                    + "); put its jars in the folder `extra-jars` beside the launcher, or in that of COMPACTOR_EXTRA_JARS";
        }
        return root.getClass().getName().startsWith("java.nio.file")
                ? "cannot read " + root.getMessage()
                : message + " (brokers: " + kafka.bootstrapServers() + ")";
    }

    private static String describeNoAnswer(KafkaException failure, KafkaSettings kafka) {
        if (failure instanceof TimeoutException) {
            return "no Kafka broker answered at %s within %s: %s"
                    .formatted(
                            kafka.bootstrapServers(),
                            Durations.format(kafka.connectTimeout()),
                            BrokerDiagnosis.causeAt(Objects.requireNonNull(kafka.bootstrapServers())));
        }
        String advice = failure instanceof SslAuthenticationException
                ? "; check `ssl.truststore.*` and `ssl.keystore.*`"
                : failure instanceof AuthenticationException ? "; check `sasl.mechanism` and `sasl.jaas.config`" : "";
        return "%s Kafka at %s: %s%s"
                .formatted(
                        failure instanceof AuthenticationException ? "cannot authenticate with" : "cannot use",
                        kafka.bootstrapServers(),
                        PipelineException.rootOf(failure).getMessage(),
                        advice);
    }

    /**
     * Creates the topics that are missing, corrects the settings of the others where it may, and then verifies them.
     *
     * @return what it changed, a line each
     */
    public List<String> create(List<TopicSpec> specs) {
        Map<String, Found> found = describe(specs);
        refuse(found.values().stream()
                .flatMap(topic -> wrongPartitions(topic).stream())
                .sorted()
                .toList());
        List<TopicSpec> missing =
                specs.stream().filter(spec -> !found.containsKey(spec.name())).toList();
        List<String> changes = createMissing(missing);
        List<String> problems = new ArrayList<>();
        for (Found topic : found.values()) {
            problems.addAll(correct(topic, changes) ? wrongUnmanaged(topic) : wrongSettings(topic));
        }
        refuse(problems);
        awaitVisible(missing);
        warnOfErasure();
        return changes;
    }

    /** Changes nothing. */
    public void verify(List<TopicSpec> specs) {
        refuse(problemsOf(specs));
        warnOfErasure();
    }

    private void warnOfErasure() {
        if (topics.unmanaged().stream().anyMatch(key -> !key.equals(TopicSpec.TOMBSTONES))) {
            LOG.warn(
                    "With topics.unmanaged, the brokers decide when deleted text leaves the topics, and it may outlast erase_within");
        }
    }

    private List<String> problemsOf(List<TopicSpec> specs) {
        Map<String, Found> found = describe(specs);
        List<String> problems = new ArrayList<>();
        for (TopicSpec spec : specs) {
            Found topic = found.get(spec.name());
            if (topic == null) {
                problems.add(spec.name() + " does not exist");
            } else {
                wrongPartitions(topic).ifPresent(problems::add);
                problems.addAll(wrongSettings(topic));
            }
        }
        return problems;
    }

    /** Removes the topics and the consumer groups of an installation that has stopped. */
    public void delete(List<TopicSpec> specs) {
        List<KafkaFuture<Void>> deletions = new ArrayList<>(
                admin.deleteTopics(specs.stream().map(TopicSpec::name).toList())
                        .topicNameValues()
                        .values());
        deletions.addAll(admin.deleteConsumerGroups(
                        List.of(topics.applicationId(), topics.workerGroup()),
                        new DeleteConsumerGroupsOptions().timeoutMs(patienceMillis()))
                .deletedGroups()
                .values());
        for (KafkaFuture<Void> deletion : deletions) {
            try {
                get(deletion);
            } catch (UnknownTopicOrPartitionException | GroupIdNotFoundException e) {
                LOG.debug("Nothing to delete: {}", e.getMessage());
            } catch (KafkaException e) {
                LOG.warn("Cannot remove a topic or group named {}*: {}", topics.prefix(), e.getMessage());
            }
        }
    }

    private Map<String, Found> describe(List<TopicSpec> specs) {
        Map<String, KafkaFuture<TopicDescription>> descriptions = admin.describeTopics(
                        specs.stream().map(TopicSpec::name).toList())
                .topicNameValues();
        Map<ConfigResource, KafkaFuture<Config>> configs = admin.describeConfigs(
                        specs.stream().map(Cluster::resource).toList())
                .values();
        Map<String, Found> found = new LinkedHashMap<>();
        for (TopicSpec spec : specs) {
            try {
                int partitions = get(Objects.requireNonNull(descriptions.get(spec.name())))
                        .partitions()
                        .size();
                Config config = get(Objects.requireNonNull(configs.get(resource(spec))));
                found.put(spec.name(), new Found(spec, partitions, config, spec.managed(topics)));
            } catch (UnknownTopicOrPartitionException e) {
                LOG.debug("The topic {} does not exist", spec.name());
            } catch (AuthorizationException e) {
                throw new PipelineException("the Kafka user needs Describe and DescribeConfigs on " + spec.name(), e);
            } catch (KafkaException e) {
                throw new PipelineException("cannot describe the topic " + spec.name() + ": " + e.getMessage(), e);
            }
        }
        return found;
    }

    private List<String> createMissing(List<TopicSpec> missing) {
        List<NewTopic> requests = missing.stream()
                .map(spec -> newTopic(spec, spec.managed(topics)))
                .toList();
        List<String> created = new ArrayList<>();
        Map<String, KafkaFuture<Void>> outcomes = admin.createTopics(requests).values();
        for (TopicSpec spec : missing) {
            try {
                get(Objects.requireNonNull(outcomes.get(spec.name())));
                created.add("created " + spec.name());
            } catch (TopicExistsException e) {
                LOG.debug("Another instance created {}", spec.name());
            } catch (KafkaException e) {
                throw new PipelineException(
                        "cannot create the topic " + spec.name() + ": " + e.getMessage() + advice(e, spec, missing), e);
            }
        }
        return created;
    }

    private NewTopic newTopic(TopicSpec spec, Map<String, String> settings) {
        Optional<Short> replicas =
                Optional.ofNullable(topics.replicationFactor()).map(Integer::shortValue);
        return new NewTopic(spec.name(), Optional.of(spec.partitions()), replicas).configs(settings);
    }

    private String advice(KafkaException failure, TopicSpec refused, List<TopicSpec> all) {
        if (failure instanceof AuthorizationException) {
            return "; `compactor topics` prints what to create";
        }
        if (failure instanceof RetriableException) {
            return "";
        }
        return new TopicRefusal(settings -> wouldCreate(newTopic(refused, settings)))
                        .remedies(all.stream()
                                .<Map<String, String>>map(spec -> spec.managed(topics))
                                .toList())
                        .stream()
                        .map(remedy -> "; " + remedy)
                        .collect(Collectors.joining());
    }

    private boolean wouldCreate(NewTopic topic) {
        try {
            get(admin.createTopics(List.of(topic), new CreateTopicsOptions().validateOnly(true))
                    .all());
            return true;
        } catch (KafkaException e) {
            return false;
        }
    }

    /** Corrects a topic's settings, and returns whether it has the wanted ones afterwards. */
    private boolean correct(Found topic, List<String> changes) {
        List<ConfigEntry> differing = topic.managed().entrySet().stream()
                .filter(wanted -> !wanted.getValue().equals(topic.valueOf(wanted.getKey())))
                .map(wanted -> new ConfigEntry(wanted.getKey(), wanted.getValue()))
                .toList();
        if (differing.isEmpty()) {
            return true;
        }
        List<AlterConfigOp> operations = differing.stream()
                .map(entry -> new AlterConfigOp(entry, AlterConfigOp.OpType.SET))
                .toList();
        try {
            get(admin.incrementalAlterConfigs(Map.of(resource(topic.spec()), operations))
                    .all());
        } catch (KafkaException e) {
            LOG.debug("Cannot configure {}: {}", topic.spec().name(), e.getMessage());
            return false;
        }
        differing.forEach(entry -> changes.add("set %s of %s from %s to %s"
                .formatted(entry.name(), topic.spec().name(), topic.valueOf(entry.name()), entry.value())));
        return true;
    }

    /** Kafka Streams stops for good if a broker does not know its source topics yet. */
    private void awaitVisible(List<TopicSpec> created) {
        long deadline = System.nanoTime() + PROPAGATION.toNanos();
        while (describe(created).size() < created.size() && System.nanoTime() - deadline < 0) {
            Utils.sleep(20);
        }
        refuse(problemsOf(created));
    }

    private static Optional<String> wrongPartitions(Found topic) {
        TopicSpec spec = topic.spec();
        return spec.fixedPartitions() && topic.partitions() != spec.partitions()
                ? Optional.of("%s has %d partitions but `topics.partitions` is %d, and that count must never change"
                        .formatted(spec.name(), topic.partitions(), spec.partitions()))
                : Optional.empty();
    }

    private static List<String> wrongSettings(Found topic) {
        return Stream.concat(
                        problemsWith(topic, topic.managed().keySet().stream()).stream(), wrongUnmanaged(topic).stream())
                .toList();
    }

    /** The other unmanaged settings only delay erasure, but a tombstone that goes too early revives what was deleted. */
    private static List<String> wrongUnmanaged(Found topic) {
        return problemsWith(
                topic,
                Stream.of(TopicSpec.TOMBSTONES)
                        .filter(key -> topic.spec().config().containsKey(key)
                                && !topic.managed().containsKey(key)));
    }

    private static List<String> problemsWith(Found topic, Stream<String> keys) {
        return keys.map(key -> topic.spec().problemWith(key, topic.valueOf(key)))
                .filter(Objects::nonNull)
                .toList();
    }

    private static void refuse(List<String> problems) {
        if (!problems.isEmpty()) {
            throw new PipelineException(
                    "the topics are not as `compactor topics` prints them: " + String.join("; ", problems));
        }
    }

    private static ConfigResource resource(TopicSpec spec) {
        return new ConfigResource(ConfigResource.Type.TOPIC, spec.name());
    }

    private static <T> T get(KafkaFuture<T> future) {
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof KafkaException kafka ? kafka : new KafkaException(e.getCause());
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        }
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }
}
