package io.compactor.http.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.compactor.cli.Configuration;
import io.compactor.testing.TestAuthority;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServerCertificateTest {
    private final TestAuthority authority = new TestAuthority();

    @TempDir
    Path folder;

    @Test
    void anRsaKeyIsReadInEitherFormAndFromOneFileWithItsCertificate() throws IOException {
        TestAuthority.Identity rsa = authority.issueWith("RSA", "localhost");
        String both = rsa.certificatePem() + authority.pem() + rsa.keyPem();

        assertThat(load(rsa.certificatePem(), rsa.traditionalKeyPem())).isNotNull();
        assertThat(load(both, both.replace("\n", "\r\n"))).isNotNull();
    }

    @Test
    void anEllipticKeyMayFollowTheNameOfItsCurve() throws IOException {
        TestAuthority.Identity one = authority.issue("localhost");
        String curve = "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n";

        assertThat(load(one.certificatePem(), curve + one.keyPem())).isNotNull();
    }

    @Test
    void anEd25519KeyIsFoundToMatchItsCertificate() throws IOException {
        TestAuthority.Identity one = authority.issueWith("Ed25519", "localhost");

        assertThat(load(one.certificatePem(), one.keyPem())).isNotNull();
    }

    @Test
    void filesThatCannotServeStopTheStartByTheirSettingsName() throws IOException {
        TestAuthority.Identity one = authority.issue("localhost");
        String otherKey = authority.issue("localhost").keyPem();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> load(one.certificatePem(), otherKey))
                .withMessageContaining("is not the key of the first certificate");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> load(one.keyPem(), one.certificatePem()))
                .withMessageMatching("http.tls_certificate_file: \\S+ holds no certificate as PEM");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> load(one.certificatePem(), otherKey.substring(0, 60)))
                .withMessageMatching("http.tls_key_file: \\S+ holds no unencrypted private key as PEM");
        assertThatThrownBy(() -> Configuration.parse("http: {tls_key_file: key}", Map.of()))
                .hasMessageContaining("need each other");
    }

    private ServerCertificate load(String certificate, String key) throws IOException {
        return ServerCertificate.of(Configuration.parse("", Map.of())
                .with(
                        "http",
                        Map.of(
                                "tls_certificate_file",
                                        Files.writeString(folder.resolve("crt"), certificate)
                                                .toString(),
                                "tls_key_file",
                                        Files.writeString(folder.resolve("key"), key)
                                                .toString()))
                .http());
    }
}
