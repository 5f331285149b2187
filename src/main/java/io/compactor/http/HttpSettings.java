package io.compactor.http;

import static io.compactor.records.SettingChecks.require;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.compactor.Internal;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The settings under {@code http}.
 *
 * @param host null leaves the choice to {@link #bindHost}
 * @param port 0 takes any free port
 * @param allowedHosts further names by which a service without tokens may be called; {@code *} allows all
 * @param maxRequests at once, the waiting ones included
 * @param maxBytesInFlight of all request and response bodies together
 * @param shutdownGrace how long a stop waits for requests to finish
 * @param tlsCertificateFile null serves plain HTTP
 */
public record HttpSettings(
        @Nullable String host,
        int port,
        List<TokenSettings> tokens,
        List<String> allowedHosts,
        int maxRequests,
        long maxBytesInFlight,
        Duration shutdownGrace,
        @Nullable String tlsCertificateFile,
        @Nullable String tlsKeyFile) {

    public static final HttpSettings DEFAULT = of(null, null, null, null, null, null, null);

    public HttpSettings {
        require(host == null || !host.isBlank(), "host must be an address or a name");
        require(port >= 0 && port <= 65_535, "port must be from 0 to 65535");
        require(tokens.stream().allMatch(Objects::nonNull), "tokens has an empty entry");
        require(allowedHosts.stream().allMatch(Objects::nonNull), "allowed_hosts has an empty entry");
        require(maxRequests >= 1, "max_requests must be at least 1");
        require(maxBytesInFlight >= 1, "max_bytes_in_flight must be at least 1");
        require(!shutdownGrace.isNegative(), "shutdown_grace must not be negative");
        require(
                (tlsCertificateFile == null) == (tlsKeyFile == null),
                "tls_certificate_file and tls_key_file need each other");
        tokens = List.copyOf(tokens);
        allowedHosts = List.copyOf(allowedHosts);
    }

    public HttpSettings(
            @Nullable String host,
            int port,
            List<TokenSettings> tokens,
            List<String> allowedHosts,
            int maxRequests,
            long maxBytesInFlight,
            Duration shutdownGrace) {
        this(host, port, tokens, allowedHosts, maxRequests, maxBytesInFlight, shutdownGrace, null, null);
    }

    public static HttpSettings of(
            @Nullable String host,
            @Nullable Integer port,
            @Nullable List<TokenSettings> tokens,
            @Nullable List<String> allowedHosts,
            @Nullable Integer maxRequests,
            @Nullable Long maxBytesInFlight,
            @Nullable Duration shutdownGrace) {
        return of(host, port, tokens, allowedHosts, maxRequests, maxBytesInFlight, shutdownGrace, null, null);
    }

    @JsonCreator
    static HttpSettings of(
            @JsonProperty("host") @Nullable String host,
            @JsonProperty("port") @Nullable Integer port,
            @JsonProperty("tokens") @Nullable List<TokenSettings> tokens,
            @JsonProperty("allowed_hosts") @Nullable List<String> allowedHosts,
            @JsonProperty("max_requests") @Nullable Integer maxRequests,
            @JsonProperty("max_bytes_in_flight") @Nullable Long maxBytesInFlight,
            @JsonProperty("shutdown_grace") @Nullable Duration shutdownGrace,
            @JsonProperty("tls_certificate_file") @Nullable String tlsCertificateFile,
            @JsonProperty("tls_key_file") @Nullable String tlsKeyFile) {
        return new HttpSettings(
                host,
                Objects.requireNonNullElse(port, 8080),
                Objects.requireNonNullElse(tokens, List.of()),
                Objects.requireNonNullElse(allowedHosts, List.of()),
                Objects.requireNonNullElse(maxRequests, 4096),
                Objects.requireNonNullElse(maxBytesInFlight, 128L * 1024 * 1024),
                Objects.requireNonNullElse(shutdownGrace, Duration.ofSeconds(10)),
                tlsCertificateFile,
                tlsKeyFile);
    }

    @Internal
    public boolean servesTls() {
        return tlsCertificateFile != null;
    }

    /** Where to listen. A service that anybody may call stays on loopback until {@code host} says otherwise. */
    public String bindHost() {
        if (host != null) {
            return host;
        }
        return tokens.isEmpty() ? "127.0.0.1" : "0.0.0.0";
    }

    public HttpSettings withHost(String other) {
        return new HttpSettings(
                other,
                port,
                tokens,
                allowedHosts,
                maxRequests,
                maxBytesInFlight,
                shutdownGrace,
                tlsCertificateFile,
                tlsKeyFile);
    }

    public HttpSettings withPort(int other) {
        return new HttpSettings(
                host,
                other,
                tokens,
                allowedHosts,
                maxRequests,
                maxBytesInFlight,
                shutdownGrace,
                tlsCertificateFile,
                tlsKeyFile);
    }

    /** Also allows the name by which the other instances call this one. */
    public HttpSettings alsoKnownAs(String name) {
        List<String> names =
                Stream.concat(allowedHosts.stream(), Stream.of(name)).toList();
        return new HttpSettings(
                host,
                port,
                tokens,
                names,
                maxRequests,
                maxBytesInFlight,
                shutdownGrace,
                tlsCertificateFile,
                tlsKeyFile);
    }
}
