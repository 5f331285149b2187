package io.compactor.http.server;

import io.compactor.Internal;
import io.compactor.transcript.Json;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A response. The body is JSON unless the headers say otherwise.
 *
 * @param rest gives the body's next piece once the client has taken this one; null if this is all
 */
@Internal
public record Reply(
        int status,
        byte[] body,
        Map<String, String> headers,
        @Nullable Supplier<CompletableFuture<Reply>> rest) {
    static final String JSON = "application/json";
    public static final Reply NO_CONTENT = new Reply(204, new byte[0]);

    public Reply(int status, byte[] body, Map<String, String> headers) {
        this(status, body, headers, null);
    }

    public Reply(int status, byte[] body) {
        this(status, body, Map.of());
    }

    public static Reply ok(Object value) {
        return new Reply(200, Json.bytes(value));
    }

    /** Blocks until the connection has taken the body. A large one goes through {@link ReplyWriter}. */
    public void writeTo(HttpServletResponse response) throws IOException {
        writeHead(response);
        if (body.length > 0) {
            response.getOutputStream().write(body);
        }
        response.flushBuffer();
    }

    void writeHead(HttpServletResponse response) {
        response.setStatus(status);
        response.setContentType(body.length == 0 ? null : JSON);
        response.setHeader("Cache-Control", "no-store");
        response.setHeader("X-Content-Type-Options", "nosniff");
        if (status == 401) {
            response.setHeader("WWW-Authenticate", "Bearer");
        } else if (status == 429 || status == 503) {
            response.setHeader("Retry-After", "1");
        }
        headers.forEach(response::setHeader);
        if (body.length > 0 && rest == null) {
            response.setContentLength(body.length);
        }
    }
}
