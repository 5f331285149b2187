package io.compactor.deploy;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.cli.Configuration;
import io.compactor.cli.Ports;
import io.compactor.testing.Needs;
import io.compactor.testing.Program;
import io.compactor.testing.StandInModel;
import io.compactor.testing.TestAuthority;
import io.compactor.testing.TestKafka;
import io.compactor.topology.Cluster;
import io.compactor.topology.LockedDownBroker;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** A processor and a worker, started from the archive with what the chart renders, on HTTPS, TLS, SCRAM and ACLs. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class RenderedPodsIT {
    private static final String VALUES = """
            port: %d
            kafka:
              bootstrapServers: "%s"
              config: {metadata.max.age.ms: 3000000}
              tls: {enabled: true, ca: {name: kafka, key: ca.crt}}
              sasl:
                mechanism: SCRAM-SHA-512
                jaasConfig: {name: kafka, key: processor}
                workerJaasConfig: {name: kafka, key: worker}
            tls: {secret: pods}
            ca: {name: pods, key: ca.crt}
            extraJars: {emptyDir: {}}
            auth:
              tokens: [{secret: {name: tokens, key: acme}, prefix: acme-}]
            config:
              http: {host: 127.0.0.1}
              topics: {create: false, partitions: 2}
              limits: {max_record_bytes: 1000000}
              summarizers:
                default: {base_url: "%s", model: stand-in}
            apiKeys:
              default: {name: model, key: key}
            env: {COMPACTOR_WORKER_QUEUE_BYTES: 20000000, COMPACTOR_KAFKA_CONNECT_TIMEOUT: 1m}
            secretRefs:
              COMPACTOR_LOG_LEVEL: {name: logging, key: level}
            """;

    private static final List<AutoCloseable> started = new ArrayList<>();
    private static LockedDownBroker broker;
    private static Map<String, String> secrets;
    private static StandInModel model;
    private static Helm.Manifests chart;
    private static Pod processor;
    private static Pod worker;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        Helm helm = new Helm(directory);
        Archive image = Archive.unpackInto(directory);
        broker = closedLater(new LockedDownBroker(directory));
        Configuration creator = broker.as("creator").with("erase_within", "7d");
        try (Cluster cluster = Cluster.connect(creator.kafka(), creator.topics())) {
            cluster.create(creator.pipeline().topicSpecs());
        }
        TestAuthority authority = new TestAuthority();
        TestAuthority.Identity pods = authority.issue("compactor.agents.svc", "127.0.0.1");
        secrets = Map.ofEntries(
                entry("pods/ca.crt", authority.pem()),
                entry("pods/tls.crt", pods.certificatePem()),
                entry("pods/tls.key", pods.keyPem()),
                entry("kafka/ca.crt", Files.readString(directory.resolve("ca.crt"))),
                entry("kafka/processor", broker.as("processor").kafka().config().get("sasl.jaas.config")),
                entry("kafka/worker", broker.as("worker").kafka().config().get("sasl.jaas.config")),
                entry("tokens/acme", "acme-token\n"),
                entry("model/key", "model-key"),
                entry("logging/level", "info"));
        model = closedLater(new StandInModel());
        // The pods share one host's ports, so each has a rendering of its own.
        chart = render(helm);
        processor = closedLater(
                new Pod(chart, "processor", secrets, image, directory.resolve("processor"), authority.newClient()));
        worker = closedLater(
                new Pod(render(helm), "worker", secrets, image, directory.resolve("worker"), authority.newClient()));
        processor.awaitReady();
        worker.awaitReady();
    }

    private static Helm.Manifests render(Helm helm) throws IOException {
        String servers = broker.as("creator").kafka().bootstrapServers();
        return helm.render(VALUES.formatted(Ports.free(), servers, model.url()));
    }

    private static <T extends AutoCloseable> T closedLater(T part) {
        started.add(0, part);
        return part;
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable part : started) {
            part.close();
        }
    }

    @Test
    void everyProbeAnswers() {
        for (String probe : List.of("startup", "liveness", "readiness")) {
            assertThat(processor.probe(probe)).as(probe).isEqualTo(200);
            assertThat(worker.probe(probe)).as(probe).isEqualTo(200);
        }
    }

    @Test
    void tokenAndKeyFromSecretsCarryASessionThroughTheWorker() throws Exception {
        String events =
                Files.readString(Path.of("examples", "coding-session.jsonl")).replace("tally-vat", "acme-1");

        assertThat(post("other-1", "{\"items\": []}").statusCode()).isEqualTo(403);
        for (String event : events.lines().toList()) {
            HttpResponse<String> answer = post("acme-1", event);
            assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
        }

        assertThat(model.awaitCalls(1).get(0).headers().getFirst("Authorization"))
                .isEqualTo("Bearer model-key");
        await().atMost(TestKafka.PATIENCE)
                .until(() -> !TestKafka.readAll(broker.operator(), "compaction-results")
                        .isEmpty());
    }

    @Test
    void processorIsAStaticMemberUnderItsPodsName() throws Exception {
        String group = "compactor";
        try (Admin admin = Admin.create(broker.operator())) {
            assertThat(admin.describeConsumerGroups(List.of(group))
                            .all()
                            .get()
                            .get(group)
                            .members())
                    .singleElement()
                    .satisfies(member ->
                            assertThat(member.groupInstanceId().orElseThrow()).startsWith("compactor-processor-0"));
        }
    }

    @Test
    void nothingIsWrittenOutsideTheVolumes() {
        assertThat(processor.directory().toFile().list())
                .containsExactlyInAnyOrder("config", "secrets", "extra-jars", "data", "native");
        assertThat(processor.directory().resolve("native")).isDirectoryContaining("glob:**/librocksdbjni*");
        assertThat(processor.directory().resolve("data")).isNotEmptyDirectory();
        assertThat(worker.directory().toFile().list()).containsExactlyInAnyOrder("config", "secrets", "extra-jars");
    }

    @Test
    void helmTestPassesWithTheTokenAndFailsWithAnotherOrAnotherCertificate() {
        JsonNode container = chart.get("Pod", "compactor-test").at("/spec/containers/0");
        List<Object> command =
                List.of(Needs.program("bash"), "-c", container.at("/command/2").asText());
        Map<String, String> variables = Pod.variables(container, "compactor-test", secrets);
        variables.put("PATH", Needs.program("openssl").getParent() + ":/bin");
        // In place of the Service.
        variables.put("API_HOST", processor.url().getHost());
        variables.put("API_PORT", Integer.toString(processor.url().getPort()));

        assertThat(Program.run(processor.directory(), variables, command).success())
                .hasLineCount(3);
        Map<String, String> misnamed = new HashMap<>(variables);
        misnamed.put("API_TLS_NAME", "another.agents.svc");
        assertThat(Program.run(processor.directory(), misnamed, command).out()).contains("no answer");
        variables.put("API_TOKEN", "another");
        assertThat(Program.run(processor.directory(), variables, command).exitCode())
                .isOne();
    }

    @Test
    void everyMetricAndLabelOfTheDashboardTheAlertsAndTheAutoscalerExists(@TempDir Path home) throws Exception {
        List<String> queries = Monitoring.allQueries();
        queries.add(new Helm(home)
                .render(Files.readString(Helm.PRODUCTION))
                .get("ScaledObject", "compactor-worker")
                .at("/spec/triggers/0/metadata/query")
                .asText());

        // The series of garbage collection come with the first pause, and those of HTTP with the first request.
        await().atMost(TestKafka.PATIENCE).untilAsserted(() -> {
            post("acme-2", "{\"items\": [{\"role\": \"user\", \"content\": \"" + "Hello. ".repeat(10_000) + "\"}]}");
            Scrape scrape = new Scrape(Stream.of(processor, worker)
                    .flatMap(pod -> pod.get("/metrics").body().lines())
                    .toList());
            assertThat(queries).flatMap(scrape::missingFor).isEmpty();
            assertThat(scrape.missingFor("sum by (hue) (compactor_events_total{outcome=\"odd\"}) / absent_total{}"))
                    .contains(
                            "compactor_events_total with hue=",
                            "compactor_events_total with outcome=\"odd\"",
                            "absent_total");
        });
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void bothStopOnSigtermAndLoggedOnlyJsonWithoutSecrets() {
        for (Pod pod : List.of(worker, processor)) {
            Program.Result result = pod.terminate();

            assertThat(result.exitCode()).as(result.err()).isIn(0, 143);
            assertThat(result.err()).contains("Ready").doesNotContain("acme-token", "model-key", "password");
            assertThat(result.err().lines()).allMatch(line -> line.startsWith("{"));
        }
    }

    private static HttpResponse<String> post(String session, String event) {
        HttpRequest request = HttpRequest.newBuilder(processor.url().resolve("/v1/sessions/" + session + "/events"))
                .header("Authorization", "Bearer acme-token")
                .POST(HttpRequest.BodyPublishers.ofString(event))
                .build();
        return processor.send(request);
    }
}
