package io.compactor.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.compactor.cli.Ports;
import io.compactor.testing.Needs;
import io.compactor.testing.Program;
import io.compactor.testing.TestKafka;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A real Kubernetes API server and its etcd, on loopback. It validates and stores objects, and runs no pod. */
final class ApiServer implements AutoCloseable {
    private final String token = UUID.randomUUID().toString();
    private final int port = Ports.free();
    private final Path directory;
    private final Program etcd;
    private final Program server;
    private HttpClient client;

    /** Leaves a file {@code kubeconfig} in the directory. */
    ApiServer(Path directory) throws IOException, GeneralSecurityException {
        Path etcdProgram = Needs.program("etcd");
        Path serverProgram = Needs.program("kube-apiserver");
        this.directory = directory;
        writeCredentials();
        String store = "http://127.0.0.1:" + Ports.free();
        String peer = "http://127.0.0.1:" + Ports.free();
        etcd = Program.isolated(
                directory,
                Map.of(),
                List.of(
                        etcdProgram,
                        "--unsafe-no-fsync",
                        "--listen-client-urls=" + store,
                        "--advertise-client-urls=" + store,
                        "--listen-peer-urls=" + peer,
                        "--initial-advertise-peer-urls=" + peer,
                        "--initial-cluster=default=" + peer));
        server = Program.isolated(
                directory,
                Map.of(),
                List.of(
                        serverProgram,
                        "--etcd-servers=" + store,
                        "--bind-address=127.0.0.1",
                        "--advertise-address=127.0.0.1",
                        "--secure-port=" + port,
                        "--endpoint-reconciler-type=none",
                        "--cert-dir=.",
                        "--token-auth-file=tokens.csv",
                        "--service-cluster-ip-range=10.96.0.0/24",
                        "--service-account-key-file=accounts.key",
                        "--service-account-signing-key-file=accounts.key",
                        "--service-account-issuer=https://127.0.0.1:" + port));
    }

    private void writeCredentials() throws IOException, GeneralSecurityException {
        byte[] key = KeyPairGenerator.getInstance("RSA")
                .generateKeyPair()
                .getPrivate()
                .getEncoded();
        Files.writeString(
                directory.resolve("accounts.key"),
                "-----BEGIN PRIVATE KEY-----\n" + Base64.getMimeEncoder().encodeToString(key)
                        + "\n-----END PRIVATE KEY-----\n");
        Files.writeString(directory.resolve("tokens.csv"), token + ",test,1,system:masters\n");
        Files.writeString(directory.resolve("kubeconfig"), """
                apiVersion: v1
                kind: Config
                current-context: test
                contexts: [{name: test, context: {cluster: test, user: test}}]
                clusters: [{name: test, cluster: {server: "https://127.0.0.1:%d", certificate-authority: apiserver.crt}}]
                users: [{name: test, user: {token: "%s"}}]
                """.formatted(port, token));
    }

    void awaitReady() {
        await().atMost(TestKafka.PATIENCE)
                .failFast(server::assertAlive)
                .ignoreExceptions()
                .until(() -> {
                    client = HttpClient.newBuilder().sslContext(trustingIt()).build();
                    return send("GET", "/readyz", "").statusCode() == 200;
                });
    }

    private SSLContext trustingIt() throws IOException, GeneralSecurityException {
        KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
        trusted.load(null, null);
        try (InputStream pem = Files.newInputStream(directory.resolve("apiserver.crt"))) {
            trusted.setCertificateEntry(
                    "server", CertificateFactory.getInstance("X.509").generateCertificate(pem));
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(trusted);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }

    JsonNode get(String path) {
        HttpResponse<String> response = send("GET", path, "");
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return Json.tree(response.body().getBytes(UTF_8));
    }

    void create(String path, String yaml) {
        HttpResponse<String> response = send("POST", path + "?fieldValidation=Strict", yaml);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(201);
    }

    private HttpResponse<String> send(String method, String path, String yaml) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("https://127.0.0.1:" + port + path))
                .method(method, HttpRequest.BodyPublishers.ofString(yaml))
                .header("Authorization", "Bearer " + token)
                .header("Content-Type", "application/yaml")
                .timeout(TestKafka.PATIENCE)
                .build();
        return client.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
    }

    @Override
    public void close() {
        server.close();
        etcd.close();
    }
}
