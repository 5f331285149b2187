package io.compactor.provider.net;

import io.compactor.concurrent.Reloading;
import java.net.Socket;
import java.net.http.HttpClient;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedTrustManager;
import nl.altindag.ssl.util.TrustManagerUtils;

/** Trusts the JVM's certificate authorities, and those that {@code ca_file} holds at the time of a handshake. */
public final class Authorities extends X509ExtendedTrustManager {
    /** Holds {@code ca_file} in the environment that the parts get, however that was set. */
    public static final String VARIABLE = "COMPACTOR_CA_FILE";

    private final Supplier<X509ExtendedTrustManager> current;

    private Authorities(String file) {
        current = Reloading.keepingTheLast(List.of(Path.of(file)), () -> load(file));
    }

    /** Throws {@link IllegalArgumentException} if the environment names a file that is unusable. */
    public static HttpClient.Builder trust(Map<String, String> environment, HttpClient.Builder client) {
        String file = environment.getOrDefault(VARIABLE, "");
        if (file.isEmpty()) {
            return client;
        }
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, new TrustManager[] {new Authorities(file)}, null);
            return client.sslContext(context);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every JVM has TLS", e);
        }
    }

    private static X509ExtendedTrustManager load(String file) {
        List<X509Certificate> all = new ArrayList<>(Pem.certificates("ca_file", file));
        all.addAll(List.of(
                TrustManagerUtils.createTrustManagerWithJdkTrustedCertificates().getAcceptedIssuers()));
        return TrustManagerUtils.createTrustManager(all);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine) throws CertificateException {
        current.get().checkServerTrusted(chain, type, engine);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket) throws CertificateException {
        current.get().checkServerTrusted(chain, type, socket);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
        current.get().checkServerTrusted(chain, type);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine) throws CertificateException {
        current.get().checkClientTrusted(chain, type, engine);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket) throws CertificateException {
        current.get().checkClientTrusted(chain, type, socket);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
        current.get().checkClientTrusted(chain, type);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return current.get().getAcceptedIssuers();
    }
}
