package io.compactor.topology.internals;

import io.compactor.concurrent.Reloading;
import io.compactor.transcript.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.auth.SslEngineFactory;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;

/**
 * Gives each new connection to a broker the keys and authorities that their files hold now. Kafka makes one for each
 * client, and by itself reloads them only in a broker.
 */
public final class ReloadingTls implements SslEngineFactory {
    /** A client property with this ending names the file that another property was read from. */
    public static final String FILE_SUFFIX = ".from.file";

    @SuppressWarnings("NullAway.Init")
    private Supplier<SslEngineFactory> current;

    /** The files that TLS rests on. */
    public static List<Path> filesIn(Map<String, ?> properties) {
        return properties.entrySet().stream()
                .filter(entry -> entry.getKey().startsWith("ssl.") && entry.getValue() != null)
                .filter(entry ->
                        entry.getKey().endsWith(FILE_SUFFIX) || entry.getKey().endsWith("store.location"))
                .map(entry -> Path.of(entry.getValue().toString()))
                .toList();
    }

    @Override
    public void configure(Map<String, ?> properties) {
        current = Reloading.keepingTheLast(filesIn(properties), () -> load(properties));
    }

    private static SslEngineFactory load(Map<String, ?> properties) {
        try {
            Map<String, Object> now = new HashMap<>(properties);
            for (Map.Entry<String, ?> entry : properties.entrySet()) {
                if (entry.getValue() instanceof Password
                        && properties.get(entry.getKey() + FILE_SUFFIX) instanceof String file) {
                    now.put(
                            entry.getKey(),
                            new Password(
                                    Json.text(Files.readAllBytes(Path.of(file))).strip()));
                }
            }
            SslEngineFactory factory = new DefaultSslEngineFactory();
            factory.configure(now);
            return factory;
        } catch (IOException | KafkaException e) {
            throw new IllegalArgumentException("Kafka's TLS files are unusable: " + e.getMessage(), e);
        }
    }

    @Override
    public SSLEngine createClientSslEngine(String host, int port, String endpointIdentification) {
        return current.get().createClientSslEngine(host, port, endpointIdentification);
    }

    @Override
    public SSLEngine createServerSslEngine(String host, int port) {
        return current.get().createServerSslEngine(host, port);
    }

    @Override
    public boolean shouldBeRebuilt(Map<String, Object> properties) {
        return false;
    }

    @Override
    public Set<String> reconfigurableConfigs() {
        return Set.of();
    }

    @Override
    public KeyStore keystore() {
        return current.get().keystore();
    }

    @Override
    public KeyStore truststore() {
        return current.get().truststore();
    }

    @Override
    public void close() {}
}
