package io.compactor.provider;

import io.compactor.Internal;
import java.net.http.HttpClient;
import java.time.Duration;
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
            betweenInstances = builder(Duration.ofSeconds(2))
                    .proxy(HttpClient.Builder.NO_PROXY)
                    .build();
        }
        return betweenInstances;
    }
}
