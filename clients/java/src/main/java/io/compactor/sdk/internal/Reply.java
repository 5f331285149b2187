package io.compactor.sdk.internal;

import java.io.InputStream;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A response whose body is yet to be read. Closing the body ends the call.
 *
 * @param original the HTTP client's own response, or null for one that the wrapper wrote
 * @param headers to set beside those of the original
 */
public record Reply<R>(
        @Nullable R original, int status, String contentType, InputStream body, Map<String, String> headers) {
    public Reply(R original, int status, @Nullable String contentType, InputStream body) {
        this(original, status, contentType == null ? "" : contentType, body, Map.of());
    }
}
