package io.compactor.provider;

import io.compactor.Internal;
import io.compactor.provider.net.Authorities;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Builds every HTTP client that calls out. */
@Internal
public final class HttpClients {
    private static @Nullable HttpClient betweenInstances;

    private HttpClients() {}

    public static HttpClient.Builder builder(Duration connectTimeout) {
        return HttpClient.newBuilder()
                // Offered an upgrade to HTTP/2, vLLM's server drops the request's body.
                .version(HttpClient.Version.HTTP_1_1)
                // A redirect would take the key and the transcript to an address that nobody configured.
                .followRedirects(HttpClient.Redirect.NEVER)
                .connectTimeout(connectTimeout);
    }

    /** The client is made at first use: it takes a while to load, and a lone instance never needs it. */
    public static synchronized HttpClient betweenInstances() {
        if (betweenInstances == null) {
            betweenInstances = direct().build();
        }
        return betweenInstances;
    }

    /** For instances that serve TLS. Throws {@link IllegalArgumentException} if {@code ca_file} is unusable. */
    public static HttpClient betweenInstances(Map<String, String> environment) {
        return Authorities.trust(environment, direct()).build();
    }

    private static HttpClient.Builder direct() {
        return builder(Duration.ofSeconds(2)).proxy(HttpClient.Builder.NO_PROXY);
    }
}
