package io.compactor.provider.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import io.compactor.provider.Summarizers;
import io.compactor.records.CompactionResult;
import io.compactor.testing.Program;
import io.compactor.testing.StandInModel;
import io.compactor.testing.SummaryRequests;
import io.compactor.testing.TestAuthority;
import io.compactor.testing.TestKafka;
import io.compactor.testing.Tunnel;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EgressIT {
    private static final String MODEL = "https://model.test/v1";

    private final TestAuthority authority = new TestAuthority();

    @AutoClose
    private final StandInModel model = new StandInModel();

    @AutoClose
    private Tunnel proxy;

    private Path authorities;

    @BeforeEach
    void start(@TempDir Path directory) throws IOException {
        proxy = new Tunnel(authority.issue("model.test"), model);
        authorities = Files.writeString(directory.resolve("ca.pem"), authority.pem());
    }

    @Test
    void theProxyGetsItsLoginAndTheModelItsKeyAndNeitherTheOthers() {
        Map<String, String> environment = Map.of(
                "HTTPS_PROXY",
                "http://me:p%40ss@" + proxy.address(),
                "COMPACTOR_CA_FILE",
                authorities.toString(),
                "COMPACTOR_SUMMARIZERS",
                "{default: {base_url: '" + MODEL + "', model: stand-in, api_key_env: KEY}}",
                "KEY",
                "model-key");
        try (Program compact = Program.compactor(environment, "compact", "examples/coding-session.jsonl")) {
            compact.succeeded();
        }

        String login = Base64.getEncoder().encodeToString("me:p@ss".getBytes(UTF_8));
        assertThat(proxy.requests())
                .isNotEmpty()
                .allSatisfy(request -> assertThat(request)
                        .startsWith("CONNECT model.test:443 ")
                        .contains("Proxy-Authorization: Basic " + login)
                        .doesNotContain("model-key"));
        assertThat(model.calls()).isNotEmpty().allSatisfy(call -> {
            assertThat(call.headers().getFirst("Authorization")).isEqualTo("Bearer model-key");
            assertThat(call.headers().getFirst("Proxy-Authorization")).isNull();
        });
    }

    @Test
    void anUnknownAuthorityIsRefusedUntilItsFileHoldsIt() throws IOException {
        Files.writeString(authorities, new TestAuthority().pem());
        Summarizers summarizers = at(MODEL);

        assertThat(ask(summarizers).failure().message()).contains("TLS failed through HTTPS_PROXY", "ca_file");
        assertThat(model.calls()).isEmpty();

        Files.writeString(authorities, Files.readString(authorities) + authority.pem());
        await().atMost(TestKafka.PATIENCE).until(() -> ask(summarizers).summary() != null);
    }

    @Test
    void aTrustedCertificateForAnotherNameIsRefused() {
        assertThat(ask(at("https://other.test/v1")).failure().message()).contains("TLS failed");
        assertThat(model.calls()).isEmpty();
    }

    @Test
    void aModelOnLoopbackIsCalledDirectly() {
        assertThat(ask(at(model.url())).summary()).isNotNull();
        assertThat(proxy.requests()).isEmpty();
    }

    @Test
    void aFileWithoutACertificateStopsTheStart() throws IOException {
        Files.writeString(authorities, "not PEM");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> at(MODEL))
                .withMessageContaining("ca_file: " + authorities + " holds no certificate");
    }

    private Summarizers at(String url) {
        return new Summarizers(
                Map.of("default", SummaryRequests.settings(url, "")),
                Map.of(
                        "HTTPS_PROXY", proxy.address(),
                        "HTTP_PROXY", proxy.address(),
                        "COMPACTOR_CA_FILE", authorities.toString()),
                new SimpleMeterRegistry());
    }

    private static CompactionResult ask(Summarizers summarizers) {
        return summarizers.summarize(SummaryRequests.request("")).join();
    }
}
