package io.compactor.topology;

import static io.compactor.testing.TestKafka.PATIENCE;
import static org.awaitility.Awaitility.await;

import io.compactor.cli.Configuration;
import io.compactor.cli.EmbeddedBroker;
import io.compactor.cli.Ports;
import io.compactor.records.KafkaClients;
import io.compactor.testing.Program;
import io.compactor.testing.TestService;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialAlteration;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/**
 * An embedded broker as a hosted service runs one: TLS, SCRAM, an authorizer, and records of at most 1 MB. Its users
 * {@code processor} and {@code worker} have the ACLs of docs/kafka.md, and {@code creator} those for creating topics.
 */
public final class LockedDownBroker implements AutoCloseable {
    static final int LARGEST_RECORD = 1_000_000;

    private static final String PASSWORD = "test-password";

    private final Path directory;
    private final EmbeddedBroker broker;
    private final String operatorAddress = "127.0.0.1:" + Ports.free();

    /** The broker makes one by reflection. */
    public static final class SmallRecords implements CreateTopicPolicy {
        @Override
        public void validate(RequestMetadata topic) {
            if (Integer.parseInt(topic.configs().getOrDefault("max.message.bytes", "0")) > LARGEST_RECORD) {
                throw new PolicyViolationException("max.message.bytes is capped");
            }
        }

        @Override
        public void configure(Map<String, ?> settings) {}

        @Override
        public void close() {}
    }

    public LockedDownBroker(Path directory) throws Exception {
        this.directory = directory;
        makeCertificate();
        int port = Ports.free();
        String controller = "127.0.0.1:" + Ports.free();
        Map<String, String> settings = new HashMap<>();
        settings.put(
                "listeners",
                "CLIENT://127.0.0.1:%d,BROKER://%s,CONTROLLER://%s".formatted(port, operatorAddress, controller));
        settings.put("controller.quorum.voters", "1@" + controller);
        settings.put("listener.security.protocol.map", "CLIENT:SASL_SSL,BROKER:PLAINTEXT,CONTROLLER:PLAINTEXT");
        settings.put("sasl.enabled.mechanisms", "SCRAM-SHA-512");
        settings.put(
                "listener.name.client.scram-sha-512.sasl.jaas.config",
                "org.apache.kafka.common.security.scram.ScramLoginModule required;");
        settings.put("ssl.keystore.location", keystore());
        settings.put("ssl.keystore.type", "PKCS12");
        settings.put("ssl.keystore.password", PASSWORD);
        settings.put("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer");
        settings.put("super.users", "User:ANONYMOUS");
        settings.put("create.topic.policy.class.name", SmallRecords.class.getName());
        settings.put("message.max.bytes", String.valueOf(LARGEST_RECORD));
        // The delays that come on top of `erase_within`.
        settings.put("log.initial.task.delay.ms", "0");
        settings.put("log.retention.check.interval.ms", "200");
        settings.put("log.cleaner.backoff.ms", "200");
        settings.put("log.segment.delete.delay.ms", "0");
        broker = EmbeddedBroker.start(logs(), port, settings);
        addUsers();
    }

    Path logs() {
        return directory.resolve("broker");
    }

    private String keystore() {
        return directory.resolve("broker.p12").toString();
    }

    private void makeCertificate() {
        keytool("-genkeypair", "-keyalg", "EC", "-dname", "CN=test", "-ext", "san=ip:127.0.0.1");
        keytool("-exportcert", "-rfc", "-file", directory.resolve("ca.crt").toString());
    }

    private void keytool(String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString()));
        command.addAll(List.of(arguments));
        command.addAll(List.of("-alias", "broker", "-keystore", keystore(), "-storepass", PASSWORD));
        Program.start(Map.of(), command.toArray()).succeeded();
    }

    private void addUsers() throws Exception {
        List<AclBinding> acls = new ArrayList<>(
                grant("creator", "Topic", "co*, rejected-events", "Create, Describe, DescribeConfigs, AlterConfigs"));
        for (String row : Files.readAllLines(Path.of("docs", "kafka.md"))) {
            if (row.matches("\\| (processor|worker) \\|.*")) {
                String[] cells = row.replace("`", "").split("\\s*\\|\\s*", -1);
                acls.addAll(grant(cells[1], cells[2], cells[3], cells[4]));
            }
        }
        var scram = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096);
        try (Admin admin = Admin.create(operator())) {
            admin.alterUserScramCredentials(Stream.of("creator", "processor", "worker")
                            .<UserScramCredentialAlteration>map(
                                    user -> new UserScramCredentialUpsertion(user, scram, PASSWORD))
                            .toList())
                    .all()
                    .get();
            admin.createAcls(acls).all().get();
            await().atMost(PATIENCE)
                    .until(() -> admin.describeAcls(AclBindingFilter.ANY)
                                    .values()
                                    .get()
                                    .size()
                            == acls.size());
        }
    }

    private static List<AclBinding> grant(String user, String resource, String names, String operations) {
        List<AclBinding> acls = new ArrayList<>();
        for (String name : names.split(", ", -1)) {
            PatternType pattern = name.endsWith("*") ? PatternType.PREFIXED : PatternType.LITERAL;
            for (String operation : operations.split(", ", -1)) {
                acls.add(new AclBinding(
                        new ResourcePattern(
                                ResourceType.fromString(snakeCase(resource)), name.replace("*", ""), pattern),
                        new AccessControlEntry(
                                "User:" + user,
                                "*",
                                AclOperation.fromString(snakeCase(operation)),
                                AclPermissionType.ALLOW)));
            }
        }
        return acls;
    }

    private static String snakeCase(String name) {
        return name.replaceAll("(?<=.)(?=[A-Z])", "_");
    }

    /** The properties of a client that may do anything. */
    public Map<String, Object> operator() {
        return KafkaClients.properties(operatorAddress);
    }

    public Configuration as(String user) throws IOException {
        return as(user, PASSWORD);
    }

    /** Nothing is compressed, so that text can be found in the broker's files. */
    Configuration as(String user, String password) throws IOException {
        Path login = Files.writeString(
                Files.createTempFile(directory, user, ".jaas"),
                "org.apache.kafka.common.security.scram.ScramLoginModule required username=\"%s\" password=\"%s\";%n"
                        .formatted(user, password));
        String yaml = """
                erase_within: 8s
                limits: {max_record_bytes: %d}
                topics: {prefix: '', create: false}
                kafka:
                  bootstrap_servers: %s
                  config: {ssl.truststore.type: PEM, ssl.truststore.location: '%s', compression.type: none}
                  config_files: {sasl.jaas.config: '%s'}
                """.formatted(LARGEST_RECORD, broker.bootstrapServers(), directory.resolve("ca.crt"), login);
        return TestService.configure(
                yaml, Map.of("KAFKA_SECURITY_PROTOCOL", "SASL_SSL", "KAFKA_SASL_MECHANISM", "SCRAM-SHA-512"));
    }

    @Override
    public void close() {
        broker.close();
    }
}
