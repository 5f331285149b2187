package io.compactor.testing;

import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import nl.altindag.ssl.SSLFactory;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A private certificate authority, made anew for each test. */
public final class TestAuthority {
    private final X500Name name = new X500Name("CN=" + UUID.randomUUID());
    private final KeyPair keys = newKeys("EC");
    private final X509Certificate root = sign(name, keys, Extension.basicConstraints, new BasicConstraints(true));

    public record Identity(X509Certificate certificate, PrivateKey key) {
        public String certificatePem() {
            return pem(certificate);
        }

        /** PKCS #8. */
        public String keyPem() throws IOException {
            return pem(new JcaPKCS8Generator(key, null));
        }

        /** PKCS #1 for an RSA key, as cert-manager writes by default. */
        public String traditionalKeyPem() {
            return pem(key);
        }

        public void writeTo(Path certificateFile, Path keyFile) throws IOException {
            Files.writeString(certificateFile, certificatePem());
            Files.writeString(keyFile, keyPem());
        }

        public SSLContext serverContext() {
            return SSLFactory.builder()
                    .withIdentityMaterial(key, new char[0], certificate)
                    .build()
                    .getSslContext();
        }
    }

    public String pem() {
        return pem(root);
    }

    /** For host names and IPv4 addresses. */
    public Identity issue(String... hosts) {
        return issueWith("EC", hosts);
    }

    public Identity issueWith(String algorithm, String... hosts) {
        KeyPair own = newKeys(algorithm);
        GeneralNames names = new GeneralNames(Stream.of(hosts)
                .map(host ->
                        new GeneralName(host.matches("[0-9.]+") ? GeneralName.iPAddress : GeneralName.dNSName, host))
                .toArray(GeneralName[]::new));
        return new Identity(
                sign(new X500Name("CN=test"), own, Extension.subjectAlternativeName, names), own.getPrivate());
    }

    /** A client with no open connection, which trusts only this authority. */
    public HttpClient newClient() {
        return HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .sslContext(SSLFactory.builder()
                        .withTrustMaterial(List.of(root))
                        .build()
                        .getSslContext())
                .build();
    }

    private X509Certificate sign(X500Name subject, KeyPair own, ASN1ObjectIdentifier extension, ASN1Encodable value) {
        Instant now = Instant.now();
        try {
            return new JcaX509CertificateConverter()
                    .getCertificate(new JcaX509v3CertificateBuilder(
                                    name,
                                    BigInteger.valueOf(System.nanoTime()).abs(),
                                    Date.from(now.minus(Duration.ofHours(1))),
                                    Date.from(now.plus(Duration.ofDays(1))),
                                    subject,
                                    own.getPublic())
                            .addExtension(extension, false, value)
                            .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate())));
        } catch (GeneralSecurityException | IOException | OperatorCreationException e) {
            throw new IllegalStateException(e);
        }
    }

    private static KeyPair newKeys(String algorithm) {
        try {
            return KeyPairGenerator.getInstance(algorithm).generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String pem(Object value) {
        StringWriter text = new StringWriter();
        try (JcaPEMWriter out = new JcaPEMWriter(text)) {
            out.writeObject(value);
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
        return text.toString();
    }
}
