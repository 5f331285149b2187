package io.compactor.http.server;

import io.compactor.Internal;
import io.compactor.concurrent.Reloading;
import io.compactor.http.HttpSettings;
import io.compactor.provider.net.Pem;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import nl.altindag.ssl.util.KeyManagerUtils;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.jspecify.annotations.Nullable;

/** Gives each new connection the certificate that the files hold now. Open connections keep theirs. */
@Internal
public final class ServerCertificate extends SslContextFactory.Server {
    private final Supplier<SSLContext> current;

    /** Null for plain HTTP. Throws {@link IllegalArgumentException}, naming the setting, if the files are unusable. */
    public static @Nullable ServerCertificate of(HttpSettings settings) {
        String certificateFile = settings.tlsCertificateFile();
        String keyFile = settings.tlsKeyFile();
        return certificateFile == null || keyFile == null ? null : new ServerCertificate(certificateFile, keyFile);
    }

    private ServerCertificate(String certificateFile, String keyFile) {
        current = Reloading.keepingTheLast(
                List.of(Path.of(certificateFile), Path.of(keyFile)), () -> load(certificateFile, keyFile));
        setSslContext(current.get());
    }

    @Override
    public SSLEngine newSSLEngine(String host, int port) {
        SSLEngine engine = current.get().createSSLEngine(host, port);
        customize(engine);
        return engine;
    }

    private static SSLContext load(String certificateFile, String keyFile) {
        List<X509Certificate> chain = Pem.certificates("http.tls_certificate_file", certificateFile);
        PrivateKey key = Pem.privateKey("http.tls_key_file", keyFile);
        if (!belongTogether(key, chain.get(0))) {
            throw new IllegalArgumentException(
                    "http.tls_key_file: " + keyFile + " is not the key of the first certificate in " + certificateFile);
        }
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            KeyManager identity = KeyManagerUtils.createKeyManager(key, chain.toArray(X509Certificate[]::new));
            context.init(new KeyManager[] {identity}, null, null);
            return context;
        } catch (GeneralSecurityException | RuntimeException e) {
            throw new IllegalArgumentException(
                    "http.tls_certificate_file: " + certificateFile + " must hold one chain, its server first", e);
        }
    }

    /** The two files are not replaced at the same instant, and Java would take a wrong pair and fail every handshake. */
    private static boolean belongTogether(PrivateKey key, X509Certificate certificate) {
        try {
            Signature signature = Signature.getInstance(
                    switch (key.getAlgorithm()) {
                        case "RSA" -> "SHA256withRSA";
                        case "EC", "ECDSA" -> "SHA256withECDSA";
                        default -> key.getAlgorithm();
                    });
            signature.initSign(key);
            signature.update(certificate.getEncoded());
            byte[] signed = signature.sign();
            signature.initVerify(certificate.getPublicKey());
            signature.update(certificate.getEncoded());
            return signature.verify(signed);
        } catch (GeneralSecurityException ofAnotherKind) {
            return false;
        }
    }
}
