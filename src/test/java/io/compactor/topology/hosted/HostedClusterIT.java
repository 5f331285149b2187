package io.compactor.topology.hosted;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.compactor.cli.Configuration;
import io.compactor.cli.EmbeddedBroker;
import io.compactor.cli.Ports;
import io.compactor.cli.Service;
import io.compactor.testing.Program;
import io.compactor.testing.StandInModel;
import io.compactor.testing.StandInReply;
import io.compactor.testing.TestAuthority;
import io.compactor.testing.TestKafka;
import io.compactor.testing.TestService;
import io.compactor.topology.Cluster;
import io.compactor.topology.PipelineException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import javax.security.auth.callback.Callback;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;
import org.apache.kafka.common.security.oauthbearer.internals.secured.BasicOAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.internals.unsecured.OAuthBearerUnsecuredValidatorCallbackHandler;
import org.apache.kafka.server.policy.CreateTopicPolicy;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A broker with mutual TLS, PLAIN and OAUTHBEARER, which allows only the topic settings that MSK Serverless documents. */
class HostedClusterIT {
    private static final TestAuthority AUTHORITY = new TestAuthority();
    private static final String PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule required ";
    private static final String OAUTH = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required";

    private static final long EXPIRY = Instant.parse("2100-01-01T00:00:00Z").getEpochSecond();
    private static final String TOKEN = base64("{\"alg\":\"RS256\"}") + "."
            + base64("{\"sub\":\"app\",\"exp\":" + EXPIRY + "}") + "." + base64("signed");

    private static EmbeddedBroker broker;

    @TempDir
    Path files;

    /** The broker makes one by reflection. Its refusal names no setting. */
    public static final class Serverless implements CreateTopicPolicy {
        private static final Set<String> ALLOWED = Set.of(
                "cleanup.policy",
                "compression.type",
                "max.message.bytes",
                "message.timestamp.type",
                "retention.bytes",
                "retention.ms");

        @Override
        public void validate(RequestMetadata topic) {
            boolean allowed = ALLOWED.containsAll(topic.configs().keySet())
                    && Integer.parseInt(topic.configs().getOrDefault("max.message.bytes", "0")) <= 8 << 20;
            if (!allowed && !topic.topic().startsWith("__")) {
                throw new PolicyViolationException("not here");
            }
        }

        @Override
        public void configure(Map<String, ?> settings) {}

        @Override
        public void close() {}
    }

    /** The broker makes one by reflection. It knows the issuer's one token. */
    public static final class KnownToken extends OAuthBearerUnsecuredValidatorCallbackHandler {
        @Override
        public void handle(Callback[] callbacks) {
            for (Callback callback : callbacks) {
                if (callback instanceof OAuthBearerValidatorCallback check
                        && check.tokenValue().equals(TOKEN)) {
                    check.token(new BasicOAuthBearerToken(TOKEN, Set.of(), EXPIRY * 1000, "app", null));
                }
            }
        }
    }

    @BeforeAll
    static void start(@TempDir Path directory) throws IOException {
        TestAuthority.Identity identity = AUTHORITY.issue("127.0.0.1");
        Map<String, String> settings = new HashMap<>();
        settings.put("listener.security.protocol.map", "CLIENT:SASL_SSL,BROKER:PLAINTEXT,CONTROLLER:PLAINTEXT");
        settings.put("sasl.enabled.mechanisms", "PLAIN,OAUTHBEARER");
        settings.put("listener.name.client.plain.sasl.jaas.config", PLAIN + "user_app=\"right\";");
        settings.put(
                "listener.name.client.oauthbearer.sasl.jaas.config",
                OAUTH + " unsecuredLoginStringClaim_sub=\"broker\";");
        settings.put("listener.name.client.oauthbearer.sasl.server.callback.handler.class", KnownToken.class.getName());
        settings.put("listener.name.client.ssl.client.auth", "required");
        settings.put("ssl.keystore.type", "PEM");
        settings.put("ssl.keystore.certificate.chain", identity.certificatePem());
        settings.put("ssl.keystore.key", identity.keyPem());
        settings.put("ssl.truststore.type", "PEM");
        settings.put("ssl.truststore.certificates", AUTHORITY.pem());
        settings.put("create.topic.policy.class.name", Serverless.class.getName());
        broker = EmbeddedBroker.start(directory, Ports.free(), settings);
    }

    @AfterAll
    static void stop() {
        broker.close();
    }

    @Test
    void theServerlessExampleCompactsASessionWithTheLargestEvent() throws IOException {
        String example = new YAMLMapper()
                .readTree(Path.of("helm", "examples", "msk-serverless.yaml").toFile())
                .required("config")
                .toString();
        Configuration configuration = TestService.configure(
                        example, Map.of("KAFKA_BOOTSTRAP_SERVERS", broker.bootstrapServers()))
                .with("kafka", kafka(AUTHORITY, "right"));
        int largest = configuration.sessions().limits().maxEventBytes();

        try (TestService service = TestService.start(configuration)) {
            String path = "/v1/sessions/s/events?wait=settled";
            for (String text : new String[] {"Hello. ".repeat((largest - 200) / 7), "More. ".repeat(2_000)}) {
                service.ok(
                        "POST",
                        path,
                        "{\"items\": [{\"role\": \"user\", \"content\": \"Go on.\"}, {\"role\": \"assistant\", \"content\": \""
                                + text + "\"}]}");
            }

            assertThat(service.ok("POST", path, "{\"type\": \"compact\"}")
                            .at("/checkpoint/summarized_through")
                            .asInt())
                    .isPositive();
        }
    }

