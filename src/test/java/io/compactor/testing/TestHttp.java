package io.compactor.testing;

import java.net.http.HttpClient;

/** How tests call their servers on loopback: over HTTP/1.1, and past any proxy that the developer has set. */
public final class TestHttp {
    public static final HttpClient CLIENT = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    private TestHttp() {}
}
