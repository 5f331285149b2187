package io.compactor.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.testing.Program;
import io.compactor.testing.TestKafka;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChartInstallIT {
    private static Helm helm;
    private static ApiServer api;

    @BeforeAll
    static void startKubernetes(@TempDir Path directory) throws Exception {
        helm = new Helm(directory);
        api = new ApiServer(directory);
        api.awaitReady();
    }

    @AfterAll
    static void stopKubernetes() {
        if (api != null) {
            api.close();
        }
    }

    @Test
    void defaultsInstallWithATokenThatOutlastsAnUpgradeOfTheConfiguration() {
        createRestrictedNamespace("plain");
        String secret = "/api/v1/namespaces/plain/secrets/compactor-token";
        String processors = "/apis/apps/v1/namespaces/plain/statefulsets/compactor-processor";

        String notes =
                helm.run("install", "compactor", Helm.CHART, "-n", "plain").success();
        String token = api.get(secret).at("/data/token").asText();
        JsonNode before = api.get(processors).at("/spec/template");
        helm.run("upgrade", "compactor", Helm.CHART, "-n", "plain", "--set", "config.policy.context_window=64000")
                .success();

        assertThat(notes).contains("get secret compactor-token");
        assertThat(token).hasSizeGreaterThan(40);
        assertThat(api.get(secret).at("/data/token").asText()).isEqualTo(token);
        assertThat(api.get(processors).at("/spec/template")).isNotEqualTo(before);
    }

    @Test
    void everyOptionalPartInstallsAndItsPodsMeetTheRestrictedStandard() throws IOException {
        createRestrictedNamespace("full");
        defineOptionalKinds();

        Program.Result install = helm.run("install", "compactor", Helm.CHART, "-n", "full", "-f", Helm.PRODUCTION);

        install.success();
        assertThat(install.err()).doesNotContainIgnoringCase("warning");
        assertThat(List.of(
                        "networking.k8s.io/v1/namespaces/full/ingresses",
                        "networking.k8s.io/v1/namespaces/full/networkpolicies",
                        "policy/v1/namespaces/full/poddisruptionbudgets",
                        "monitoring.coreos.com/v1/namespaces/full/servicemonitors",
                        "monitoring.coreos.com/v1/namespaces/full/prometheusrules",
                        "keda.sh/v1alpha1/namespaces/full/scaledobjects"))
                .allSatisfy(kind ->
                        assertThat(api.get("/apis/" + kind).path("items")).isNotEmpty());
        api.create(
                "/api/v1/namespaces/full/pods",
                helm.run("get", "hooks", "compactor", "-n", "full").success());
    }

    @Test
    void longestReleaseNameInstallsWithEverythingTurnedOff() {
        createRestrictedNamespace("bare");
        String off = "auth.allowAnonymous=true,persistence.enabled=false,podDisruptionBudget.enabled=false,"
                + "serviceAccount.create=false,processor.replicas=1,worker.replicas=0";

        String notes = helm.run("install", "r".repeat(53), Helm.CHART, "-n", "bare", "--set", off)
                .success();

        assertThat(notes).contains("WARNING: there is no token");
        JsonNode processors =
                api.get("/apis/apps/v1/namespaces/bare/statefulsets").at("/items/0");
        assertThat(processors.at("/metadata/name").asText()).hasSizeLessThanOrEqualTo(52);
        assertThat(processors.at("/spec/volumeClaimTemplates")).isEmpty();
    }

    /** It refuses a pod that is not hardened, and warns of a workload that would make one. */
    private static void createRestrictedNamespace(String name) {
        api.create("/api/v1/namespaces", """
                metadata:
                  name: %s
                  labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}
                """.formatted(name));
    }

    private static void defineOptionalKinds() throws IOException {
        String definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
        for (JsonNode kind : Helm.YAML.readTree(ChartInstallIT.class.getResourceAsStream("optional-kinds.yaml"))) {
            api.create(definitions, kind.toString());
            String versions = "/apis/" + kind.at("/spec/group").asText() + "/"
                    + kind.at("/spec/versions/0/name").asText();
            await().atMost(TestKafka.PATIENCE)
                    .untilAsserted(() ->
                            assertThat(api.get(versions).findValues("kind")).contains(kind.at("/spec/names/kind")));
        }
    }
}