    @Test
    void eachRefusalOfTheTopicsNamesTheSettingToChange() throws IOException {
        Configuration defaults = configure(AUTHORITY, "right");
        String unmanaged = "[delete.retention.ms, max.compaction.lag.ms, min.compaction.lag.ms, segment.ms]";
        assertThatThrownBy(() -> Service.start(defaults))
                .hasMessageContaining("lower `limits.max_record_bytes` to 8388608")
                .hasMessageContaining("add " + unmanaged + " to `topics.unmanaged`");

        Configuration advised = defaults.with("limits.max_record_bytes", 8388608)
                .with("topics.unmanaged", new YAMLMapper().readTree(unmanaged));
        assertThatThrownBy(() -> Service.start(advised.with("topics.replication_factor", 3)))
                .hasMessageContaining("`topics.replication_factor`");
        for (int start = 0; start < 2; start++) {
            assertThatThrownBy(() -> Service.start(advised)).hasMessageContaining("lower `erase_within` to 2d");
        }
    }

    @Test
    void aRunningClientLogsInWithTheCertificateAndThenThePasswordThatItsFilesComeToHold() throws IOException {
        Configuration outdated = configure(new TestAuthority(), "wrong");
        assertThatThrownBy(() -> Cluster.connect(outdated.kafka(), outdated.topics()))
                .isInstanceOf(PipelineException.class)
                .hasMessageContaining("`ssl.truststore.*`");

        Admin client = Admin.create(outdated.kafka().clientProperties());
        try {
            assertThatThrownBy(() -> client.describeCluster().clusterId().get()).hasMessageContaining("SSL");
            kafka(AUTHORITY, "wrong");
            await().atMost(TestKafka.PATIENCE)
                    .untilAsserted(() -> assertThatThrownBy(
                                    () -> client.describeCluster().clusterId().get())
                            .hasMessageContaining("Invalid username or password"));
            kafka(AUTHORITY, "right");
            await().atMost(TestKafka.PATIENCE)
                    .ignoreExceptions()
                    .until(() -> client.describeCluster().clusterId().get() != null);
        } finally {
            client.close(Duration.ZERO);
        }
    }

    @Test
    void oauthNeedsOnlyItsUrlUnlessTheOperatorAllowsOthers() throws IOException {
        try (StandInModel issuer = new StandInModel()) {
            issuer.script(call -> StandInReply.raw(200, "{\"access_token\": \"" + TOKEN + "\"}"));
            Path config = files.resolve("compactor.yaml");
            new YAMLMapper().writeValue(config.toFile(), Map.of("kafka", kafka(AUTHORITY, "unused")));
            Map<String, String> oauth = new HashMap<>(Map.of(
                    "KAFKA_SASL_MECHANISM",
                    "OAUTHBEARER",
                    "KAFKA_SASL_JAAS_CONFIG",
                    OAUTH + " clientId=\"app\" clientSecret=\"secret\";",
                    "KAFKA_SASL_OAUTHBEARER_TOKEN_ENDPOINT_URL",
                    issuer.url()));

            assertThat(verify(config, oauth)).contains("conversation-events does not exist");
            assertThat(issuer.calls()).isNotEmpty();

            oauth.put(
                    "JAVA_TOOL_OPTIONS", "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=" + issuer.url() + "/other");
            assertThat(verify(config, oauth))
                    .containsPattern("compactor: .*org.apache.kafka.sasl.oauthbearer.allowed.urls");
        }
    }

    private static String verify(Path config, Map<String, String> environment) {
        try (Program program = Program.compactor(environment, "topics", "verify", "--config", config)) {
            return program.awaitExit().out();
        }
    }

    private static String base64(String json) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(json.getBytes(UTF_8));
    }

    private Configuration configure(TestAuthority authority, String password) throws IOException {
        return TestService.configure("", Map.of("KAFKA_BOOTSTRAP_SERVERS", broker.bootstrapServers()))
                .with("kafka", kafka(authority, password));
    }

    /** Writes the files of a client that belongs to {@code authority}, and returns the section that names them. */
    private Map<String, Object> kafka(TestAuthority authority, String password) throws IOException {
        authority.issue("client.test").writeTo(files.resolve("crt"), files.resolve("key"));
        Files.writeString(files.resolve("ca"), authority.pem());
        Files.writeString(files.resolve("jaas"), PLAIN + "username=\"app\" password=\"" + password + "\";");
        return Map.of(
                "bootstrap_servers", broker.bootstrapServers(),
                "connect_timeout", "1m",
                "config",
                        Map.of(
                                "security.protocol", "SASL_SSL",
                                "sasl.mechanism", "PLAIN",
                                "ssl.keystore.type", "PEM",
                                "ssl.truststore.type", "PEM",
                                "ssl.truststore.location", files.resolve("ca").toString()),
                "config_files",
                        Map.of(
                                "sasl.jaas.config", files.resolve("jaas").toString(),
                                "ssl.keystore.certificate.chain",
                                        files.resolve("crt").toString(),
                                "ssl.keystore.key", files.resolve("key").toString()));
    }
}
