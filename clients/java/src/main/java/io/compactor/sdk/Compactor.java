package io.compactor.sdk;

import io.compactor.sdk.internal.Preparer;
import io.compactor.sdk.internal.Service;
import io.compactor.sdk.internal.Terms;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A client of the service. One is enough for a process. Thread-safe. */
public final class Compactor {
    private final Service service;
    private final Preparer preparer;

    private Compactor(Service service, long memoryBytes) {
        this.service = service;
        this.preparer = new Preparer(service, memoryBytes);
    }

    /** With {@code COMPACTOR_URL} and {@code COMPACTOR_TOKEN} from the environment, and the defaults. */
    public static Compactor fromEnv() {
        return builder().build();
    }

    public static Builder builder() {
        return new Builder();
    }

    /** For the model calls of this session. A wrapper is cheap, since all share their memory. */
    public Wrapper wrapper(String session) {
        return new Wrapper(preparer, new Terms(Objects.requireNonNull(session), null, null));
    }

    /** For many conversations: each is known by its opening, or by a request's {@code Compactor-Session} header. */
    public Wrapper wrapper() {
        return new Wrapper(preparer, new Terms(null, null, null));
    }

    public Session session(String id) {
        return new Session(service, id);
    }

    public static final class Builder {
        private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

        private String url = variable("COMPACTOR_URL").orElse("http://127.0.0.1:8080");
        private String token = variable("COMPACTOR_TOKEN").orElse("");
        private Duration timeout = Duration.ofSeconds(30);
        private Duration retryFor = Duration.ofMinutes(5);
        private long memoryBytes = 64 << 20;
        private @Nullable HttpClient httpClient;

        private Builder() {}

        /** Defaults to {@code COMPACTOR_URL}, or else {@code http://127.0.0.1:8080}. */
        public Builder url(String url) {
            this.url = url;
            return this;
        }

        /** Defaults to {@code COMPACTOR_TOKEN}. */
        public Builder token(String token) {
            this.token = token;
            return this;
        }

        /** For one try. Defaults to 30 s. */
        public Builder timeout(Duration timeout) {
            this.timeout = timeout;
            return this;
        }

        /** How long a call waits out an outage. Defaults to 5 minutes. */
        public Builder retryFor(Duration retryFor) {
            this.retryFor = retryFor;
            return this;
        }

        /** What all wrappers together remember of their conversations. Defaults to 64 MiB. */
        public Builder memoryBytes(long memoryBytes) {
            this.memoryBytes = memoryBytes;
            return this;
        }

        /** Reaches the service, if that needs a proxy or certificates of its own. */
        public Builder httpClient(HttpClient httpClient) {
            this.httpClient = httpClient;
            return this;
        }

        /** Throws {@link IllegalArgumentException} for a setting that cannot work. */
        public Compactor build() {
            require(
                    url.matches("(?i)https?://[^\\s/?#_]+(/[^\\s?#]*)?"),
                    "the service's URL must be http:// or https://, a host without `_`, and at most a port and a path");
            require(token.strip().matches("[ -~]*"), "the service's token must be printable ASCII");
            require(timeout.toMillis() > 0, "the timeout must be positive");
            HttpClient http = Objects.requireNonNullElseGet(
                    httpClient,
                    () -> HttpClient.newBuilder()
                            .version(HttpClient.Version.HTTP_1_1)
                            .connectTimeout(CONNECT_TIMEOUT)
                            .build());
            return new Compactor(
                    new Service(
                            http,
                            url.replaceFirst("/+$", ""),
                            token.isBlank() ? null : token.strip(),
                            timeout,
                            retryFor),
                    memoryBytes);
        }

        private static void require(boolean holds, String otherwise) {
            if (!holds) {
                throw new IllegalArgumentException(otherwise);
            }
        }

        private static Optional<String> variable(String name) {
            return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isBlank());
        }
    }
}
