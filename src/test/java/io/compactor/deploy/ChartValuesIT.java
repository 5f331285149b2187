package io.compactor.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.compactor.cli.Configuration;
import io.compactor.testing.Needs;
import io.compactor.testing.Program;
import io.compactor.testing.StandInModel;
import io.compactor.testing.StandInReply;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChartValuesIT {
    private static Helm helm;

    @BeforeAll
    static void findHelm(@TempDir Path home) {
        helm = new Helm(home);
    }

    @Test
    void lintPassesWithDefaultAndFullValues() {
        helm.run("lint", "--strict", Helm.CHART).success();
        helm.run("lint", "--strict", Helm.CHART, "-f", Helm.PRODUCTION).success();
    }

    @ParameterizedTest
    @CsvSource({
        "msk, AWS_MSK_IAM",
        "msk-serverless, AWS_MSK_IAM",
        "confluent-cloud, PLAIN",
        "strimzi, SCRAM-SHA-512",
        "redpanda, SCRAM-SHA-512"
    })
    void eachClustersExampleRendersSettingsThatTheServiceTakes(String example, String mechanism) throws IOException {
        ObjectNode settings =
                (ObjectNode) helm.render(Files.readString(Helm.PRODUCTION.resolveSibling(example + ".yaml")))
                        .config("worker");
        ObjectNode kafka = settings.withObjectProperty("kafka");
        // The files exist only in a pod.
        kafka.withObjectProperty("config").setAll((ObjectNode) kafka.remove("config_files"));

        assertThat(Configuration.of(settings, Map.of()).kafka().config())
                .containsEntry("security.protocol", "SASL_SSL")
                .containsEntry("sasl.mechanism", mechanism)
                .containsKey("sasl.jaas.config");
    }

    @Test
    void withoutTlsHelmTestSpeaksPlainHttp(@TempDir Path directory) throws IOException {
        String script = helm.render("{}")
                .get("Pod", "compactor-test")
                .at("/spec/containers/0/command/2")
                .asText();
        try (StandInModel api = new StandInModel()) {
            api.script(call -> StandInReply.raw(call.uri().getPath().equals("/readyz") ? 200 : 503, "{}"));
            Map<String, String> variables = Map.of(
                    "PATH",
                    "/usr/bin:/bin",
                    "API_HOST",
                    "127.0.0.1",
                    "API_PORT",
                    String.valueOf(URI.create(api.url()).getPort()));

            Program.Result result = Program.run(directory, variables, List.of(Needs.program("bash"), "-c", script));

            assertThat(result.out()).contains("/readyz: 200", "503, expected 200");
            assertThat(result.exitCode()).isOne();
        }
    }

    @Test
    void withTlsPrometheusChecksThePodsByTheServicesName() throws IOException {
        JsonNode endpoint = helm.render(Files.readString(Helm.PRODUCTION))
                .get("ServiceMonitor", "compactor-metrics")
                .at("/spec/endpoints/0");

        assertThat(endpoint.path("scheme").asText()).isEqualTo("https");
        assertThat(endpoint.at("/tlsConfig/serverName").asText()).isEqualTo("compactor.agents.svc");
        assertThat(endpoint.at("/tlsConfig/ca/secret/key").asText()).isEqualTo("ca.crt");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            auth: {generateToken: false}                                               | there is no token
            auth: {allowAnonymous: true, tokens: [{secret: {name: a, key: b}}]}        | contradicts auth.tokens
            {auth: {allowAnonymous: true}, service: {type: LoadBalancer}}              | outside the cluster
            {auth: {allowAnonymous: true}, ingress: {enabled: true}}                   | outside the cluster
            auth: {tokens: [{secret: {name: a, key: b}, prefx: acme/}]}                | prefx
            ingress: {enabled: true, host: a.example}                                  | ingress.tlsSecret
            kafka: {sasl: {mechanism: PLAIN, jaasConfig: {name: a, key: b}}}           | kafka.tls.enabled
            kafka: {sasl: {mechanism: SCRAM-SHA-512}}                                  | kafka.sasl.jaasConfig
            kafka: {sasl: {mechanism: AWS_MSK_IAM}}                                    | kafka.tls.enabled
            kafka: {tls: {ca: {name: a, key: b}}}                                      | kafka.tls.enabled
            kafka: {tls: {enabled: true, certificate: {name: a, key: b}}}              | kafka.tls.privateKey
            kafka: {config: {ssl.key.password: hunter2}}                               | KAFKA_SSL_KEY_PASSWORD
            config: {processor: {instance_id: same}}                                   | config.processor.instance_id
            config: {role: all}                                                        | config.role
            env: {COMPACTOR_HTTP_TOKENS: "[]"}                                         | COMPACTOR_HTTP_TOKENS
            apiKeys: {default: {name: a, key: b}}                                      | names no summarizer
            upstreamKeys: {main: {name: a, key: b}}                                    | names no upstream
            processor: {rocksdbMemory: 1.5Gi}                                          | leaves 0Mi for the heap
            processor: {resources: null}                                               | limits.memory must be a size
            worker: {javaOptions: [-Xmx4g]}                                            | may not size the heap
            worker: {replicas: 13}                                                     | the 12 partitions
            autoscaling: {enabled: true}                                               | serviceMonitor.enabled
            {serviceMonitor: {enabled: true}, prometheusRule: {enabled: true, disabled: [Nope]}} | names no alert: Nope
            podDisruptionBudget: {maxUnavailable: 0}                                   | maxUnavailable
            replicaCount: 3                                                            | replicaCount
            """)
    void contradictoryOrUnsafeValuesAreRefusedByName(String values, String reason) throws IOException {
        Program.Result result = helm.template(values);

        assertThat(result.exitCode()).isNotZero();
        assertThat(result.err()).contains(reason).doesNotContain("hunter2");
    }

    @Test
    void heapIsWhatRocksDbAndTheJvmLeaveOfTheLimit() throws IOException {
        Helm.Manifests chart = helm.render(Files.readString(Helm.PRODUCTION));

        assertThat(chart.config("processor")
                        .at("/processor/rocksdb_memory_bytes")
                        .asText())
                .isEqualTo(Long.toString(1536L << 20));
        assertThat(chart.pod("processor").toString()).contains("-Xmx" + (4096 - 1536 - 512) + "m ");
        assertThat(chart.pod("worker").toString()).contains("-Xmx" + (1024 - 320) + "m ");
    }

    @Test
    void workersSeeNeitherTheTokensNorTheProcessorsLogin() throws IOException {
        Helm.Manifests chart = helm.render(Files.readString(Helm.PRODUCTION));

        assertThat(chart.pod("processor").toString()).contains("compactor-tokens", "kafka-processor");
        assertThat(chart.pod("worker").toString())
                .contains("kafka-worker")
                .doesNotContain("compactor-tokens", "kafka-processor");
    }

    @Test
    void podsAreReachableAndShutOffFromWhatTheyDoNotNeed() throws IOException {
        Helm.Manifests chart = helm.render("");

        for (String role : new String[] {"processor", "worker"}) {
            JsonNode pod = chart.pod(role).path("spec");
            assertThat(chart.config(role).at("/http/host").asText()).isEqualTo("0.0.0.0");
            assertThat(pod.path("enableServiceLinks").asText()).isEqualTo("false");
            assertThat(pod.path("automountServiceAccountToken").asText()).isEqualTo("false");
            assertThat(pod.at("/containers/0/securityContext/readOnlyRootFilesystem")
                            .asBoolean())
                    .isTrue();
        }
    }

    @Test
    void processorsAdvertiseTheNameThatTheirHeadlessServiceGivesThem() throws IOException {
        Helm.Manifests chart = helm.render("");
        String service = chart.get("StatefulSet", "compactor-processor")
                .at("/spec/serviceName")
                .asText();

        assertThat(chart.get("Service", service).at("/spec/clusterIP").asText()).isEqualTo("None");
        assertThat(chart.pod("processor").at("/spec/containers/0/args"))
                .map(JsonNode::asText)
                .contains("--advertised-host=$(POD_NAME)." + service + ".agents.svc");
    }

    @Test
    void podsRestartForAChangedFileButNotForScaling() throws IOException {
        JsonNode before = helm.render("files: {prompt.md: one}").pod("worker");

        assertThat(helm.render("files: {prompt.md: two}").pod("worker")).isNotEqualTo(before);
        assertThat(helm.render("{files: {prompt.md: one}, worker: {replicas: 5}, processor: {replicas: 5}}")
                        .pod("worker"))
                .isEqualTo(before);
    }

    @Test
    void anUpstreamGetsItsKeyFromASecretAndItsPathInTheIngress() throws IOException {
        Helm.Manifests chart = helm.render("""
                kafka: {bootstrapServers: "kafka:9092"}
                config: {upstreams: {main: {base_url: "http://127.0.0.1:1/v1"}}}
                upstreamKeys: {main: {name: provider, key: key}}
                ingress: {enabled: true, host: example.com, tlsElsewhere: true}
                """);

        assertThat(chart.config("processor").at("/upstreams/main/api_key_file").asText())
                .isEqualTo("secrets/upstream-key-main");
        assertThat(chart.pod("processor").findValuesAsText("path")).contains("upstream-key-main");
        assertThat(chart.pod("worker").findValuesAsText("path")).doesNotContain("upstream-key-main");
        assertThat(chart.get("Ingress", "compactor").findValuesAsText("path")).containsExactly("/v1", "/proxy");
    }
}
